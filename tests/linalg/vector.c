#include <limits.h>

#include "linalg/fixtures.h"

static double norm_of(convene_comm *comm, const convene_vector *x, convene_norm kind)
{
    double norm;
    EXPECT_OK(convene_vector_norm(x, kind, &norm));
    EXPECT(same_everywhere(comm, norm));
    return norm;
}

static void check_known_norms(convene_comm *comm, uint64_t seed)
{
    static const double scales[] = {1, 0x1p1000, 0x1p-1060, 0x1p-530, 0};
    convene_ranges *ranges = seed ? random_ranges(comm, 4, &seed) : even_ranges(comm, 4);
    for (size_t i = 0; i < sizeof scales / sizeof *scales; i++) {
        double unit = scales[i];
        convene_vector *x = vector_of(ranges, (double[]){3 * unit, -4 * unit, 0, 12 * unit});
        EXPECT(norm_of(comm, x, CONVENE_NORM_1) == 19 * unit);
        EXPECT(norm_of(comm, x, CONVENE_NORM_2) == 13 * unit);
        EXPECT(norm_of(comm, x, CONVENE_NORM_INFINITY) == 12 * unit);
        convene_vector_free(x);
    }
    convene_ranges_free(ranges);
}

START_TEST(norms_are_right_on_every_rank_at_every_scale)
{
    for (int ranks = 1; ranks <= 6; ranks++) {
        on_team(ranks, check_known_norms, 0);
        on_team(ranks, check_known_norms, (uint64_t)ranks);
    }
}
END_TEST

static void check_special_norms(convene_comm *comm, uint64_t place)
{
    convene_ranges *ranges = even_ranges(comm, 5);
    double values[] = {1, 2, 3, 4, 5};
    values[place] = NAN;
    convene_vector *with_nan = vector_of(ranges, values);
    values[place] = -INFINITY;
    convene_vector *with_infinity = vector_of(ranges, values);
    for (convene_norm kind = CONVENE_NORM_1; kind <= CONVENE_NORM_MAX; kind++) {
        EXPECT(isnan(norm_of(comm, with_nan, kind)));
        EXPECT(norm_of(comm, with_infinity, kind) == INFINITY);
    }
    EXPECT_OK(convene_vector_axpy(0, with_nan, with_infinity));
    EXPECT(vector_equals(with_infinity, values));
    EXPECT_OK(convene_vector_scale(0, with_nan));
    EXPECT(norm_of(comm, with_nan, CONVENE_NORM_1) == 0);
    convene_vector_free(with_nan);
    convene_vector_free(with_infinity);
    convene_ranges_free(ranges);
}

START_TEST(nan_and_infinity_reach_every_norm)
{
    for (uint64_t place = 0; place < 5; place++)
        on_team(3, check_special_norms, place);
}
END_TEST

static void check_owners(const convene_ranges *ranges, size_t length)
{
    EXPECT(convene_ranges_length(ranges) == length);
    for (size_t i = 0; i < length; i++) {
        convene_range range = convene_ranges_of(ranges, convene_ranges_owner(ranges, i));
        EXPECT(range.first <= i && i < range.first + range.count);
    }
    EXPECT(convene_ranges_owner(ranges, length) == CONVENE_UNDEFINED);
    EXPECT(convene_ranges_of(ranges, -1).count == 0);
}

static void check_arithmetic(convene_comm *comm, uint64_t seed)
{
    size_t length = random_below(&seed, 80);
    int root = (int)random_below(&seed, (size_t)convene_size(comm));
    double xs[MOST], ys[MOST], whole[MOST], dot, expected_dot = 0;
    fill_randomly(&seed, xs, length);
    fill_randomly(&seed, ys, length);
    convene_ranges *ranges = random_ranges(comm, length, &seed);
    check_owners(ranges, length);

    convene_vector *x = vector_of(ranges, NULL), *y = vector_of(ranges, ys);
    EXPECT_OK(convene_vector_scatter(x, convene_rank(comm) == root ? xs : NULL, root));
    EXPECT_OK(convene_vector_scale(-2, y));
    EXPECT_OK(convene_vector_axpy(0.5, x, y));
    EXPECT_OK(convene_vector_dot(x, y, &dot));
    for (size_t i = 0; i < length; i++) {
        ys[i] = 0.5 * xs[i] - 2 * ys[i];
        expected_dot += xs[i] * ys[i];
    }
    EXPECT(dot == expected_dot);

    EXPECT_OK(convene_vector_copy(y, x));
    EXPECT_OK(convene_vector_fill(y, 3));
    EXPECT(norm_of(comm, y, CONVENE_NORM_1) == 3 * (double)length);
    EXPECT_OK(convene_vector_gather(x, whole, root));
    for (size_t i = 0; convene_rank(comm) == root && i < length; i++)
        EXPECT(whole[i] == ys[i]);
    convene_ranges_free(ranges);
    convene_vector_free(x);
    convene_vector_free(y);
}

START_TEST(arithmetic_matches_a_serial_loop)
{
    for (int seed = 0; seed < 40; seed++)
        on_team(1 + seed % 7, check_arithmetic, (uint64_t)seed);
}
END_TEST

static void make_mistakes(convene_comm *comm, uint64_t culprit)
{
    bool guilty = convene_rank(comm) == (int)culprit;
    convene_ranges *ranges = even_ranges(comm, 6), *longer = even_ranges(comm, 7), *other;
    EXPECT_ERROR(convene_ranges_even(comm, guilty ? 5 : 6, &other), CONVENE_ERR_MISMATCH,
                 "the length: from 5 to 6");
    EXPECT_ERROR(convene_ranges_create(comm, guilty ? (size_t)INT_MAX + 1 : 1, &other),
                 CONVENE_ERR_ARGUMENT, "at most 2147483647");
    EXPECT_OK(convene_ranges_create(comm, guilty ? 6 : 0, &other));

    convene_vector *x = vector_of(ranges, NULL), *y = vector_of(longer, NULL);
    convene_vector *z = vector_of(other, NULL);
    double result;
    EXPECT_ERROR(convene_vector_axpy(1, x, z), CONVENE_ERR_ARGUMENT, "different ranges");
    EXPECT_ERROR(convene_vector_dot(x, guilty ? y : x, &result), CONVENE_ERR_ARGUMENT, "7 and 6");
    EXPECT_ERROR(convene_vector_exact_dot(x, guilty ? NULL : x, &result), CONVENE_ERR_ARGUMENT,
                 "NULL");
    EXPECT_ERROR(convene_vector_norm(x, CONVENE_NORM_2, guilty ? NULL : &result),
                 CONVENE_ERR_ARGUMENT, "norm is NULL");
    EXPECT(norm_of(comm, x, CONVENE_NORM_2) == 0);
    convene_vector_free(x);
    convene_vector_free(y);
    convene_vector_free(z);
    convene_ranges_free(ranges);
    convene_ranges_free(longer);
    convene_ranges_free(other);
}

START_TEST(one_ranks_mistake_reaches_all)
{
    for (uint64_t culprit = 0; culprit < 3; culprit++)
        on_team(3, make_mistakes, culprit);
}
END_TEST

TCase *vector_tests(void)
{
    TCase *tests = tcase_create("vector");
    tcase_add_test(tests, norms_are_right_on_every_rank_at_every_scale);
    tcase_add_test(tests, nan_and_infinity_reach_every_norm);
    tcase_add_test(tests, arithmetic_matches_a_serial_loop);
    tcase_add_test(tests, one_ranks_mistake_reaches_all);
    return tests;
}
