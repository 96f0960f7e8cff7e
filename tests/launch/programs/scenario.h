/* The frame of a program that plays one of several scenarios, named by its first argument. */
#ifndef CONVENE_TESTS_LAUNCH_SCENARIO_H
#define CONVENE_TESTS_LAUNCH_SCENARIO_H

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct scenario {
    const char *name;
    void (*play)(void);
};

static int rank;
static char **arguments;

/* Between two of these every rank does the same step, so state that is shared gets trampled. */
static inline void take_turns(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
}

/* Run by itself with AS_RANK set, the program shows what that rank would do as a process. */
static inline int play(int argc, char **argv, const struct scenario *scenarios)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    const char *pretended = getenv("AS_RANK");
    if (pretended)
        rank = (int)strtol(pretended, NULL, 10);
    arguments = argv;
    while (scenarios->name && strcmp(scenarios->name, argc > 1 ? argv[1] : "") != 0)
        scenarios++;
    if (!scenarios->name)
        MPI_Abort(MPI_COMM_WORLD, 99);
    else
        scenarios->play();
    return MPI_Finalize();
}

#endif
