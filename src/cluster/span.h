/* What a process knows of a team that spans processes. A team within one process has no span, and
 * runs on the usual engines. */
#ifndef CONVENE_CLUSTER_SPAN_H
#define CONVENE_CLUSTER_SPAN_H

#include "cluster/packet.h"

/* The team's processes are its places, numbered in the order of their first members. */
struct span {
    uint64_t context; /* the team's, and the same in every process; first, as the key */
    struct process *process;
    struct team *team;
    int place, places;
    int *processes; /* by place */
    int *place_of;  /* by member */
    int *seated;    /* the members, place by place */
    int *seat_of;   /* by member: where it is among those of its place */
    int *starts;    /* by place, and one more: where its members are in `seated` */

    uint64_t launched;     /* the last round that every local member has begun */
    struct round **rounds; /* unfinished ones, by number modulo `capacity` */
    size_t capacity;
    int attended; /* of those, how many a local member has begun */
    int departed;
};

/* The members in one place, in order. */
struct party {
    const int *members;
    int count;
};

static inline struct party span_party(const struct span *span, int place)
{
    return (struct party){span->seated + span->starts[place],
                          span->starts[place + 1] - span->starts[place]};
}

static inline bool span_holds(const struct span *span, int member)
{
    return span->place_of[member] == span->place;
}

/* Gives a new team its span if it needs one, and `context`. False without memory. */
bool span_attach(struct process *process, struct team *team, uint64_t context);

/* Lets go of the team if nothing more can happen in it. */
void span_retire_if_idle(struct span *span);
void spans_destroy(struct process *process);

void span_hear(struct process *process, const struct packet *packet);

void span_depart(struct convene_comm *comm);
void span_interrupt(struct team *team, int error);

#endif
