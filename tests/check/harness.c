/* <convene/check.h>, seen from outside: a suite of tests that fail, run in this one process. */
#include <convene/mpi.h>

#include <convene/check.h>
#include <stdlib.h>
#include <string.h>

#include "support/suite.h"

static _Atomic int bodies_run;

enum { FAILING_LINE = __LINE__ + 3 };
CONVENE_TEST(one_rank_fails, 3, 2, 4)
{
    ck_assert_int_ne(convene_rank(comm), 3);
    convene_assert_ok(convene_barrier(comm));
}

CONVENE_MPI_TEST(one_mpi_rank_fails, 0, 3)
{
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    ck_assert(rank != 1);
    MPI_Barrier(MPI_COMM_WORLD);
}

CONVENE_TEST(deadlocks, 1, 2)
{
    convene_assert_ok(convene_recv(comm, NULL, 0, CONVENE_BYTE, !convene_rank(comm), 0, NULL));
}

CONVENE_TEST(passes, 3, 1, 5)
{
    bodies_run++;
}

static SRunner *run_inner_suite(void)
{
    Suite *suite = suite_create("inner");
    TCase *tests = add_case(suite, "inner");
    tcase_add_test(tests, one_rank_fails);
    tcase_add_test(tests, one_mpi_rank_fails);
    tcase_add_test(tests, deadlocks);
    tcase_add_test(tests, passes);
    SRunner *runner = srunner_create(suite);
    srunner_set_fork_status(runner, CK_NOFORK);
    srunner_run(runner, "inner", "inner", CK_SILENT);
    return runner;
}

/* Check cannot run one suite inside another, so the outcome is copied out beforehand. */
static struct outcome {
    int line, bodies_run;
    char messages[4][512];
} outcomes[2];

static void observe(struct outcome *outcome)
{
    bodies_run = 0;
    SRunner *runner = run_inner_suite();
    TestResult **results = srunner_results(runner);
    for (int i = 0; i < 4; i++)
        snprintf(outcome->messages[i], sizeof outcome->messages[i], "%s", tr_msg(results[i]));
    outcome->line = tr_lno(results[0]);
    outcome->bodies_run = bodies_run;
    free(results);
    srunner_free(runner);
}

START_TEST(a_failure_names_rank_line_and_seed_and_the_next_test_runs)
{
    const struct outcome *outcome = &outcomes[0];
    ck_assert_int_eq(outcome->line, FAILING_LINE);
    ck_assert_ptr_nonnull(strstr(outcome->messages[0], "rank 3 of 4, CONVENE_SEED=1: Assertion"));
    ck_assert_str_eq(outcome->messages[1],
                     "rank 1 of 3, running freely: Assertion 'rank != 1' failed");
    ck_assert_ptr_nonnull(strstr(outcome->messages[2], "rank 0 -> 1 -> 0"));
    ck_assert_str_eq(outcome->messages[3], "Passed");
    ck_assert_int_eq(outcome->bodies_run, 24); /* 3 seeds and a free run, on 1 + 5 ranks */
}
END_TEST

START_TEST(a_seed_in_the_environment_runs_alone)
{
    ck_assert_ptr_nonnull(strstr(outcomes[1].messages[0], "CONVENE_SEED=9"));
    ck_assert_int_eq(outcomes[1].bodies_run, 6);
}
END_TEST

Suite *test_suite(void)
{
    observe(&outcomes[0]);
    setenv("CONVENE_SEED", "9", true);
    observe(&outcomes[1]);

    Suite *suite = suite_create("harness");
    TCase *tests = add_case(suite, "harness");
    tcase_add_test(tests, a_failure_names_rank_line_and_seed_and_the_next_test_runs);
    tcase_add_test(tests, a_seed_in_the_environment_runs_alone);
    return suite;
}
