/* A heap of the numbers 0 to n - 1, with the largest key on top, whose keys can change. */
#ifndef CONVENE_BALANCE_HEAP_H
#define CONVENE_BALANCE_HEAP_H

#include "balance/common.h"

struct heap {
    int size;
    struct heap_node {
        int64_t key;
        int item;
    } * nodes;  /* counted from 1 */
    int *place; /* each item's node, or 0 */
};

/* False if memory runs out. The heap is to be freed either way. */
bool heap_create(struct heap *heap, int items);
void heap_free(struct heap *heap);

/* Inserts `item`, or changes its key. */
void heap_set(struct heap *heap, int item, int64_t key);
int heap_pop(struct heap *heap);
void heap_clear(struct heap *heap);

static inline struct heap_node heap_top(const struct heap *heap)
{
    return heap->nodes[1];
}

#endif
