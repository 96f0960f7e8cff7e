/* Graphs that every rank knows in full, and distributed ones of which each knows its own edges. */
#include "mpi/binding.h"
#include "mpi/topology/topology.h"

static int check_ranks(const char *name, const int *ranks, int count, int size)
{
    if (count > 0 && !ranks)
        return fail(MPI_ERR_ARG, "%s is NULL", name);
    for (int i = 0; i < count; i++)
        if (ranks[i] < 0 || ranks[i] >= size)
            return fail(MPI_ERR_RANK, "%s[%d] is %d, but the graph has ranks 0 to %d", name, i,
                        ranks[i], size - 1);
    return MPI_SUCCESS;
}

static void copy_numbers(int *to, const int *from, int count)
{
    copy_bytes(to, from, (size_t)count * sizeof *to);
}

/* Whole graphs */

static int first_edge(const int *index, int node)
{
    return node > 0 ? index[node - 1] : 0;
}

static int check_graph(const struct mpi_comm *comm, int nnodes, const int *index, const int *edges)
{
    TRY(need_array(index, nnodes));
    if (nnodes > comm->size)
        return fail(MPI_ERR_ARG, "the graph has %d nodes, but the communicator only %d ranks",
                    nnodes, comm->size);
    for (int node = 0; node < nnodes; node++)
        if (index[node] < first_edge(index, node))
            return fail(MPI_ERR_ARG, "index[%d] is %d, but index holds running totals of edges",
                        node, index[node]);
    return check_ranks("edges", edges, first_edge(index, nnodes), nnodes);
}

MPI_FUNCTION(Graph_map, (MPI_Comm, comm), (int, nnodes), (const int *, index), (const int *, edges),
             (int *, newrank))
{
    struct mpi_comm *found;
    TRY(mpi_intracomm_find(self, comm, &found));
    TRY(check_graph(found, nnodes, index, edges));
    return give(newrank, found->rank < nnodes ? found->rank : MPI_UNDEFINED);
}

MPI_FUNCTION(Graph_create, (MPI_Comm, comm), (int, nnodes), (const int *, index),
             (const int *, edges), (int, reorder), (MPI_Comm *, newcomm))
{
    struct mpi_comm *parent;
    TRY(mpi_intracomm_find(self, comm, &parent));
    TRY(give(newcomm, MPI_COMM_NULL));
    TRY(check_graph(parent, nnodes, index, edges));
    if (parent->rank >= nnodes)
        return topology_publish(self, parent, MPI_UNDEFINED, NULL, newcomm);
    int first = first_edge(index, parent->rank), degree = index[parent->rank] - first;
    int nedges = first_edge(index, nnodes);
    size_t numbers = (size_t)nnodes + (size_t)nedges;
    struct topology *graph = topology_create(MPI_GRAPH, nnodes, degree, degree, numbers);
    if (!graph)
        return MPI_ERR_NO_MEM;

    copy_numbers(graph->nodes.index = graph->spare, index, nnodes);
    copy_numbers(graph->nodes.edges = graph->spare + nnodes, edges, nedges);
    copy_numbers(graph->in.ranks, graph->nodes.edges + first, degree);
    copy_numbers(graph->out.ranks, graph->nodes.edges + first, degree);
    return topology_publish(self, parent, topology_colour(graph->spare, numbers, 0), graph,
                            newcomm);
}

MPI_FUNCTION(Graphdims_get, (MPI_Comm, comm), (int *, nnodes), (int *, nedges))
{
    struct mpi_comm *found;
    TRY(topology_find(self, comm, MPI_GRAPH, &found));
    TRY(give(nnodes, found->size));
    return give(nedges, first_edge(found->topology->nodes.index, found->size));
}

MPI_FUNCTION(Graph_get, (MPI_Comm, comm), (int, maxindex), (int, maxedges), (int *, index),
             (int *, edges))
{
    struct mpi_comm *found;
    TRY(topology_find(self, comm, MPI_GRAPH, &found));
    const struct topology *graph = found->topology;
    TRY(give_numbers(graph->nodes.index, found->size, index, maxindex));
    return give_numbers(graph->nodes.edges, first_edge(graph->nodes.index, found->size), edges,
                        maxedges);
}

static int edges_of_node(struct mpi_rank *self, MPI_Comm comm, int rank, struct edges *edges)
{
    struct mpi_comm *found;
    TRY(topology_find(self, comm, MPI_GRAPH, &found));
    TRY(below(MPI_ERR_RANK, rank, found->size));
    const struct topology *graph = found->topology;
    int first = first_edge(graph->nodes.index, rank);
    *edges = (struct edges){graph->nodes.index[rank] - first, graph->nodes.edges + first, NULL};
    return MPI_SUCCESS;
}

MPI_FUNCTION(Graph_neighbors_count, (MPI_Comm, comm), (int, rank), (int *, count))
{
    struct edges edges;
    TRY(edges_of_node(self, comm, rank, &edges));
    return give(count, edges.count);
}

MPI_FUNCTION(Graph_neighbors, (MPI_Comm, comm), (int, rank), (int, maxneighbors),
             (int *, neighbors))
{
    struct edges edges;
    TRY(edges_of_node(self, comm, rank, &edges));
    return give_numbers(edges.ranks, edges.count, neighbors, maxneighbors);
}

/* Distributed graphs */

static int check_edges(const struct mpi_comm *comm, const char *name, int count, const int *ranks,
                       const int *weights)
{
    if (count < 0)
        return fail(MPI_ERR_ARG, "the number of %s is negative (%d)", name, count);
    TRY(check_ranks(name, ranks, count, comm->size));
    if (count > 0 && (!weights || weights == MPI_WEIGHTS_EMPTY))
        return fail(MPI_ERR_ARG, "the %s have no weights; pass some, or MPI_UNWEIGHTED", name);
    for (int i = 0; weights != MPI_UNWEIGHTED && i < count; i++)
        if (weights[i] < 0)
            return fail(MPI_ERR_ARG, "weight %d of the %s is negative (%d)", i, name, weights[i]);
    return MPI_SUCCESS;
}

static void set_edges(struct edges *edges, const int *ranks, const int *weights)
{
    copy_numbers(edges->ranks, ranks, edges->count);
    if (weights != MPI_UNWEIGHTED)
        copy_numbers(edges->weights, weights, edges->count);
}

MPI_FUNCTION(Dist_graph_create_adjacent, (MPI_Comm, comm), (int, indegree), (const int *, sources),
             (const int *, sourceweights), (int, outdegree), (const int *, destinations),
             (const int *, destweights), (MPI_Info, info), (int, reorder), (MPI_Comm *, newcomm))
{
    struct mpi_comm *parent;
    const struct mpi_info *hints;
    TRY(mpi_intracomm_find(self, comm, &parent));
    TRY(give(newcomm, MPI_COMM_NULL));
    TRY(mpi_hints_find(self, info, &hints));
    TRY(check_edges(parent, "sources", indegree, sources, sourceweights));
    TRY(check_edges(parent, "destinations", outdegree, destinations, destweights));
    struct topology *graph = topology_create(MPI_DIST_GRAPH, parent->size, indegree, outdegree, 0);
    if (!graph)
        return MPI_ERR_NO_MEM;
    graph->is_weighted = sourceweights != MPI_UNWEIGHTED && destweights != MPI_UNWEIGHTED;
    set_edges(&graph->in, sources, sourceweights);
    set_edges(&graph->out, destinations, destweights);
    return topology_publish(self, parent, 0, graph, newcomm);
}

/* A note about each edge for each of its ends, or just one for a loop. Returns how many. */
static size_t write_notes(int n, const int *sources, const int *degrees, const int *destinations,
                          const int *weights, struct note *notes)
{
    size_t count = 0;
    for (int i = 0, edge = 0; i < n; i++) {
        for (int end = edge + degrees[i]; edge < end; edge++) {
            struct note note = {.to = sources[i],
                                .source = sources[i],
                                .target = destinations[edge],
                                .value = weights == MPI_UNWEIGHTED ? 0 : weights[edge]};
            notes[count++] = note;
            note.to = note.target;
            if (note.target != note.source)
                notes[count++] = note;
        }
    }
    return count;
}

static void add_edge(struct edges *edges, int *filled, int rank, int weight)
{
    edges->ranks[*filled] = rank;
    edges->weights[(*filled)++] = weight;
}

static struct topology *read_notes(const struct mpi_comm *comm, const struct note *notes,
                                   size_t count)
{
    int rank = comm->rank, in = 0, out = 0;
    for (size_t i = 0; i < count; i++) {
        in += notes[i].target == rank;
        out += notes[i].source == rank;
    }
    struct topology *graph = topology_create(MPI_DIST_GRAPH, comm->size, in, out, 0);
    in = out = 0;
    for (size_t i = 0; graph && i < count; i++) {
        if (notes[i].target == rank)
            add_edge(&graph->in, &in, notes[i].source, notes[i].value);
        if (notes[i].source == rank)
            add_edge(&graph->out, &out, notes[i].target, notes[i].value);
    }
    return graph;
}

static int add_degrees(int n, const int *degrees, int *total)
{
    TRY(need_array(degrees, n));
    *total = 0;
    for (int i = 0; i < n; i++)
        if (degrees[i] < 0 || __builtin_add_overflow(*total, degrees[i], total))
            return fail(MPI_ERR_ARG, "degrees[%d] is %d, which is negative or too large", i,
                        degrees[i]);
    return MPI_SUCCESS;
}

MPI_FUNCTION(Dist_graph_create, (MPI_Comm, comm), (int, n), (const int *, sources),
             (const int *, degrees), (const int *, destinations), (const int *, weights),
             (MPI_Info, info), (int, reorder), (MPI_Comm *, newcomm))
{
    struct mpi_comm *parent;
    const struct mpi_info *hints;
    int edges;
    TRY(mpi_intracomm_find(self, comm, &parent));
    TRY(give(newcomm, MPI_COMM_NULL));
    TRY(mpi_hints_find(self, info, &hints));
    TRY(add_degrees(n, degrees, &edges));
    TRY(check_ranks("sources", sources, n, parent->size));
    TRY(check_edges(parent, "destinations", edges, destinations, weights));

    struct note *notes = calloc(2 * (size_t)edges + 1, sizeof *notes), *received;
    if (!notes)
        return fail_no_memory();
    size_t count = write_notes(n, sources, degrees, destinations, weights, notes);
    int error = notes_deliver(parent, notes, count, &received, &count);
    struct topology *graph = error ? NULL : read_notes(parent, received, count);
    free(notes);
    free(received);
    if (!graph)
        return error ? error : MPI_ERR_NO_MEM;
    graph->is_weighted = weights != MPI_UNWEIGHTED;
    return topology_publish(self, parent, 0, graph, newcomm);
}

MPI_FUNCTION(Dist_graph_neighbors_count, (MPI_Comm, comm), (int *, indegree), (int *, outdegree),
             (int *, weighted))
{
    struct mpi_comm *found;
    TRY(topology_find(self, comm, MPI_DIST_GRAPH, &found));
    TRY(give(indegree, found->topology->in.count));
    TRY(give(outdegree, found->topology->out.count));
    return give(weighted, found->topology->is_weighted);
}

static int give_edges(const struct topology *graph, struct edges edges, int room, int *ranks,
                      int *weights)
{
    TRY(give_numbers(edges.ranks, edges.count, ranks, room));
    if (!graph->is_weighted || weights == MPI_UNWEIGHTED || weights == MPI_WEIGHTS_EMPTY)
        return MPI_SUCCESS;
    return give_numbers(edges.weights, edges.count, weights, room);
}

MPI_FUNCTION(Dist_graph_neighbors, (MPI_Comm, comm), (int, maxindegree), (int *, sources),
             (int *, sourceweights), (int, maxoutdegree), (int *, destinations),
             (int *, destweights))
{
    struct mpi_comm *found;
    TRY(topology_find(self, comm, MPI_DIST_GRAPH, &found));
    const struct topology *graph = found->topology;
    TRY(give_edges(graph, graph->in, maxindegree, sources, sourceweights));
    return give_edges(graph, graph->out, maxoutdegree, destinations, destweights);
}
