/* Tests that use standard MPI alone. on_threads.c runs them on convene, and on_processes.c on any
 * other MPI, which shows that they expect the right things. */
#ifndef CONVENE_TESTS_MPI_CASE_H
#define CONVENE_TESTS_MPI_CASE_H

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD

/* Round a ring, where `rank` and `size` are in scope. */
#define NEXT ((rank + 1) % size)
#define PREVIOUS ((rank + size - 1) % size)

struct mpi_case {
    const char *name;
    void (*run)(int rank, int size);
    int fewest_ranks;
    bool is_slow;
};

extern struct mpi_case mpi_cases[];
extern int mpi_case_count;

void add_mpi_case(struct mpi_case added);

/* Every rank of MPI_COMM_WORLD runs the body, which sees `rank` and `size`. The thread level is
 * MPI_THREAD_MULTIPLE or, on convene, also lower. */
#define MPI_CASE(name, fewest_ranks) DEFINE_MPI_CASE(name, fewest_ranks, false)
#define SLOW_MPI_CASE(name, fewest_ranks) DEFINE_MPI_CASE(name, fewest_ranks, true)

#define DEFINE_MPI_CASE(name, fewest_ranks, is_slow)                         \
    static void name(int rank, int size);                                    \
    __attribute__((constructor)) static void add_##name(void)                \
    {                                                                        \
        add_mpi_case((struct mpi_case){#name, name, fewest_ranks, is_slow}); \
    }                                                                        \
    static void name(int rank __attribute__((unused)), int size __attribute__((unused)))

/* Ends the job. */
_Noreturn void case_failed(const char *file, int line, const char *claim, long long got,
                           long long wanted);

static inline void expect_equal(const char *file, int line, const char *claim, long long got,
                                long long wanted)
{
    if (got != wanted)
        case_failed(file, line, claim, got, wanted);
}

#define EXPECT_EQUAL(got, wanted) \
    expect_equal(__FILE__, __LINE__, #got " == " #wanted, (long long)(got), (long long)(wanted))
#define EXPECT(claim) ((claim) ? (void)0 : case_failed(__FILE__, __LINE__, #claim, false, true))
#define EXPECT_CLASS(code, wanted) EXPECT_EQUAL(class_of(code), wanted)

/* For convene's own sentences: the error's text must contain `phrase`. */
#define EXPECT_ERROR(call, wanted, phrase) \
    expect_error(__FILE__, __LINE__, call, MPI_ERR_##wanted, phrase)
void expect_error(const char *file, int line, int code, int wanted, const char *phrase);

int class_of(int code);
int rank_in(MPI_Comm comm);
int size_of(MPI_Comm comm);
int count_of(const MPI_Status *status, MPI_Datatype datatype);

/* Zeroed, from the heap. */
void *allocate(size_t count, size_t size);

/* Joins the even ranks of MPI_COMM_WORLD to the odd ones. */
MPI_Comm evens_and_odds(void);

/* The next number below `end` of a seeded sequence. */
int random_below(uint64_t *state, int end);

#endif
