/* Runs the standard cases, or those named, on whichever MPI it is built with. */
#include <stdio.h>

#include "standard/case.h"

static bool is_wanted(const struct mpi_case *mpi_case, char **names)
{
    for (char **name = names; *name; name++)
        if (strcmp(*name, mpi_case->name) == 0)
            return true;
    return !*names && !mpi_case->is_slow;
}

int main(int argc, char **argv)
{
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    int rank = rank_in(MPI_COMM_WORLD), size = size_of(MPI_COMM_WORLD);
    for (int i = 0; i < mpi_case_count; i++) {
        if (size < mpi_cases[i].fewest_ranks || !is_wanted(&mpi_cases[i], argv + 1))
            continue;
        mpi_cases[i].run(rank, size);
        MPI_Barrier(MPI_COMM_WORLD);
        if (rank == 0)
            printf("passed on %d ranks: %s\n", size, mpi_cases[i].name);
    }
    return MPI_Finalize();
}
