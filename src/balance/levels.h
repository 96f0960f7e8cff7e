/* Placement on a machine of two levels. Functions return false when memory runs out. */
#ifndef CONVENE_BALANCE_LEVELS_H
#define CONVENE_BALANCE_LEVELS_H

#include "balance/partition.h"

struct machine {
    int ranks;
    int team_size; /* at most `ranks` */
    struct load_limits limits;
};

/* Both give each vertex a rank. The graph's pins are ranks, and so is each vertex's `home`. */

/* Divides among teams, and then within each. `home`, which may be NULL if nothing is pinned,
 * guides the numbering. */
bool place_afresh(const struct graph *graph, const struct machine *machine, const int *home,
                  int *rank);

/* Starts from `home`, and moves only what the balance calls for. */
bool place_nearby(const struct graph *graph, const struct machine *machine, const int *home,
                  int *rank);

#endif
