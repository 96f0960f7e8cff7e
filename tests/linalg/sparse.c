#include "linalg/fixtures.h"

enum { MOST_SIDE = 24 };

/* One matrix in three is triangular, so that data flows between two ranks one way only. */
static void random_entries(uint64_t *seed, struct entries *a)
{
    a->rows = random_below(seed, MOST_SIDE);
    a->columns = random_below(seed, MOST_SIDE);
    a->count = 0;
    bool triangular = random_below(seed, 3) == 0;
    for (size_t tries = random_below(seed, a->rows * a->columns + 1); tries > 0; tries--) {
        size_t row = random_below(seed, a->rows), column = random_below(seed, a->columns);
        double value;
        fill_randomly(seed, &value, 1);
        if (!triangular || row >= column)
            add_entry(a, row, column, value);
    }
}

static void check_norms(const convene_sparse *a, const struct entries *entries)
{
    double whole[MOST_SIDE][MOST_SIDE] = {{0}}, row_sums[MOST_SIDE] = {0};
    double column_sums[MOST_SIDE] = {0}, one = 0, infinity = 0, squares = 0, largest = 0, norm;
    for (size_t k = 0; k < entries->count; k++)
        whole[entries->items[k].row][entries->items[k].column] += entries->items[k].value;
    for (size_t i = 0; i < MOST_SIDE; i++) {
        for (size_t j = 0; j < MOST_SIDE; j++) {
            double size = fabs(whole[i][j]);
            one = fmax(one, column_sums[j] += size);
            infinity = fmax(infinity, row_sums[i] += size);
            largest = fmax(largest, size);
            squares += size * size;
        }
    }
    EXPECT(!convene_sparse_norm(a, CONVENE_NORM_1, &norm) && norm == one);
    EXPECT(!convene_sparse_norm(a, CONVENE_NORM_INFINITY, &norm) && norm == infinity);
    EXPECT(!convene_sparse_norm(a, CONVENE_NORM_FROBENIUS, &norm) && norm == sqrt(squares));
    EXPECT(!convene_sparse_norm(a, CONVENE_NORM_MAX, &norm) && norm == largest);
}

/* An operand that a factor of 0 must keep out of the result is all NaN. */
static void check_products(const convene_sparse *a, const struct entries *entries,
                           convene_form form, const convene_ranges *in, const convene_ranges *out,
                           uint64_t *seed)
{
    static const double factors[][2] = {{1, 0}, {-2, 0.5}, {0, 3}, {0, 0}, {1, 1}};
    for (size_t i = 0; i < sizeof factors / sizeof *factors; i++) {
        double alpha = factors[i][0], beta = factors[i][1], xs[MOST_SIDE], ys[MOST_SIDE];
        fill_randomly(seed, xs, MOST_SIDE);
        fill_randomly(seed, ys, MOST_SIDE);
        convene_vector *x = vector_of(in, xs), *y = vector_of(out, ys);
        if (alpha == 0)
            convene_vector_fill(x, NAN);
        if (beta == 0)
            convene_vector_fill(y, NAN);
        EXPECT_OK(convene_sparse_multiply(a, form, alpha, x, beta, y));
        serial_product(entries, form, alpha, xs, beta, ys);
        EXPECT(vector_equals(y, ys));
        convene_vector_free(x);
        convene_vector_free(y);
    }
}

static void check_random_matrix(convene_comm *comm, uint64_t seed)
{
    struct entries entries;
    random_entries(&seed, &entries);
    convene_ranges *rows = random_ranges(comm, entries.rows, &seed);
    convene_ranges *columns = random_ranges(comm, entries.columns, &seed);
    for (convene_storage storage = CONVENE_BY_ROWS; storage <= CONVENE_BY_COLUMNS; storage++) {
        convene_sparse *a = sparse_of(comm, rows, columns, storage, &entries);
        check_norms(a, &entries);
        check_products(a, &entries, CONVENE_PLAIN, columns, rows, &seed);
        check_products(a, &entries, CONVENE_TRANSPOSED, rows, columns, &seed);
        convene_sparse_free(a);
    }
    convene_ranges_free(rows);
    convene_ranges_free(columns);
}

START_TEST(products_and_norms_match_a_serial_loop)
{
    for (int seed = 0; seed < 30; seed++)
        on_team(1 + seed % 6, check_random_matrix, (uint64_t)seed);
}
END_TEST

/* Diagonals with gaps, and values whose sums round. */
static void random_bands(uint64_t *seed, struct entries *a)
{
    a->rows = 40 + random_below(seed, 40);
    a->columns = 40 + random_below(seed, 40);
    a->count = 0;
    for (size_t offset = 0; offset < 30; offset += 1 + random_below(seed, 9))
        for (size_t row = 0; row < a->rows; row++)
            if (row + offset - 12 < a->columns && random_below(seed, 8) != 0)
                add_entry(a, row, row + offset - 12, 1 / (1 + (double)random_below(seed, 99)));
}

static void multiply_bands(convene_comm *comm, uint64_t seed)
{
    struct entries entries;
    random_bands(&seed, &entries);
    convene_ranges *rows = even_ranges(comm, entries.rows);
    convene_ranges *columns = even_ranges(comm, entries.columns);
    convene_sparse *a = sparse_of(comm, rows, columns, CONVENE_BY_ROWS, &entries);
    for (int round = 0; round < 4; round++) {
        double xs[MOST], ys[MOST], products[MOST], beta = round % 2 ? 3 : 0;
        fill_randomly(&seed, xs, entries.columns);
        fill_randomly(&seed, ys, entries.rows);
        if (round >= 2) /* must not spread through the gaps */
            xs[random_below(&seed, entries.columns)] = INFINITY;
        convene_vector *x = vector_of(columns, xs), *y = vector_of(rows, ys);
        EXPECT_OK(convene_sparse_multiply(a, CONVENE_PLAIN, 0.3, x, beta, y));
        serial_product(&entries, CONVENE_PLAIN, 1, xs, 0, products);
        for (size_t i = 0; i < entries.rows; i++)
            ys[i] = 0.3 * products[i] + beta * ys[i];
        EXPECT(vector_equals(y, ys));
        convene_vector_free(x);
        convene_vector_free(y);
    }
    convene_sparse_free(a);
    convene_ranges_free(rows);
    convene_ranges_free(columns);
}

START_TEST(bands_give_the_serial_bits)
{
    for (uint64_t seed = 0; seed < 20; seed++)
        on_team(1, multiply_bands, seed);
}
END_TEST

/* Every element goes to the next rank, in a message too long to be buffered. */
static void rotate_long_vector(convene_comm *comm, uint64_t storage)
{
    enum { EACH = CONVENE_BUFFERED_BYTES / sizeof(double) * 2 };
    size_t length = EACH * (size_t)convene_size(comm);
    convene_ranges *ranges = even_ranges(comm, length);
    convene_vector *x = vector_of(ranges, NULL), *y = vector_of(ranges, NULL);
    size_t first = convene_vector_range(x).first;
    convene_triplet triplets[EACH];
    for (size_t i = 0; i < EACH; i++) {
        triplets[i] = (convene_triplet){(first + i + EACH) % length, first + i, 1};
        convene_vector_values(x)[i] = (double)triplets[i].row;
    }
    convene_sparse *a;
    EXPECT_OK(convene_sparse_create(ranges, ranges, (convene_storage)storage, triplets, EACH, &a));
    EXPECT_OK(convene_sparse_multiply(a, CONVENE_PLAIN, 1, x, 0, y));
    for (size_t i = 0; i < EACH; i++)
        EXPECT(convene_vector_values(y)[i] == (double)(first + i));
    convene_sparse_free(a);
    convene_vector_free(x);
    convene_vector_free(y);
    convene_ranges_free(ranges);
}

START_TEST(a_long_halo_goes_round_a_ring)
{
    on_team(3, rotate_long_vector, CONVENE_BY_ROWS);
    on_team(3, rotate_long_vector, CONVENE_BY_COLUMNS);
}
END_TEST

static void assemble_badly(convene_comm *comm, const convene_ranges *ranges, bool guilty)
{
    convene_triplet triplets[] = {{0, 0, 1}, {1, guilty ? 6 : 5, 1}};
    convene_sparse *a = NULL;
    EXPECT_ERROR(convene_sparse_create(ranges, ranges, CONVENE_BY_ROWS, triplets, 2, &a),
                 CONVENE_ERR_ARGUMENT, "rank 1: triplet 1, at (1, 6), lies outside the 6 x 6");
    EXPECT_ERROR(convene_sparse_create(ranges, ranges,
                                       guilty ? CONVENE_BY_COLUMNS : CONVENE_BY_ROWS, NULL, 0, &a),
                 CONVENE_ERR_MISMATCH, "the storage");
    EXPECT(!a);
    EXPECT_OK(convene_barrier(comm));
}

static void make_mistakes(convene_comm *comm, uint64_t storage)
{
    bool guilty = convene_rank(comm) == 1;
    convene_ranges *ranges = even_ranges(comm, 6);
    assemble_badly(comm, ranges, guilty);

    struct entries entries;
    diffusion(6, 1, 0, &entries);
    convene_sparse *a = sparse_of(comm, ranges, ranges, (convene_storage)storage, &entries);
    convene_vector *x = vector_of(ranges, (double[]){1, 1, 1, 1, 1, 1});
    convene_vector *y = vector_of(ranges, NULL);
    double norm;
    EXPECT_ERROR(convene_sparse_norm(a, CONVENE_NORM_2, &norm), CONVENE_ERR_ARGUMENT, "FROBENIUS");
    EXPECT_ERROR(convene_sparse_multiply(a, CONVENE_PLAIN, 1, x, 0, guilty ? x : y),
                 CONVENE_ERR_ARGUMENT, guilty ? "different vectors" : "rank 1");
    EXPECT_ERROR(
        convene_sparse_multiply(a, guilty ? CONVENE_TRANSPOSED : CONVENE_PLAIN, 1, x, 0, y),
        CONVENE_ERR_MISMATCH, "whether to transpose");
    EXPECT_OK(convene_sparse_multiply(a, CONVENE_PLAIN, 1, x, 0, y));
    EXPECT(vector_equals(y, (double[]){1, 0, 0, 0, 0, 1}));
    convene_vector_free(x);
    convene_vector_free(y);
    convene_sparse_free(a);
    convene_ranges_free(ranges);
}

START_TEST(one_ranks_mistake_hangs_nobody)
{
    on_team(3, make_mistakes, CONVENE_BY_ROWS);
    on_team(3, make_mistakes, CONVENE_BY_COLUMNS);
}
END_TEST

TCase *sparse_tests(void)
{
    TCase *tests = tcase_create("sparse");
    tcase_add_test(tests, products_and_norms_match_a_serial_loop);
    tcase_add_test(tests, bands_give_the_serial_bits);
    tcase_add_test(tests, a_long_halo_goes_round_a_ring);
    tcase_add_test(tests, one_ranks_mistake_hangs_nobody);
    return tests;
}
