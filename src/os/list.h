/* Circular, doubly linked lists whose links lie inside their items. */
#ifndef CONVENE_OS_LIST_H
#define CONVENE_OS_LIST_H

#include <stdbool.h>

#include "os/compiler.h"

struct list {
    struct list *next, *previous;
};

static inline void list_init(struct list *list)
{
    list->next = list->previous = list;
}

static inline bool list_is_empty(const struct list *list)
{
    return list->next == list;
}

static inline void list_append(struct list *list, struct list *link)
{
    link->next = list;
    link->previous = list->previous;
    list->previous->next = link;
    list->previous = link;
}

/* Leaves `link` as an empty list, so removing it again is harmless. */
static inline void list_remove(struct list *link)
{
    link->previous->next = link->next;
    link->next->previous = link->previous;
    list_init(link);
}

/* The body may remove or free the current item, but no other. */
// NOLINTBEGIN(bugprone-macro-parentheses): `link` is the name being declared
#define list_for_each(link, head)                                                     \
    for (struct list *link = (head)->next, *link##_next = link->next; link != (head); \
         link = link##_next, link##_next = link->next)
// NOLINTEND(bugprone-macro-parentheses)

#endif
