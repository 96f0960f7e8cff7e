/* A user's buffer as the engines see it. */
#ifndef CONVENE_DATA_VIEW_H
#define CONVENE_DATA_VIEW_H

#include "data/basic.h"
#include "data/copy.h"
#include "data/layout.h"

/* `count` elements in a row. */
struct view {
    char *base;
    const struct layout *layout;
    size_t count;
};

/* By way of an integer, because MPI describes absolute addresses as offsets from NULL. */
static inline char *address_at(const void *base, ptrdiff_t offset)
{
    return (char *)((uintptr_t)base + (uintptr_t)offset);
}

static inline struct view view_of_bytes(const void *base, size_t bytes)
{
    return (struct view){(char *)base, &basic_layouts[CONVENE_BYTE], bytes};
}

/* For fast paths. A plain assignment may read `from` back in wider pieces than it was just written
 * in, which stalls the processor; so may passing it by value. */
static ALWAYS_INLINE void view_assign(struct view *to, struct view from)
{
    to->base = from.base;
    to->layout = from.layout;
    to->count = from.count;
}

static inline size_t view_bytes(struct view view)
{
    return view.count * view.layout->size;
}

/* The `count` elements that start at element `first`. */
static inline struct view view_slice(struct view view, size_t first, size_t count)
{
    ptrdiff_t offset = (ptrdiff_t)first * view.layout->extent;
    return (struct view){address_at(view.base, offset), view.layout, count};
}

/* The signature of the first `bytes` of data. */
static inline uint32_t view_signature(struct view view, size_t bytes)
{
    if (bytes == 0)
        return SIGNATURE_ANY;
    if (likely(view.layout->signature != SIGNATURE_MIXED))
        return view.layout->signature;
    return layout_signature(view.layout, bytes);
}

/* Copies `bytes` of data, starting `offset` bytes of data into both views. */
static ALWAYS_INLINE void view_copy(struct view to, struct view from, size_t offset, size_t bytes)
{
    if (likely(to.layout->dense && from.layout->dense))
        copy_bytes(address_at(to.base, (ptrdiff_t)offset), address_at(from.base, (ptrdiff_t)offset),
                   bytes);
    else
        layout_copy(to.base, to.layout, offset, from.base, from.layout, offset, bytes);
}

/* An array of int, or of 64-bit integers if `wide`: the forms in which callers give counts. */
struct numbers {
    const void *array;
    bool wide;
};

static inline int64_t numbers_at(struct numbers numbers, int index)
{
    return numbers.wide ? ((const int64_t *)numbers.array)[index]
                        : ((const int *)numbers.array)[index];
}

/* How blocks differ from one another, in the v and w forms of a collective. */
struct spread {
    struct numbers counts;
    struct numbers offsets;              /* in elements; reduce-scatter has none */
    const struct layout *const *layouts; /* the w forms: one a block, and offsets are in bytes */
};

/* A buffer of blocks, one for each peer. Without a spread, each has `view.count` elements and they
 * lie end to end; a buffer of one block is just its view. */
struct blocks {
    struct view view;
    const struct spread *spread;
};

static inline struct view blocks_at(const struct blocks *blocks, int index)
{
    struct view view = blocks->view;
    const struct spread *spread = blocks->spread;
    if (likely(!spread))
        return view_slice(view, (size_t)index * view.count, view.count);
    const struct layout *layout = spread->layouts ? spread->layouts[index] : view.layout;
    ptrdiff_t offset = numbers_at(spread->offsets, index) * (spread->layouts ? 1 : layout->extent);
    return (struct view){address_at(view.base, offset), layout,
                         (size_t)numbers_at(spread->counts, index)};
}

#endif
