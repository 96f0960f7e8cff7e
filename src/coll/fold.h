/* The fold engine: reduce, allreduce, reduce-scatter, scan and exscan.
 *
 * Work is split by elements, never by ranks: each element is folded over ranks 0, 1, 2... by one
 * thread, which gives it the bits of a serial loop. Elements go a tile at a time, so that a result
 * is written to all its outputs while it is in cache. A tile's inputs are read before the outputs
 * that may lie on them are written, which is all that working in place needs. */
#ifndef CONVENE_COLL_FOLD_H
#define CONVENE_COLL_FOLD_H

#include "coll/engine.h"

enum { TILE_BYTES = 8192 };

static inline bool is_scan(enum collective_kind kind)
{
    return kind == COLL_SCAN || kind == COLL_EXSCAN;
}

/* The memory under `count` elements, with room to align the first as its type expects. */
static inline size_t tile_memory(const struct layout *layout, size_t count)
{
    return round_up(layout->span + (count - 1) * (size_t)labs(layout->extent), CACHE_LINE) +
           CACHE_LINE;
}

static inline bool fits_tile(const struct layout *layout)
{
    return layout->span <= TILE_BYTES;
}

/* The elements in the first `blocks` blocks of a reduce-scatter. */
size_t reduce_scatter_count(const struct collective_call *call, int blocks);

/* The elements that a member gives. */
size_t input_count(const struct collective *collective, int member);

int fold_plan(struct collective *collective);
int fold_check(struct collective *collective);

#endif
