/* A hash table whose entries lie side by side, in the order they came but for removals. An entry is
 * a struct that begins with a table_entry. Pointers to entries last until the table changes. */
#ifndef CONVENE_BALANCE_TABLE_H
#define CONVENE_BALANCE_TABLE_H

#include "balance/common.h"

struct key {
    uint64_t first;
    uint64_t second;
};

struct table_entry {
    struct key key;
    size_t next; /* in the same bucket, as a position plus 1; 0 ends the chain */
};

/* Starts as zero, but for `entry_size`. */
struct table {
    size_t entry_size;
    size_t count;
    size_t capacity; /* a power of two, and the number of buckets too */
    char *entries;
    size_t *buckets;
};

uint64_t key_hash(struct key key);

static inline void *table_at(const struct table *table, size_t position)
{
    return table->entries + position * table->entry_size;
}

/* If there is no such entry, these give `count` and NULL. */
size_t table_position(const struct table *table, struct key key);
void *table_find(const struct table *table, struct key key);

/* Makes room for `more` entries. False if memory runs out. */
bool table_reserve(struct table *table, size_t more);

/* Adds a zeroed entry with a new key, into room that has been reserved. */
void *table_add(struct table *table, struct key key);

/* The last entry takes the place of the one removed. */
void table_remove(struct table *table, void *entry);

/* Puts the entries in the order of their keys. */
void table_sort(struct table *table);

/* Removes everything and frees the memory. */
void table_clear(struct table *table);

#endif
