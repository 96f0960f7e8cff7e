/* How ranks talk: letters of any size, delivered all at once, and errors that every rank hears of.
 * Only bytes travel, so the ranks need not share an address space. */
#ifndef CONVENE_BALANCE_MAIL_H
#define CONVENE_BALANCE_MAIL_H

#include "balance/common.h"

#include <stdalign.h>

struct letter {
    int from;
    int to;
    size_t size;
    alignas(max_align_t) char body[];
};

/* Letters end to end. Starts as zero. */
struct mailbag {
    char *bytes;
    size_t size;
    size_t capacity;
};

/* Adds a zeroed letter and returns its body, which lasts until the next. NULL if memory runs out.
 */
void *mail_write(struct mailbag *bag, int to, size_t size);

/* Adds a letter that is a copy of `body`. */
int mail_post(struct mailbag *bag, int to, const void *body, size_t size);

/* The letter after `letter`, or the first if that is NULL. NULL after the last. */
struct letter *mail_next(const struct mailbag *bag, const struct letter *letter);

void mail_discard(struct mailbag *bag);

/* Collective. Replaces the letters in `bag` with those that were written to this rank, in the order
 * of their senders and then as written. If any rank has an `error` so far, or meets one, all return
 * it as agree_on_error() does and are left with an empty bag. */
int mail_exchange(convene_comm *comm, int error, struct mailbag *bag);

/* Collective. Returns the `error` of the lowest rank that has one, and gives all its message. */
int agree_on_error(convene_comm *comm, int error);

#endif
