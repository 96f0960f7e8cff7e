#include "linalg/krylov.h"

#include <math.h>

#include "linalg/norm.h"
#include "linalg/preconditioner.h"

void krylov_multiply(struct krylov *k, const double *x, double *y)
{
    if (!k->error)
        k->error = sparse_multiply(k->a, CONVENE_PLAIN, 1, x, 0, y);
}

const double *krylov_precondition(struct krylov *k, const double *r, double *room)
{
    if (!k->options.preconditioner || k->error)
        return r;
    k->error = precondition(k->options.preconditioner, r, room, &k->block_error);
    return room;
}

bool krylov_add_up(struct krylov *k, double *sums, size_t count)
{
    if (!k->error)
        k->error = convene_allreduce(k->a->rows->comm, CONVENE_IN_PLACE, sums, count,
                                     CONVENE_DOUBLE, CONVENE_SUM);
    for (size_t i = 0; i < count; i++)
        if (!isfinite(sums[i]))
            return false;
    return !k->error;
}

double krylov_norm(struct krylov *k, const double *x)
{
    double norm = NAN;
    struct span own = {x, k->count};
    if (!k->error)
        k->error = norm_of_spans(k->a->rows->comm, CONVENE_OK, &own, 1, CONVENE_NORM_2, &norm);
    return norm;
}

void krylov_report(const struct krylov *k, double relative_residual)
{
    if (k->options.monitor)
        k->options.monitor(k->iterations, relative_residual, k->options.context);
}

bool krylov_go_on(struct krylov *k, double r_norm)
{
    /* An estimate that has fallen further than this in one cycle is only rounding. */
    const double noise = 0x1p-60;
    double relative_residual = r_norm / k->b_norm;
    k->iterations++;
    k->estimate = relative_residual;
    krylov_report(k, relative_residual);
    if (relative_residual <= k->aim) {
        /* If the true residual disagrees, a correction that barely suffices may be lost in x's
         * rounding. So the next cycle leaves a margin. */
        k->aim = k->options.tolerance / 2;
        return false;
    }
    return r_norm > noise * k->r_norm && k->iterations < k->options.max_iterations;
}
