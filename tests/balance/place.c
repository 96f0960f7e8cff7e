/* convene_balance_place(), judged by plain loops and, on small inputs, by trying everything. */
#include "balance/problem.h"
#include "support/suite.h"

#include <float.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int objects_on(int rank)
{
    int count = 0;
    for (size_t v = 0; v < problem.objects; v++)
        count += problem.placement[v] == rank;
    return count;
}

static void check_every_rank_has(int objects)
{
    for (int rank = 0; rank < problem.ranks; rank++)
        ck_assert_int_eq(objects_on(rank), objects);
}

static void start_from_placement(void)
{
    problem.has_current = true;
    memcpy(problem.current, problem.placement, sizeof problem.current);
}

static const uint64_t edge_bytes[] = {1, 1 << 24, 1ULL << 40, UINT64_MAX};
static const double object_loads[] = {1, 0, DBL_TRUE_MIN, DBL_MAX};

START_TEST(a_small_grid_is_cut_into_quarters_at_any_scale)
{
    uint64_t bytes = edge_bytes[_i % 4];
    make_grid(4, 4, bytes, 4, 2);
    for (size_t v = 0; v < problem.objects; v++)
        problem.loads[v] = object_loads[_i / 4];
    place();
    check_every_rank_has(4);
    ck_assert_double_eq(problem.report.after.team_cut, 4 * (double)bytes);
    ck_assert_double_eq(problem.report.after.rank_cut, 8 * (double)bytes);
}
END_TEST

START_TEST(objects_without_traffic_are_spread_evenly)
{
    make_grid(6, 6, 0, 6, 3);
    if (_i)
        problem.edge_count = 0;
    place();
    check_every_rank_has(6);
}
END_TEST

START_TEST(direction_and_repeats_do_not_matter)
{
    make_grid(20, 20, 2, 8, 4);
    place();
    start_from_placement();
    problem.has_current = false;
    for (size_t e = 0, count = problem.edge_count; e < count; e++) {
        convene_edge *edge = &problem.edges[e];
        edge->bytes = 1;
        problem.edges[problem.edge_count++] = (convene_edge){edge->to, edge->from, 1};
        problem.edges[problem.edge_count++] = (convene_edge){edge->to, edge->to, 9};
    }
    place();
    ck_assert_mem_eq(problem.placement, problem.current, sizeof problem.current);
}
END_TEST

START_TEST(fewer_objects_than_ranks_get_a_rank_each)
{
    make_grid((size_t)_i, 1, 100, 8, 4);
    place();
    for (int rank = 0; rank < problem.ranks; rank++)
        ck_assert_int_le(objects_on(rank), 1);
    ck_assert_int_eq(problem.report.verdict, _i ? CONVENE_BALANCE_IMPOSSIBLE : CONVENE_BALANCE_MET);
}
END_TEST

/* As in a traffic file that is mapped to one slot for each rank. */
START_TEST(uneven_loads_do_not_disturb_a_rank_each)
{
    make_grid(8, 8, 1, 64 * _i, 16);
    for (size_t v = 0; v < problem.objects; v++)
        problem.loads[v] = (double)(v * v % 7 * v);
    place();
    for (int rank = 0; rank < problem.ranks; rank++)
        ck_assert_int_eq(objects_on(rank), rank < 64);
    ck_assert_double_eq(problem.report.after.team_cut, 16);
}
END_TEST

START_TEST(a_smaller_last_team_gets_its_share)
{
    make_grid(7, 10, 1, 7, _i);
    place();
    check_every_rank_has(10);
}
END_TEST

START_TEST(the_tolerance_holds_over_both_levels)
{
    static const double tolerances[] = {0.001, 0.01, 0.05, 0.3};
    make_grid(64, 64, 1, 16, 4);
    problem.tolerance = tolerances[_i];
    place();
    ck_assert_int_eq(problem.report.verdict, CONVENE_BALANCE_MET);
    /* Straight cuts give 128 and 384. */
    ck_assert_double_le(problem.report.after.team_cut, 128 * 1.25);
    ck_assert_double_le(problem.report.after.rank_cut, 384 * 1.25);
}
END_TEST

START_TEST(an_oversized_object_gets_a_rank_and_the_rest_share_the_others)
{
    make_grid(91, 1, 1, 4, 2);
    problem.loads[40] = 1000;
    place();
    ck_assert_int_eq(problem.report.verdict, CONVENE_BALANCE_IMPOSSIBLE);
    ck_assert_double_eq_tol(problem.report.imbalance_bound, 1000 / (1090 / 4.0) - 1, 1e-9);
    ck_assert_int_eq(objects_on(problem.placement[40]), 1);
    for (int rank = 0; rank < problem.ranks; rank++)
        ck_assert_int_le(objects_on(rank), 31);
}
END_TEST

START_TEST(a_good_placement_stays_however_it_is_numbered)
{
    make_grid(32, 32, 1, 8, 4);
    place();
    start_from_placement();
    for (size_t v = 0; v < problem.objects; v++)
        problem.current[v] ^= _i;
    place();
    ck_assert_uint_eq(problem.report.moved, 0);
}
END_TEST

START_TEST(parts_are_numbered_after_where_their_objects_are)
{
    make_grid(32, 32, 1, 8, 4);
    place();
    start_from_placement();
    size_t strays = 0;
    for (size_t v = 0; v < problem.objects; v++) {
        problem.current[v] ^= v % 10 ? 5 : 2;
        strays += v % 10 == 0;
    }
    place();
    ck_assert_uint_eq(problem.report.moved, strays);
}
END_TEST

START_TEST(a_small_overload_moves_little)
{
    make_grid(100, 4, 0, 4, 2);
    problem.has_current = true;
    for (int v = 0; v < 400; v++)
        problem.current[v] = v < 20 ? 0 : v % 4;
    place();
    ck_assert_int_eq(problem.report.verdict, CONVENE_BALANCE_MET);
    ck_assert_uint_le(problem.report.moved, 15);
}
END_TEST

START_TEST(pins_that_overload_a_rank_are_honoured_and_reported)
{
    make_grid(10, 10, 1, 4, 2);
    problem.has_current = true;
    memset(problem.pinned, true, 40);
    place();
    ck_assert_int_eq(problem.report.verdict, CONVENE_BALANCE_IMPOSSIBLE);
    ck_assert_int_eq(objects_on(0), 40);
}
END_TEST

START_TEST(packing_few_large_objects_keeps_the_teams_apart)
{
    make_grid(48, 4, 1, 64, 16);
    uint64_t seed = (uint64_t)_i;
    for (size_t v = 0; v < problem.objects; v++)
        problem.loads[v] = (double)(1 + test_random(&seed) % 100);
    place();
    ck_assert_int_eq(problem.report.verdict, CONVENE_BALANCE_MET);
    /* Straight cuts give 12, and a random placement about 250. */
    ck_assert_double_le(problem.report.after.team_cut, 48);
}
END_TEST

/* The least imbalance over all ways to place the objects from `next` on. */
static double best_imbalance(int *placement, size_t next)
{
    if (next == problem.objects)
        return reference_imbalance(placement);
    double best = INFINITY;
    for (placement[next] = 0; placement[next] < problem.ranks; placement[next]++)
        if (!problem.pinned[next] || placement[next] == problem.current[next])
            best = fmin(best, best_imbalance(placement, next + 1));
    return best;
}

START_TEST(small_inputs_meet_the_tolerance_whenever_that_is_possible)
{
    for (uint64_t seed = 0; seed < 200; seed++) {
        make_random(seed, 8, 3);
        place();
        int placement[8];
        double best = best_imbalance(placement, 0);
        ck_assert_double_le(problem.report.imbalance_bound, best + 1e-9);
        ck_assert_msg((problem.report.verdict == CONVENE_BALANCE_MET) == (best <= 0.05 + 1e-9),
                      "seed %d", (int)seed);
    }
}
END_TEST

/* Uneven loads on many ranks are what makes METIS's own recursion print. */
START_TEST(random_inputs_give_valid_placements_in_silence)
{
    FILE *output = tmpfile();
    ck_assert_ptr_nonnull(output);
    int saved = dup(STDOUT_FILENO);
    dup2(fileno(output), STDOUT_FILENO);
    for (uint64_t seed = 0; seed < 60; seed++) {
        make_random(seed, seed % 2 ? 60 : 600, 40);
        place();
    }
    ck_assert_int_eq(fflush(stdout), 0);
    dup2(saved, STDOUT_FILENO);
    close(saved);
    ck_assert_int_eq(lseek(fileno(output), 0, SEEK_END), 0);
    ck_assert_int_eq(fclose(output), 0);
}
END_TEST

static void *place_on_thread(void *placement)
{
    ck_assert_int_eq(place_into(placement, NULL), CONVENE_OK);
    return NULL;
}

START_TEST(one_input_gives_one_result_on_any_thread)
{
    enum { THREADS = 3 };
    static int placements[THREADS][MOST_OBJECTS];
    pthread_t threads[THREADS];
    make_grid(37, 29, 1, 12, 4);
    place();
    for (int i = 0; i < THREADS; i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, place_on_thread, placements[i]), 0);
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        ck_assert_mem_eq(placements[i], problem.placement, sizeof problem.placement);
    }
}
END_TEST

static void ignore_signal(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
}

START_TEST(the_random_sequence_and_signal_handlers_are_left_alone)
{
    struct sigaction own = {.sa_sigaction = ignore_signal, .sa_flags = SA_SIGINFO}, original, after;
    sigaction(SIGTERM, &own, &original);
    srand(7);
    int expected = rand();
    srand(7);
    make_grid(8, 8, 1, 4, 2);
    place();
    ck_assert_int_eq(rand(), expected);
    sigaction(SIGTERM, &original, &after);
    ck_assert(after.sa_sigaction == ignore_signal && after.sa_flags & SA_SIGINFO);
}
END_TEST

START_TEST(any_placement_can_be_measured)
{
    make_grid(4, 4, 3, 4, 2);
    convene_graph graph = {16, NULL, problem.edge_count, problem.edges};
    static const int placement[16] = {0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 3, 3};
    convene_balance_quality quality;
    ck_assert_int_eq(convene_balance_measure(&graph, 4, &(convene_balance_options){.team_size = 2},
                                             placement, &quality),
                     CONVENE_OK);
    check_quality(&quality, placement);
}
END_TEST

static void check_refused(const char *cause)
{
    problem.placement[0] = 77;
    ck_assert_int_eq(place_into(problem.placement, NULL), CONVENE_ERR_ARGUMENT);
    ck_assert_msg(strstr(convene_error_message(), cause), "%s", convene_error_message());
    ck_assert_int_eq(problem.placement[0], 77);
    make_grid(2, 2, 1, 2, 1);
}

START_TEST(bad_input_is_named)
{
    make_grid(2, 2, 1, 0, 1);
    check_refused("0 ranks");
    problem.team_size = -1;
    check_refused("team size is -1");
    problem.tolerance = NAN;
    check_refused("tolerance");
    problem.loads[2] = -1;
    check_refused("object 2 has the load -1");
    problem.loads[3] = INFINITY;
    check_refused("object 3 has the load inf");
    problem.edges[1].to = 4;
    check_refused("edge 1 joins");
    problem.has_current = true;
    problem.current[1] = 2;
    check_refused("object 1 is on rank 2");
    problem.objects = SIZE_MAX;
    check_refused("limits");
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("place");
    tcase_add_loop_test(tests, a_small_grid_is_cut_into_quarters_at_any_scale, 0, 16);
    tcase_add_loop_test(tests, objects_without_traffic_are_spread_evenly, 0, 2);
    tcase_add_test(tests, direction_and_repeats_do_not_matter);
    tcase_add_loop_test(tests, fewer_objects_than_ranks_get_a_rank_each, 0, 8);
    tcase_add_loop_test(tests, uneven_loads_do_not_disturb_a_rank_each, 1, 3);
    tcase_add_loop_test(tests, a_smaller_last_team_gets_its_share, 1, 9);
    tcase_add_loop_test(tests, the_tolerance_holds_over_both_levels, 0, 4);
    tcase_add_test(tests, an_oversized_object_gets_a_rank_and_the_rest_share_the_others);
    tcase_add_loop_test(tests, a_good_placement_stays_however_it_is_numbered, 4, 7);
    tcase_add_test(tests, parts_are_numbered_after_where_their_objects_are);
    tcase_add_test(tests, a_small_overload_moves_little);
    tcase_add_test(tests, pins_that_overload_a_rank_are_honoured_and_reported);
    tcase_add_loop_test(tests, packing_few_large_objects_keeps_the_teams_apart, 0, 4);
    tcase_add_test(tests, small_inputs_meet_the_tolerance_whenever_that_is_possible);
    tcase_add_test(tests, random_inputs_give_valid_placements_in_silence);
    tcase_add_test(tests, one_input_gives_one_result_on_any_thread);
    tcase_add_test(tests, the_random_sequence_and_signal_handlers_are_left_alone);
    tcase_add_test(tests, any_placement_can_be_measured);
    tcase_add_test(tests, bad_input_is_named);
    Suite *suite = suite_create("balance");
    suite_add_tcase(suite, tests);
    return suite;
}
