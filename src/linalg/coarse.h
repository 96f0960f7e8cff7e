/* The coarse level of the two-level preconditioner.
 *
 * Column p of Z is 1 on rank p's rows and 0 elsewhere. The coarse matrix E = Z' A Z has the sum of
 * each of A's blocks. Only rank 0 holds it, so memory grows with its size and no faster. */
#ifndef CONVENE_LINALG_COARSE_H
#define CONVENE_LINALG_COARSE_H

#include "linalg/sparse.h"

struct coarse {
    const convene_sparse *a;
    double *unknowns; /* one a rank */
    double *factors;  /* on rank 0: of E, in the form in which A is stored */
    int *pivots;      /* on rank 0 */
};

/* Collective. Leaves something for coarse_free() even if it fails. */
int coarse_create(const convene_sparse *a, struct coarse *coarse);
void coarse_free(struct coarse *coarse);

/* Collective. z += Z inverse(E) Z' r */
int coarse_correct(const struct coarse *coarse, const double *r, double *z);

#endif
