/* Which rank owns which indices. */
#ifndef CONVENE_LINALG_RANGES_H
#define CONVENE_LINALG_RANGES_H

#include <convene/linalg.h>

#include "os/compiler.h"

struct convene_ranges {
    convene_comm *comm;
    size_t ranks;
    size_t length;
    convene_range own;
    size_t *counts, *firsts; /* by rank, as the v collectives take them */
};

/* An error unless both give the same indices to the same ranks. `what` names the two. */
int check_equal_ranges(const convene_ranges *a, const convene_ranges *b, const char *what);

/* Sets offsets[i] to the sum of the counts before i, and returns the sum of all. */
size_t lay_end_to_end(const size_t *counts, size_t *offsets, size_t parts);

/* One of `parts` even shares of `length` indices. */
static inline convene_range even_share(size_t length, int parts, int part)
{
    size_t each = length / (size_t)parts, left_over = length % (size_t)parts, i = (size_t)part;
    return (convene_range){i * each + min_size(i, left_over), each + (i < left_over)};
}

static inline size_t range_end(convene_range range)
{
    return range.first + range.count;
}

static inline bool range_holds(convene_range range, size_t index)
{
    return index - range.first < range.count;
}

static inline convene_range range_overlap(convene_range a, convene_range b)
{
    size_t first = max_size(a.first, b.first), end = min_size(range_end(a), range_end(b));
    return (convene_range){first, end > first ? end - first : 0};
}

/* Where `part` starts within `whole`; 0 if it is empty, and so may lie outside. */
static inline size_t range_offset(convene_range part, convene_range whole)
{
    return part.count ? part.first - whole.first : 0;
}

#endif
