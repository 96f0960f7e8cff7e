/* Sparse matrices on one rank. Whether or not it succeeds, a call that makes one leaves something
 * for csr_free(). */
#ifndef CONVENE_LINALG_CSR_H
#define CONVENE_LINALG_CSR_H

#include <convene/linalg.h>

/* Triplets at one place are added in the order given. */
int csr_assemble(size_t row_count, size_t column_count, const convene_triplet *triplets,
                 size_t count, convene_csr *a);

/* Makes A, or A transposed. */
int csr_copy(const convene_csr *a, convene_form form, convene_csr *copy);

void csr_free(convene_csr *a);

static inline size_t csr_entry_count(const convene_csr *a)
{
    return a->starts[a->row_count];
}

/* The entry on the diagonal of `row`, or NULL. */
double *csr_diagonal(const convene_csr *a, size_t row);

/* y = alpha A x + beta y */
void csr_multiply(const convene_csr *a, double alpha, const double *x, double beta, double *y);

/* y += alpha A' x */
void csr_add_transposed_product(const convene_csr *a, double alpha, const double *x, double *y);

/* Adds the magnitude of each entry to the sum of its row, and to that of its column. */
void csr_add_magnitudes(const convene_csr *a, double *row_sums, double *column_sums);

#endif
