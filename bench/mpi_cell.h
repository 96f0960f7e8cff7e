/* What the benchmarks in standard MPI share. Each is one file that any mpicc builds, and prints a
 * line for each cell: its name, the ranks, a size and the microseconds per step, between tabs. */
#ifndef CONVENE_BENCH_MPI_CELL_H
#define CONVENE_BENCH_MPI_CELL_H

#include <mpi.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>

#include "measure.h"

struct cell {
    const char *name;
    long size;
    void (*step)(void *trial);
    void *trial;
    void (*open)(void *trial), (*close)(void *trial); /* around a batch of steps; may be NULL */
};

static inline struct timing run_batch(void *subject, long calls)
{
    const struct cell *cell = subject;
    MPI_Barrier(MPI_COMM_WORLD);
    double start = now();
    if (cell->open)
        cell->open(cell->trial);
    for (long i = 0; i < calls; i++)
        cell->step(cell->trial);
    if (cell->close)
        cell->close(cell->trial);
    double seconds = now() - start;
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return (struct timing){seconds, seconds};
}

/* The environment variable CELLS, if set, chooses the cells whose names contain it. */
static inline void time_cell(struct cell cell)
{
    const char *chosen = getenv("CELLS");
    if (chosen && !strstr(cell.name, chosen))
        return;
    int rank, ranks;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    double microseconds = median_microseconds(run_batch, &cell, 0.02);
    if (rank == 0)
        printf("%s\t%d\t%ld\t%.4g\n", cell.name, ranks, cell.size, microseconds);
}

static inline _Noreturn void give_up(const char *reason)
{
    fprintf(stderr, "benchmark: %s\n", reason);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    abort();
}

static inline void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    if (!memory)
        give_up("out of memory");
    return memory;
}

#endif
