#include "mpi/topology/topology.h"

#include "mpi/binding.h"

struct topology *topology_create(int kind, int size, int indegree, int outdegree, size_t spare)
{
    size_t in = (size_t)indegree, out = (size_t)outdegree;
    struct topology *topology =
        calloc(1, sizeof *topology + (spare + 2 * in + 3 * out) * sizeof(int));
    if (!topology) {
        convene_set_error(MPI_ERR_NO_MEM, "no memory for a topology");
        return NULL;
    }
    int *ins = topology->spare + spare, *outs = ins + 2 * in;
    topology->references = 1;
    topology->kind = kind;
    topology->size = size;
    topology->in = (struct edges){indegree, ins, ins + in};
    topology->out = (struct edges){outdegree, outs, outs + out};
    topology->arrivals = outs + 2 * out;
    topology->neighbours = (struct neighbours){outdegree, outs, topology->arrivals};
    topology->unmatched = -1;
    return topology;
}

struct topology *topology_retain(struct topology *topology)
{
    if (topology)
        topology->references++;
    return topology;
}

void topology_release(struct topology *topology)
{
    if (topology && --topology->references == 0)
        free(topology);
}

int topology_find(struct mpi_rank *self, MPI_Comm comm, int kind, struct mpi_comm **found)
{
    static const char *const names[] = {"Cartesian", "graph", "distributed graph"};
    TRY(mpi_comm_find(self, comm, found));
    if (!(*found)->topology || (*found)->topology->kind != kind)
        return fail(MPI_ERR_TOPOLOGY, "the communicator has no %s topology",
                    names[kind - MPI_CART]);
    return MPI_SUCCESS;
}

int topology_colour(const int *numbers, size_t count, int part)
{
    uint32_t hash = 0;
    for (size_t i = 0; i < count; i++)
        hash = (hash + (uint32_t)numbers[i] + 1) * UINT32_C(0x9e3779b9);
    return (int)((hash + (uint32_t)part) & INT32_MAX);
}

int topology_publish(struct mpi_rank *self, struct mpi_comm *parent, int colour,
                     struct topology *topology, MPI_Comm *newcomm)
{
    struct convene_comm *core;
    struct mpi_comm *comm = NULL;
    int error = mpi_comm_split(parent, colour, 0, &core);
    if (!error)
        error = mpi_comm_publish(self, parent, core, newcomm, &comm);
    if (!comm || !topology) {
        topology_release(topology);
        return error;
    }
    comm->topology = topology;
    TRY(mpi_comm_expect_size(self, newcomm, topology->size,
                             topology->kind == MPI_CART ? "the grid" : "the graph"));
    if (topology->kind != MPI_CART && (error = topology_match_edges(comm))) {
        mpi_comm_withdraw(self, comm);
        *newcomm = MPI_COMM_NULL;
    }
    return error;
}

int topology_neighbours(const struct mpi_comm *comm, const struct neighbours **targets,
                        int *sources)
{
    const struct topology *topology = comm->topology;
    if (!topology)
        return fail(MPI_ERR_TOPOLOGY, "the communicator has no topology, and so no neighbours");
    if (topology->unmatched >= 0)
        return fail(MPI_ERR_TOPOLOGY,
                    "ranks %d and %d disagree on how many edges lead from the first to the second",
                    comm->rank, topology->unmatched);
    *targets = &topology->neighbours;
    *sources = topology->in.count;
    return MPI_SUCCESS;
}

int give_numbers(const int *numbers, int count, int *array, int room)
{
    if (room < 0)
        return fail(MPI_ERR_ARG, "the length of an array is negative (%d)", room);
    size_t given = min_size((size_t)count, (size_t)room);
    if (given > 0 && !array)
        return fail(MPI_ERR_ARG, "an array for the answer is NULL");
    copy_bytes(array, numbers, given * sizeof *array);
    return MPI_SUCCESS;
}

MPI_FUNCTION(Topo_test, (MPI_Comm, comm), (int *, kind))
{
    struct mpi_comm *found;
    TRY(mpi_comm_find(self, comm, &found));
    return give(kind, found->topology ? found->topology->kind : MPI_UNDEFINED);
}
