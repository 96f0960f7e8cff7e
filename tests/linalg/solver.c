#include "linalg/fixtures.h"

struct problem {
    convene_comm *comm;
    struct entries entries;
    double bs[MOST], xs[MOST];
    convene_ranges *ranges;
    convene_sparse *a;
    convene_vector *b, *x;
};

/* Spreads the entries over the ranks, evenly if `seed` is 0, and sets b to ones. */
static void pose(struct problem *p, convene_comm *comm, convene_storage storage, uint64_t seed)
{
    size_t length = p->entries.rows;
    for (size_t i = 0; i < length; i++)
        p->bs[i] = 1;
    p->comm = comm;
    p->ranges = seed ? random_ranges(comm, length, &seed) : even_ranges(comm, length);
    p->a = sparse_of(comm, p->ranges, p->ranges, storage, &p->entries);
    p->b = vector_of(p->ranges, p->bs);
    p->x = vector_of(p->ranges, NULL);
}

static void pose_pair(struct problem *p, convene_comm *comm, const double values[4])
{
    p->entries.rows = p->entries.columns = 2;
    p->entries.count = 0;
    for (size_t k = 0; k < 4; k++)
        add_entry(&p->entries, k / 2, k % 2, values[k]);
    pose(p, comm, CONVENE_BY_ROWS, 0);
}

static void clear(struct problem *p)
{
    convene_vector_free(p->b);
    convene_vector_free(p->x);
    convene_sparse_free(p->a);
    convene_ranges_free(p->ranges);
}

/* Starts from 0, and leaves the whole solution in `xs`. */
static convene_solve_result solve(struct problem *p, convene_solve_options options)
{
    convene_solve_result result;
    convene_vector_fill(p->x, 0);
    EXPECT_OK(convene_solve(p->a, p->b, p->x, &options, &result));
    EXPECT(same_everywhere(p->comm, result.residual));
    EXPECT_OK(convene_vector_gather(p->x, p->xs, 0));
    EXPECT_OK(convene_bcast(p->comm, p->xs, p->entries.rows, CONVENE_DOUBLE, 0));
    return result;
}

static double serial_residual(const struct problem *p)
{
    double r[MOST], r_norm = 0, b_norm = 0;
    memcpy(r, p->bs, p->entries.rows * sizeof *r);
    serial_product(&p->entries, CONVENE_PLAIN, -1, p->xs, 1, r);
    for (size_t i = 0; i < p->entries.rows; i++) {
        r_norm = hypot(r_norm, r[i]);
        b_norm = hypot(b_norm, p->bs[i]);
    }
    return r_norm / b_norm;
}

static size_t iterations_to_converge(struct problem *p, convene_solve_options options)
{
    convene_solve_result result = solve(p, options);
    EXPECT(result.reason == CONVENE_STOP_CONVERGED && result.residual <= 1e-10);
    EXPECT(fabs(serial_residual(p) - result.residual) < 1e-12);
    return result.iterations;
}

static void find_parabola(convene_comm *comm, uint64_t n)
{
    struct problem p;
    diffusion(n, 1, 0, &p.entries);
    pose(&p, comm, CONVENE_BY_ROWS, 0);
    EXPECT(iterations_to_converge(&p, (convene_solve_options){.method = CONVENE_CG}) <= n);
    for (size_t i = 1; i <= n; i++)
        EXPECT(fabs(p.xs[i - 1] - (double)(i * (n + 1 - i)) / 2) < 1e-9);
    clear(&p);
}

START_TEST(cg_finds_the_parabola)
{
    for (int ranks = 1; ranks <= 9; ranks++)
        on_team(ranks, find_parabola, 100);
    on_team(13, find_parabola, 10);
    on_team(2, find_parabola, 1);
}
END_TEST

/* A user's block solver: divides by the block's row sums of magnitudes. */
struct scaling {
    double sums[MOST];
    int calls_until_failure; /* 0 for never */
};

static int find_row_sums(const convene_csr *block, void *context)
{
    struct scaling *scaling = context;
    for (size_t row = 0; row < block->row_count; row++) {
        scaling->sums[row] = 0;
        for (size_t k = block->starts[row]; k < block->starts[row + 1]; k++)
            scaling->sums[row] += fabs(block->values[k]);
    }
    return 0;
}

static int divide_by_row_sums(const double *r, double *z, size_t count, void *context)
{
    struct scaling *scaling = context;
    for (size_t i = 0; i < count; i++)
        z[i] = r[i] / scaling->sums[i];
    return --scaling->calls_until_failure == 0 ? 77 : 0;
}

static void try_preconditioners(struct problem *p, convene_method method)
{
    struct scaling scaling = {.calls_until_failure = 0};
    convene_block_solver own = {find_row_sums, divide_by_row_sums, &scaling};
    convene_preconditioner *all[6] = {NULL};
    EXPECT_OK(convene_preconditioner_jacobi(p->a, &all[1]));
    EXPECT_OK(convene_preconditioner_blocks(p->a, NULL, &all[2]));
    EXPECT_OK(convene_preconditioner_blocks(p->a, &own, &all[3]));
    EXPECT_OK(convene_preconditioner_two_level(p->a, NULL, &all[4]));
    EXPECT_OK(convene_preconditioner_two_level(p->a, &own, &all[5]));
    for (size_t i = 0; i < 6; i++) {
        iterations_to_converge(p, (convene_solve_options){method, all[i], .restart = 8});
        convene_preconditioner_free(all[i]);
    }
}

static void try_everything(convene_comm *comm, uint64_t seed)
{
    struct problem p;
    for (convene_storage storage = CONVENE_BY_ROWS; storage <= CONVENE_BY_COLUMNS; storage++) {
        for (convene_method method = CONVENE_GMRES; method <= CONVENE_BICGSTAB; method++) {
            diffusion(5, 4, method == CONVENE_CG ? 0 : 0.4, &p.entries);
            pose(&p, comm, storage, seed);
            fill_randomly(&(uint64_t){seed}, p.bs, p.entries.rows);
            EXPECT_OK(convene_vector_scatter(p.b, p.bs, 0));
            try_preconditioners(&p, method);
            clear(&p);
        }
    }
}

START_TEST(every_method_storage_and_preconditioner_converges)
{
    on_team(1, try_everything, 0);
    on_team(2, try_everything, 0);
    on_team(4, try_everything, 2);
}
END_TEST

static void compare_levels(convene_comm *comm, uint64_t side)
{
    struct problem p;
    diffusion(side, side, 0, &p.entries);
    pose(&p, comm, CONVENE_BY_ROWS, 0);
    convene_preconditioner *one, *two;
    EXPECT_OK(convene_preconditioner_blocks(p.a, NULL, &one));
    EXPECT_OK(convene_preconditioner_two_level(p.a, NULL, &two));
    convene_solve_options with_one = {CONVENE_CG, .preconditioner = one};
    convene_solve_options with_two = {CONVENE_CG, .preconditioner = two};
    size_t to_beat = iterations_to_converge(&p, with_one);
    EXPECT(iterations_to_converge(&p, with_two) < to_beat);
    convene_preconditioner_free(one);
    convene_preconditioner_free(two);
    clear(&p);
}

START_TEST(two_levels_need_fewer_iterations_than_one)
{
    on_team(16, compare_levels, 32);
}
END_TEST

/* ILU(0) is exact for a tridiagonal matrix, and so is the coarse level with one row a rank. */
static void invert_exactly(convene_comm *comm, uint64_t storage)
{
    struct problem p;
    diffusion(5, 1, 0.5, &p.entries);
    pose(&p, comm, (convene_storage)storage, 0);
    convene_preconditioner *m;
    EXPECT_OK(convene_size(comm) == 1 ? convene_preconditioner_blocks(p.a, NULL, &m)
                                      : convene_preconditioner_two_level(p.a, NULL, &m));
    EXPECT_OK(convene_preconditioner_apply(m, p.b, p.x));
    EXPECT_OK(convene_vector_gather(p.x, p.xs, 0));
    EXPECT(convene_rank(comm) != 0 || serial_residual(&p) < 1e-14);
    convene_preconditioner_free(m);
    clear(&p);
}

START_TEST(preconditioners_are_exact_where_they_should_be)
{
    for (uint64_t storage = CONVENE_BY_ROWS; storage <= CONVENE_BY_COLUMNS; storage++) {
        on_team(1, invert_exactly, storage);
        on_team(7, invert_exactly, storage);
    }
}
END_TEST

/* Its first row and column are full. ILU(0) drops all that they would fill in, and keeps only what
 * they take from the diagonal. */
static void factor_an_arrow(convene_comm *comm, uint64_t n)
{
    struct problem p = {.entries = {n, .columns = n}};
    add_entry(&p.entries, 0, 0, 2);
    for (size_t i = 1; i < n; i++) {
        add_entry(&p.entries, 0, i, (double)i);
        add_entry(&p.entries, i, 0, 1);
        add_entry(&p.entries, i, i, (double)i / 2 + 4);
    }
    pose(&p, comm, CONVENE_BY_ROWS, 0);
    convene_preconditioner *m;
    EXPECT_OK(convene_preconditioner_blocks(p.a, NULL, &m));
    EXPECT_OK(convene_preconditioner_apply(m, p.b, p.x));
    p.xs[0] = 0.5;
    for (size_t i = 1; i < n; i++) {
        p.xs[i] = (1 - 0.5) / 4;
        p.xs[0] -= (double)i * p.xs[i] / 2;
    }
    EXPECT(vector_equals(p.x, p.xs));
    convene_preconditioner_free(m);
    clear(&p);
}

START_TEST(ilu_copes_with_a_full_row)
{
    on_team(1, factor_an_arrow, 5);
    on_team(1, factor_an_arrow, 200);
}
END_TEST

static convene_stop reason_for_pair(convene_comm *comm, convene_method method, const double a[4])
{
    struct problem p;
    pose_pair(&p, comm, a);
    convene_stop reason = solve(&p, (convene_solve_options){.method = method}).reason;
    clear(&p);
    return reason;
}

static void stop_for_each_reason(convene_comm *comm, uint64_t which)
{
    convene_method method = (convene_method)which;
    EXPECT(reason_for_pair(comm, method, (double[]){0, 0, 0, 0}) == CONVENE_STOP_BREAKDOWN);
    EXPECT(reason_for_pair(comm, method, (double[]){1, -1, -1, 1}) == CONVENE_STOP_BREAKDOWN);
    EXPECT(reason_for_pair(comm, method, (double[]){1, 0, 0, NAN}) == CONVENE_STOP_NAN);
    EXPECT(reason_for_pair(comm, method, (double[]){1, 0, 0, 1}) == CONVENE_STOP_CONVERGED);
    EXPECT(reason_for_pair(comm, method, (double[]){-2, 1, 1, -3}) == CONVENE_STOP_CONVERGED);
    EXPECT(reason_for_pair(comm, method, (double[]){1, 0, 0, -1}) ==
           (method == CONVENE_GMRES ? CONVENE_STOP_CONVERGED : CONVENE_STOP_BREAKDOWN));

    struct problem p;
    diffusion(30, 1, 0, &p.entries);
    pose(&p, comm, CONVENE_BY_ROWS, 0);
    convene_solve_result result = solve(&p, (convene_solve_options){method, .max_iterations = 3});
    EXPECT(result.reason == CONVENE_STOP_LIMIT && result.iterations == 3);
    EXPECT(fabs(result.residual - serial_residual(&p)) < 1e-12);

    for (size_t i = 0; i < p.entries.rows; i++)
        p.bs[i] = 1 / (double)(i + 3); /* finer digits than any A x has */
    EXPECT_OK(convene_vector_scatter(p.b, p.bs, 0));
    result = solve(&p, (convene_solve_options){method, .tolerance = 1e-18});
    EXPECT(result.reason == CONVENE_STOP_ROUNDING && serial_residual(&p) < 1e-12);
    clear(&p);
}

START_TEST(the_reason_for_stopping_is_given)
{
    for (convene_method method = CONVENE_GMRES; method <= CONVENE_BICGSTAB; method++)
        on_team(3, stop_for_each_reason, method);
    ck_assert_str_eq(convene_stop_name(CONVENE_STOP_BREAKDOWN), "breakdown");
}
END_TEST

/* For a cyclic shift, GMRES gains nothing until its basis spans the whole space. */
static void undo_a_shift(convene_comm *comm, uint64_t n)
{
    struct problem p = {.entries = {n, .columns = n}};
    for (size_t i = 0; i < n; i++)
        add_entry(&p.entries, (i + 1) % n, i, 1);
    pose(&p, comm, CONVENE_BY_ROWS, 0);
    memset(p.bs + 1, 0, (n - 1) * sizeof *p.bs);
    EXPECT_OK(convene_vector_scatter(p.b, p.bs, 0));
    EXPECT(iterations_to_converge(&p, (convene_solve_options){0}) == n);
    convene_solve_options fixed = {.restart = CONVENE_FIRST_RESTART, .max_iterations = n};
    EXPECT(solve(&p, fixed).reason == CONVENE_STOP_LIMIT);
    clear(&p);
}

START_TEST(the_default_restart_grows_when_gmres_stalls)
{
    on_team(2, undo_a_shift, 60);
}
END_TEST

static void count_calls(size_t iteration, double residual, void *context)
{
    size_t *calls = context;
    EXPECT(iteration == (*calls)++ && (iteration > 0 || residual == 1));
}

static void vary_the_start(convene_comm *comm, uint64_t which)
{
    struct problem p;
    diffusion(5, 4, 0, &p.entries);
    pose(&p, comm, CONVENE_BY_ROWS, 0);
    size_t calls = 0;
    convene_solve_options plain = {.method = (convene_method)which}, watched = plain;
    watched.monitor = count_calls;
    watched.context = &calls;
    size_t iterations = iterations_to_converge(&p, watched);
    EXPECT(calls == iterations + 1);

    convene_solve_result result;
    EXPECT_OK(convene_solve(p.a, p.b, p.x, NULL, &result));
    EXPECT(result.reason == CONVENE_STOP_CONVERGED && result.iterations == 0);

    for (int power = -900; power <= 900; power += 1800) {
        convene_vector_fill(p.b, ldexp(1, power));
        result = solve(&p, plain);
        EXPECT(result.reason == CONVENE_STOP_CONVERGED && result.iterations == iterations);
    }
    convene_vector_fill(p.b, 0);
    EXPECT_OK(convene_solve(p.a, p.b, p.x, &plain, &result));
    EXPECT(result.reason == CONVENE_STOP_CONVERGED && vector_equals(p.x, (double[20]){0}));
    clear(&p);
}

START_TEST(the_monitor_the_first_guess_and_the_scale_of_b)
{
    for (convene_method method = CONVENE_GMRES; method <= CONVENE_BICGSTAB; method++)
        on_team(2, vary_the_start, method);
}
END_TEST

static void fail_in_block_solver(convene_comm *comm, uint64_t which)
{
    struct problem p;
    diffusion(6, 5, 0, &p.entries);
    pose(&p, comm, CONVENE_BY_ROWS, 0);
    struct scaling scaling = {.calls_until_failure = convene_rank(comm) == 2 ? 3 : 0};
    convene_block_solver own = {find_row_sums, divide_by_row_sums, &scaling};
    convene_preconditioner *m;
    EXPECT_OK(convene_preconditioner_blocks(p.a, &own, &m));
    convene_solve_options options = {(convene_method)which, .preconditioner = m};
    convene_solve_result result;
    EXPECT_ERROR(convene_solve(p.a, p.b, p.x, &options, &result), 77, "rank 2: the block solver");

    options.tolerance = convene_rank(comm) == 1 ? 0.5 : 0.25;
    EXPECT_ERROR(convene_solve(p.a, p.b, p.x, &options, &result), CONVENE_ERR_MISMATCH,
                 "the tolerance: from 0.25 to 0.5");
    convene_preconditioner_free(m);
    clear(&p);
}

static void precondition_bad_matrices(convene_comm *comm, uint64_t unused)
{
    (void)unused;
    struct problem p;
    convene_preconditioner *m;
    pose_pair(&p, comm, (double[]){1, 2, 3, 0});
    EXPECT_ERROR(convene_preconditioner_blocks(p.a, NULL, &m), CONVENE_ERR_ARGUMENT,
                 "zero pivot in row 1");
    EXPECT_OK(convene_preconditioner_jacobi(p.a, &m));
    iterations_to_converge(&p, (convene_solve_options){.preconditioner = m});
    convene_preconditioner_free(m);
    clear(&p);

    pose_pair(&p, comm, (double[]){1, 2, 2, 4});
    EXPECT_ERROR(convene_preconditioner_two_level(p.a, NULL, &m), CONVENE_ERR_ARGUMENT, "singular");
    clear(&p);
}

START_TEST(one_ranks_failure_reaches_all)
{
    for (convene_method method = CONVENE_GMRES; method <= CONVENE_BICGSTAB; method++)
        on_team(3, fail_in_block_solver, method);
    on_team(3, precondition_bad_matrices, 0);
}
END_TEST

TCase *solver_tests(void)
{
    TCase *tests = tcase_create("solver");
    tcase_add_test(tests, cg_finds_the_parabola);
    tcase_add_test(tests, every_method_storage_and_preconditioner_converges);
    tcase_add_test(tests, two_levels_need_fewer_iterations_than_one);
    tcase_add_test(tests, preconditioners_are_exact_where_they_should_be);
    tcase_add_test(tests, ilu_copes_with_a_full_row);
    tcase_add_test(tests, the_reason_for_stopping_is_given);
    tcase_add_test(tests, the_default_restart_grows_when_gmres_stalls);
    tcase_add_test(tests, the_monitor_the_first_guess_and_the_scale_of_b);
    tcase_add_test(tests, one_ranks_failure_reaches_all);
    return tests;
}
