#include "linalg/grid.h"

#include <limits.h>

#include "linalg/vector.h"

/* The least divisor that is no less than the square root. */
static int squarest_rows(int ranks)
{
    int columns = 1;
    for (int divisor = 2; divisor * divisor <= ranks; divisor++)
        if (ranks % divisor == 0)
            columns = divisor;
    return ranks / columns;
}

static int allocate_grid(convene_comm *comm, int rows, convene_grid **made)
{
    int ranks = convene_size(comm);
    if (rows < 0 || (rows > 0 && ranks % rows != 0))
        return bad_argument("%d ranks cannot form a grid of %d rows", ranks, rows);
    if (!(*made = malloc(sizeof **made)))
        return no_memory("a grid");
    if (rows == 0)
        rows = squarest_rows(ranks);
    **made = (convene_grid){comm, .rows = rows, .columns = ranks / rows};
    blas_hold_threads();
    return CONVENE_OK;
}

static int form_teams(convene_grid *grid)
{
    int row = convene_rank(grid->comm) / grid->columns;
    int column = convene_rank(grid->comm) % grid->columns;
    int error = check_settings(grid->comm, &(struct setting){"the grid's rows", grid->rows}, 1);
    if (!error)
        error = convene_split(grid->comm, row, column, &grid->row_team);
    return error ? error : convene_split(grid->comm, column, row, &grid->column_team);
}

int convene_grid_create(convene_comm *comm, int rows, convene_grid **grid)
{
    if (!comm)
        return require(comm);
    convene_grid *made = NULL;
    int error = agree(comm, grid ? allocate_grid(comm, rows, &made) : require(grid));
    if (!error)
        error = form_teams(made);
    if (error)
        convene_grid_free(made);
    else
        *grid = made;
    return error;
}

void convene_grid_free(convene_grid *grid)
{
    if (!grid)
        return;
    convene_comm_free(grid->row_team);
    convene_comm_free(grid->column_team);
    blas_release_threads();
    free(grid);
}

convene_comm *convene_grid_row(const convene_grid *grid)
{
    return grid ? grid->row_team : NULL;
}

convene_comm *convene_grid_column(const convene_grid *grid)
{
    return grid ? grid->column_team : NULL;
}

static int allocate_dense(const convene_grid *grid, size_t rows, size_t columns,
                          convene_dense **made)
{
    if (rows > INT_MAX || columns > INT_MAX)
        return bad_argument("a dense matrix has at most %d rows and columns, not %zu x %zu",
                            INT_MAX, rows, columns);
    convene_dense *a = *made = malloc(sizeof *a);
    if (a) {
        *a = (convene_dense){grid, .rows = rows, .columns = columns};
        a->own = block_of(a, convene_rank(grid->comm));
        a->own.values = new_doubles(block_size(a->own));
    }
    return a && a->own.values ? CONVENE_OK : no_memory("a dense matrix");
}

int convene_dense_create(const convene_grid *grid, size_t rows, size_t columns,
                         convene_dense **matrix)
{
    if (!grid)
        return require(grid);
    convene_dense *made = NULL;
    struct setting shape[] = {{"the rows", (double)rows}, {"the columns", (double)columns}};
    int error = matrix ? allocate_dense(grid, rows, columns, &made) : require(matrix);
    error = agree(grid->comm, error);
    if (!error)
        error = check_settings(grid->comm, shape, array_length(shape));
    if (error)
        convene_dense_free(made);
    else
        *matrix = made;
    return error;
}

void convene_dense_free(convene_dense *matrix)
{
    if (matrix)
        free(matrix->own.values);
    free(matrix);
}

convene_block convene_dense_block(const convene_dense *a)
{
    return a ? a->own : (convene_block){0};
}
