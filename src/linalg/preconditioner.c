#include "linalg/preconditioner.h"

#include <math.h>

#include "linalg/blas.h"
#include "linalg/csr.h"
#include "linalg/norm.h"
#include "linalg/vector.h"
#include "linalg/wide.h"

WIDE static void divide_by_diagonal(const convene_preconditioner *m, const double *r, double *z)
{
    const double *inverse = m->work;
#pragma omp simd
    for (size_t i = 0; i < m->a->inner.row_count; i++)
        z[i] = inverse[i] * r[i];
}

static void solve_block(const convene_preconditioner *m, const double *r, double *z,
                        int *block_error)
{
    size_t count = m->a->inner.row_count;
    if (!m->solver.solve) {
        ilu_solve(&m->ilu, r, z);
        return;
    }
    if (count > 0 && !*block_error)
        *block_error = m->solver.solve(r, z, count, m->solver.context);
    if (*block_error)
        for (size_t i = 0; i < count; i++)
            z[i] = NAN;
}

/* work = r - A z */
static int find_residual(const convene_preconditioner *m, const double *r, const double *z)
{
    memcpy(m->work, r, m->a->inner.row_count * sizeof *r);
    return sparse_multiply(m->a, CONVENE_PLAIN, -1, z, 1, m->work);
}

/* A two-grid cycle: from z = 0, the residual is corrected by blocks, coarsely, and by blocks. */
static int solve_on_two_levels(const convene_preconditioner *m, const double *r, double *z,
                               int *block_error)
{
    size_t count = m->a->inner.row_count;
    solve_block(m, r, z, block_error);
    blas_scale(count, m->damping, z);
    int error = find_residual(m, r, z);
    if (!error)
        error = coarse_correct(&m->coarse, m->work, z);
    if (!error)
        error = find_residual(m, r, z);
    if (error)
        return error;
    solve_block(m, m->work, m->step, block_error);
    blas_axpy(count, m->damping, m->step, z);
    return CONVENE_OK;
}

int precondition(const convene_preconditioner *m, const double *r, double *z, int *block_error)
{
    if (m->kind == TWO_LEVEL)
        return solve_on_two_levels(m, r, z, block_error);
    if (m->kind == JACOBI)
        divide_by_diagonal(m, r, z);
    else
        solve_block(m, r, z, block_error);
    return CONVENE_OK;
}

int share_block_error(convene_comm *comm, int block_error)
{
    if (block_error)
        convene_set_error(block_error, "the block solver's solve function returned %d",
                          block_error);
    return agree(comm, block_error);
}

int convene_preconditioner_apply(const convene_preconditioner *m, const convene_vector *r,
                                 convene_vector *z)
{
    if (!m)
        return require(m);
    const convene_ranges *rows = m->a->rows;
    int block_error = CONVENE_OK;
    int error = check_vector(r, rows, "r and the matrix's rows");
    if (!error)
        error = check_vector(z, rows, "z and the matrix's rows");
    if (!error && r == z)
        error = bad_argument("r and z of a preconditioner must be different vectors");
    error = agree(rows->comm, error);
    if (!error)
        error = precondition(m, r->values, z->values, &block_error);
    return error ? error : share_block_error(rows->comm, block_error);
}

static int prepare_jacobi(convene_preconditioner *m)
{
    for (size_t row = 0; row < m->a->inner.row_count; row++) {
        const double *entry = csr_diagonal(&m->a->inner, row);
        m->work[row] = entry && !isinf(1 / *entry) ? 1 / *entry : 1;
    }
    return CONVENE_OK;
}

static int prepare_ilu(convene_preconditioner *m)
{
    int error = csr_copy(&m->a->inner, m->a->stored, &m->ilu.factors);
    return error ? error : ilu_factor(&m->ilu, m->a->rows->own.first);
}

static int prepare_users(convene_preconditioner *m, const convene_block_solver *solver)
{
    if (!solver->solve)
        return bad_argument("the block solver has no solve function");
    m->solver = *solver;
    if (!solver->prepare || m->a->inner.row_count == 0)
        return CONVENE_OK;
    convene_csr block;
    int error = csr_copy(&m->a->inner, m->a->stored, &block);
    if (!error && (error = solver->prepare(&block, solver->context)))
        error = fail(error, "the block solver's prepare function returned %d", error);
    csr_free(&block);
    return error;
}

/* Local. */
static int prepare(enum preconditioner_kind kind, const convene_sparse *a,
                   const convene_block_solver *solver, convene_preconditioner **made)
{
    int error = check_square(a);
    if (error)
        return error;
    convene_preconditioner *m = *made = malloc(sizeof *m);
    if (m)
        *m = (convene_preconditioner){kind, a, .work = new_doubles(a->inner.row_count)};
    if (!m || !m->work)
        return no_memory("a preconditioner");
    if (kind == JACOBI)
        return prepare_jacobi(m);
    return solver ? prepare_users(m, solver) : prepare_ilu(m);
}

/* With B the block solver, the cycle is definite only if the damped B A has no eigenvalue above 2.
 * The power method estimates the largest, from below, and the damping leaves a margin. */
static int choose_damping(convene_preconditioner *m)
{
    enum { POWER_STEPS = 12 };
    const convene_ranges *rows = m->a->rows;
    struct span vector = {m->step, rows->own.count};
    for (size_t i = 0; i < vector.count; i++)
        m->step[i] = sin(pow((double)(rows->own.first + i + 1), 2)); /* as good as random */

    double growth = 1;
    int error = CONVENE_OK, block_error = CONVENE_OK;
    for (int step = 0; !error && growth > 0 && step < POWER_STEPS; step++) {
        error = sparse_multiply(m->a, CONVENE_PLAIN, 1 / growth, m->step, 0, m->work);
        solve_block(m, m->work, m->step, &block_error);
        error = norm_of_spans(rows->comm, error, &vector, 1, CONVENE_NORM_2, &growth);
    }
    m->damping = fmin(1, 1.5 / growth);
    return error ? error : share_block_error(rows->comm, block_error);
}

static int add_coarse_level(convene_preconditioner *m)
{
    const convene_ranges *rows = m->a->rows;
    m->step = new_doubles(rows->own.count);
    int error = agree(rows->comm, m->step ? CONVENE_OK : no_memory("a preconditioner"));
    if (!error)
        error = coarse_create(m->a, &m->coarse);
    return error ? error : choose_damping(m);
}

static int create_preconditioner(enum preconditioner_kind kind, const convene_sparse *a,
                                 const convene_block_solver *solver, convene_preconditioner **m)
{
    if (!a)
        return require(a);
    convene_preconditioner *made = NULL;
    int error = agree(a->rows->comm, m ? prepare(kind, a, solver, &made) : require(m));
    if (!error && kind == TWO_LEVEL)
        error = add_coarse_level(made);
    if (error)
        convene_preconditioner_free(made);
    else
        *m = made;
    return error;
}

int convene_preconditioner_jacobi(const convene_sparse *a, convene_preconditioner **m)
{
    return create_preconditioner(JACOBI, a, NULL, m);
}

int convene_preconditioner_blocks(const convene_sparse *a, const convene_block_solver *solver,
                                  convene_preconditioner **m)
{
    return create_preconditioner(BLOCKS, a, solver, m);
}

int convene_preconditioner_two_level(const convene_sparse *a, const convene_block_solver *solver,
                                     convene_preconditioner **m)
{
    return create_preconditioner(TWO_LEVEL, a, solver, m);
}

void convene_preconditioner_free(convene_preconditioner *m)
{
    if (!m)
        return;
    free(m->work);
    free(m->step);
    ilu_free(&m->ilu);
    coarse_free(&m->coarse);
    free(m);
}
