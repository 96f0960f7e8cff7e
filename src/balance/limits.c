/* How evenly a set of loads can be spread at best. */
#include "balance/partition.h"

#include <math.h>

static int64_t larger(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static int descending(const void *left, const void *right)
{
    return compare(*(const int64_t *)right, *(const int64_t *)left);
}

/* Rounding must not decide against a rank that lies exactly on the tolerance. */
static int64_t tolerated_load(int64_t total, int ranks, double tolerance)
{
    return (int64_t)ceil(fmin((1 + tolerance + 1e-12) / ranks, 1 + 1e-12) * (double)total);
}

/* Some rank has k + 1 of the k * ranks + 1 heaviest loads, and at best the lightest of those. */
static int64_t pigeonhole_bound(const int64_t *sorted, int count, int ranks)
{
    int64_t bound = 0, window = 0;
    for (int k = 0, low = 0, high = 0; high < count; high++) {
        window += sorted[high];
        if (high % ranks != 0)
            continue;
        for (; low < high - k; low++)
            window -= sorted[low];
        bound = larger(bound, window);
        k++;
    }
    return bound;
}

/* Every rank's load is a multiple of what all loads have in common. */
static int64_t rounded_mean(const int64_t *loads, int count, int64_t total, int ranks)
{
    int64_t unit = 0;
    for (int v = 0; v < count; v++) {
        for (int64_t other = loads[v]; other != 0;) {
            int64_t rest = unit % other;
            unit = other;
            other = rest;
        }
    }
    return unit ? (total / unit + ranks - 1) / ranks * unit : 0;
}

static int64_t least_busiest(const int64_t *sorted, int count, int64_t total, int ranks)
{
    return larger(pigeonhole_bound(sorted, count, ranks),
                  rounded_mean(sorted, count, total, ranks));
}

/* The capacity for the ranks that remain when each oversized load has been given its own. */
static int64_t capacity_for_rest(const int64_t *sorted, int count, int64_t total, int ranks,
                                 double tolerance)
{
    while (ranks > 1 && sorted[0] < total && sorted[0] > tolerated_load(total, ranks, tolerance)) {
        total -= *sorted++;
        count--;
        ranks--;
    }
    return larger(tolerated_load(total, ranks, tolerance),
                  least_busiest(sorted, count, total, ranks));
}

static bool allow_for_large_loads(struct graph *graph, int ranks, double tolerance,
                                  struct load_limits *limits)
{
    size_t count = (size_t)graph->count;
    int64_t *sorted = new_array(int64_t, count);
    if (!sorted)
        return false;
    qsort(memcpy(sorted, graph->load, count * sizeof *sorted), count, sizeof *sorted, descending);
    int64_t total = graph_total_load(graph);
    limits->least = larger(limits->least, least_busiest(sorted, graph->count, total, ranks));
    limits->capacity = capacity_for_rest(sorted, graph->count, total, ranks, tolerance);
    for (int v = 0; v < graph->count; v++)
        if (graph->load[v] > limits->capacity)
            graph->load[v] = limits->capacity;
    free(sorted);
    return true;
}

bool find_load_limits(struct graph *graph, int ranks, double tolerance, struct load_limits *limits)
{
    int64_t total = graph_total_load(graph), heaviest = 0;
    int64_t tolerated = tolerated_load(total, ranks, tolerance);
    *limits = (struct load_limits){total / ranks, tolerated};

    int64_t *pinned = new_part_loads(graph, graph->pin, ranks);
    if (!pinned)
        return false;
    for (int rank = 0; rank < ranks; rank++)
        limits->least = larger(limits->least, pinned[rank]);
    free(pinned);

    for (int v = 0; v < graph->count; v++)
        heaviest = larger(heaviest, graph->load[v]);
    if (graph->count <= ranks) {
        /* Nothing beats a rank each, and then only the number of vertices in a team matters. */
        *limits = (struct load_limits){larger(limits->least, heaviest), 1};
        for (int v = 0; v < graph->count; v++)
            graph->load[v] = 1;
        return true;
    }
    /* A load within the slack always fits on the emptiest rank. */
    return heaviest <= tolerated - total / ranks ||
           allow_for_large_loads(graph, ranks, tolerance, limits);
}
