/* A team's ranks in rows and columns, and the dense matrices that lie on them. */
#ifndef CONVENE_LINALG_GRID_H
#define CONVENE_LINALG_GRID_H

#include "linalg/blas.h"
#include "linalg/ranges.h"

struct convene_grid {
    convene_comm *comm, *row_team, *column_team;
    int rows, columns;
};

struct convene_dense {
    const convene_grid *grid;
    size_t rows, columns;
    convene_block own;
};

/* The part of a matrix that `rank` holds, without its values. */
static inline convene_block block_of(const convene_dense *a, int rank)
{
    const convene_grid *grid = a->grid;
    return (convene_block){
        .rows = even_share(a->rows, grid->rows, rank / grid->columns),
        .columns = even_share(a->columns, grid->columns, rank % grid->columns),
    };
}

static inline size_t block_size(convene_block block)
{
    return block.rows.count * block.columns.count;
}

/* The same place in the transposed matrix, if that is the `form`. */
static inline convene_block block_in_form(convene_block block, convene_form form)
{
    return form == CONVENE_PLAIN ? block : (convene_block){block.columns, block.rows, NULL};
}

static inline struct panel block_panel(convene_block block)
{
    return (struct panel){block.values, block.rows.count, block.columns.count, block.columns.count};
}

#endif
