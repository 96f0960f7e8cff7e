/* Rank 1 writes past the end of a block, for tools to find. */
#include <mpi.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int *block = malloc(sizeof *block);
    if (block)
        ((volatile int *)block)[rank] = 1;
    free(block);
    return MPI_Finalize();
}
