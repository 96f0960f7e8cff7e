#include "p2p/match.h"

/* A kind of wildcard is a set of these. */
enum { ANY_SOURCE_BIT = 1, ANY_TAG_BIT = 2 };

enum { LONGEST_SEARCH = 8, FEWEST_BUCKETS = 64 };

static unsigned wildcards_in(struct match_key pattern)
{
    return (pattern.source == CONVENE_ANY_SOURCE ? ANY_SOURCE_BIT : 0U) |
           (pattern.tag == CONVENE_ANY_TAG ? ANY_TAG_BIT : 0U);
}

static struct match_key widened(struct match_key key, unsigned wildcards)
{
    return (struct match_key){key.context,
                              wildcards & ANY_SOURCE_BIT ? CONVENE_ANY_SOURCE : key.source,
                              wildcards & ANY_TAG_BIT ? CONVENE_ANY_TAG : key.tag};
}

static bool same_key(struct match_key a, struct match_key b)
{
    return a.context == b.context && a.source == b.source && a.tag == b.tag;
}

static struct match_entry *entry_of(struct match_link *link, unsigned wildcards)
{
    return link ? container_of(link - wildcards, struct match_entry, links) : NULL;
}

/* An index files each entry under its key, widened by the index's wildcards. This is where it
 * points at the oldest entry filed under `key`, or holds NULL if there is none. */
static struct match_link **place_of(const struct match_queue *queue, unsigned wildcards,
                                    struct match_key key)
{
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    uint64_t hash = (key.context * golden_ratio + (uint32_t)key.source) * golden_ratio;
    hash = (hash + (uint32_t)key.tag) * golden_ratio;
    const struct match_index *index = &queue->indexes[wildcards];
    struct match_link **place = &index->buckets[(hash >> 32) & (index->bucket_count - 1)];
    while (*place && !same_key(key, widened(entry_of(*place, wildcards)->key, wildcards)))
        place = &(*place)->next_key;
    return place;
}

static void index_add(struct match_queue *queue, unsigned wildcards, struct match_entry *entry)
{
    struct match_link *link = &entry->links[wildcards];
    struct match_link **place = place_of(queue, wildcards, widened(entry->key, wildcards));
    if (*place) {
        list_append(&(*place)->same_key, &link->same_key);
        return;
    }
    list_init(&link->same_key);
    link->next_key = NULL;
    *place = link;
}

static void index_remove(struct match_queue *queue, unsigned wildcards, struct match_entry *entry)
{
    struct match_link *link = &entry->links[wildcards];
    struct match_link **place = place_of(queue, wildcards, widened(entry->key, wildcards));
    if (*place == link && list_is_empty(&link->same_key)) {
        *place = link->next_key;
    } else if (*place == link) {
        *place = container_of(link->same_key.next, struct match_link, same_key);
        (*place)->next_key = link->next_key;
    }
    list_remove(&link->same_key);
}

static void index_drop(struct match_queue *queue, unsigned wildcards)
{
    free(queue->indexes[wildcards].buckets);
    queue->indexes[wildcards] = (struct match_index){0};
    queue->indexed &= ~(1U << wildcards);
}

/* Builds the index if the queue is long enough to gain from it. Says whether it exists. */
static bool has_index(struct match_queue *queue, unsigned wildcards)
{
    if (queue->indexed & (1U << wildcards))
        return true;
    if (queue->length <= LONGEST_SEARCH)
        return false;
    struct match_index *index = &queue->indexes[wildcards];
    for (index->bucket_count = FEWEST_BUCKETS; index->bucket_count < 2 * queue->length;)
        index->bucket_count *= 2;
    index->buckets = calloc(index->bucket_count, sizeof(struct match_link *));
    if (!index->buckets)
        return false;
    queue->indexed |= 1U << wildcards;
    list_for_each (link, &queue->in_order)
        index_add(queue, wildcards, container_of(link, struct match_entry, in_order));
    return true;
}

void match_queue_init(struct match_queue *queue)
{
    *queue = (struct match_queue){0};
    list_init(&queue->in_order);
}

void match_queue_destroy(struct match_queue *queue)
{
    for (unsigned wildcards = 0; wildcards < MATCH_WILDCARD_KINDS; wildcards++)
        index_drop(queue, wildcards);
}

/* An index that has grown too full is dropped, and the next search builds a larger one. */
void match_add_to_indexes(struct match_queue *queue, struct match_entry *entry)
{
    for (unsigned left = queue->indexed; left; left &= left - 1) {
        unsigned wildcards = (unsigned)__builtin_ctz(left);
        if (queue->length > queue->indexes[wildcards].bucket_count)
            index_drop(queue, wildcards);
        else
            index_add(queue, wildcards, entry);
    }
}

void match_remove_from_indexes(struct match_queue *queue, struct match_entry *entry)
{
    for (unsigned left = queue->indexed; left; left &= left - 1)
        index_remove(queue, (unsigned)__builtin_ctz(left), entry);
    if (queue->length == 0)
        match_queue_destroy(queue);
}

struct match_entry *match_search_messages(struct match_queue *messages, struct match_key pattern)
{
    unsigned wildcards = wildcards_in(pattern);
    if (has_index(messages, wildcards))
        return entry_of(*place_of(messages, wildcards, pattern), wildcards);
    list_for_each (link, &messages->in_order) {
        struct match_entry *message = container_of(link, struct match_entry, in_order);
        if (match_fits(pattern, message->key))
            return message;
    }
    return NULL;
}

struct match_entry *match_search_receives(struct match_queue *receives, struct match_key envelope)
{
    struct match_entry *oldest = NULL;
    if (has_index(receives, 0)) {
        for (unsigned wildcards = 0; wildcards < MATCH_WILDCARD_KINDS; wildcards++) {
            struct match_entry *found =
                entry_of(*place_of(receives, 0, widened(envelope, wildcards)), 0);
            if (found && (!oldest || found->age < oldest->age))
                oldest = found;
        }
        return oldest;
    }
    list_for_each (link, &receives->in_order) {
        struct match_entry *receive = container_of(link, struct match_entry, in_order);
        if (match_fits(receive->key, envelope))
            return receive;
    }
    return NULL;
}
