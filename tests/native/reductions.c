/* Reductions, scans and predecessors on inputs whose answers are known by heart. */
#include <complex.h>
#include <math.h>
#include <string.h>

#include "support/ranks.h"

enum { LONGEST = 200 };

RANKS_TEST(integer_sums_wrap, 2)
{
    uint8_t bytes[LONGEST], sums[LONGEST];
    memset(bytes, rank ? 253 : 5, sizeof bytes);
    for (size_t count = 1; count <= LONGEST; count++) {
        memset(sums, 0, sizeof sums);
        EXPECT_OK(convene_allreduce(comm, bytes, sums, count, CONVENE_UINT8, CONVENE_SUM));
        for (size_t i = 0; i < LONGEST; i++)
            EXPECT(sums[i] == (i < count ? 2 : 0));
    }
    int64_t sum;
    EXPECT_OK(convene_allreduce_value(comm, rank ? INT64_MAX : 1, &sum, CONVENE_SUM));
    EXPECT(sum == INT64_MIN);
}

RANKS_TEST(maximum_of_negative_numbers, 3)
{
    const double values[] = {-3, -1, -2};
    double largest;
    EXPECT_OK(convene_allreduce_value(comm, values[rank], &largest, CONVENE_MAX));
    EXPECT(largest == -1);
}

RANKS_TEST(nan_wins_from_any_rank_and_element, 3)
{
    enum { COUNT = 19 };
    for (int place = 0; place < size * COUNT; place++) {
        double values[COUNT] = {0}, least[COUNT], most[COUNT];
        if (rank == place / COUNT)
            values[place % COUNT] = NAN;
        EXPECT_OK(convene_allreduce(comm, values, least, COUNT, CONVENE_DOUBLE, CONVENE_MIN));
        EXPECT_OK(convene_allreduce(comm, values, most, COUNT, CONVENE_DOUBLE, CONVENE_MAX));
        for (int i = 0; i < COUNT; i++)
            EXPECT(!isnan(least[i]) == (i != place % COUNT) && !isnan(most[i]) == !isnan(least[i]));
    }
}

RANKS_TEST(sum_is_taken_in_rank_order, 4)
{
    const double values[] = {1e100, 1, -1e100, 1};
    double sum;
    EXPECT_OK(convene_allreduce_value(comm, values[rank], &sum, CONVENE_SUM));
    EXPECT(sum == 1);
}

RANKS_TEST(maxloc_takes_the_lowest_index_among_ties, 5)
{
    CONVENE_PAIR(long double) best = {rank % 2 ? 7.5L : rank, 10 - rank};
    convene_request *request;
    EXPECT_OK(convene_ireduce(comm, rank == 2 ? CONVENE_IN_PLACE : &best, &best, 1,
                              CONVENE_LONG_DOUBLE_INT, CONVENE_MAXLOC, 2, &request));
    EXPECT_OK(convene_wait(&request, NULL));
    EXPECT(rank == 2 ? best.value == 7.5L && best.index == 7 : best.index == 10 - rank);
}

RANKS_TEST(pairs_lie_at_their_padded_size, 3)
{
    CONVENE_PAIR(int16_t) pairs[100];
    for (int i = 0; i < 100; i++) {
        pairs[i].value = (int16_t)(i + (i + rank) % size);
        pairs[i].index = rank;
    }
    EXPECT_OK(
        convene_allreduce(comm, CONVENE_IN_PLACE, pairs, 100, CONVENE_INT16_INT, CONVENE_MINLOC));
    for (int i = 0; i < 100; i++)
        EXPECT(pairs[i].value == i && (i + pairs[i].index) % size == 0);
}

struct matrix {
    int a, b, c, d;
};

static void multiply(void *left, const void *right, size_t count, void *context)
{
    (void)context;
    for (size_t i = 0; i < count; i++) {
        struct matrix x = ((struct matrix *)left)[i], y = ((const struct matrix *)right)[i];
        ((struct matrix *)left)[i] = (struct matrix){x.a * y.a + x.b * y.c, x.a * y.b + x.b * y.d,
                                                     x.c * y.a + x.d * y.c, x.c * y.b + x.d * y.d};
    }
}

RANKS_TEST(matrices_multiply_in_rank_order, 4)
{
    const convene_operator product = {.combine = multiply};
    const convene_type type = CONVENE_SIZED(sizeof(struct matrix));
    const struct matrix own = {rank + 1, 1, 1, 0}, expected = {43, 10, 30, 7};
    for (int root = 0; root < size; root++) {
        struct matrix results[2] = {0};
        convene_request *request;
        EXPECT_OK(convene_reduce(comm, &own, &results[0], 1, type, &product, root));
        EXPECT_OK(convene_ireduce(comm, &own, &results[1], 1, type, &product, root, &request));
        EXPECT_OK(convene_wait(&request, NULL));
        for (int i = 0; i < 2; i++)
            EXPECT(
                !memcmp(&results[i], rank == root ? &expected : &(struct matrix){0}, sizeof own));
    }
}

RANKS_TEST(nonblocking_sum_in_place, 4)
{
    double values[] = {rank, 0.5};
    convene_request *request;
    EXPECT_OK(convene_iallreduce(comm, CONVENE_IN_PLACE, values, 2, CONVENE_DOUBLE, CONVENE_SUM,
                                 &request));
    EXPECT_OK(convene_wait(&request, NULL));
    EXPECT(values[0] == 6 && values[1] == 2);
}

RANKS_TEST(scans_start_from_the_initial_value, 4)
{
    const int initial = 42, inclusive[] = {42, 43, 45, 48}, exclusive[] = {42, 42, 43, 45};
    int prefix, total = 0;
    EXPECT_OK(convene_scan(comm, &rank, &prefix, 1, CONVENE_INT32, CONVENE_SUM, &initial, &total));
    EXPECT(prefix == inclusive[rank] && total == 48);
    total = 0;
    EXPECT_OK(
        convene_exscan(comm, &rank, &prefix, 1, CONVENE_INT32, CONVENE_SUM, &initial, &total));
    EXPECT(prefix == exclusive[rank] && total == 48);
}

RANKS_TEST(scan_keeps_all_64_bits, 2)
{
    int64_t value = INT64_C(1) << 32, prefix;
    EXPECT_OK(convene_scan(comm, &value, &prefix, 1, CONVENE_INT64, CONVENE_SUM, NULL, NULL));
    EXPECT(prefix == INT64_C(1) << (32 + rank));
}

/* Items are numbered across the ranks, many of which hold none. Rounds alternate in scale. */
RANKS_TEST(predecessors_reach_past_short_ranks, _i)
{
    enum { MOST = 3000 };
    uint64_t random = (uint64_t)size;
    for (int round = 0; round < 20; round++) {
        size_t scale = round % 4 ? 6 : MOST, wanted = test_random(&random) % scale;
        size_t first = 0, count = 0, found, items[MOST], before[MOST] = {0};
        for (int holder = 0; holder < size; holder++) {
            size_t held = test_random(&random) % 3 ? test_random(&random) % scale : 0;
            first += holder < rank ? held : 0;
            count = holder == rank ? held : count;
        }
        for (size_t i = 0; i < count; i++)
            items[i] = first + i + 1;
        EXPECT_OK(convene_predecessors(comm, items, count, before, wanted,
                                       CONVENE_SIZED(sizeof *items), &found));
        EXPECT(found == (first < wanted ? first : wanted));
        for (size_t i = 0; i <= wanted; i++)
            EXPECT(before[i] == (i < found ? first - found + i + 1 : 0));
    }
}

RANKS_TEST(value_helpers_take_the_type_of_the_result, 3)
{
    short shared = (short)(rank + 10);
    EXPECT_OK(convene_bcast_value(comm, &shared, 2));
    EXPECT(shared == 12);

    float halves[3] = {0};
    EXPECT_OK(convene_gather_value(comm, (float)rank / 2, halves, 1));
    EXPECT(rank == 1 ? halves[1] == 0.5F && halves[2] == 1 : halves[2] == 0);

    long long all[3];
    int evaluations = 0;
    EXPECT_OK(convene_allgather_value(comm, rank - ++evaluations, all));
    EXPECT(all[0] == -1 && all[2] == 1 && evaluations == 1);

    bool any;
    EXPECT_OK(convene_allreduce_value(comm, rank == 1, &any, CONVENE_LOR));
    EXPECT(any);

    double complex product = 0;
    EXPECT_OK(convene_reduce_value(comm, I, &product, CONVENE_PROD, 0));
    EXPECT(product == (rank == 0 ? -I : 0));
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("reductions");
    TCase *tests = add_case(suite, "known answers");
    tcase_add_test(tests, integer_sums_wrap);
    tcase_add_test(tests, maximum_of_negative_numbers);
    tcase_add_test(tests, nan_wins_from_any_rank_and_element);
    tcase_add_test(tests, sum_is_taken_in_rank_order);
    tcase_add_test(tests, maxloc_takes_the_lowest_index_among_ties);
    tcase_add_test(tests, pairs_lie_at_their_padded_size);
    tcase_add_test(tests, matrices_multiply_in_rank_order);
    tcase_add_test(tests, nonblocking_sum_in_place);
    tcase_add_test(tests, scans_start_from_the_initial_value);
    tcase_add_test(tests, scan_keeps_all_64_bits);
    tcase_add_loop_test(tests, predecessors_reach_past_short_ranks, 1, 8);
    tcase_add_test(tests, value_helpers_take_the_type_of_the_result);
    return suite;
}
