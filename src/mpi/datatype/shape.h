/* The arithmetic of type maps. A constructor works out its type as one or more shapes, each made of
 * older types or of the shapes before it. */
#ifndef CONVENE_MPI_DATATYPE_SHAPE_H
#define CONVENE_MPI_DATATYPE_SHAPE_H

#include "mpi/datatype/datatype.h"

struct shape {
    struct datatype type;
    ptrdiff_t upper_bound;
    ptrdiff_t *places; /* see layout_places_wanted() */
    struct shape *older;
    struct layout_step steps[]; /* and after them the terms */
};

/* Puts an empty shape at the head of a list, with room for `rows` of `kinds` different types. */
int shape_begin(struct shape **shapes, size_t rows, size_t kinds);

/* Adds `count` elements of `old`, `stride` bytes apart, from byte `offset` on. */
int shape_add(struct shape *shape, const struct datatype *old, MPI_Count offset, MPI_Count count,
              MPI_Count stride);

/* Ends it with the bounds that follow from its rows, or else with the given ones. */
int shape_end(struct shape *shape);
int shape_end_resized(struct shape *shape, MPI_Count lower_bound, MPI_Count extent);

/* Begins, adds and ends a shape of one row at offset 0. */
int shape_row(struct shape **shapes, const struct datatype *old, MPI_Count count, MPI_Count stride);

void shapes_free(struct shape *shapes);

/* The bytes from one element of `type` to the one `count` further on. */
int datatype_distance(const struct datatype *type, MPI_Count count, MPI_Count *bytes);

#endif
