/* Dense work on one rank, by OpenBLAS. Sizes run from 0 to INT_MAX; matrices lie row by row. */
#ifndef CONVENE_LINALG_BLAS_H
#define CONVENE_LINALG_BLAS_H

#include <convene/linalg.h>

/* The ranks already fill the cores, so OpenBLAS uses no threads of its own between a hold and its
 * release. Holds nest. The functions below need one. */
void blas_hold_threads(void);
void blas_release_threads(void);

double blas_dot(size_t count, const double *x, const double *y);

/* x = alpha x, for any count. An `alpha` of 0 clears NaN too. */
void blas_scale(size_t count, double alpha, double *x);

/* y += alpha x */
void blas_axpy(size_t count, double alpha, const double *x, double *y);

/* Row i starts at values[i * stride]. */
struct panel {
    const double *values;
    size_t rows, columns, stride;
};

/* y += alpha A x, or the same for A transposed */
void blas_gemv(struct panel a, convene_form form, double alpha, const double *x, double *y);

/* C += alpha A B */
void blas_gemm(double alpha, struct panel a, struct panel b, double *c);

/* Writes A, or A transposed, with rows that start `stride` apart. */
void blas_copy(struct panel a, convene_form form, double *to, size_t stride);

/* Factors a square matrix in place. False if it is singular. */
bool blas_lu(size_t order, double *matrix, int *pivots);

/* Replaces x with the y for which A y = x, or the same for A transposed. */
void blas_lu_solve(size_t order, const double *factors, const int *pivots, convene_form form,
                   double *x);

#endif
