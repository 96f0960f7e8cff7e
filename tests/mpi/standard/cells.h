/* A window of any kind, for the tests of one-sided communication. */
#ifndef CONVENE_TESTS_MPI_CELLS_H
#define CONVENE_TESTS_MPI_CELLS_H

#include "case.h"

enum { CELLS = 3600, MOST_RANKS = 64 };
enum flavor { CREATED, ALLOCATED, SHARED, DYNAMIC, FLAVORS };

/* CELLS ints on each rank, zero at first. */
struct cells {
    MPI_Win win;
    enum flavor flavor;
    int *own;
    MPI_Aint starts[MOST_RANKS];
};

static inline struct cells open_cells(enum flavor flavor)
{
    struct cells cells = {.flavor = flavor};
    EXPECT(size_of(WORLD) <= MOST_RANKS);
    MPI_Aint bytes = CELLS * sizeof(int), start = 0;
    if (flavor == CREATED || flavor == DYNAMIC)
        cells.own = allocate(CELLS, sizeof(int));
    if (flavor == CREATED) {
        MPI_Win_create(cells.own, bytes, sizeof(int), MPI_INFO_NULL, WORLD, &cells.win);
    } else if (flavor == DYNAMIC) {
        MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &cells.win);
        MPI_Win_attach(cells.win, cells.own, bytes);
        MPI_Get_address(cells.own, &start);
    } else {
        (flavor == SHARED ? MPI_Win_allocate_shared : MPI_Win_allocate)(
            bytes, sizeof(int), MPI_INFO_NULL, WORLD, &cells.own, &cells.win);
        memset(cells.own, 0, (size_t)bytes);
    }
    MPI_Allgather(&start, 1, MPI_AINT, cells.starts, 1, MPI_AINT, WORLD);
    return cells;
}

static inline MPI_Aint cell_at(const struct cells *cells, int rank, MPI_Aint index)
{
    return cells->flavor == DYNAMIC
               ? MPI_Aint_add(cells->starts[rank], index * (MPI_Aint)sizeof(int))
               : index;
}

static inline void close_cells(struct cells *cells)
{
    MPI_Win_free(&cells->win);
    if (cells->flavor == CREATED || cells->flavor == DYNAMIC)
        free(cells->own);
}

static inline MPI_Group group_of(int rank)
{
    MPI_Group world, one;
    MPI_Comm_group(WORLD, &world);
    MPI_Group_incl(world, 1, &rank, &one);
    MPI_Group_free(&world);
    return one;
}

#endif
