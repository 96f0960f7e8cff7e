#include <cblas.h>

#include "linalg/fixtures.h"

enum { MOST_SIDE = 20 };

struct whole {
    size_t rows, columns;
    double values[MOST_SIDE * MOST_SIDE];
};

static size_t random_side(uint64_t *seed)
{
    return random_below(seed, random_below(seed, 3) == 0 ? 3 : MOST_SIDE);
}

/* Fills `whole`, whose shape is set, and spreads it from the last rank. */
static convene_dense *random_dense(convene_comm *comm, const convene_grid *grid, uint64_t *seed,
                                   struct whole *whole)
{
    convene_dense *a;
    fill_randomly(seed, whole->values, whole->rows * whole->columns);
    EXPECT_OK(convene_dense_create(grid, whole->rows, whole->columns, &a));
    EXPECT_OK(convene_dense_scatter(a, whole->values, convene_size(comm) - 1));
    return a;
}

static double *at(struct whole *a, size_t row, size_t column)
{
    return &a->values[row * a->columns + column];
}

/* Looks both at this rank's block and at what rank 0 gathers. */
static void expect_equal(convene_comm *comm, const convene_dense *a, struct whole *whole)
{
    convene_block own = convene_dense_block(a);
    for (size_t i = 0; i < own.rows.count; i++)
        for (size_t j = 0; j < own.columns.count; j++)
            EXPECT(own.values[i * own.columns.count + j] ==
                   *at(whole, own.rows.first + i, own.columns.first + j));
    double gathered[MOST_SIDE * MOST_SIDE];
    EXPECT_OK(convene_dense_gather(a, gathered, 0));
    for (size_t k = 0; convene_rank(comm) == 0 && k < whole->rows * whole->columns; k++)
        EXPECT(gathered[k] == whole->values[k]);
}

static void check_gemm(convene_comm *comm, const convene_grid *grid, uint64_t *seed)
{
    size_t m = random_side(seed), n = random_side(seed), inner = random_side(seed);
    double alpha = (double)random_below(seed, 4) - 1, beta = (double)random_below(seed, 3);
    struct whole as = {m, .columns = inner}, bs = {inner, .columns = n}, cs = {m, .columns = n};
    convene_dense *a = random_dense(comm, grid, seed, &as);
    convene_dense *b = random_dense(comm, grid, seed, &bs);
    convene_dense *c = random_dense(comm, grid, seed, &cs);
    EXPECT_OK(convene_dense_gemm(alpha, a, b, beta, c));
    for (size_t i = 0; i < m; i++) {
        for (size_t j = 0; j < n; j++) {
            *at(&cs, i, j) *= beta;
            for (size_t k = 0; k < inner; k++)
                *at(&cs, i, j) += alpha * *at(&as, i, k) * *at(&bs, k, j);
        }
    }
    expect_equal(comm, c, &cs);
    convene_dense_free(a);
    convene_dense_free(b);
    convene_dense_free(c);
}

/* `as` holds the matrix in the `form` that is used. */
static void check_gemv(convene_comm *comm, const convene_dense *a, convene_form form,
                       struct whole *as, uint64_t *seed)
{
    double xs[MOST_SIDE], ys[MOST_SIDE];
    double alpha = (double)random_below(seed, 4) - 1, beta = (double)random_below(seed, 3);
    fill_randomly(seed, xs, MOST_SIDE);
    fill_randomly(seed, ys, MOST_SIDE);
    convene_ranges *in = random_ranges(comm, as->columns, seed);
    convene_ranges *out = random_ranges(comm, as->rows, seed);
    convene_vector *x = vector_of(in, xs), *y = vector_of(out, ys);
    if (alpha == 0)
        convene_vector_fill(x, NAN);
    if (beta == 0)
        convene_vector_fill(y, NAN);
    EXPECT_OK(convene_dense_gemv(a, form, alpha, x, beta, y));
    for (size_t i = 0; i < as->rows; i++) {
        ys[i] *= beta;
        for (size_t j = 0; j < as->columns; j++)
            ys[i] += alpha * *at(as, i, j) * xs[j];
    }
    EXPECT(vector_equals(y, ys));
    convene_vector_free(x);
    convene_vector_free(y);
    convene_ranges_free(in);
    convene_ranges_free(out);
}

static void check_transpose_and_gemv(convene_comm *comm, const convene_grid *grid, uint64_t *seed)
{
    size_t m = random_side(seed), n = random_below(seed, 4) == 0 ? m : random_side(seed);
    struct whole as = {m, .columns = n}, ts = {n, .columns = m};
    convene_dense *a = random_dense(comm, grid, seed, &as);
    convene_dense *t = random_dense(comm, grid, seed, &ts);
    for (size_t i = 0; i < m; i++)
        for (size_t j = 0; j < n; j++)
            *at(&ts, j, i) = *at(&as, i, j);
    check_gemv(comm, a, CONVENE_PLAIN, &as, seed);
    check_gemv(comm, a, CONVENE_TRANSPOSED, &ts, seed);
    EXPECT_OK(convene_dense_transpose(a, t));
    expect_equal(comm, t, &ts);
    if (m == n) {
        EXPECT_OK(convene_dense_transpose(t, t));
        expect_equal(comm, t, &as);
    }
    convene_dense_free(a);
    convene_dense_free(t);
}

static void check_every_grid(convene_comm *comm, uint64_t seed)
{
    for (int rows = 1; rows <= convene_size(comm); rows++) {
        if (convene_size(comm) % rows != 0)
            continue;
        convene_grid *grid;
        EXPECT_OK(convene_grid_create(comm, rows, &grid));
        EXPECT(convene_size(convene_grid_column(grid)) == rows);
        for (int round = 0; round < 4; round++) {
            check_gemm(comm, grid, &seed);
            check_transpose_and_gemv(comm, grid, &seed);
        }
        convene_grid_free(grid);
    }
}

START_TEST(any_shape_on_any_grid_matches_a_serial_loop)
{
    for (int ranks = 1; ranks <= 6; ranks++)
        on_team(ranks, check_every_grid, (uint64_t)ranks);
}
END_TEST

static void make_mistakes(convene_comm *comm, uint64_t culprit)
{
    bool guilty = convene_rank(comm) == (int)culprit;
    convene_grid *grid;
    EXPECT_ERROR(convene_grid_create(comm, 4, &grid), CONVENE_ERR_ARGUMENT, "6 ranks cannot");
    EXPECT_ERROR(convene_grid_create(comm, guilty ? 2 : 3, &grid), CONVENE_ERR_MISMATCH, "rows");
    EXPECT_OK(convene_grid_create(comm, 0, &grid));
    EXPECT(convene_size(convene_grid_row(grid)) == 2);

    convene_dense *a, *c;
    EXPECT_ERROR(convene_dense_create(grid, 3, guilty ? 5 : 4, &a), CONVENE_ERR_MISMATCH, "4 to 5");
    EXPECT_OK(convene_dense_create(grid, 3, 4, &a));
    EXPECT_OK(convene_dense_create(grid, 3, 4, &c));
    EXPECT_ERROR(convene_dense_gemm(1, a, a, 0, c), CONVENE_ERR_ARGUMENT, "3 x 4 times 3 x 4");
    EXPECT_ERROR(convene_dense_gemm(1, a, c, 0, c), CONVENE_ERR_ARGUMENT, "overwrite");
    EXPECT_ERROR(convene_dense_transpose(a, c), CONVENE_ERR_ARGUMENT, "is not 3 x 4");
    EXPECT_ERROR(convene_dense_gather(a, NULL, (int)culprit), CONVENE_ERR_ARGUMENT, "NULL");
    EXPECT_ERROR(convene_dense_gemv(a, CONVENE_PLAIN, 1, NULL, 0, NULL), CONVENE_ERR_ARGUMENT,
                 "x must be");
    convene_dense_free(a);
    convene_dense_free(c);
    convene_grid_free(grid);
}

START_TEST(one_ranks_mistake_reaches_all)
{
    on_team(6, make_mistakes, 4);
}
END_TEST

static void look_at_blas_threads(convene_comm *comm, uint64_t length)
{
    convene_ranges *ranges = even_ranges(comm, length);
    EXPECT(openblas_get_num_threads() == 1);
    convene_ranges_free(ranges);
}

START_TEST(openblas_lends_its_threads_and_gets_them_back)
{
    openblas_set_num_threads(2);
    int before = openblas_get_num_threads();
    on_team(3, look_at_blas_threads, 1);
    ck_assert_int_eq(openblas_get_num_threads(), before);
}
END_TEST

TCase *dense_tests(void)
{
    TCase *tests = tcase_create("dense");
    tcase_add_test(tests, any_shape_on_any_grid_matches_a_serial_loop);
    tcase_add_test(tests, one_ranks_mistake_reaches_all);
    tcase_add_test(tests, openblas_lends_its_threads_and_gets_them_back);
    return tests;
}
