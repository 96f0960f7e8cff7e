/* Conjugate gradients, in two forms that take the same steps but for rounding.
 *
 * In both, z is the preconditioned residual, p the direction and q = A p. A name such as `pq` is
 * the dot product of two of them. */
#include <math.h>

#include "linalg/blas.h"
#include "linalg/krylov.h"
#include "linalg/preconditioner.h"
#include "linalg/wide.h"

/* For a definite matrix, pq keeps its sign. `last_pq` is 0 in the first iteration. */
static bool breaks_down(double rz, double pq, double last_pq)
{
    return rz == 0 || pq == 0 || (last_pq != 0 && (pq < 0) != (last_pq < 0));
}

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

/* Hestenes and Stiefel's form, with two reductions an iteration. */
static enum cycle_end classic_cycle(struct krylov *k)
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
        if (breaks_down(rz, pq, last_pq))
            return CYCLE_BREAKDOWN;
        last_pq = pq;

        double alpha = rz / pq;
        blas_axpy(n, -alpha, q, r);
        z = krylov_precondition(k, r, q);
        double sums[] = {blas_dot(n, r, r), blas_dot(n, r, z)};
        if (!krylov_add_up(k, sums, 2))
            return CYCLE_NAN;

        step_and_turn(n, alpha, k->d, sums[1] / rz, z, p);
        rz = sums[1];
        if (!krylov_go_on(k, sqrt(sums[0])))
            return CYCLE_DONE;
    }
}

/* For a diagonal preconditioner M, so that z = M r and w = M q need not be stored. */
struct fused {
    size_t count;
    const double *m;
    double *d, *r, *p, *q;
};

enum { PQ, RZ, ZQ, WQ, RR, SUMS };

WIDE static void find_sums(struct fused v, double *sums)
{
    double pq = 0, rz = 0, zq = 0, wq = 0, rr = 0;
#pragma omp simd reduction(+ : pq, rz, zq, wq, rr)
    for (size_t i = 0; i < v.count; i++) {
        double r = v.r[i], q = v.q[i], z = v.m[i] * r;
        pq += v.p[i] * q;
        rz += r * z;
        zq += z * q;
        wq += v.m[i] * q * q;
        rr += r * r;
    }
    memcpy(sums, (double[]){[PQ] = pq, [RZ] = rz, [ZQ] = zq, [WQ] = wq, [RR] = rr},
           sizeof(double[SUMS]));
}

WIDE static void advance(struct fused v, double alpha, double beta)
{
#pragma omp simd
    for (size_t i = 0; i < v.count; i++) {
        double p = v.p[i], r = v.r[i] - alpha * v.q[i];
        v.d[i] += alpha * p;
        v.r[i] = r;
        v.p[i] = v.m[i] * r + beta * p;
    }
}

/* Chen and Carson's predict-and-recompute form, with one reduction and two passes over the vectors.
 * The next rz is predicted to find beta, and measured before it is used for anything else. */
static enum cycle_end fused_cycle(struct krylov *k, const double *diagonal)
{
    struct fused v = {k->count, diagonal, k->d, k->r, work_vector(k, 0), work_vector(k, 1)};
    for (size_t i = 0; i < v.count; i++)
        v.p[i] = v.m[i] * v.r[i];

    for (double last_pq = 0;;) {
        double sums[SUMS];
        krylov_multiply(k, v.p, v.q);
        find_sums(v, sums);
        if (!krylov_add_up(k, sums, SUMS))
            return CYCLE_NAN;
        if (breaks_down(sums[RZ], sums[PQ], last_pq))
            return CYCLE_BREAKDOWN;
        last_pq = sums[PQ];

        double alpha = sums[RZ] / sums[PQ];
        double beta = (sums[RZ] - alpha * (2 * sums[ZQ] - alpha * sums[WQ])) / sums[RZ];
        advance(v, alpha, beta);
        /* rz shrinks by beta, and rr by about as much. */
        if (!krylov_go_on(k, sqrt(fabs(beta) * sums[RR])))
            return CYCLE_DONE;
    }
}

enum cycle_end cg_cycle(struct krylov *k)
{
    const convene_preconditioner *m = k->options.preconditioner;
    if (m)
        return m->kind == JACOBI ? fused_cycle(k, m->work) : classic_cycle(k);
    double *ones = work_vector(k, 2);
    for (size_t i = 0; i < k->count; i++)
        ones[i] = 1;
    return fused_cycle(k, ones);
}
