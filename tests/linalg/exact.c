#include <float.h>

#include "linalg/fixtures.h"

__extension__ typedef __int128 int128;

static bool is_same(double a, double b)
{
    return a == b || (isnan(a) && isnan(b));
}

static double exact_dot(const convene_ranges *ranges, const double *xs, const double *ys)
{
    convene_vector *x = vector_of(ranges, xs), *y = vector_of(ranges, ys);
    double result;
    EXPECT_OK(ys ? convene_vector_exact_dot(x, y, &result) : convene_vector_exact_sum(x, &result));
    convene_vector_free(x);
    convene_vector_free(y);
    return result;
}

static void check_hard_cases(convene_comm *comm, uint64_t seed)
{
    static const struct {
        double x[3], sum;
    } sums[] = {
        {{1e308, 1, -1e308}, 1},
        {{DBL_MAX, DBL_MAX, -DBL_MAX}, DBL_MAX},
        {{DBL_MAX, 0x1p970, 0}, INFINITY}, /* a tie, and infinity is the even side */
        {{-DBL_MAX, -0x1p970, DBL_TRUE_MIN}, -DBL_MAX},
        {{1, 0x1p-53, 0}, 1},
        {{1, 0x1p-53, DBL_TRUE_MIN}, 1 + 0x1p-52},
        {{1 + 0x1p-52, 0x1p-53, 0}, 1 + 0x1p-51},
        {{DBL_MIN, -DBL_TRUE_MIN, 0}, DBL_MIN - DBL_TRUE_MIN},
        {{0.1, -0.1, 0}, 0},
        {{INFINITY, -DBL_MAX, -DBL_MAX}, INFINITY},
        {{INFINITY, 1, -INFINITY}, NAN},
        {{1, 2, NAN}, NAN},
    };
    static const struct {
        double x[3], y[3], dot;
    } dots[] = {
        {{DBL_MAX, 3, -DBL_MAX}, {DBL_MAX, 5, DBL_MAX}, 15},
        {{1 + 0x1p-52, -1, 0}, {1 - 0x1p-52, 1, 0}, -0x1p-104},
        {{DBL_TRUE_MIN, 0, 0}, {0.5, 0, 0}, 0},
        {{DBL_TRUE_MIN, DBL_TRUE_MIN, 0}, {0.5, DBL_TRUE_MIN, 0}, DBL_TRUE_MIN},
        {{1e200, 0, 0}, {-1e200, 0, 0}, -INFINITY},
        {{1, INFINITY, 1}, {1, 0, 1}, NAN},
    };
    convene_ranges *ranges = random_ranges(comm, 3, &seed);
    for (size_t i = 0; i < sizeof sums / sizeof *sums; i++)
        EXPECT(is_same(exact_dot(ranges, sums[i].x, NULL), sums[i].sum));
    for (size_t i = 0; i < sizeof dots / sizeof *dots; i++)
        EXPECT(is_same(exact_dot(ranges, dots[i].x, dots[i].y), dots[i].dot));
    convene_ranges_free(ranges);
}

START_TEST(ties_overflow_and_subnormals_round_right)
{
    for (int ranks = 1; ranks <= 4; ranks++)
        on_team(ranks, check_hard_cases, (uint64_t)ranks);
}
END_TEST

/* A whole number below 2^59 that a double holds exactly. */
static int64_t random_term(uint64_t *seed)
{
    int64_t digits = (int64_t)(test_random(seed) >> (11 + random_below(seed, 50)));
    return digits * (random_below(seed, 2) ? 1 : -1) * (1 << random_below(seed, 7));
}

/* Converting an integer to a double rounds once, and scaling by a power of 2 not at all. */
static void check_against_integers(convene_comm *comm, uint64_t seed)
{
    enum { LENGTH = 100 };
    convene_ranges *ranges = random_ranges(comm, LENGTH, &seed);
    for (int round = 0; round < 20; round++) {
        int x_power = (int)random_below(&seed, 800) - 400;
        int y_power = (int)random_below(&seed, 800) - 400;
        double xs[LENGTH], ys[LENGTH];
        int128 sum = 0, dot = 0;
        for (size_t i = 0; i < LENGTH; i++) {
            int64_t x = random_term(&seed), y = random_term(&seed);
            xs[i] = ldexp((double)x, x_power);
            ys[i] = ldexp((double)y, y_power);
            sum += x;
            dot += (int128)x * y;
        }
        EXPECT(exact_dot(ranges, xs, NULL) == ldexp((double)sum, x_power));
        EXPECT(exact_dot(ranges, xs, ys) == ldexp((double)dot, x_power + y_power));
    }
    convene_ranges_free(ranges);
}

START_TEST(any_number_of_ranks_gives_the_rounded_integer)
{
    for (int ranks = 1; ranks <= 7; ranks++)
        on_team(ranks, check_against_integers, (uint64_t)ranks);
}
END_TEST

TCase *exact_tests(void)
{
    TCase *tests = tcase_create("exact");
    tcase_add_test(tests, ties_overflow_and_subnormals_round_right);
    tcase_add_test(tests, any_number_of_ranks_gives_the_rounded_integer);
    return tests;
}
