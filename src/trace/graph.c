/* Traffic as a METIS graph. METIS adds weights up in 32 bits, and wants each edge to weigh the same
 * at both ends, and more than nothing. */
#include <inttypes.h>

#include "trace/traffic.h"

enum { GRAPH_FORMAT = 1, MOST_WEIGHT = 1 << 30, LEAST_LOAD_UNIT = 1000 };

/* One reading of the meters, since ranks may still be running. */
struct graph {
    int size;
    uint64_t *loads, *edges; /* of the pairs of ranks, row by row up to the diagonal */
    uint64_t edge_count, all_load, all_bytes;
};

static uint64_t *edge_of(const struct graph *graph, int a, int b)
{
    size_t high = (size_t)(a > b ? a : b), low = (size_t)(a > b ? b : a);
    return &graph->edges[high * (high - 1) / 2 + low];
}

static void read_meters(struct graph *graph, const struct traffic *traffic)
{
    for (int a = 0; a < graph->size; a++) {
        graph->all_load += graph->loads[a] = (uint64_t)traffic->meters[a].load;
        for (int b = 0; b < a; b++) {
            uint64_t bytes =
                (uint64_t)(traffic_between(traffic, a, b) + traffic_between(traffic, b, a) + 0.5);
            if (bytes)
                *edge_of(graph, a, b) = bytes;
            graph->edge_count += bytes > 0;
            graph->all_bytes += bytes;
        }
    }
}

/* The least power of ten from `unit` on in which `total` is a weight that METIS can hold. */
static uint64_t unit_for(uint64_t total, uint64_t unit)
{
    while (total / unit > MOST_WEIGHT)
        unit *= 10;
    return unit;
}

static uint64_t weight_of(uint64_t amount, uint64_t unit)
{
    return max_size((amount + unit / 2) / unit, 1);
}

static void print(FILE *file, struct graph *graph)
{
    uint64_t load_unit = unit_for(graph->all_load, LEAST_LOAD_UNIT);
    uint64_t byte_unit = unit_for(2 * graph->all_bytes, 1);
    fprintf(file,
            "%% convene traffic, format %d\n"
            "%% vertex i is rank i - 1, and weighs its processor time in units of %" PRIu64 " ns\n"
            "%% an edge weighs the bytes sent both ways, in units of %" PRIu64 "\n",
            GRAPH_FORMAT, load_unit, byte_unit);
    if (graph->edge_count == 0 && graph->size > 1) {
        fputs("% no data was sent: the one edge is there because METIS needs one\n", file);
        *edge_of(graph, 0, 1) = graph->edge_count = 1;
    }
    fprintf(file, "%d %" PRIu64 " 011\n", graph->size, graph->edge_count);
    for (int a = 0; a < graph->size; a++) {
        fprintf(file, "%" PRIu64, weight_of(graph->loads[a], load_unit));
        for (int b = 0; b < graph->size; b++)
            if (a != b && *edge_of(graph, a, b))
                fprintf(file, " %d %" PRIu64, b + 1, weight_of(*edge_of(graph, a, b), byte_unit));
        fputc('\n', file);
    }
}

int graph_print(FILE *file, const void *subject)
{
    const struct traffic *traffic = subject;
    size_t ranks = (size_t)traffic->size;
    uint64_t *numbers = calloc(ranks + ranks * (ranks - 1) / 2, sizeof *numbers);
    if (!numbers)
        return fail(CONVENE_ERR_NO_MEMORY, "no memory for a graph of %zu ranks", ranks);
    struct graph graph = {.size = traffic->size, .loads = numbers, .edges = numbers + ranks};
    read_meters(&graph, traffic);
    print(file, &graph);
    free(numbers);
    return CONVENE_OK;
}
