/* A corrected broadcast under way on one rank.
 *
 * The tag of every message is the broadcast's number, so a late one is never taken for part of the
 * next. Sends are buffered, because their receivers may be dead or already done. */
#ifndef CONVENE_ALGORITHMS_CORRECTED_H
#define CONVENE_ALGORITHMS_CORRECTED_H

#include "algorithms/tree.h"

enum side { LEFT, RIGHT };

/* What a message is for. A correction's is the side that its sender sent it to. */
enum errand { CORRECTS_LEFT = LEFT, CORRECTS_RIGHT = RIGHT, SPREADS };

struct parcel {
    double began, corrects_at; /* if synchronised: when the two phases start */
    int32_t root;
    uint16_t errand;
    uint16_t round; /* of gossip: the first in which the receiver sends */
    char data[];
};

enum { MOST_GOSSIP_ROUNDS = UINT16_MAX };

void plan_fill_in_defaults(convene_bcast_plan *plan, int size);

struct broadcast {
    convene_comm *comm;
    int rank, size, root, tag;
    convene_bcast_plan plan; /* with the defaults filled in */
    struct tree tree;        /* unless it gossips */
    size_t parcel_bytes;
    struct parcel *parcel; /* the one that reached this rank, and that it sends on */
    struct parcel *spare;  /* for those that come after */
    /* On each side: how far away the nearest rank is whose correction has come, or `size`. */
    int nearest_heard[2];
    convene_bcast_report report;
};

/* Both phases. A root has its data in `parcel` before, and any other rank after. */
int broadcast_run(struct broadcast *broadcast);

#endif
