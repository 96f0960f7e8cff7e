/* Restarted GMRES (Saad and Schultz), preconditioned on the right so that it minimises the true
 * residual. Every rank solves the small least-squares problem for itself, with the same bits. */
#include <float.h>
#include <math.h>

#include "linalg/blas.h"
#include "linalg/krylov.h"

struct gmres {
    double *triangle;        /* the Hessenberg matrix once rotated, packed column by column */
    double *cosines, *sines; /* of the Givens rotations */
    double *target;          /* the right-hand side once rotated */
    double *overlaps;
    double largest_column;
};

size_t gmres_vectors(size_t restart)
{
    return restart + 1; /* the basis; r serves as the preconditioner's room */
}

static size_t column_start(size_t column)
{
    return column * (column + 1) / 2;
}

size_t gmres_scalars(size_t restart)
{
    return 4 * restart + 1 + column_start(restart);
}

static struct panel basis(const struct krylov *k, size_t vectors)
{
    return (struct panel){k->vectors, vectors, k->count, k->stride};
}

/* Makes basis vector j + 1 orthogonal to the others, puts what it had of each into `column`, and
 * returns the norm of the rest. Classical Gram-Schmidt, done twice, is as accurate as the modified
 * form and takes three reductions rather than one for each vector. */
static double orthogonalise(struct krylov *k, const struct gmres *s, size_t j, double *column)
{
    double *w = work_vector(k, j + 1);
    blas_scale(j + 1, 0, column);
    for (int pass = 0; pass < 2; pass++) {
        blas_scale(j + 1, 0, s->overlaps);
        blas_gemv(basis(k, j + 1), CONVENE_PLAIN, 1, w, s->overlaps);
        if (!krylov_add_up(k, s->overlaps, j + 1))
            return NAN;
        blas_gemv(basis(k, j + 1), CONVENE_TRANSPOSED, -1, s->overlaps, w);
        for (size_t i = 0; i <= j; i++)
            column[i] += s->overlaps[i];
    }
    return krylov_norm(k, w);
}

static void rotate(const struct gmres *s, size_t i, double *pair)
{
    double upper = pair[0], lower = pair[1];
    pair[0] = s->cosines[i] * upper + s->sines[i] * lower;
    pair[1] = s->cosines[i] * lower - s->sines[i] * upper;
}

/* Rotates away the entry `below` column j. False if the column depends on the earlier ones. */
static bool add_column(struct gmres *s, size_t j, double *column, double below)
{
    double size = below;
    for (size_t i = 0; i <= j; i++)
        size = fmax(size, fabs(column[i]));
    s->largest_column = fmax(s->largest_column, size);

    for (size_t i = 0; i < j; i++)
        rotate(s, i, column + i);
    double diagonal = hypot(column[j], below);
    if (diagonal <= (double)(j + 1) * DBL_EPSILON * s->largest_column)
        return false;
    s->cosines[j] = column[j] / diagonal;
    s->sines[j] = below / diagonal;
    column[j] = diagonal;
    s->target[j + 1] = 0;
    rotate(s, j, s->target + j);
    return true;
}

/* Sets d from the first `steps` basis vectors. */
static void find_correction(struct krylov *k, const struct gmres *s, size_t steps)
{
    double *weights = s->target;
    for (size_t j = steps; j-- > 0;) {
        const double *column = s->triangle + column_start(j);
        weights[j] /= column[j];
        blas_axpy(j, -weights[j], column, weights);
    }
    blas_scale(k->count, 0, k->r);
    blas_gemv(basis(k, steps), CONVENE_TRANSPOSED, 1, weights, k->r);
    blas_axpy(k->count, 1, krylov_precondition(k, k->r, work_vector(k, 0)), k->d);
}

enum cycle_end gmres_cycle(struct krylov *k)
{
    size_t longest = k->options.restart;
    struct gmres s = {
        .cosines = k->scalars,
        .sines = k->scalars + longest,
        .overlaps = k->scalars + 2 * longest,
        .target = k->scalars + 3 * longest,
        .triangle = k->scalars + 4 * longest + 1,
    };
    double norm = s.target[0] = k->r_norm;
    memcpy(work_vector(k, 0), k->r, k->count * sizeof *k->r);

    for (size_t j = 0;; j++) {
        double *column = s.triangle + column_start(j);
        blas_scale(k->count, 1 / norm, work_vector(k, j));
        krylov_multiply(k, krylov_precondition(k, work_vector(k, j), k->r), work_vector(k, j + 1));
        norm = orthogonalise(k, &s, j, column);
        if (!isfinite(norm))
            return CYCLE_NAN;
        if (!add_column(&s, j, column, norm)) {
            find_correction(k, &s, j);
            return CYCLE_BREAKDOWN;
        }
        double r_norm = fabs(s.target[j + 1]);
        /* To restart with so little gained would be to stall, so a larger basis is worth it. */
        if (j + 1 == k->restart && r_norm > k->r_norm / 2)
            k->restart = min_size(2 * k->restart, longest);
        if (!krylov_go_on(k, r_norm) || j + 1 == k->restart) {
            find_correction(k, &s, j + 1);
            return CYCLE_DONE;
        }
    }
}
