/* Random programs on convene. Each checks itself, and no option may change what it computes. */
#include <convene.h>
#include <convene/mpi.h>

#include "random/program.h"
#include "support/suite.h"

#ifdef __SANITIZE_THREAD__
enum { SHORT_STEPS = 100 };
#else
enum { SHORT_STEPS = 400 };
#endif

struct trial {
    struct batch batch;
    struct outcome outcome;
};

static int run_rank(void *arg)
{
    struct trial *trial = arg;
    int level = trial->batch.threads > 1 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE;
    MPI_Init_thread(NULL, NULL, level, &(int){0});
    struct outcome outcome = run_batch(trial->batch);
    if (rank_in(WORLD) == 0)
        trial->outcome = outcome;
    return 0;
}

static uint64_t digest_of(int ranks, struct batch batch, const char *cpus, convene_options options)
{
    struct trial trial = {.batch = batch};
    setenv("CONVENE_CPUS", cpus, 1); /* which picks the protocol */
    ck_assert_int_eq(convene_mpi_run_with(ranks, &options, run_rank, &trial), 0);
    ck_assert_uint_gt(trial.outcome.operations, (uint64_t)(batch.programs * batch.steps));
    return trial.outcome.digest;
}

static void compare_options(int ranks, struct batch batch)
{
    const convene_options plain = {0};
    const convene_options others[] = {
        plain,
        {.strict = true},
        {.seed = batch.first_seed},
        {.algorithm = "allreduce=rabenseifner,bcast=binomial,allgather=bruck,alltoall=pairwise"},
    };
    uint64_t digest = digest_of(ranks, batch, "1", plain);
    for (size_t i = 0; i < sizeof others / sizeof *others; i++)
        ck_assert_uint_eq(digest_of(ranks, batch, "4096", others[i]), digest);
    batch.threads = 2;
    ck_assert_uint_eq(digest_of(ranks, batch, ranks % 2 ? "1" : "4096", plain), digest);
}

START_TEST(short_programs)
{
    static const int sizes[] = {1, 2, 3, 4, 9};
    compare_options(sizes[_i], (struct batch){100 * (uint64_t)sizes[_i], 2, SHORT_STEPS, 1, false});
}
END_TEST

START_TEST(long_programs)
{
    static const int sizes[] = {2, 3, 5, 8, 17, 40};
    compare_options(sizes[_i],
                    (struct batch){1000 * (uint64_t)sizes[_i], 20, MOST_STEPS, 1, false});
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("random programs");
    tcase_add_loop_test(add_case(suite, "short"), short_programs, 0, 5);
    tcase_add_loop_test(add_slow_case(suite, "long"), long_programs, 0, 6);
    return suite;
}
