/* The library's allocations and thread creations fail in turn, in each of the standard cases. The
 * result is the right answer or an error with a report, and never a hang or a leak. */
#include <convene.h>
#include <convene/mpi.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#include "standard/case.h"
#include "support/shortage.h"
#include "support/suite.h"

/* A case that is cut short cannot free its own memory. The library's is counted here. */
__attribute__((visibility("default"))) int __lsan_is_turned_off(void);
int __lsan_is_turned_off(void)
{
    return true;
}

static const convene_options settings[] = {
    {0},
    {.strict = true},
    {.seed = 1},
    {.algorithm = "bcast=binomial,allreduce=reduce-bcast,allgather=bruck,alltoall=bruck"},
    {.logp = {.latency = 2, .overhead = 1, .gap = 1}},
};
enum { SETTINGS = sizeof settings / sizeof *settings };

#ifdef __SANITIZE_THREAD__
enum { SPARSE = 1 };
#else
enum { SPARSE = 4 };
#endif

struct trial {
    const struct mpi_case *mpi_case;
    const convene_options *options;
};

static int run_rank(void *arg)
{
    const struct trial *trial = arg;
    trial->mpi_case->run(rank_in(WORLD), size_of(WORLD));
    return 0;
}

static int run_job(void *arg)
{
    const struct trial *trial = arg;
    int ranks = trial->mpi_case->fewest_ranks;
    return convene_mpi_run_with(ranks > 2 ? ranks : 2, trial->options, run_rank, arg);
}

/* A case that has errors returned to it expects only its own. */
static atomic_bool handles_errors;

int MPI_Comm_set_errhandler(MPI_Comm comm, MPI_Errhandler handler)
{
    handles_errors = true;
    return PMPI_Comm_set_errhandler(comm, handler);
}

int MPI_Error_class(int code, int *error_class)
{
    handles_errors = true;
    return PMPI_Error_class(code, error_class);
}

/* Sends stderr to a new file. */
static int begin_report(void)
{
    int file = memfd_create("report", 0);
    ck_assert(file >= 0 && dup2(file, STDERR_FILENO) >= 0);
    return file;
}

/* Each attempt up to `all` fails in its turn. A long case repeats itself, so after that the steps
 * grow, by one part in `density`. */
static void fail_in_turn(struct trial trial, bool lasts, long all, long density)
{
    close(begin_report());
    int result = run_job(&trial);
    ck_assert(result == 0 || trial.options != settings); /* an option may refuse the case */
    struct shortage_outcome outcome = {.has_struck = result == 0 && !handles_errors};
    for (long attempt = 1; outcome.has_struck;
         attempt += attempt < all ? 1 : 1 + attempt / density) {
        int file = begin_report();
        outcome = shortage_run((struct shortage){attempt, lasts}, run_job, &trial);
        char report[1024] = "";
        bool is_explained = pread(file, report, sizeof report - 1, 0) > 0 && outcome.has_struck;
        close(file);
        bool is_wrong = strstr(report, ", but got "); /* see case_failed() */
        ck_assert_msg(!outcome.leaked_blocks && !is_wrong && (!outcome.result || is_explained),
                      "failing attempt %ld leaks %ld blocks and gives %d: %s", attempt,
                      outcome.leaked_blocks, outcome.result, report);
    }
}

/* Each case gets two of the settings. */
START_TEST(some_attempts_fail)
{
    fail_in_turn((struct trial){&mpi_cases[_i], settings}, _i % 2, 0, SPARSE);
    fail_in_turn((struct trial){&mpi_cases[_i], &settings[1 + _i % (SETTINGS - 1)]}, _i % 3 == 0, 0,
                 SPARSE);
}
END_TEST

/* No two passes take the same steps. */
START_TEST(many_attempts_fail)
{
    for (int i = 0; i < 2 * SETTINGS; i++)
        fail_in_turn((struct trial){&mpi_cases[_i], &settings[i / 2]}, i % 2, 150 + i, 10);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("MPI exhaustion");
    for (int i = 0; i < mpi_case_count; i++) {
        const char *name = mpi_cases[i].name;
        if (mpi_cases[i].is_slow)
            continue;
        tcase_add_loop_test(add_case(suite, name), some_attempts_fail, i, i + 1);
        tcase_add_loop_test(add_slow_case(suite, name), many_attempts_fail, i, i + 1);
    }
    return suite;
}
