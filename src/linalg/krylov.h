/* What the Krylov methods share.
 *
 * A solve is a series of cycles. Each starts from the true residual r, scaled to a norm near 1, and
 * improves a correction d towards A d = r. A method therefore never sees x or the scale of b, and
 * its drifting estimate of the residual can end a cycle but never the solve.
 *
 * Methods branch only on sums over all ranks, so all ranks take the same path. */
#ifndef CONVENE_LINALG_KRYLOV_H
#define CONVENE_LINALG_KRYLOV_H

#include "linalg/sparse.h"

struct krylov {
    const convene_sparse *a;
    convene_solve_options options; /* with the defaults filled in */
    size_t count;                  /* the elements of a vector on this rank */
    size_t stride;                 /* from one work vector to the next */
    double *r, *d;                 /* a cycle may overwrite r; d starts at 0 */
    double *vectors, *scalars;     /* as many as the method needs */
    double r_norm;                 /* at the start of the cycle */
    double b_norm;                 /* on the cycle's scale */
    double aim;                    /* the estimate of the relative residual that ends a cycle */
    double estimate;               /* the latest */
    size_t restart;                /* GMRES's for now; it grows up to options.restart */
    size_t iterations;
    int block_error;
    int error; /* once communication has failed, no more is tried and no sum is finite */
};

enum cycle_end { CYCLE_DONE, CYCLE_BREAKDOWN, CYCLE_NAN };

enum { CG_VECTORS = 3, BICGSTAB_VECTORS = 5 };
enum cycle_end cg_cycle(struct krylov *k);
enum cycle_end bicgstab_cycle(struct krylov *k);

size_t gmres_vectors(size_t restart);
size_t gmres_scalars(size_t restart);
enum cycle_end gmres_cycle(struct krylov *k);

static inline double *work_vector(const struct krylov *k, size_t index)
{
    return k->vectors + index * k->stride;
}

/* y = A x */
void krylov_multiply(struct krylov *k, const double *x, double *y);

/* Gives `r` preconditioned: in `room`, or `r` itself if there is no preconditioner. */
const double *krylov_precondition(struct krylov *k, const double *r, double *room);

/* Adds up `sums` over the ranks. False if any is not finite. */
bool krylov_add_up(struct krylov *k, double *sums, size_t count);

double krylov_norm(struct krylov *k, const double *x);

/* Tells the monitor, if there is one. */
void krylov_report(const struct krylov *k, double relative_residual);

/* Counts an iteration that left a residual of this norm. False if it ends the cycle. */
bool krylov_go_on(struct krylov *k, double r_norm);

#endif
