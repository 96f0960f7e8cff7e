#include <mpi.h>
#include <stdio.h>

#include "libraries.h"

int solver_total = 100;
static _Thread_local int calls;

__attribute__((constructor)) static void construct(void)
{
    puts("solver loaded");
}

int solver_run(void)
{
    int rank;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    solver_total += rank + 1;
    tally_add(rank + 1);
    MPI_Barrier(MPI_COMM_WORLD);
    printf("rank %d: solver %d, tally %d, call %d\n", rank, solver_total, tally_add(0), ++calls);
    return MPI_Finalize();
}
