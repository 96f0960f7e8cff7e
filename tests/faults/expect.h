/* Assertions for the bodies of MPI ranks. Unlike Check's own, they do nothing unless they fail. */
#ifndef CONVENE_TESTS_FAULTS_EXPECT_H
#define CONVENE_TESTS_FAULTS_EXPECT_H

#include <convene.h>
#include <mpi-ext.h>

#include "support/suite.h"

#define EXPECT(condition) ((condition) ? (void)0 : ck_abort_msg("expected %s", #condition))
#define EXPECT_OK(call) EXPECT_CLASS(call, MPI_SUCCESS)
#define EXPECT_CLASS(call, wanted) expect_class(__LINE__, call, wanted)

static inline void expect_class(int line, int error, int wanted)
{
    if (error == wanted)
        return;
    char text[MPI_MAX_ERROR_STRING];
    MPI_Error_string(error, text, &(int){0});
    ck_abort_msg("line %d: expected class %d, got %d (%s)", line, wanted, error, text);
}

static inline int rank_in(MPI_Comm comm)
{
    int rank = -1;
    MPI_Comm_rank(comm, &rank);
    return rank;
}

static inline int size_of(MPI_Comm comm)
{
    int size = -1;
    MPI_Comm_size(comm, &size);
    return size;
}

#endif
