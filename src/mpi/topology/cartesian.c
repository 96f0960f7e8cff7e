/* Grids. Ranks are numbered with the last dimension changing fastest. */
#include "mpi/binding.h"
#include "mpi/topology/topology.h"

/* How far apart in rank two neighbours along a dimension are. */
static int stride_of(const struct topology *grid, int dimension)
{
    int stride = 1;
    for (int d = dimension + 1; d < grid->dimensions.count; d++)
        stride *= grid->dimensions.sizes[d];
    return stride;
}

static int coordinate_of(const struct topology *grid, int rank, int dimension)
{
    return rank / stride_of(grid, dimension) % grid->dimensions.sizes[dimension];
}

/* -1 past the border of a dimension that is not periodic. */
static int wrap(const struct topology *grid, int dimension, int64_t coordinate)
{
    int size = grid->dimensions.sizes[dimension];
    if (!grid->dimensions.periods[dimension] && (coordinate < 0 || coordinate >= size))
        return -1;
    return (int)((coordinate % size + size) % size);
}

static int shifted(const struct topology *grid, int rank, int dimension, int64_t steps)
{
    int from = coordinate_of(grid, rank, dimension), to = wrap(grid, dimension, from + steps);
    return to < 0 ? MPI_PROC_NULL : rank + (to - from) * stride_of(grid, dimension);
}

/* The grid of those dimensions that are `kept` (all, if NULL), as its rank `rank` sees it. */
static struct topology *make_grid(int ndims, const int *dims, const int *periods, const int *kept,
                                  int rank)
{
    int count = 0, size = 1;
    for (int d = 0; d < ndims; d++)
        if (!kept || kept[d]) {
            count++;
            size *= dims[d];
        }
    struct topology *grid =
        topology_create(MPI_CART, size, 2 * count, 2 * count, 2 * (size_t)count);
    if (!grid)
        return NULL;
    grid->dimensions.sizes = grid->spare;
    grid->dimensions.periods = grid->spare + count;
    for (int d = 0; d < ndims; d++)
        if (!kept || kept[d]) {
            grid->dimensions.sizes[grid->dimensions.count] = dims[d];
            grid->dimensions.periods[grid->dimensions.count++] = periods[d] != 0;
        }
    /* Each dimension has an edge down and one up, and what is sent down arrives from above. */
    for (int edge = 0; edge < 2 * count; edge++) {
        grid->in.ranks[edge] = grid->out.ranks[edge] =
            shifted(grid, rank, edge / 2, edge % 2 ? 1 : -1);
        grid->arrivals[edge] = edge ^ 1;
    }
    return grid;
}

/* The calling rank's number in the grid, or MPI_UNDEFINED. */
static int place_in_grid(const struct mpi_comm *comm, int ndims, const int *dims,
                         const int *periods, int *place)
{
    TRY(not_negative(MPI_ERR_DIMS, ndims));
    TRY(need_array(dims, ndims));
    TRY(need_array(periods, ndims));
    int64_t size = 1;
    for (int d = 0; d < ndims; d++) {
        if (dims[d] < 1)
            return fail(MPI_ERR_DIMS, "dims[%d] is %d, but must be at least 1", d, dims[d]);
        if ((size *= dims[d]) > comm->size)
            return fail(MPI_ERR_ARG,
                        "the grid has at least %jd places, but the communicator only %d ranks",
                        (intmax_t)size, comm->size);
    }
    *place = comm->rank < size ? comm->rank : MPI_UNDEFINED;
    return MPI_SUCCESS;
}

MPI_FUNCTION(Cart_map, (MPI_Comm, comm), (int, ndims), (const int *, dims), (const int *, periods),
             (int *, newrank))
{
    struct mpi_comm *found;
    TRY(mpi_intracomm_find(self, comm, &found));
    TRY(need(newrank));
    return place_in_grid(found, ndims, dims, periods, newrank);
}

MPI_FUNCTION(Cart_create, (MPI_Comm, comm), (int, ndims), (const int *, dims),
             (const int *, periods), (int, reorder), (MPI_Comm *, newcomm))
{
    struct mpi_comm *parent;
    int place;
    TRY(mpi_intracomm_find(self, comm, &parent));
    TRY(give(newcomm, MPI_COMM_NULL));
    TRY(place_in_grid(parent, ndims, dims, periods, &place));
    if (place == MPI_UNDEFINED)
        return topology_publish(self, parent, MPI_UNDEFINED, NULL, newcomm);
    struct topology *grid = make_grid(ndims, dims, periods, NULL, place);
    if (!grid)
        return MPI_ERR_NO_MEM;
    int colour = topology_colour(grid->spare, 2 * (size_t)ndims, 0);
    return topology_publish(self, parent, colour, grid, newcomm);
}

MPI_FUNCTION(Cart_sub, (MPI_Comm, comm), (const int *, remain_dims), (MPI_Comm *, newcomm))
{
    struct mpi_comm *parent;
    TRY(topology_find(self, comm, MPI_CART, &parent));
    TRY(give(newcomm, MPI_COMM_NULL));
    const struct topology *whole = parent->topology;
    int ndims = whole->dimensions.count, part = 0, place = 0, choice = 0;
    TRY(need_array(remain_dims, ndims));
    for (int d = 0; d < ndims; d++) {
        int *number = remain_dims[d] ? &place : &part;
        choice = topology_colour((int[]){choice, remain_dims[d] != 0}, 2, 0);
        *number = *number * whole->dimensions.sizes[d] + coordinate_of(whole, parent->rank, d);
    }
    struct topology *grid =
        make_grid(ndims, whole->dimensions.sizes, whole->dimensions.periods, remain_dims, place);
    if (!grid)
        return MPI_ERR_NO_MEM;
    return topology_publish(self, parent, topology_colour(&choice, 1, part), grid, newcomm);
}

MPI_FUNCTION(Cartdim_get, (MPI_Comm, comm), (int *, ndims))
{
    struct mpi_comm *found;
    TRY(topology_find(self, comm, MPI_CART, &found));
    return give(ndims, found->topology->dimensions.count);
}

MPI_FUNCTION(Cart_coords, (MPI_Comm, comm), (int, rank), (int, maxdims), (int *, coords))
{
    struct mpi_comm *found;
    TRY(topology_find(self, comm, MPI_CART, &found));
    TRY(below(MPI_ERR_RANK, rank, found->size));
    int ndims = found->topology->dimensions.count;
    if (maxdims < ndims)
        return fail(MPI_ERR_ARG, "maxdims is %d, but the grid has %d dimensions", maxdims, ndims);
    TRY(need_array(coords, ndims));
    for (int d = 0; d < ndims; d++)
        coords[d] = coordinate_of(found->topology, rank, d);
    return MPI_SUCCESS;
}

MPI_FUNCTION(Cart_get, (MPI_Comm, comm), (int, maxdims), (int *, dims), (int *, periods),
             (int *, coords))
{
    struct mpi_comm *found;
    TRY(topology_find(self, comm, MPI_CART, &found));
    TRY(Cart_coords_body(self, comm, found->rank, maxdims, coords));
    const struct topology *grid = found->topology;
    TRY(give_numbers(grid->dimensions.sizes, grid->dimensions.count, dims, maxdims));
    return give_numbers(grid->dimensions.periods, grid->dimensions.count, periods, maxdims);
}

MPI_FUNCTION(Cart_rank, (MPI_Comm, comm), (const int *, coords), (int *, rank))
{
    struct mpi_comm *found;
    TRY(topology_find(self, comm, MPI_CART, &found));
    const struct topology *grid = found->topology;
    int number = 0;
    TRY(need_array(coords, grid->dimensions.count));
    for (int d = 0; d < grid->dimensions.count; d++) {
        int coordinate = wrap(grid, d, coords[d]), size = grid->dimensions.sizes[d];
        if (coordinate < 0)
            return fail(MPI_ERR_ARG,
                        "coords[%d] is %d, but that dimension has size %d and is not periodic", d,
                        coords[d], size);
        number = number * size + coordinate;
    }
    return give(rank, number);
}

MPI_FUNCTION(Cart_shift, (MPI_Comm, comm), (int, direction), (int, disp), (int *, source),
             (int *, dest))
{
    struct mpi_comm *found;
    TRY(topology_find(self, comm, MPI_CART, &found));
    TRY(below(MPI_ERR_ARG, direction, found->topology->dimensions.count));
    TRY(give(source, shifted(found->topology, found->rank, direction, -(int64_t)disp)));
    return give(dest, shifted(found->topology, found->rank, direction, disp));
}
