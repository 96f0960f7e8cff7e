/* Topologies and the neighbour collectives. */
#include "case.h"

enum { MOST_EDGES = 64 };

/* The least spread that `count` factors of `number`, none above `most`, have below `top`. */
static int least_spread(int number, int count, int most, int top)
{
    int best = count == 0 && number == 1 ? top - most : INT32_MAX;
    for (int factor = 1; count > 0 && factor <= most; factor++)
        if (number % factor == 0) {
            int spread = least_spread(number / factor, count - 1, factor, top ? top : factor);
            best = spread < best ? spread : best;
        }
    return best;
}

MPI_CASE(dimensions_are_as_close_as_possible, 1)
{
    for (int nodes = 1 + rank; nodes < 400; nodes += size) {
        int dims[4] = {0, 2, 0, 0};
        MPI_Dims_create(2 * nodes, 4, dims);
        EXPECT(dims[0] * dims[2] * dims[3] == nodes && dims[1] == 2);
        EXPECT(dims[0] >= dims[2] && dims[2] >= dims[3]);
        EXPECT_EQUAL(dims[0] - dims[3], least_spread(nodes, 3, nodes, 0));
    }
}

MPI_CASE(a_grid_exchanges_halos_even_where_neighbours_repeat, 1)
{
    int dims[3] = {0, 0, 1}, periods[3] = {false, true, true}, coords[3], found, out[6], in[6];
    MPI_Comm grid, row;
    MPI_Dims_create(size, 3, dims);
    MPI_Cart_create(WORLD, 3, dims, periods, false, &grid);
    MPI_Cart_get(grid, 3, dims, periods, coords);
    EXPECT(coords[0] == rank / dims[1] && coords[1] == rank % dims[1] && periods[1]);
    MPI_Cart_rank(grid, (int[]){coords[0], coords[1] - dims[1], 5}, &found);
    EXPECT_EQUAL(found, rank);

    for (int edge = 0; edge < 6; edge++) {
        out[edge] = 10 * rank + edge;
        in[edge] = -1;
    }
    MPI_Neighbor_alltoall(out, 1, MPI_INT, in, 1, MPI_INT, grid);
    for (int edge = 0; edge < 6; edge++) {
        int ends[2];
        MPI_Cart_shift(grid, edge / 2, 1, &ends[0], &ends[1]);
        EXPECT_EQUAL(in[edge],
                     ends[edge % 2] == MPI_PROC_NULL ? -1 : 10 * ends[edge % 2] + (edge ^ 1));
    }
    MPI_Cart_sub(grid, (int[]){true, false, false}, &row);
    EXPECT(rank_in(row) == coords[0] && size_of(row) == dims[0]);
    MPI_Comm_free(&row);
    MPI_Comm_free(&grid);
}

MPI_CASE(a_graph_tells_each_rank_the_whole, 3)
{
    /* A star about rank 0, with just three ranks. */
    int index[] = {2, 3, 4}, edges[] = {2, 1, 0, 0}, got[4] = {0}, count, kind;
    MPI_Comm star;
    MPI_Graph_create(WORLD, 3, index, edges, false, &star);
    EXPECT_EQUAL(star != MPI_COMM_NULL, rank < 3);
    if (star == MPI_COMM_NULL)
        return;
    MPI_Topo_test(star, &kind);
    MPI_Graph_neighbors_count(star, 0, &count);
    MPI_Graph_neighbors(star, 0, count, got);
    EXPECT(kind == MPI_GRAPH && count == 2 && got[0] == 2 && got[1] == 1);
    MPI_Neighbor_allgather(&(int){rank + 50}, 1, MPI_INT, got, 1, MPI_INT, star);
    EXPECT(rank == 0 ? got[0] == 52 && got[1] == 51 : got[0] == 50);
    MPI_Comm_free(&star);
}

/* Each edge's weight, which is unique, is sent along it. It frees the graph. */
static void send_weights_along(MPI_Comm graph, int wanted_in, int wanted_out)
{
    int indegree, outdegree, weighted, sources[MOST_EDGES], targets[MOST_EDGES];
    int in_weights[MOST_EDGES], out_weights[MOST_EDGES], got[MOST_EDGES], ones[MOST_EDGES];
    MPI_Aint offsets[MOST_EDGES];
    MPI_Datatype types[MOST_EDGES];
    MPI_Request request;
    MPI_Dist_graph_neighbors_count(graph, &indegree, &outdegree, &weighted);
    EXPECT(indegree == wanted_in && outdegree == wanted_out && weighted);
    MPI_Dist_graph_neighbors(graph, indegree, sources, in_weights, outdegree, targets, out_weights);
    for (int i = 0; i < MOST_EDGES; i++) {
        ones[i] = 1;
        offsets[i] = i * (MPI_Aint)sizeof(int);
        types[i] = MPI_INT;
    }
    MPI_Ineighbor_alltoallw(out_weights, ones, offsets, types, got, ones, offsets, types, graph,
                            &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    for (int i = 0; i < indegree; i++)
        EXPECT_EQUAL(got[i], in_weights[i]);
    MPI_Comm_free(&graph);
}

MPI_CASE(random_distributed_graphs_carry_data_along_their_edges, 1)
{
    uint64_t seed = 5;
    for (int trial = 0; trial < 5; trial++) {
        struct {
            int count, ranks[MOST_EDGES], weights[MOST_EDGES];
        } in = {0}, out = {0};
        for (int pair = 0; pair < size * size; pair++) {
            int from = pair % size, to = pair / size, is_edge = random_below(&seed, 2);
            if (is_edge && to == rank) {
                in.ranks[in.count] = from;
                in.weights[in.count++] = pair;
            }
            if (is_edge && from == rank) {
                out.ranks[out.count] = to;
                out.weights[out.count++] = pair;
            }
        }
        MPI_Comm graph;
        MPI_Dist_graph_create_adjacent(WORLD, in.count, in.ranks, in.weights, out.count, out.ranks,
                                       out.weights, MPI_INFO_NULL, false, &graph);
        send_weights_along(graph, in.count, out.count);
        MPI_Dist_graph_create(WORLD, 1, &rank, &out.count, out.ranks, out.weights, MPI_INFO_NULL,
                              false, &graph);
        send_weights_along(graph, in.count, out.count);
    }
}
