/* What sends, receives and probes share: their envelopes and their statuses. */
#ifndef CONVENE_MPI_MESSAGE_MESSAGE_H
#define CONVENE_MPI_MESSAGE_MESSAGE_H

#include "mpi/buffer.h"
#include "mpi/request.h"
#include "mpi/status.h"
#include "p2p/p2p.h"

_Static_assert((int)MPI_ANY_SOURCE == CONVENE_ANY_SOURCE && (int)MPI_ANY_TAG == CONVENE_ANY_TAG,
               "wildcards pass through as they are");

enum { LANE_USER = 0 }; /* see team/team.h */

/* One end of a message. Its peer may be MPI_PROC_NULL. */
struct endpoint {
    struct view view;
    struct address address;
};

static inline bool is_nobody(struct address address)
{
    return address.peer == MPI_PROC_NULL;
}

COLD void explain_peer(const struct mpi_comm *comm, const char *role, int rank);

static ALWAYS_INLINE int address_to(const struct mpi_comm *comm, int dest, int tag,
                                    struct address *to)
{
    bool is_rank = (unsigned)dest < (unsigned)comm->peers.count;
    *to = (struct address){likely(is_rank) ? comm->peers.first + dest : dest, tag, LANE_USER};
    if (unlikely(!is_rank && dest != MPI_PROC_NULL))
        return explain_peer(comm, "destination", dest), MPI_ERR_RANK;
    if (unlikely(tag < 0))
        return fail(MPI_ERR_TAG, "a send's tag may not be negative%s, but is %d",
                    tag == MPI_ANY_TAG ? " or MPI_ANY_TAG" : "", tag);
    return MPI_SUCCESS;
}

static ALWAYS_INLINE int address_from(const struct mpi_comm *comm, int source, int tag,
                                      struct address *from)
{
    bool is_rank = (unsigned)source < (unsigned)comm->peers.count;
    *from = (struct address){is_rank ? comm->peers.first + source : source, tag, LANE_USER};
    if (unlikely(!is_rank && source != MPI_ANY_SOURCE && source != MPI_PROC_NULL))
        return explain_peer(comm, "source", source), MPI_ERR_RANK;
    if (unlikely(tag < 0 && tag != MPI_ANY_TAG))
        return fail(MPI_ERR_TAG, "the tag is %d, but must be MPI_ANY_TAG or not negative", tag);
    return MPI_SUCCESS;
}

/* An empty message that goes nowhere needs no datatype, as at the border of a grid. */
static inline MPI_Datatype datatype_for(int peer, MPI_Count count, MPI_Datatype datatype)
{
    return unlikely(peer == MPI_PROC_NULL && count == 0) ? MPI_BYTE : datatype;
}

/* Around a blocking call, during which another thread of the rank may free its communicator or its
 * datatype. The layout is a datatype's, or NULL. */

static ALWAYS_INLINE void hold_arguments(const struct mpi_rank *self, struct mpi_comm *comm,
                                         const struct layout *layout)
{
    if (unlikely(self->core->threaded)) {
        mpi_comm_retain(comm);
        if (layout)
            datatype_retain(datatype_of_layout(layout));
    }
}

static ALWAYS_INLINE void release_arguments(struct mpi_rank *self, struct mpi_comm *comm,
                                            const struct layout *layout)
{
    if (unlikely(self->core->threaded)) {
        if (comm->references == 1)
            mpi_blame_departing(&comm->object);
        if (layout)
            datatype_release(datatype_of_layout(layout));
        mpi_comm_release(self, comm);
    }
}

static inline void status_of_arrival(MPI_Status *status, const struct mpi_comm *comm,
                                     struct arrival arrival)
{
    int source = arrival.source < 0 ? arrival.source : arrival.source - comm->peers.first;
    status_fill(status, source, arrival.tag, arrival.bytes);
}

static ALWAYS_INLINE void begin_send(struct mpi_comm *comm, struct send *send, struct endpoint to,
                                     enum send_mode mode)
{
    if (unlikely(is_nobody(to.address)))
        operation_skip(&send->operation, comm->core);
    else
        send_start(comm->core, send, to.view, to.address, mode);
}

static ALWAYS_INLINE void begin_receive(struct mpi_comm *comm, struct receive *receive,
                                        struct endpoint from)
{
    if (likely(!is_nobody(from.address))) {
        receive_start(comm->core, receive, from.view, from.address);
        return;
    }
    operation_skip(&receive->operation, comm->core);
    receive->buffer = from.view;
    receive->arrival = (struct arrival){MPI_PROC_NULL, MPI_ANY_TAG, 0};
}

/* The status and error of a receive that is done. */
static ALWAYS_INLINE int end_receive(const struct mpi_comm *comm, struct receive *receive,
                                     MPI_Status *status)
{
    if (status != MPI_STATUS_IGNORE) {
        struct arrival arrival = receive->arrival;
        arrival.bytes = min_size(arrival.bytes, view_bytes(receive->buffer));
        status_of_arrival(status, comm, arrival);
        status_set_cancelled(status, receive->operation.cancelled);
    }
    int error = operation_result(&receive->operation);
    return unlikely(error == CONVENE_ERR_MISMATCH) ? MPI_ERR_TYPE : from_core(error);
}

/* For a rank that leaves: releases the senders of messages that it claimed and never received. */
void mpi_messages_drop_claimed(struct mpi_rank *self);

#endif
