/* The four tables of an alltoallv. */
#ifndef CONVENE_LINALG_ROUTE_H
#define CONVENE_LINALG_ROUTE_H

#include <convene/linalg.h>

struct route {
    convene_comm *comm;
    size_t ranks;
    size_t *send_counts, *send_offsets, *recv_counts, *recv_offsets;
    size_t send_total, recv_total; /* set by route_lay_out() */
};

/* Local. Starts with all counts 0, and leaves something for route_free() even if it fails. */
int route_create(convene_comm *comm, struct route *route);
void route_free(struct route *route);

/* Local. Sets the offsets and totals from the counts, for blocks that lie end to end. */
void route_lay_out(struct route *route);

/* Collective. Learns recv_counts from the others' send_counts, then lays out. */
int route_announce(struct route *route);

/* Collective. */
int route_deliver(const struct route *route, const void *send, void *recv, convene_type type);

#endif
