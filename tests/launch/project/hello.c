/* Succeeds if it runs with as many ranks as its argument says, each with its own globals. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int visits;

int main(int argc, char **argv)
{
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    visits++;
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0)
        printf("hello from %d ranks\n", size);
    MPI_Finalize();
    return argc == 2 && size == strtol(argv[1], NULL, 10) && visits == 1 ? EXIT_SUCCESS
                                                                         : EXIT_FAILURE;
}
