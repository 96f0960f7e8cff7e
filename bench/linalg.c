/* Times libconvene-linalg.
 *
 *     linalg cg RANKS SIDE    one CG iteration on the 7-point Poisson matrix of a SIDE^3 cube,
 *                             without a preconditioner and with Jacobi's
 *     linalg gemm RANKS N     an N x N product, beside OpenBLAS on as many threads of its own */
#include <cblas.h>
#include <convene/linalg.h>
#include <err.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "measure.h"

static void must(int error)
{
    if (error)
        errx(EXIT_FAILURE, "%s", convene_error_message());
}

static void *must_allocate(size_t count, size_t size)
{
    void *memory = calloc(count + 1, size);
    if (!memory)
        errx(EXIT_FAILURE, "out of memory");
    return memory;
}

struct subject {
    convene_comm *comm;
    void (*work)(void *job);
    void *job;
};

static struct timing run_batch(void *argument, long calls)
{
    const struct subject *subject = argument;
    must(convene_barrier(subject->comm));
    double start = now(), slowest;
    for (long call = 0; call < calls; call++)
        subject->work(subject->job);
    must(convene_allreduce_value(subject->comm, now() - start, &slowest, CONVENE_MAX));
    return (struct timing){slowest, slowest};
}

static double microseconds_for(convene_comm *comm, void (*work)(void *), void *job)
{
    return median_microseconds(run_batch, &(struct subject){comm, work, job}, 0.5);
}

static convene_sparse *poisson(const convene_ranges *ranges, convene_range own, size_t side)
{
    convene_triplet *entries = must_allocate(7 * own.count, sizeof *entries), *next = entries;
    for (size_t i = own.first; i < own.first + own.count; i++) {
        *next++ = (convene_triplet){i, i, 6};
        for (size_t step = 1, axis = 0; axis < 3; axis++, step *= side) {
            if (i / step % side > 0)
                *next++ = (convene_triplet){i, i - step, -1};
            if (i / step % side < side - 1)
                *next++ = (convene_triplet){i, i + step, -1};
        }
    }
    convene_sparse *a;
    size_t count = (size_t)(next - entries);
    must(convene_sparse_create(ranges, ranges, CONVENE_BY_ROWS, entries, count, &a));
    free(entries);
    return a;
}

struct cg_job {
    convene_sparse *a;
    convene_vector *b, *x;
    convene_solve_options options;
    convene_solve_result result;
};

static void solve(void *argument)
{
    struct cg_job *job = argument;
    must(convene_vector_fill(job->x, 0));
    must(convene_solve(job->a, job->b, job->x, &job->options, &job->result));
}

static int time_cg(convene_comm *comm, void *argument)
{
    size_t side = *(size_t *)argument;
    struct cg_job job = {.options = {CONVENE_CG, .max_iterations = 60}};
    convene_ranges *ranges;
    convene_preconditioner *jacobi;
    must(convene_ranges_even(comm, side * side * side, &ranges));
    must(convene_vector_create(ranges, &job.b));
    must(convene_vector_create(ranges, &job.x));
    must(convene_vector_fill(job.b, 1));
    job.a = poisson(ranges, convene_vector_range(job.b), side);
    must(convene_preconditioner_jacobi(job.a, &jacobi));

    for (int with_jacobi = 0; with_jacobi <= 1; with_jacobi++) {
        job.options.preconditioner = with_jacobi ? jacobi : NULL;
        double microseconds = microseconds_for(comm, solve, &job);
        if (convene_rank(comm) == 0)
            printf("%-6s %9.2f us an iteration (%zu iterations, residual %.3e)\n",
                   with_jacobi ? "jacobi" : "none", microseconds / (double)job.result.iterations,
                   job.result.iterations, job.result.residual);
    }
    convene_preconditioner_free(jacobi);
    convene_sparse_free(job.a);
    convene_vector_free(job.b);
    convene_vector_free(job.x);
    convene_ranges_free(ranges);
    return 0;
}

struct gemm_job {
    convene_dense *a, *b, *c;
};

static void multiply_on_ranks(void *argument)
{
    struct gemm_job *job = argument;
    must(convene_dense_gemm(1, job->a, job->b, 0, job->c));
}

static void multiply_on_openblas_threads(void *argument)
{
    struct gemm_job *job = argument;
    convene_block a = convene_dense_block(job->a), b = convene_dense_block(job->b);
    int n = (int)a.rows.count;
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, a.values, n, b.values, n, 0,
                convene_dense_block(job->c).values, n);
}

static convene_dense *filled_matrix(const convene_grid *grid, size_t n)
{
    convene_dense *a;
    must(convene_dense_create(grid, n, n, &a));
    convene_block own = convene_dense_block(a);
    for (size_t k = 0; k < own.rows.count * own.columns.count; k++)
        own.values[k] = sin((double)k);
    return a;
}

struct gemm_trial {
    size_t n;
    int openblas_threads; /* 0 to time the ranks instead */
};

static int time_gemm(convene_comm *comm, void *argument)
{
    const struct gemm_trial *trial = argument;
    convene_grid *grid;
    must(convene_grid_create(comm, 0, &grid));
    struct gemm_job job;
    job.a = filled_matrix(grid, trial->n);
    job.b = filled_matrix(grid, trial->n);
    job.c = filled_matrix(grid, trial->n);
    if (trial->openblas_threads)
        openblas_set_num_threads(trial->openblas_threads);
    double microseconds = microseconds_for(
        comm, trial->openblas_threads ? multiply_on_openblas_threads : multiply_on_ranks, &job);
    if (convene_rank(comm) == 0)
        printf("%-8s %7.1f GFLOP/s\n", trial->openblas_threads ? "OpenBLAS" : "convene",
               2e-3 * pow((double)trial->n, 3) / microseconds);
    convene_dense_free(job.a);
    convene_dense_free(job.b);
    convene_dense_free(job.c);
    convene_grid_free(grid);
    return 0;
}

int main(int argc, char **argv)
{
    int ranks = argc == 4 ? (int)strtol(argv[2], NULL, 10) : 0;
    size_t size = argc == 4 ? strtoul(argv[3], NULL, 10) : 0;
    if (size > 0 && strcmp(argv[1], "cg") == 0) {
        must(convene_run(ranks, time_cg, &size));
    } else if (size > 0 && strcmp(argv[1], "gemm") == 0) {
        must(convene_run(ranks, time_gemm, &(struct gemm_trial){size, 0}));
        must(convene_run(1, time_gemm, &(struct gemm_trial){size, ranks}));
    } else {
        errx(EXIT_FAILURE, "give 'cg RANKS SIDE' or 'gemm RANKS N'");
    }
    return 0;
}
