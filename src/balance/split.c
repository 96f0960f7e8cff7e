/* Multilevel division: merge neighbours until the graph is small, let METIS cut that, and refine
 * on the way back. Doing the outer levels here keeps pins and 64-bit weights exact, and makes
 * several tries of METIS cheap. */
#include "balance/partition.h"

enum { COARSE_PER_PART = 24, COARSE_LEAST = 128, COARSE_DIVISOR = 128 };

struct goal {
    const struct parts *parts;
    int tries;
    int coarse_count;    /* merging stops at this many vertices */
    int64_t merged_load; /* and makes none heavier than this */
};

/* The best free neighbour for v to merge with, or NOWHERE. Heavy traffic with a light neighbour
 * rates highest, which keeps merged vertices compact and of similar load. */
static int find_mate(const struct graph *graph, const struct goal *goal, const int *image, int v)
{
    int mate = NOWHERE;
    double best = 0;
    for (int e = graph->first[v]; e < graph->first[v + 1]; e++) {
        int u = graph->neighbour[e];
        if (image[u] != NOWHERE)
            continue;
        int64_t load = graph->load[u] + graph->load[v];
        double rating = (double)graph->traffic[e] / (double)(load + 1);
        if (rating > best && load <= goal->merged_load && graph->pin[u] == graph->pin[v]) {
            mate = u;
            best = rating;
        }
    }
    return mate;
}

static struct graph *coarsen(const struct graph *graph, const struct goal *goal, int *image)
{
    int *members = new_array(int, graph->count);
    if (!members)
        return NULL;
    int size = 0, count = 0;
    for (int v = 0; v < graph->count; v++) {
        if (image[v] != NOWHERE)
            continue;
        int mate = find_mate(graph, goal, image, v);
        members[size++] = v;
        if (mate != NOWHERE) {
            members[size++] = mate;
            image[mate] = count;
        }
        image[v] = count++;
    }
    struct graph *coarse = graph_contract(graph, members, size, image, count);
    free(members);
    return coarse;
}

static bool split_directly(const struct graph *graph, const struct goal *goal, int *part)
{
    if (!bisect_recursively(graph, goal->parts, goal->tries, part) ||
        !renumber_parts(graph, goal->parts, graph->pin, part))
        return false;
    for (int v = 0; v < graph->count; v++)
        if (graph->pin[v] != NOWHERE)
            part[v] = graph->pin[v];
    return refine_parts(graph, goal->parts, part);
}

static bool split_in_levels(const struct graph *graph, const struct goal *goal, int *part)
{
    if (graph->count <= goal->coarse_count)
        return split_directly(graph, goal, part);
    int *image = new_nowhere(graph->count);
    struct graph *coarse = image ? coarsen(graph, goal, image) : NULL;
    bool ok = coarse;
    if (ok) {
        bool shrinks = coarse->count < graph->count - graph->count / 8;
        ok = shrinks ? split_in_levels(coarse, goal, part) : split_directly(coarse, goal, part);
    }
    /* image[v] <= v, so going down never reads an entry that has been replaced. */
    for (int v = graph->count - 1; ok && v >= 0; v--)
        part[v] = part[image[v]];
    graph_free(coarse);
    free(image);
    return ok && refine_parts(graph, goal->parts, part);
}

bool split_graph(const struct graph *graph, const struct parts *parts, int tries, int *part)
{
    if (parts->count == 1) {
        memset(part, 0, (size_t)graph->count * sizeof *part);
        return true;
    }
    int coarse_count =
        COARSE_LEAST + COARSE_PER_PART * parts->count + graph->count / COARSE_DIVISOR;
    struct goal goal = {parts, tries, coarse_count, 2 * graph_total_load(graph) / coarse_count};
    return split_in_levels(graph, &goal, part);
}
