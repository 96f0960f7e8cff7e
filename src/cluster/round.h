/* One collective call of a team that spans processes, as one process sees it.
 *
 * The local members gather, and the last of them sums their calls up in a manifest. The processes
 * then meet: each gets every manifest, in log2(places) steps. That is the barrier, and the check
 * that all ranks agree. A little data travels in the manifests, as a parcel from each member. More
 * is moved afterwards, by a plan. */
#ifndef CONVENE_CLUSTER_ROUND_H
#define CONVENE_CLUSTER_ROUND_H

#include "cluster/plan.h"
#include "cluster/span.h"
#include "coll/collective.h"

struct manifest {
    struct signature signature; /* of `spokesman` */
    uint64_t balance;           /* see call_balance() */
    uint32_t bytes;             /* with `contents`, and a multiple of its alignment */
    int spokesman;
    int tag;       /* for bulk data to this place */
    uint8_t error; /* then `contents` explains it */
    bool has_parcels, wants_total;
    _Alignas(max_align_t) char contents[];
};

enum phase { PHASE_GATHERING, PHASE_MEETING, PHASE_MOVING, PHASE_OVER };

struct round {
    struct span *span;
    uint64_t number;
    flag phase;             /* PHASE_OVER publishes all that members read without the lock */
    _Atomic int attendants; /* members that have begun it and not yet left */
    uint64_t balance;
    unsigned distance; /* of the meeting's next step */
    unsigned heard;    /* the distances of the steps that have arrived */
    uint64_t sent;     /* the packets_mark() of the last step */
    bool has_parcels;
    bool has_plan;
    struct fault fault;
    struct packet *own; /* holds the local manifest */
    /* A new round has zeros up to here. */
    struct list packets;               /* hold the others */
    size_t room;                       /* as allocated */
    struct collective **calls;         /* by seat */
    const struct manifest **manifests; /* by place */
    const char **inputs;               /* by member: its parcel, or what a plan folds */
    struct plan plan;                  /* not even zeroed unless it `has_plan` */
};

/* For a local member. */
static inline struct collective_call *round_call(const struct round *round, int member)
{
    return &round->calls[round->span->seat_of[member]]->call;
}

static inline struct route round_route(const struct round *round, int place)
{
    return (struct route){round->span->processes[place], round->manifests[place]->tag};
}

/* For the meeting's step at `distance`. */
static inline struct header round_header(const struct round *round, int distance, size_t bytes)
{
    return (struct header){PACKET_MANIFESTS, distance, round->span->context, round->number, bytes};
}

/* round.c */
void round_start(struct convene_comm *comm, struct collective *collective);
void round_hear(struct span *span, const struct packet *packet);
void rounds_destroy(struct span *span);

/* manifest.c. The first two need no lock. */

/* Fills in the signature, and both sides of a call that is in place. */
int call_sign(struct collective *collective);

/* In a call with varying counts: a hash of each block that the member sends, less one of each that
 * it expects. The members' balances cancel if they agree, so no process needs all the counts. */
uint64_t call_balance(struct collective *collective);

/* Makes the local manifest. */
void manifest_write(struct round *round);

/* From all the manifests: the round's error, if ranks disagree. */
int manifests_judge(const struct round *round);

/* parcel.c */

/* The bytes of a member's parcel, or SIZE_MAX if its data is too much for one. */
size_t parcel_bytes(const struct collective *collective);

/* Whether no other process has any use for this one's parcels. */
bool parcels_stay_here(const struct round *round);

/* Returns its end. */
char *parcel_write(const struct collective *collective, char *parcel);

/* Sets the round's `inputs`. */
void parcels_find(struct round *round);

/* Gives a member its result. It needs no lock. */
void parcels_deliver(const struct round *round, struct collective *collective);

/* split.c: from the parcels, leaves each local member's new communicator in its call. */
struct application {
    int colour, key;
    uint64_t context; /* for the new team, should this member come first in it */
};
struct application split_apply(const struct collective *collective);
int split_form_teams(const struct round *round);

/* exchange.c and fold.c */
void plan_exchange(struct round *round);
void plan_fold(struct round *round);

/* Adds the steps by which the bytes in `buffer` at place `root` reach `buffer` at all the others.
 */
void plan_spread(struct round *round, void *buffer, size_t bytes, int root);

#endif
