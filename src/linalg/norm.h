/* Norms of numbers that are spread over the ranks. */
#ifndef CONVENE_LINALG_NORM_H
#define CONVENE_LINALG_NORM_H

#include <convene/linalg.h>

struct span {
    const double *values;
    size_t count;
};

/* Collective. The norm of the vector that every rank's `spans` make up. An `error` that a rank
 * already has is shared instead. */
int norm_of_spans(convene_comm *comm, int error, const struct span *spans, size_t span_count,
                  convene_norm kind, double *norm);

#endif
