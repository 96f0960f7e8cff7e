/* convene_solve(): checks the problem, then runs a method's cycles until there is reason to stop.
 */
#include <float.h>
#include <math.h>

#include "linalg/blas.h"
#include "linalg/krylov.h"
#include "linalg/preconditioner.h"
#include "linalg/vector.h"

/* A cycle that broke down is followed by another only if it cut the residual to this share. */
#define WORTH_ANOTHER_CYCLE 0.5

/* At the limit of precision the residual wanders, and may yet dip below the tolerance: it often
 * does if the solution is whole numbers. So a solve gives up only after so many of both. */
enum { VAIN_CYCLES = 4, VAIN_ITERATIONS = 1000 };

static enum cycle_end (*const cycles[])(struct krylov *) = {
    [CONVENE_GMRES] = gmres_cycle,
    [CONVENE_CG] = cg_cycle,
    [CONVENE_BICGSTAB] = bicgstab_cycle,
};

/* As many vectors as fit in a gibibyte, within reason. */
static size_t longest_default_restart(size_t unknowns)
{
    size_t affordable = (1U << 30) / sizeof(double) / max_size(unknowns, 1);
    return max_size(CONVENE_FIRST_RESTART, min_size(affordable, CONVENE_LONGEST_RESTART));
}

static convene_solve_options with_defaults(const convene_solve_options *given, size_t unknowns)
{
    convene_solve_options options = given ? *given : (convene_solve_options){0};
    if (options.tolerance == 0)
        options.tolerance = CONVENE_DEFAULT_TOLERANCE;
    if (options.max_iterations == 0)
        options.max_iterations = CONVENE_DEFAULT_MAX_ITERATIONS;
    if (options.restart == 0)
        options.restart = longest_default_restart(unknowns);
    options.restart = min_size(options.restart, min_size(unknowns, options.max_iterations));
    return options;
}

static int check_problem(const struct krylov *k, const convene_vector *b, const convene_vector *x)
{
    const convene_solve_options *options = &k->options;
    if ((size_t)options->method >= array_length(cycles))
        return bad_argument("%d is not a method", (int)options->method);
    if (!(options->tolerance > 0))
        return bad_argument("the tolerance must be positive, not %g", options->tolerance);
    int error = check_square(k->a);
    if (!error)
        error = check_vector(b, k->a->rows, "b and the matrix's rows");
    if (!error)
        error = check_vector(x, k->a->rows, "x and the matrix's columns");
    if (!error && b == x)
        error = bad_argument("b and x of a solve must be different vectors");
    if (!error && options->preconditioner)
        error = check_equal_ranges(options->preconditioner->a->rows, k->a->rows,
                                   "the preconditioner and the matrix");
    return error;
}

/* Ranks that differed in these would stop at different times. */
static int check_same_options(convene_comm *comm, const struct krylov *k)
{
    const convene_solve_options *options = &k->options;
    struct setting settings[] = {
        {"the method", options->method},
        {"the preconditioner", options->preconditioner ? options->preconditioner->kind : 0},
        {"the tolerance", options->tolerance},
        {"max_iterations", (double)options->max_iterations},
        {"the restart", (double)k->restart},
        {"the restart", (double)options->restart},
    };
    return check_settings(comm, settings, array_length(settings));
}

static int allocate_work(struct krylov *k)
{
    size_t restart = k->options.restart, scalars = 0;
    size_t vectors = k->options.method == CONVENE_CG ? CG_VECTORS : BICGSTAB_VECTORS;
    if (k->options.method == CONVENE_GMRES) {
        if (restart > INT32_MAX)
            return no_memory("so long a restart");
        vectors = gmres_vectors(restart);
        scalars = gmres_scalars(restart);
    }
    k->stride = round_up(k->count, CACHE_LINE / sizeof(double));
    /* Not zeroed, so the part of a basis that is never reached costs nothing. */
    size_t doubles = (2 + vectors) * k->stride + scalars + 1;
    k->r = doubles > PTRDIFF_MAX / sizeof(double) ? NULL : allocate_lines(doubles * sizeof(double));
    if (!k->r)
        return no_memory("the solver's vectors");
    k->d = k->r + k->stride;
    k->vectors = k->d + k->stride;
    k->scalars = work_vector(k, vectors);
    return CONVENE_OK;
}

/* Sets r = b - A x, and returns its norm. */
static double find_residual(struct krylov *k, const double *b, const double *x)
{
    memcpy(k->r, b, k->count * sizeof *b);
    if (!k->error)
        k->error = sparse_multiply(k->a, CONVENE_PLAIN, -1, x, 1, k->r);
    return krylov_norm(k, k->r);
}

static enum cycle_end improve(struct krylov *k, double r_norm, double b_norm, double *x)
{
    double scale = ldexp(1, ilogb(fmax(r_norm, DBL_MIN))); /* a power of 2 changes no digits */
    k->r_norm = r_norm / scale;
    k->b_norm = b_norm / scale;
    blas_scale(k->count, 1 / scale, k->r);
    blas_scale(k->count, 0, k->d);
    enum cycle_end end = cycles[k->options.method](k);
    if (end != CYCLE_NAN)
        blas_axpy(k->count, scale, k->d, x);
    return end;
}

static bool must_go_on(const struct krylov *k, enum cycle_end end, double residual,
                       convene_stop *reason)
{
    if (end == CYCLE_NAN || !isfinite(residual))
        *reason = CONVENE_STOP_NAN;
    else if (residual <= k->options.tolerance)
        *reason = CONVENE_STOP_CONVERGED;
    else if (end == CYCLE_BREAKDOWN)
        *reason = CONVENE_STOP_BREAKDOWN;
    else if (k->iterations >= k->options.max_iterations)
        *reason = CONVENE_STOP_LIMIT;
    else
        return true;
    return false;
}

/* When the true relative residual last halved. */
struct record {
    double residual;
    size_t iteration;
    int vain_cycles; /* since then: those whose own estimate claimed a gain */
};

static bool is_stuck(const struct krylov *k, struct record *record, double residual)
{
    if (residual < record->residual / 2)
        *record = (struct record){residual, k->iterations, 0};
    else if (k->estimate < residual / 2)
        record->vain_cycles++;
    return record->vain_cycles >= VAIN_CYCLES &&
           k->iterations - record->iteration >= VAIN_ITERATIONS;
}

/* Whether changes in the last few bits of x could leave a residual of this norm. */
static bool is_within_rounding(struct krylov *k, const double *x, double r_norm)
{
    double a_norm = 0;
    if (!k->error)
        k->error = convene_sparse_norm(k->a, CONVENE_NORM_INFINITY, &a_norm);
    return r_norm <= 16 * DBL_EPSILON * a_norm * krylov_norm(k, x);
}

static convene_solve_result iterate(struct krylov *k, const double *b, double *x)
{
    double b_norm = krylov_norm(k, b);
    if (b_norm == 0) {
        blas_scale(k->count, 0, x);
        b_norm = 1;
    }
    double r_norm = find_residual(k, b, x);
    krylov_report(k, r_norm / b_norm);

    convene_stop reason;
    enum cycle_end end = isfinite(b_norm) ? CYCLE_DONE : CYCLE_NAN;
    struct record record = {.residual = INFINITY};
    while (must_go_on(k, end, r_norm / b_norm, &reason)) {
        if (is_stuck(k, &record, r_norm / b_norm) && is_within_rounding(k, x, r_norm))
            return (convene_solve_result){CONVENE_STOP_ROUNDING, k->iterations, r_norm / b_norm};
        double earlier_norm = r_norm;
        end = improve(k, r_norm, b_norm, x);
        r_norm = find_residual(k, b, x);
        if (end == CYCLE_BREAKDOWN && r_norm <= WORTH_ANOTHER_CYCLE * earlier_norm)
            end = CYCLE_DONE;
    }
    return (convene_solve_result){reason, k->iterations, r_norm / b_norm};
}

int convene_solve(const convene_sparse *a, const convene_vector *b, convene_vector *x,
                  const convene_solve_options *options, convene_solve_result *result)
{
    if (!a)
        return require(a);
    convene_comm *comm = a->rows->comm;
    struct krylov k = {a, with_defaults(options, a->rows->length), .count = a->rows->own.count};
    k.aim = k.options.tolerance;
    k.restart = k.options.restart;
    if (!options || options->restart == 0)
        k.restart = min_size(k.restart, CONVENE_FIRST_RESTART);
    int error = result ? check_problem(&k, b, x) : require(result);
    error = agree(comm, error ? error : allocate_work(&k));
    if (!error)
        error = check_same_options(comm, &k);
    if (!error) {
        *result = iterate(&k, b->values, x->values);
        error = k.error ? k.error : share_block_error(comm, k.block_error);
    }
    free(k.r);
    return error;
}

const char *convene_stop_name(convene_stop reason)
{
    static const char *const names[] = {
        [CONVENE_STOP_CONVERGED] = "converged", [CONVENE_STOP_BREAKDOWN] = "breakdown",
        [CONVENE_STOP_LIMIT] = "limit",         [CONVENE_STOP_NAN] = "NaN",
        [CONVENE_STOP_ROUNDING] = "rounding",
    };
    return (size_t)reason < array_length(names) ? names[reason] : "unknown";
}
