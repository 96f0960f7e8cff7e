/* The partitioner's form of a graph. Every edge is listed once at each end, and weights are whole
 * numbers, scaled so that no sum overflows. Functions that return a graph give NULL, and those that
 * return bool give false, when memory runs out. */
#ifndef CONVENE_BALANCE_GRAPH_H
#define CONVENE_BALANCE_GRAPH_H

#include "balance/common.h"

enum { NOWHERE = -1 };

struct graph {
    int count;
    int64_t *load;
    int *pin;   /* the part that a vertex must be in, or NOWHERE */
    int *first; /* vertex v has the edges from first[v] up to first[v + 1] */
    int *neighbour;
    int64_t *traffic; /* above zero */
};

/* What a graph is divided into: teams or ranks. */
struct parts {
    int count;
    int *share;        /* how many ranks each stands for */
    int64_t *capacity; /* the most load that each should take */
};

/* Builds from a valid input, with no vertex pinned. */
struct graph *graph_build(const convene_graph *input);

/* Merges the `size` vertices in `members` into `count` new ones. Vertex v becomes image[v], which
 * rises along `members`, and is NOWHERE for their neighbours that are left out. Vertices that
 * merge have the same pin. */
struct graph *graph_contract(const struct graph *graph, const int *members, int size,
                             const int *image, int count);

/* The vertices in `members`, in that order, and the edges among them. `image` is scratch space that
 * holds NOWHERE for every vertex, before and after. */
struct graph *graph_extract(const struct graph *graph, const int *members, int size, int *image);

void graph_free(struct graph *graph);

int64_t graph_total_load(const struct graph *graph);

/* New arrays: of NOWHERE throughout, of the input's loads scaled, and of each part's load. */
int *new_nowhere(int count);
int64_t *new_loads(const convene_graph *input);
int64_t *new_part_loads(const struct graph *graph, const int *part, int part_count);

#endif
