#include "tools/solve_team.h"

#include <err.h>
#include <math.h>
#include <stdio.h>
#include <time.h>

enum { ROOT = 0, ALREADY_EXPLAINED = -1 };

const char *const preconditioning_names[] = {"auto", "none", "jacobi", "block", "two-level", NULL};
const char *const method_names[] = {
    [CONVENE_GMRES] = "gmres", [CONVENE_CG] = "cg", [CONVENE_BICGSTAB] = "bicgstab", NULL};

/* One rank's share of the work. */
struct share {
    const struct system *system;
    bool is_root;
    convene_ranges *ranges;
    convene_sparse *a;
    convene_vector *b, *x;
};

struct progress {
    double residual; /* the least shown */
    time_t time;
};

/* A line for every tenfold gain, and one a second without it. */
static void show_progress(size_t iteration, double residual, void *context)
{
    struct progress *shown = context;
    time_t now = time(NULL);
    if (residual <= shown->residual / 10 || now > shown->time) {
        fprintf(stderr, "iteration %zu: residual %.3e\n", iteration, residual);
        *shown = (struct progress){fmin(residual, shown->residual), now};
    }
}

static void explain(const struct share *share, convene_solve_result result)
{
    static const char *const causes[] = {
        [CONVENE_STOP_BREAKDOWN] = "a breakdown",
        [CONVENE_STOP_LIMIT] = "the iteration limit",
        [CONVENE_STOP_NAN] = "a NaN or an infinity",
    };
    convene_method method = share->system->options.method;
    if (result.reason == CONVENE_STOP_ROUNDING)
        warnx("%s did not converge: rounding holds the residual at %.3e after %zu iterations.\n"
              "The matrix is singular, or too ill-conditioned for a --tolerance below that.",
              method_names[method], result.residual, result.iterations);
    else if (result.reason != CONVENE_STOP_CONVERGED)
        warnx("%s did not converge: it met %s after %zu iterations, at a residual of %.3e.\n"
              "The matrix may be %s.",
              method_names[method], causes[result.reason], result.iterations, result.residual,
              method == CONVENE_CG ? "singular, unsymmetric or indefinite: try --method gmres"
                                   : "singular, or need another --method or a looser --tolerance");
    else if (!share->system->quiet)
        fprintf(stderr, "converged at iteration %zu: residual %.3e\n", result.iterations,
                result.residual);
}

static int make_preconditioner(const convene_sparse *a, enum preconditioning kind,
                               convene_preconditioner **m)
{
    switch (kind) {
    case JACOBI:
        return convene_preconditioner_jacobi(a, m);
    case BLOCK:
        return convene_preconditioner_blocks(a, NULL, m);
    case TWO_LEVEL:
        return convene_preconditioner_two_level(a, NULL, m);
    default:
        return CONVENE_OK;
    }
}

static int attempt(const struct share *share, enum preconditioning kind,
                   convene_solve_result *result)
{
    struct progress shown = {.residual = INFINITY};
    convene_solve_options options = share->system->options;
    if (share->is_root && !share->system->quiet) {
        fprintf(stderr, "method %s, preconditioner %s\n", method_names[options.method],
                preconditioning_names[kind]);
        options.monitor = show_progress;
        options.context = &shown;
    }
    convene_preconditioner *m = NULL;
    int error = make_preconditioner(share->a, kind, &m);
    options.preconditioner = m;
    convene_vector_fill(share->x, 0);
    if (!error)
        error = convene_solve(share->a, share->b, share->x, &options, result);
    convene_preconditioner_free(m);
    return error;
}

/* ILU(0) is usually the fastest, but some matrices have none and others an unstable one.
 * No preconditioner helps against rounding. */
static int attempt_in_turn(const struct share *share, convene_solve_result *result)
{
    int error = attempt(share, BLOCK, result);
    if (error ||
        (result->reason != CONVENE_STOP_CONVERGED && result->reason != CONVENE_STOP_ROUNDING))
        error = attempt(share, JACOBI, result);
    return error;
}

static int solve_side(const struct share *share, double *side)
{
    enum preconditioning kind = share->system->preconditioning;
    convene_solve_result result;
    int error = convene_vector_scatter(share->b, side, ROOT);
    if (!error)
        error = kind == AUTOMATIC ? attempt_in_turn(share, &result) : attempt(share, kind, &result);
    if (error)
        return error;
    if (share->is_root)
        explain(share, result);
    if (result.reason != CONVENE_STOP_CONVERGED)
        return ALREADY_EXPLAINED;
    return convene_vector_gather(share->x, side, ROOT);
}

static int solve_on_rank(convene_comm *comm, void *argument)
{
    const struct system *system = argument;
    struct share share = {system, .is_root = convene_rank(comm) == ROOT};
    struct market_array sides = system->sides;

    int error = convene_ranges_even(comm, sides.rows, &share.ranges);
    if (!error)
        error = convene_sparse_create(share.ranges, share.ranges, CONVENE_BY_ROWS, system->a,
                                      share.is_root ? system->entries : 0, &share.a);
    if (!error)
        error = convene_vector_create(share.ranges, &share.b);
    if (!error)
        error = convene_vector_create(share.ranges, &share.x);
    for (size_t column = 0; !error && column < sides.columns; column++)
        error = solve_side(&share, sides.values + column * sides.rows);
    if (error && error != ALREADY_EXPLAINED && share.is_root)
        warnx("%s", convene_error_message());

    convene_vector_free(share.x);
    convene_vector_free(share.b);
    convene_sparse_free(share.a);
    convene_ranges_free(share.ranges);
    return error ? ALREADY_EXPLAINED : CONVENE_OK;
}

bool solve_on_team(int ranks, struct system *system)
{
    if ((size_t)ranks > system->sides.rows) /* the others would own nothing */
        ranks = (int)system->sides.rows;
    int error = convene_run(ranks, solve_on_rank, system);
    if (error && error != ALREADY_EXPLAINED)
        warnx("%s", convene_error_message());
    return !error;
}
