/* Runs each standard case on convene, in a fresh world for each of several sizes. */
#include <convene/mpi.h>

#include "standard/case.h"
#include "support/suite.h"

struct trial {
    const struct mpi_case *mpi_case;
    int thread_level;
};

static int run_rank(void *arg)
{
    const struct trial *trial = arg;
    int provided;
    MPI_Init_thread(NULL, NULL, trial->thread_level, &provided);
    trial->mpi_case->run(rank_in(MPI_COMM_WORLD), size_of(MPI_COMM_WORLD));
    return 0;
}

static void run_trial(const struct mpi_case *mpi_case, int ranks, int thread_level)
{
    int result = convene_mpi_run(ranks, run_rank, &(struct trial){mpi_case, thread_level});
    ck_assert_msg(result == 0, "%s failed on %d ranks", mpi_case->name, ranks);
}

START_TEST(standard_case)
{
    const struct mpi_case *mpi_case = &mpi_cases[_i];
    run_trial(mpi_case, mpi_case->fewest_ranks, MPI_THREAD_SINGLE);
    if (mpi_case->is_slow)
        return;
    run_trial(mpi_case, mpi_case->fewest_ranks + 1, MPI_THREAD_MULTIPLE);
    run_trial(mpi_case, 5, MPI_THREAD_SINGLE);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("standard MPI");
    for (int i = 0; i < mpi_case_count; i++) {
        TCase *tests = (mpi_cases[i].is_slow ? add_slow_case : add_case)(suite, mpi_cases[i].name);
        tcase_add_loop_test(tests, standard_case, i, i + 1);
    }
    return suite;
}
