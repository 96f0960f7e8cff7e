/* A second copy of a matrix's regular parts, which vector instructions can multiply.
 *
 * Rows are taken a slice at a time. In a matrix from a stencil or a band, a slice's entries lie on
 * a few diagonals. A band is one such diagonal, with zeros in its gaps: it needs one column number
 * rather than one an entry, and meets consecutive elements of x. A slice that would be too sparse
 * this way has no bands, and is multiplied row by row. Either way the result has the same bits. */
#ifndef CONVENE_LINALG_BANDS_H
#define CONVENE_LINALG_BANDS_H

#include <convene/linalg.h>

struct bands {
    size_t *starts;    /* slice s has bands starts[s] to starts[s + 1] - 1 */
    uint32_t *columns; /* of each band, in the slice's first row */
    double *values;    /* band by band */
};

/* Leaves something for bands_free() even if it fails. */
int bands_create(const convene_csr *a, struct bands *bands);
void bands_free(struct bands *bands);

/* y = alpha A x + beta y */
void bands_multiply(const struct bands *bands, const convene_csr *a, double alpha, const double *x,
                    double beta, double *y);

#endif
