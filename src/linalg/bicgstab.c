/* BiCGStab (van der Vorst), preconditioned on the right. */
#include <float.h>
#include <math.h>

#include "linalg/blas.h"
#include "linalg/krylov.h"

struct bicgstab {
    double *shadow; /* the cycle's first residual */
    double *p, *v, *t, *room;
    double rho, alpha, omega;
};

/* Moves along p, as BiCG would. */
static enum cycle_end bicg_step(struct krylov *k, struct bicgstab *s)
{
    const double *z = krylov_precondition(k, s->p, s->room);
    krylov_multiply(k, z, s->v);
    double projection = blas_dot(k->count, s->shadow, s->v);
    if (!krylov_add_up(k, &projection, 1))
        return CYCLE_NAN;
    if (projection == 0)
        return CYCLE_BREAKDOWN;
    s->alpha = s->rho / projection;
    blas_axpy(k->count, s->alpha, z, k->d);
    blas_axpy(k->count, -s->alpha, s->v, k->r);
    return CYCLE_DONE;
}

/* Moves along the residual, as far as makes it least. False if that is not a number. */
static bool stabilise(struct krylov *k, struct bicgstab *s)
{
    const double *z = krylov_precondition(k, k->r, s->room);
    krylov_multiply(k, z, s->t);
    double sums[] = {blas_dot(k->count, s->t, k->r), blas_dot(k->count, s->t, s->t)};
    if (!krylov_add_up(k, sums, 2))
        return false;
    s->omega = sums[1] == 0 ? 0 : sums[0] / sums[1];
    blas_axpy(k->count, s->omega, z, k->d);
    blas_axpy(k->count, -s->omega, s->t, k->r);
    return true;
}

static void turn(const struct krylov *k, struct bicgstab *s, double rho)
{
    double omega = s->omega, beta = rho / s->rho * (s->alpha / omega);
#pragma omp simd
    for (size_t i = 0; i < k->count; i++)
        s->p[i] = k->r[i] + beta * (s->p[i] - omega * s->v[i]);
    s->rho = rho;
}

enum cycle_end bicgstab_cycle(struct krylov *k)
{
    struct bicgstab s = {
        .shadow = work_vector(k, 0),
        .p = work_vector(k, 1),
        .v = work_vector(k, 2),
        .t = work_vector(k, 3),
        .room = work_vector(k, 4),
        .rho = k->r_norm * k->r_norm,
    };
    memcpy(s.shadow, k->r, k->count * sizeof *k->r);
    memcpy(s.p, k->r, k->count * sizeof *k->r);

    /* A new cycle has a new shadow, which cures any breakdown but one in the first step. */
    for (bool first = true;; first = false) {
        enum cycle_end end = bicg_step(k, &s);
        if (end != CYCLE_DONE)
            return end == CYCLE_BREAKDOWN && !first ? CYCLE_DONE : end;
        if (!stabilise(k, &s))
            return CYCLE_NAN;
        double sums[] = {blas_dot(k->count, k->r, k->r), blas_dot(k->count, s.shadow, k->r)};
        if (!krylov_add_up(k, sums, 2))
            return CYCLE_NAN;
        double r_norm = sqrt(sums[0]), rho = sums[1];
        bool shadow_is_lost = fabs(rho) <= DBL_EPSILON * r_norm * k->r_norm;
        if (!krylov_go_on(k, r_norm) || shadow_is_lost || s.omega == 0)
            return CYCLE_DONE;
        turn(k, &s, rho);
    }
}
