/* Kills each rank at each call of a program that uses every collective. */
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "faults/steps.h"

struct program {
    int count;
    int first_step, end_step;
    bool revokes;         /* at its first error; otherwise it goes on through all the steps */
    _Atomic int bereaved; /* ranks that have recovered from a death */
};

/* However many die meanwhile, all survivors end on one communicator that has worked. */
static int count_survivors(void)
{
    for (;;) {
        MPI_Comm survivors;
        EXPECT_OK(MPIX_Comm_shrink(MPI_COMM_WORLD, &survivors));
        int count = 1;
        int is_done = MPI_Allreduce(MPI_IN_PLACE, &count, 1, MPI_INT, MPI_SUM, survivors) == 0;
        EXPECT(!is_done || count == size_of(survivors));
        is_done = MPIX_Comm_agree(survivors, &is_done) == MPI_SUCCESS && is_done;
        MPI_Comm_free(&survivors);
        if (is_done)
            return count;
    }
}

static int run_program(void *arg)
{
    struct program *program = arg;
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    bool is_whole = true;
    for (int step = program->first_step; step < program->end_step; step++) {
        is_whole &= take_step(step, program->count);
        if (!is_whole && program->revokes) {
            MPIX_Comm_revoke(MPI_COMM_WORLD);
            break;
        }
    }
    bool has_lost = count_survivors() < size_of(MPI_COMM_WORLD);
    EXPECT(is_whole || has_lost);
    program->bereaved += has_lost;
    return 0;
}

static const convene_options settings[] = {
    {.seeded = true},
    {.strict = true},
    {.algorithm = "allreduce=ring,bcast=chain,barrier=central,alltoall=bruck"},
    {.logp = {2, 1, 1, 0}},
    {.kill = "0@9"}, /* so that two die */
};
enum { SETTINGS = sizeof settings / sizeof *settings };

static void kill_each(struct program program, int ranks, convene_options options)
{
    options.kill_each = true;
    ck_assert_int_eq(convene_mpi_run_with(ranks, &options, run_program, &program), 0);
    EXPECT(program.bereaved > ranks * (program.end_step - program.first_step));
}

/* A few steps at a time, since the cost is the square of a program's length. */
START_TEST(no_death_hangs_a_part)
{
    enum { PART = 3 };
    _Static_assert(STEPS % PART == 0, "the parts cover all steps");
    for (int first = 0; first < STEPS; first += PART) {
        int way = _i + first / PART;
        convene_options options = settings[_i % SETTINGS];
        options.seed = (uint64_t)way + 1;
        kill_each((struct program){way % 2 ? 2 : LONG_BLOCK, first, first + PART, way / 2 % 2, 0},
                  3, options);
    }
}
END_TEST

START_TEST(no_death_hangs_the_whole)
{
    convene_options options = settings[_i % SETTINGS];
    options.seed = 100 * (uint64_t)_i + 1;
    options.explore = 5;
    kill_each((struct program){_i % 2 ? 2 : LONG_BLOCK, 0, STEPS, _i / 2 % 2, 0}, 3 + _i % 3,
              options);
}
END_TEST

/* Without a seed, deaths and revocations race with what other ranks are doing. */
static void kill_at_random(uint64_t state, int runs)
{
    for (int run = 0; run < runs; run++) {
        int ranks = 3 + run % 3, first = (int)(test_random(&state) % STEPS);
        struct program program = {run / 3 % 2 ? 2 : LONG_BLOCK, first,
                                  first < STEPS - 4 ? first + 4 : STEPS, run / 6 % 2, 0};
        uint64_t bits = test_random(&state);
        convene_options options = {0};
        snprintf(options.kill, sizeof options.kill, "%d@%d,%d@%d", (int)(bits % 64) % ranks,
                 (int)(bits >> 8 & 7), (int)(bits >> 16 & 63) % ranks, (int)(bits >> 24 & 31));
        setenv("CONVENE_CPUS", run / 12 % 2 ? "1" : "4096", true);
        EXPECT(convene_mpi_run_with(ranks, &options, run_program, &program) == 0);
    }
}

START_TEST(no_death_hangs_free_threads)
{
    kill_at_random(0, 240);
}
END_TEST

START_TEST(no_death_hangs_free_threads_in_many_runs)
{
    kill_at_random(1, 20000);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("a death at every call");
    TCase *quick = add_case(suite, "quick");
    tcase_add_loop_test(quick, no_death_hangs_a_part, 0, SETTINGS);
    tcase_add_test(quick, no_death_hangs_free_threads);

    tcase_add_loop_test(add_slow_case(suite, "whole"), no_death_hangs_the_whole, 0, 4 * SETTINGS);
    tcase_add_test(add_slow_case(suite, "free"), no_death_hangs_free_threads_in_many_runs);
    return suite;
}
