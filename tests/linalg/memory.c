/* Fails each of the library's allocations in turn, on one rank, but none of libconvene's. */
#include "linalg/fixtures.h"
#include "support/shortage.h"

enum { LENGTH = 6 };

static int use_sparse(const convene_ranges *ranges, const convene_vector *b, convene_vector *x)
{
    struct entries entries;
    diffusion(LENGTH, 1, 0, &entries);
    convene_sparse *a = NULL;
    convene_preconditioner *m = NULL;
    convene_solve_result result;
    double norm;
    int error =
        convene_sparse_create(ranges, ranges, CONVENE_BY_COLUMNS, entries.items, entries.count, &a);
    if (!error)
        error = convene_sparse_norm(a, CONVENE_NORM_1, &norm);
    if (!error)
        error = convene_preconditioner_two_level(a, NULL, &m);
    if (!error)
        error = convene_solve(a, b, x, &(convene_solve_options){.preconditioner = m}, &result);
    convene_preconditioner_free(m);
    convene_sparse_free(a);
    return error;
}

static int use_dense(convene_comm *comm, const convene_vector *x, convene_vector *y)
{
    convene_grid *grid = NULL;
    convene_dense *a = NULL;
    int error = convene_grid_create(comm, 0, &grid);
    if (!error)
        error = convene_dense_create(grid, LENGTH, LENGTH, &a);
    if (!error)
        error = convene_dense_transpose(a, a);
    if (!error)
        error = convene_dense_gemv(a, CONVENE_PLAIN, 1, x, 0, y);
    convene_dense_free(a);
    convene_grid_free(grid);
    return error;
}

static int use_everything(convene_comm *comm)
{
    convene_ranges *ranges = NULL;
    convene_vector *x = NULL, *y = NULL;
    int error = convene_ranges_even(comm, LENGTH, &ranges);
    if (!error)
        error = convene_vector_create(ranges, &x);
    if (!error)
        error = convene_vector_create(ranges, &y);
    if (!error)
        error = use_sparse(ranges, x, y);
    if (!error)
        error = use_dense(comm, x, y);
    convene_vector_free(x);
    convene_vector_free(y);
    convene_ranges_free(ranges);
    return error;
}

static void fail_each_allocation(convene_comm *comm, uint64_t victim)
{
    for (long nth = 1;; nth++) {
        shortage_begin_on_thread(convene_rank(comm) == (int)victim ? nth : 0);
        int error = use_everything(comm);
        bool failed = !shortage_end_on_thread();
        EXPECT_OK(convene_bcast(comm, &failed, 1, CONVENE_BOOL, (int)victim));
        if (!failed) {
            EXPECT(error == CONVENE_OK && nth > 40);
            return;
        }
        EXPECT_ERROR(error, CONVENE_ERR_NO_MEMORY, "there is no memory for");
    }
}

START_TEST(a_failed_allocation_reaches_every_rank)
{
    on_team(3, fail_each_allocation, 0);
    on_team(3, fail_each_allocation, 1);
}
END_TEST

TCase *memory_tests(void)
{
    TCase *tests = tcase_create("memory");
    tcase_set_tags(tests, "one-process");
    tcase_add_test(tests, a_failed_allocation_reaches_every_rank);
    return tests;
}
