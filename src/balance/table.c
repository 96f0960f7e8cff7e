#include "balance/table.h"

#include "os/scramble.h"

uint64_t key_hash(struct key key)
{
    return scramble(key.first + scramble(key.second));
}

/* The link that leads to the entry with `key`, or the one that ends its bucket. */
static size_t *link_to(const struct table *table, struct key key)
{
    size_t *link = &table->buckets[key_hash(key) & (table->capacity - 1)];
    while (*link) {
        struct table_entry *entry = table_at(table, *link - 1);
        if (entry->key.first == key.first && entry->key.second == key.second)
            break;
        link = &entry->next;
    }
    return link;
}

static void link_entry(struct table *table, size_t position)
{
    struct table_entry *entry = table_at(table, position);
    entry->next = 0;
    *link_to(table, entry->key) = position + 1;
}

size_t table_position(const struct table *table, struct key key)
{
    size_t link = table->count > 0 ? *link_to(table, key) : 0;
    return link ? link - 1 : table->count;
}

void *table_find(const struct table *table, struct key key)
{
    size_t position = table_position(table, key);
    return position < table->count ? table_at(table, position) : NULL;
}

static void relink(struct table *table)
{
    memset(table->buckets, 0, table->capacity * sizeof *table->buckets);
    for (size_t position = 0; position < table->count; position++)
        link_entry(table, position);
}

bool table_reserve(struct table *table, size_t more)
{
    if (table->count + more <= table->capacity)
        return true;
    size_t capacity = max_size(table->capacity, 8);
    while (capacity < table->count + more)
        capacity *= 2;
    size_t *buckets = new_array(size_t, capacity);
    char *entries = buckets ? reallocarray(table->entries, capacity, table->entry_size) : NULL;
    if (!entries) {
        free(buckets);
        return false;
    }
    free(table->buckets);
    *table = (struct table){table->entry_size, table->count, capacity, entries, buckets};
    relink(table);
    return true;
}

void *table_add(struct table *table, struct key key)
{
    struct table_entry *entry = memset(table_at(table, table->count), 0, table->entry_size);
    entry->key = key;
    link_entry(table, table->count++);
    return entry;
}

void table_remove(struct table *table, void *entry)
{
    struct table_entry *removed = entry, *last = table_at(table, --table->count);
    size_t *link = link_to(table, removed->key), place = *link;
    *link = removed->next;
    if (removed != last) {
        *link_to(table, last->key) = place;
        memcpy(removed, last, table->entry_size);
    }
}

static int by_key(const void *left, const void *right)
{
    const struct key *a = left, *b = right;
    return a->first != b->first ? compare(a->first, b->first) : compare(a->second, b->second);
}

void table_sort(struct table *table)
{
    if (table->count == 0)
        return;
    qsort(table->entries, table->count, table->entry_size, by_key);
    relink(table);
}

void table_clear(struct table *table)
{
    free(table->entries);
    free(table->buckets);
    *table = (struct table){.entry_size = table->entry_size};
}
