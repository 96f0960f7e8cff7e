/* Vectors, of which each rank holds one range. */
#ifndef CONVENE_LINALG_VECTOR_H
#define CONVENE_LINALG_VECTOR_H

#include "linalg/agree.h"
#include "linalg/ranges.h"

struct convene_vector {
    const convene_ranges *ranges;
    double *values;
};

/* Room for `count` doubles, zeroed, in cache lines that no other rank writes. */
static inline double *new_doubles(size_t count)
{
    if (count > PTRDIFF_MAX / sizeof(double))
        return NULL;
    return allocate_zeroed_lines(max_size(count, 1) * sizeof(double));
}

/* An error unless `vector` has these `ranges`. `what` names the two, the vector first. */
static inline int check_vector(const convene_vector *vector, const convene_ranges *ranges,
                               const char *what)
{
    if (!vector)
        return bad_argument("of %s, the first is NULL", what);
    return check_equal_ranges(vector->ranges, ranges, what);
}

static inline int check_form(convene_form form)
{
    if (form == CONVENE_PLAIN || form == CONVENE_TRANSPOSED)
        return CONVENE_OK;
    return bad_argument("%d is neither CONVENE_PLAIN nor CONVENE_TRANSPOSED", (int)form);
}

#endif
