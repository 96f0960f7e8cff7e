/* Queues in which messages and receives find each other, oldest first, in near constant time.
 *
 * A short queue is just searched. A long one grows a hash index for each combination of wildcards
 * that is looked up in it. An index only saves time: without memory for one, searching goes on. */
#ifndef CONVENE_P2P_MATCH_H
#define CONVENE_P2P_MATCH_H

#include <convene.h>

#include "os/list.h"

/* A message's envelope, or a receive's pattern with its wildcards. */
struct match_key {
    uint64_t context;
    int source;
    int tag;
};

enum { MATCH_WILDCARD_KINDS = 4 };

struct match_entry {
    struct match_key key;
    uint64_t age; /* lower is older */
    struct list in_order;
    struct match_link {
        struct list same_key;        /* a ring with no head node */
        struct match_link *next_key; /* in the bucket; set in the oldest entry of each key */
    } links[MATCH_WILDCARD_KINDS];
};

struct match_queue {
    struct list in_order;
    size_t length;
    uint64_t next_age;
    unsigned indexed; /* a bit for each index that exists */
    struct match_index {
        struct match_link **buckets;
        size_t bucket_count;
    } indexes[MATCH_WILDCARD_KINDS];
};

void match_queue_init(struct match_queue *queue);
void match_queue_destroy(struct match_queue *queue);

/* The slow halves of the functions below. */
void match_add_to_indexes(struct match_queue *queue, struct match_entry *entry);
void match_remove_from_indexes(struct match_queue *queue, struct match_entry *entry);
struct match_entry *match_search_messages(struct match_queue *messages, struct match_key pattern);
struct match_entry *match_search_receives(struct match_queue *receives, struct match_key envelope);

static inline bool match_fits(struct match_key pattern, struct match_key envelope)
{
    return pattern.context == envelope.context &&
           (pattern.source == envelope.source || pattern.source == CONVENE_ANY_SOURCE) &&
           (pattern.tag == envelope.tag || pattern.tag == CONVENE_ANY_TAG);
}

static inline void match_append(struct match_queue *queue, struct match_entry *entry)
{
    entry->age = queue->next_age++;
    list_append(&queue->in_order, &entry->in_order);
    queue->length++;
    if (unlikely(queue->indexed))
        match_add_to_indexes(queue, entry);
}

static inline void match_remove(struct match_queue *queue, struct match_entry *entry)
{
    list_remove(&entry->in_order);
    queue->length--;
    if (unlikely(queue->indexed))
        match_remove_from_indexes(queue, entry);
}

static inline struct match_entry *match_oldest(const struct match_queue *queue)
{
    return queue->length ? container_of(queue->in_order.next, struct match_entry, in_order) : NULL;
}

/* The oldest message that fits `pattern`, or NULL. */
static inline struct match_entry *match_find_message(struct match_queue *messages,
                                                     struct match_key pattern)
{
    struct match_entry *oldest = match_oldest(messages);
    return !oldest || match_fits(pattern, oldest->key) ? oldest
                                                       : match_search_messages(messages, pattern);
}

/* The oldest receive that `envelope` fits, or NULL. */
static inline struct match_entry *match_find_receive(struct match_queue *receives,
                                                     struct match_key envelope)
{
    struct match_entry *oldest = match_oldest(receives);
    return !oldest || match_fits(oldest->key, envelope) ? oldest
                                                        : match_search_receives(receives, envelope);
}

#endif
