/* An MPI program to look at in a trace: heat spreads along a rod, and one rank has too much of it.
 *
 *     convene-cc -g heat.c -o heat && convene-run -n 4 --trace heat.html ./heat [STEPS [CELLS]] */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { SWEEPS = 20 };

/* Returns the heat that the cells hold. The two at the ends are the neighbours'. */
static double relax(double *cells, int count)
{
    double heat = 0;
    for (int sweep = 0; sweep < SWEEPS; sweep++)
        for (int i = 1; i <= count; i++)
            cells[i] = (cells[i - 1] + cells[i + 1]) / 2;
    for (int i = 1; i <= count; i++)
        heat += cells[i];
    return heat;
}

int main(int argc, char **argv)
{
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm rod = MPI_COMM_WORLD;
    MPI_Comm_rank(rod, &rank);
    MPI_Comm_size(rod, &size);
    int left = rank > 0 ? rank - 1 : MPI_PROC_NULL;
    int right = rank + 1 < size ? rank + 1 : MPI_PROC_NULL;

    long steps = argc > 1 ? strtol(argv[1], NULL, 10) : 4;
    int count = (argc > 2 ? (int)strtol(argv[2], NULL, 10) : 5000) * (rank == 1 ? 3 : 1);
    double *cells = calloc((size_t)count + 2, sizeof *cells), total = 0;
    if (!cells)
        return MPI_Abort(rod, EXIT_FAILURE);
    for (int i = 0; i < count + 2; i++)
        cells[i] = rank + 1;

    for (long step = 0; step < steps; step++) {
        double heat = relax(cells, count);
        MPI_Sendrecv(&cells[1], 1, MPI_DOUBLE, left, 0, &cells[count + 1], 1, MPI_DOUBLE, right, 0,
                     rod, MPI_STATUS_IGNORE);
        MPI_Sendrecv(&cells[count], 1, MPI_DOUBLE, right, 1, &cells[0], 1, MPI_DOUBLE, left, 1, rod,
                     MPI_STATUS_IGNORE);
        MPI_Allreduce(&heat, &total, 1, MPI_DOUBLE, MPI_SUM, rod);
    }
    if (rank == 0)
        printf("the rod holds %g\n", total);
    free(cells);
    return MPI_Finalize();
}
