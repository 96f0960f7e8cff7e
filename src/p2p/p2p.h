/* Sends, receives and probes, as the native API and the MPI bindings start them. */
#ifndef CONVENE_P2P_P2P_H
#define CONVENE_P2P_P2P_H

#include "data/view.h"
#include "p2p/match.h"
#include "request/operation.h"

/* Whom a message goes to or comes from. A receive may use CONVENE_ANY_SOURCE and CONVENE_ANY_TAG.
 */
struct address {
    int peer; /* as numbered in the team */
    int tag;
    int lane; /* below TEAM_LANES */
};

/* What a receive or probe learns. */
struct arrival {
    int source; /* as numbered in the team */
    int tag;
    size_t bytes; /* as sent, even if the receive was too small */
};

enum send_mode {
    SEND_STANDARD,   /* buffered if small or to the sender itself, unless an option forbids */
    SEND_BUFFERED,   /* always buffered */
    SEND_SYNCHRONOUS /* completes only once it is matched */
};

struct send {
    struct operation operation;
    struct transfer *transfer; /* NULL if the message was buffered */
    struct offer *offer;       /* in its place, for a receiver in another process */
    uint64_t backlog;          /* then: the pile of overflow that the receiver must first take */
    struct view data;
    struct address to;
    bool is_held_back; /* it waits for its receive only because the job is strict or seeded */
};

struct receive {
    struct operation operation;
    struct view buffer;
    struct arrival arrival; /* valid once done, unless cancelled or stranded */
    struct transfer *transfer;
    struct match_entry entry;
};

/* A message that has arrived and has no receive yet. */
struct message;

struct probe {
    struct operation operation;
    struct match_key pattern;
    struct message *message;
};

/* Readies a new rank's mailbox, and has its waits read it. */
void mailbox_open(struct rank *rank);

/* The rest of the two functions below, which leave the buffer in the operation. */
void send_begin(struct convene_comm *comm, struct send *send, enum send_mode mode);
void receive_begin(struct convene_comm *comm, struct receive *receive, int peer, int tag, int lane);

/* Neither waits; complete `operation`, which may be done at once. A receive fails with
 * CONVENE_ERR_TRUNCATED after filling its buffer, or with CONVENE_ERR_MISMATCH if types differ. */
static ALWAYS_INLINE void send_start(struct convene_comm *comm, struct send *send, struct view data,
                                     struct address to, enum send_mode mode)
{
    view_assign(&send->data, data);
    send->to.peer = to.peer;
    send->to.tag = to.tag;
    send->to.lane = to.lane;
    send_begin(comm, send, mode);
}

static ALWAYS_INLINE void receive_start(struct convene_comm *comm, struct receive *receive,
                                        struct view buffer, struct address from)
{
    view_assign(&receive->buffer, buffer);
    receive_begin(comm, receive, from.peer, from.tag, from.lane);
}

/* Start and wait. `arrival` may be NULL. */
static ALWAYS_INLINE int send_run(struct convene_comm *comm, struct view data, struct address to,
                                  enum send_mode mode)
{
    struct send send;
    send_start(comm, &send, data, to, mode);
    operation_wait(&send.operation);
    return operation_result(&send.operation);
}

static ALWAYS_INLINE int receive_run(struct convene_comm *comm, struct view buffer,
                                     struct address from, struct arrival *arrival)
{
    struct receive receive;
    receive_start(comm, &receive, buffer, from);
    operation_wait(&receive.operation);
    if (arrival)
        *arrival = receive.arrival;
    return operation_result(&receive.operation);
}

/* The message that a receive would get, or NULL. The first advances the rank's tasks once. It is
 * valid until the rank next waits or exits. */
int probe_now(struct convene_comm *comm, struct address from, struct message **message);
int probe_wait(struct convene_comm *comm, struct address from, struct message **message);

struct arrival message_arrival(const struct message *message);

/* Hides a probed message from all matching, until message_receive() consumes it. False if its
 * sender has just cancelled it; then probe again. */
bool message_claim(struct convene_comm *comm, struct message *message);
void message_receive(struct convene_comm *comm, struct receive *receive, struct view buffer,
                     struct message *message);

#endif
