/* Preconditioned conjugate gradients (Hestenes and Stiefel), with two reductions an iteration. */
#include <math.h>

#include "linalg/blas.h"
#include "linalg/krylov.h"
#include "linalg/wide.h"

/* d += alpha p, then p = z + beta p, in one pass over p. */
WIDE static void step_and_turn(size_t count, double alpha, double *d, double beta, const double *z,
                               double *p)
{
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        d[i] += alpha * p[i];
        p[i] = z[i] + beta * p[i];
    }
}

enum cycle_end cg_cycle(struct krylov *k)
{
    size_t n = k->count;
    double *r = k->r, *p = work_vector(k, 0), *q = work_vector(k, 1);

    const double *z = krylov_precondition(k, r, q);
    double rz = blas_dot(n, r, z), last_pq = 0;
    if (!krylov_add_up(k, &rz, 1))
        return CYCLE_NAN;
    memcpy(p, z, n * sizeof *p);

    for (;;) {
        krylov_multiply(k, p, q);
        double pq = blas_dot(n, p, q);
        if (!krylov_add_up(k, &pq, 1))
            return CYCLE_NAN;
        /* For a definite matrix, p' A p keeps its sign. */
        if (rz == 0 || pq == 0 || (last_pq != 0 && (pq < 0) != (last_pq < 0)))
            return CYCLE_BREAKDOWN;
        last_pq = pq;

        double alpha = rz / pq;
        blas_axpy(n, -alpha, q, r);
        z = krylov_precondition(k, r, q);
        double rr = blas_dot(n, r, r);
        double sums[] = {rr, z == r ? rr : blas_dot(n, r, z)};
        if (!krylov_add_up(k, sums, 2))
            return CYCLE_NAN;

        step_and_turn(n, alpha, k->d, sums[1] / rz, z, p);
        rz = sums[1];
        if (!krylov_go_on(k, sqrt(sums[0])))
            return CYCLE_DONE;
    }
}
