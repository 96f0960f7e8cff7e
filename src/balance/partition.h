/* The steps that divide a graph. Each reads or writes part[v] for every vertex v, and returns false
 * when memory runs out. */
#ifndef CONVENE_BALANCE_PARTITION_H
#define CONVENE_BALANCE_PARTITION_H

#include "balance/graph.h"

/* Divides from scratch, honouring pins. Each bisection is the best of `tries`. */
bool split_graph(const struct graph *graph, const struct parts *parts, int tries, int *part);

/* The first cut of a small graph, by METIS, which knows nothing of pins. */
bool bisect_recursively(const struct graph *graph, const struct parts *parts, int tries, int *part);

/* Moves vertices out of overfull parts, cheapest first, as long as they fit elsewhere. */
bool shed_parts(const struct graph *graph, const struct parts *parts, int *part);

/* Sheds, and then lowers the cut without overfilling or emptying a part. */
bool refine_parts(const struct graph *graph, const struct parts *parts, int *part);

/* Exchanges the numbers of parts of equal share so that many vertices, and above all the pinned
 * ones, are in their `home`. A home may be NOWHERE. */
bool renumber_parts(const struct graph *graph, const struct parts *parts, const int *home,
                    int *part);

/* Brings all of `ranks` within their capacity, which is the same for each, or as near as it can.
 * It gives up the cut for that only if a rank has more than the load that is `unavoidable` on some
 * rank anyway. Then it gives work to the ranks that have none. */
bool pack_ranks(const struct graph *graph, const struct parts *ranks, int64_t unavoidable,
                int *part);

/* What the loads and pins allow on a number of ranks. */
struct load_limits {
    int64_t least; /* the busiest rank has at least this in any placement */
    int64_t
        capacity; /* what the tolerance allows a rank or, if that is impossible, the next best */
};

/* Also trims the load of each vertex that needs a rank to itself down to the capacity, so that the
 * other ranks share the rest evenly. */
bool find_load_limits(struct graph *graph, int ranks, double tolerance, struct load_limits *limits);

#endif
