#include "balance/heap.h"

bool heap_create(struct heap *heap, int items)
{
    *heap = (struct heap){.nodes = new_array(struct heap_node, items + 1),
                          .place = new_array(int, items)};
    return heap->nodes && heap->place;
}

void heap_free(struct heap *heap)
{
    free(heap->nodes);
    free(heap->place);
}

static void put(struct heap *heap, int at, struct heap_node node)
{
    heap->nodes[at] = node;
    heap->place[node.item] = at;
}

/* Fills the hole at `at`. Of equal keys the newest rises, so a search stays where it is working. */
static void settle(struct heap *heap, int at, struct heap_node node)
{
    for (; at > 1 && heap->nodes[at / 2].key <= node.key; at /= 2)
        put(heap, at, heap->nodes[at / 2]);
    for (int child; (child = 2 * at) <= heap->size; at = child) {
        child += child < heap->size && heap->nodes[child + 1].key > heap->nodes[child].key;
        if (heap->nodes[child].key <= node.key)
            break;
        put(heap, at, heap->nodes[child]);
    }
    put(heap, at, node);
}

void heap_set(struct heap *heap, int item, int64_t key)
{
    int at = heap->place[item] ? heap->place[item] : ++heap->size;
    settle(heap, at, (struct heap_node){.key = key, .item = item});
}

int heap_pop(struct heap *heap)
{
    int item = heap_top(heap).item;
    struct heap_node last = heap->nodes[heap->size--];
    if (heap->size > 0)
        settle(heap, 1, last);
    heap->place[item] = 0;
    return item;
}

void heap_clear(struct heap *heap)
{
    for (; heap->size > 0; heap->size--)
        heap->place[heap->nodes[heap->size].item] = 0;
}
