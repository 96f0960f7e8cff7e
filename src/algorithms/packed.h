/* A call's buffers and operator in the plain form that algorithms take. Working on copies covers
 * derived types and in-place calls alike, and leaves the user's buffers alone after an error. */
#ifndef CONVENE_ALGORITHMS_PACKED_H
#define CONVENE_ALGORITHMS_PACKED_H

#include "algorithms/registry.h"

/* It points into itself, so it stays in place. */
struct packed {
    convene_call call;
    size_t send_bytes, recv_bytes;
    /* For an operator that the native API cannot name. */
    convene_operator adapter;
    const struct collective_call *original;
    struct view tiles[3]; /* for its result and its operands, laid out as the operator expects */
    void *memory;
};

/* Makes the room, for a call that the ranks have yet to agree on. Free `memory` afterwards. */
int packed_create(struct packed *packed, const struct collective_shape *shape,
                  const struct convene_comm *comm, const struct collective_call *call);

/* Once they agree: copies the inputs in, and the results out. */
void packed_fill(struct packed *packed, const struct convene_comm *comm);
void packed_deliver(const struct packed *packed, const struct convene_comm *comm);

#endif
