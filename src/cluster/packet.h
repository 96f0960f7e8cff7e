/* What processes tell each other: everything but the bulk of large messages and collectives.
 *
 * Packets from one process to another arrive in order, whatever their length. A rank's departure is
 * therefore heard of after its last message. */
#ifndef CONVENE_CLUSTER_PACKET_H
#define CONVENE_CLUSTER_PACKET_H

#include "cluster/process.h"

/* Bulk data takes the others. */
enum { PACKET_TAG = 0 };

enum packet_kind {
    /* message.c: `serial` is the offer's. */
    PACKET_MESSAGE,
    PACKET_OFFER,
    PACKET_ACCEPT,
    PACKET_WITHDRAW,
    PACKET_WITHDRAWN,
    /* round.c and span.c: about a team, and `serial` is one of its rounds. */
    PACKET_MANIFESTS,
    PACKET_DEPARTURE,
    PACKET_INTERRUPTION,
    /* ending.c: `serial` is a failure's depth. */
    PACKET_FAILURE,
    PACKET_BREAKAGE,
    PACKET_FINISHED,
    /* standstill.c: `serial` is an inquiry's. */
    PACKET_INQUIRY,
    PACKET_ANSWER,
    PACKET_VERDICT,
};

struct header {
    enum packet_kind kind;
    int value;        /* a member, tag, error or distance, as the kind needs */
    uint64_t context; /* of a team */
    uint64_t serial;
    size_t bytes; /* of the payload */
};

struct packet {
    struct list link;
    int peer;     /* the process at the other end */
    int unlanded; /* fragments, when it is being sent */
    int holders;
    uint64_t mark; /* see packets_mark() */
    size_t room;   /* as allocated */
    /* From here on it travels. */
    _Alignas(max_align_t) struct header header;
    _Alignas(max_align_t) char payload[];
};

int packets_open(struct process *process);
void packets_close(struct process *process);

/* What cannot be made, sent or received breaks the job; these two then give NULL. */
struct packet *packet_create(struct process *process, struct header header);
struct packet *packet_copy(struct process *process, const struct packet *packet);

/* A new packet has one holder. These let go of one, and of each in a list. */
void packet_release(struct process *process, struct packet *packet);
void packets_release(struct process *process, struct list *packets);

/* Takes one holder's place, and says whether the transport took it. */
bool packet_send(struct process *process, int to, struct packet *packet);

/* These send a copy of `payload`, which has `header.bytes`. Even a broken job needs such packets to
 * end, so they wait for memory as long as its grace lasts, and ask the transport twice. */
void packet_send_copy(struct process *process, int to, struct header header, const void *payload);
void packet_send_to_all(struct process *process, struct header header, const void *payload);

/* Whether those who send to a process should wait rather than fill the memory. They are woken when
 * that ends. */
bool packets_are_backed_up(const struct process *process, int to);

/* Stands for all packets that have been sent so far. */
static inline uint64_t packets_mark(const struct process *process)
{
    return process->tally.stirrings;
}

/* Whether those of them that are for one process have left. If not, ranks are woken when more do.
 */
bool packets_have_left(struct process *process, int to, uint64_t mark);

/* The next packet or NULL. It lasts until the next call. */
const struct packet *packet_receive(struct process *process);

/* Frees the packets that have left, and says whether there were any. */
bool packets_reap(struct process *process);

#endif
