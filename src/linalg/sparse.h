/* Sparse matrices spread over a team.
 *
 * To store A by columns is to store A transposed by rows. So there is one structure, the stored
 * matrix S, of which a rank holds whole rows, and one pair of products, S x and S' x. */
#ifndef CONVENE_LINALG_SPARSE_H
#define CONVENE_LINALG_SPARSE_H

#include "linalg/bands.h"
#include "linalg/halo.h"

struct convene_sparse {
    convene_form stored;                  /* S is A in this form */
    const convene_ranges *rows, *columns; /* of S */
    convene_csr inner;                    /* this rank's rows, in the columns that it owns */
    struct bands bands;                   /* of `inner` */
    /* The rest of its rows, transposed: one row for each ghost. Most of its own would be empty. */
    convene_csr outer;
    struct halo halo;
};

/* convene_sparse_multiply() on this rank's elements, unchecked. */
int sparse_multiply(const convene_sparse *a, convene_form form, double alpha, const double *x,
                    double beta, double *y);

/* An error unless the rows and the columns have equal ranges. */
int check_square(const convene_sparse *a);

#endif
