#include "balance/graph.h"

#include <math.h>

/* Scaled weights add up to about this power of two at most, which leaves room to double them. */
enum { TOTAL_BITS = 60 };

static struct graph *graph_allocate(int count, size_t edge_ends)
{
    struct graph *graph = malloc(sizeof *graph);
    if (!graph)
        return NULL;
    *graph = (struct graph){
        .count = count,
        .load = new_array(int64_t, count),
        .pin = new_nowhere(count),
        .first = new_array(int, count + 1),
        .neighbour = new_array(int, edge_ends),
        .traffic = new_array(int64_t, edge_ends),
    };
    if (graph->load && graph->pin && graph->first && graph->neighbour && graph->traffic)
        return graph;
    graph_free(graph);
    return NULL;
}

void graph_free(struct graph *graph)
{
    if (!graph)
        return;
    free(graph->load);
    free(graph->pin);
    free(graph->first);
    free(graph->neighbour);
    free(graph->traffic);
    free(graph);
}

/* The power of two that `count` weights, none above `largest`, can be scaled by. */
static int scale_exponent(double largest, size_t count)
{
    return TOTAL_BITS - (ilogb(largest) + 1) - (ilogb((double)count) + 1);
}

int64_t *new_loads(const convene_graph *input)
{
    double heaviest = 0;
    for (size_t v = 0; input->loads && v < input->objects; v++)
        heaviest = input->loads[v] > heaviest ? input->loads[v] : heaviest;
    int exponent = scale_exponent(heaviest > 0 ? heaviest : 1, max_size(input->objects, 1));
    int64_t *load = new_array(int64_t, input->objects);
    for (size_t v = 0; load && v < input->objects; v++)
        load[v] = (int64_t)ldexp(input->loads && heaviest > 0 ? input->loads[v] : 1, exponent);
    return load;
}

/* How far byte counts must be shifted down, which is rarely at all. */
static int traffic_shift(const convene_graph *input)
{
    uint64_t bits = 1;
    for (size_t e = 0; e < input->edge_count; e++)
        bits |= input->edges[e].bytes;
    int exponent = scale_exponent((double)bits, max_size(input->edge_count, 1));
    return exponent < 0 ? -exponent : 0;
}

static bool carries_traffic(const convene_edge *edge)
{
    return edge->bytes > 0 && edge->from != edge->to;
}

static void prepend_edge(struct graph *graph, size_t from, size_t to, int64_t traffic)
{
    int e = --graph->first[from];
    graph->neighbour[e] = (int)to;
    graph->traffic[e] = traffic;
}

/* A counting sort: first[v] starts at the end of v's list and is walked back to its start. */
static void list_edges(const convene_graph *input, struct graph *graph)
{
    for (size_t e = 0; e < input->edge_count; e++) {
        graph->first[input->edges[e].from] += carries_traffic(&input->edges[e]);
        graph->first[input->edges[e].to] += carries_traffic(&input->edges[e]);
    }
    for (int v = 0; v < graph->count; v++)
        graph->first[v + 1] += graph->first[v];
    int shift = traffic_shift(input);
    for (size_t e = input->edge_count; e-- > 0;) {
        const convene_edge *edge = &input->edges[e];
        if (!carries_traffic(edge))
            continue;
        int64_t traffic = (int64_t)((edge->bytes - 1) >> shift) + 1;
        prepend_edge(graph, edge->from, edge->to, traffic);
        prepend_edge(graph, edge->to, edge->from, traffic);
    }
}

/* Adds up the edges of a vertex that lead to the same neighbour. */
static bool merge_repeated_edges(struct graph *graph)
{
    int *latest = new_nowhere(graph->count); /* the last edge kept that leads to each vertex */
    if (!latest)
        return false;
    for (int v = 0, e = 0, kept = 0; v < graph->count; v++) {
        for (int start = kept, end = graph->first[v + 1]; e < end; e++) {
            int to = graph->neighbour[e];
            if (latest[to] >= start) {
                graph->traffic[latest[to]] += graph->traffic[e];
            } else {
                graph->neighbour[kept] = to;
                graph->traffic[kept] = graph->traffic[e];
                latest[to] = kept++;
            }
        }
        graph->first[v + 1] = kept;
    }
    free(latest);
    return true;
}

struct graph *graph_build(const convene_graph *input)
{
    struct graph *graph = graph_allocate((int)input->objects, 2 * input->edge_count);
    if (!graph)
        return NULL;
    free(graph->load);
    graph->load = new_loads(input);
    list_edges(input, graph);
    if (graph->load && merge_repeated_edges(graph))
        return graph;
    graph_free(graph);
    return NULL;
}

/* Appends v's edges to the list of its image in `result`, which ends at `end`, and returns the new
 * end. Dropping edges without a branch lets the lookups in `image` overlap. */
static int absorb_vertex(struct graph *result, int end, const struct graph *graph, int v,
                         const int *image)
{
    int merged = image[v];
    result->load[merged] += graph->load[v];
    result->pin[merged] = graph->pin[v];
    for (int e = graph->first[v], last = graph->first[v + 1]; e < last; e++) {
        int to = image[graph->neighbour[e]];
        result->neighbour[end] = to;
        result->traffic[end] = graph->traffic[e];
        end += (to != NOWHERE) & (to != merged);
    }
    return result->first[merged + 1] = end;
}

/* Members may lie anywhere in memory, so fetch each a little ahead of its turn. */
static ALWAYS_INLINE void prefetch_members(const struct graph *graph, const int *members, int left)
{
    enum { NEAR = 8, FAR = 16 };
    if (left <= FAR)
        return;
    __builtin_prefetch(&graph->first[members[FAR]]);
    __builtin_prefetch(&graph->load[members[FAR]]);
    __builtin_prefetch(&graph->pin[members[FAR]]);
    __builtin_prefetch(&graph->neighbour[graph->first[members[NEAR]]]);
    __builtin_prefetch(&graph->traffic[graph->first[members[NEAR]]]);
    __builtin_prefetch(&graph->traffic[graph->first[members[NEAR] + 1]]);
}

struct graph *graph_contract(const struct graph *graph, const int *members, int size,
                             const int *image, int count)
{
    size_t edge_ends = 0;
    for (int i = 0; i < size; i++)
        edge_ends += (size_t)(graph->first[members[i] + 1] - graph->first[members[i]]);
    struct graph *result = graph_allocate(count, edge_ends);
    if (!result)
        return NULL;
    for (int i = 0, end = 0; i < size; i++) {
        prefetch_members(graph, members + i, size - i);
        end = absorb_vertex(result, end, graph, members[i], image);
    }
    if (count == size || merge_repeated_edges(result))
        return result;
    graph_free(result);
    return NULL;
}

struct graph *graph_extract(const struct graph *graph, const int *members, int size, int *image)
{
    for (int i = 0; i < size; i++)
        image[members[i]] = i;
    struct graph *subgraph = graph_contract(graph, members, size, image, size);
    for (int i = 0; i < size; i++)
        image[members[i]] = NOWHERE;
    return subgraph;
}

int64_t graph_total_load(const struct graph *graph)
{
    int64_t total = 0;
    for (int v = 0; v < graph->count; v++)
        total += graph->load[v];
    return total;
}

int *new_nowhere(int count)
{
    int *array = new_array(int, count);
    for (int i = 0; array && i < count; i++)
        array[i] = NOWHERE;
    return array;
}

int64_t *new_part_loads(const struct graph *graph, const int *part, int part_count)
{
    int64_t *load = new_array(int64_t, part_count);
    for (int v = 0; load && v < graph->count; v++)
        if (part[v] != NOWHERE)
            load[part[v]] += graph->load[v];
    return load;
}
