/* MPI programs, most with a mistake, and what must be said of each. reports.c runs them all. */
#ifndef CONVENE_TESTS_CHECK_PROGRAM_H
#define CONVENE_TESTS_CHECK_PROGRAM_H

#include <convene/mpi.h>
#include <stdbool.h>

#include "support/suite.h"

#define WORLD MPI_COMM_WORLD

enum { RANKS = 3 };

enum verdict {
    FAILS,        /* in any job */
    FAILS_STRICT, /* and passes silently otherwise */
    WARNS,        /* and fails a strict job */
    PASSES
};

struct program {
    const char *name;
    void (*run)(int rank, int *data);
    enum verdict verdict;
    const char *phrases[4];
};

void program_add(struct program program);

/* The body sees `rank`, and `data`: 16 integers of its own. */
#define PROGRAM(name, verdict, ...)                                         \
    static void name(int rank, int *data);                                  \
    __attribute__((constructor)) static void add_##name(void)               \
    {                                                                       \
        program_add((struct program){#name, name, verdict, {__VA_ARGS__}}); \
    }                                                                       \
    static void name(int rank CK_ATTRIBUTE_UNUSED, int *data CK_ATTRIBUTE_UNUSED)

#define NEXT ((rank + 1) % RANKS)
#define PREVIOUS ((rank + RANKS - 1) % RANKS)

#endif
