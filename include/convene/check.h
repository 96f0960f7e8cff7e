/* Unit tests for distributed algorithms, with Check.
 *
 *     CONVENE_TEST(ranks_add_up, 100, 1, 2, 5)
 *     {
 *         int64_t one = 1, sum;
 *         convene_assert_ok(convene_allreduce(comm, &one, &sum, 1, CONVENE_INT64, CONVENE_SUM));
 *         ck_assert_int_eq(sum, convene_size(comm));
 *     }
 *
 * Check's assertions work on ranks, in every file that includes this one. One that fails ends its
 * rank, which releases the others, and fails the test with its line, its rank and the seed. */
#ifndef CONVENE_CHECK_H
#define CONVENE_CHECK_H

#include <check.h>
#include <convene.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

/* Defines a test for tcase_add_test(). Its body runs on every rank and sees `comm`. For each of the
 * rank counts that follow `seeds`, it runs with seeds 1 to `seeds` and then once freely. In the
 * environment, CONVENE_EXPLORE replaces `seeds`, and CONVENE_SEED alone runs just that seed. */
#define CONVENE_TEST(name, seeds, ...)                                                \
    static void name##_on_rank(convene_comm *comm);                                   \
    CONVENE_CHECK_TEST(name, convene_check_start, name##_on_rank, seeds, __VA_ARGS__) \
    static void name##_on_rank(convene_comm *comm __attribute__((unused)))

/* The same for a body that uses a fresh MPI_COMM_WORLD. It needs <convene/mpi.h> included first. */
#define CONVENE_MPI_TEST(name, seeds, ...)                                                \
    static void name##_on_rank(convene_comm *none);                                       \
    CONVENE_CHECK_TEST(name, convene_check_start_mpi, name##_on_rank, seeds, __VA_ARGS__) \
    static void name##_on_rank(convene_comm *none __attribute__((unused)))

/* Asserts that a native call succeeds, and shows its message if not. */
#define convene_assert_ok(call) ck_assert_msg((call) == CONVENE_OK, "%s", convene_error_message())

/* The rest is machinery. It is all here so that the library need not depend on Check. */

struct convene_check_run {
    void (*body)(convene_comm *comm);
    int has_failed; /* the first rank to set it fills in the rest */
    int rank, line;
    const char *file;
    char reason[3000]; /* Check refuses much longer messages */
};

struct convene_check_rank {
    struct convene_check_run *run;
    int rank;
    jmp_buf way_out;
};

/* NULL on threads that are not ranks. Weak, so that all files share one. */
__attribute__((weak)) __thread struct convene_check_rank *convene_check_self;

static inline void convene_check_passed(const char *file, int line)
{
    if (!convene_check_self)
        _mark_point(file, line);
}

__attribute__((noreturn, format(printf, 4, 5), unused)) static void
convene_check_failed(const char *file, int line, const char *claim, const char *format, ...)
{
    struct convene_check_rank *self = convene_check_self;
    char reason[sizeof self->run->reason];
    va_list arguments;
    va_start(arguments, format);
    if (format)
        vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    if (!self)
        _ck_assert_failed(file, line, claim, "%s", format ? reason : claim);
    struct convene_check_run *run = self->run;
    if (!__atomic_exchange_n(&run->has_failed, 1, __ATOMIC_SEQ_CST)) {
        run->rank = self->rank;
        run->file = file;
        run->line = line;
        snprintf(run->reason, sizeof run->reason, "%s", format ? reason : claim);
    }
    longjmp(self->way_out, 1);
}

/* All of Check's assertions come down to these two. */
#undef ck_assert_msg
#undef ck_abort_msg
#define ck_assert_msg(claim, ...)                   \
    ((claim)                                        \
         ? convene_check_passed(__FILE__, __LINE__) \
         : convene_check_failed(__FILE__, __LINE__, "Assertion '" #claim "' failed", __VA_ARGS__))
#define ck_abort_msg(...) convene_check_failed(__FILE__, __LINE__, "Failed", __VA_ARGS__)

__attribute__((unused)) static int convene_check_run_body(struct convene_check_run *run, int rank,
                                                          convene_comm *comm)
{
    struct convene_check_rank self;
    self.run = run;
    self.rank = rank;
    convene_check_self = &self;
    if (setjmp(self.way_out)) {
        convene_check_self = NULL;
        return 1;
    }
    run->body(comm);
    convene_check_self = NULL;
    return 0;
}

/* Runs a job. Returns NULL, or why it failed if no assertion says. */
typedef const char *convene_check_starter(int ranks, const convene_options *options,
                                          struct convene_check_run *run);

static inline int convene_check_body(convene_comm *comm, void *run)
{
    return convene_check_run_body((struct convene_check_run *)run, convene_rank(comm), comm);
}

static inline const char *convene_check_start(int ranks, const convene_options *options,
                                              struct convene_check_run *run)
{
    int error = convene_run_with(ranks, options, convene_check_body, run);
    return error ? convene_error_message() : NULL;
}

#ifdef CONVENE_CONVENE_MPI_H
static inline int convene_check_mpi_body(void *run)
{
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return convene_check_run_body((struct convene_check_run *)run, rank, NULL);
}

static inline const char *convene_check_start_mpi(int ranks, const convene_options *options,
                                                  struct convene_check_run *run)
{
    int error = convene_mpi_run_with(ranks, options, convene_check_mpi_body, run);
    return error ? "the job failed, and its report is on standard error" : NULL;
}
#endif

struct convene_check_test {
    convene_check_starter *start;
    void (*body)(convene_comm *comm);
    const char *file;
    int line;
};

static inline void convene_check_once(const struct convene_check_test *test, int ranks,
                                      const convene_options *options)
{
    struct convene_check_run run = {test->body, 0, 0, 0, NULL, ""};
    const char *failure = test->start(ranks, options, &run);
    char replay[48] = "running freely";
    if (options->seeded)
        snprintf(replay, sizeof replay, "CONVENE_SEED=%llu", (unsigned long long)options->seed);
    if (run.has_failed)
        convene_check_failed(run.file, run.line, "", "rank %d of %d, %s: %s", run.rank, ranks,
                             replay, run.reason);
    if (failure)
        convene_check_failed(test->file, test->line, "", "%d ranks, %s: %s", ranks, replay,
                             failure);
}

static inline void convene_check_each_seed(const struct convene_check_test *test, int ranks,
                                           uint64_t seeds)
{
    convene_options options;
    convene_assert_ok(convene_options_init(&options));
    if (options.explore || options.seeded)
        seeds = options.explore ? options.explore : 1;
    convene_options each = options;
    each.explore = 0;
    each.seeded = true;
    each.seed = options.seeded ? options.seed : 1;
    for (; seeds > 0; seeds--, each.seed++)
        convene_check_once(test, ranks, &each);
    options.explore = 0;
    if (!options.seeded)
        convene_check_once(test, ranks, &options);
}

#define CONVENE_CHECK_TEST(name, start, body, seeds, ...)                         \
    START_TEST(name)                                                              \
    {                                                                             \
        const struct convene_check_test test = {start, body, __FILE__, __LINE__}; \
        const int rank_counts[] = {__VA_ARGS__};                                  \
        for (size_t i = 0; i < sizeof rank_counts / sizeof *rank_counts; i++)     \
            convene_check_each_seed(&test, rank_counts[i], seeds);                \
    }                                                                             \
    END_TEST

#endif
