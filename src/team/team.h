/* A team is the state that a communicator's ranks share; a convene_comm is one rank's part of it.
 *
 * A team lives until its last member lets go, so a rank may free its communicator while others are
 * still inside a call. Its collectives are numbered from 1, and each is called a round. */
#ifndef CONVENE_TEAM_TEAM_H
#define CONVENE_TEAM_TEAM_H

#include "team/rank.h"

/* Messages on different lanes of a team never match. Users' messages take lane 0. */
enum {
    TEAM_LANES = 8,
    LANE_ALGORITHM = TEAM_LANES - 1,
    LANE_CORRECTED_BCAST = TEAM_LANES - 2,
    LANE_IRREVOCABLE = TEAM_LANES - 3 /* stays open when the team is revoked */
};

/* Some consecutive members of a team. */
struct range {
    int first, count;
};

static inline bool range_has(struct range range, int member)
{
    return member >= range.first && member < range.first + range.count;
}

/* Stands in for a borrowed buffer that lies in another process. */
struct copy {
    struct copy *older;
    _Alignas(max_align_t) char data[];
};

/* A rank's way through one lap of the ring; see team/ring.h. */
enum { SHORT_RING_LAPS = 2, LONG_RING_LAPS = 8 };
struct lap_progress {
    uint16_t left;       /* rounds */
    uint16_t unverified; /* a bit for each round that it left without seeing every rank */
};

/* Only its rank touches it. */
struct convene_comm {
    _Alignas(CACHE_LINE) struct team *team;
    struct rank *rank;
    int index;          /* its number in the team */
    int size;           /* of the team */
    struct range peers; /* the whole team or, in an intercommunicator, the other group */
    uint64_t started;   /* rounds */
    uint64_t posted;    /* rounds; behind `started` while the ring is full */
    struct ring *ring;  /* the team's, once this rank has seen it */
    bool has_express;   /* see coll/express.c */
    struct lap_progress laps[LONG_RING_LAPS];
    int references;              /* the handle, and each operation that is pending on it */
    int lane;                    /* of the native API's messages: 0, except within an algorithm */
    unsigned broadcasts;         /* corrected ones begun */
    int acknowledged;            /* deaths; see team/faults.h */
    uint64_t votes;              /* cast; see coll/ballot.h */
    bool freed;                  /* the handle is gone */
    struct list link;            /* in rank->comms */
    struct list pending;         /* nonblocking collectives, oldest first */
    struct task task;            /* advances them */
    struct convene_comm *parent; /* for convene_parent(); its team is kept allocated */
    struct copy *copies;         /* what convene_borrow() has made, newest first */
    struct call origin;          /* that made it */
    struct call departure;       /* in which the rank departed; others read it once it is `gone` */
};

struct member {
    struct rank *rank;
    _Atomic bool gone; /* it starts nothing more in this team */
    _Atomic int death; /* 0, or its place in the order of the team's deaths */
};

/* Why a team's later rounds fail. */
struct closure {
    int error;
    int culprit;   /* the member that left, or -1 */
    char *message; /* from malloc; NULL for a departure */
    bool reported; /* some call has failed with it */
};

#define TEAM_OPEN UINT64_MAX
#define TEAM_CLOSING (UINT64_MAX - 1)

struct team {
    struct job *job;
    int size;
    bool counted; /* arrivals go through a counter; otherwise every rank reads every slot */
    _Atomic bool is_troubled, is_revoked; /* see team/faults.h */
    uint64_t context;                     /* unique in the job, and a multiple of TEAM_LANES */
    struct span *span; /* from malloc, if some members are remote; see team/bridge.h */
    struct member *members;
    struct convene_comm *comms;
    struct sleepers *sleepers; /* the members, by bell */
    int sleeper_count;
    struct ring *_Atomic ring; /* made by the first collective, so that an idle team is small */
    flag last_round;           /* TEAM_OPEN, TEAM_CLOSING, or the last round that can complete */
    _Atomic int gone_count, dead_count;

    _Alignas(CACHE_LINE) _Atomic int references;
    pthread_mutex_t closure_lock;
    struct closure closure;
    int revoker;              /* published by `is_revoked` */
    struct list link;         /* in job->entrusted */
    _Atomic int members_told; /* see mpi/communicator/joining.c */
    pthread_mutex_t ballot_lock;
    struct list ballots;     /* undecided; each is from malloc and begins with its link */
    struct list musters;     /* under the same lock; see mpi/communicator/muster.h */
    int *_Atomic by_rank_id; /* members sorted for team_index_of(), made on first use */
};

/* A team of the job's ranks `ids`, in that order; NULL `ids` means 0 to size - 1. If `first_group`
 * is not 0, that many members form one side of an intercommunicator and the rest the other. Any
 * thread may create it, and each member must then adopt its communicator. NULL without memory. */
struct team *team_create(struct job *job, int size, const int *ids, int first_group);

/* Frees a team that no member is using, whatever its references. */
void team_discard(struct team *team);

/* Gives the member its communicator, with one reference. Called by that member. */
struct convene_comm *team_adopt(struct team *team, int index);

static inline void comm_retain(struct convene_comm *comm)
{
    comm->references++;
}

/* With the last reference the rank departs from the team. */
void comm_release(struct convene_comm *comm);

/* Says that the rank starts nothing more here, and releases with an error those who wait for it. */
void comm_depart(struct convene_comm *comm);

/* Whether member `peer` has departed or, if `peer` is negative, all that could send to this rank.
 */
bool comm_peers_have_gone(const struct convene_comm *comm, int peer);

void team_retain(struct team *team);
void team_release(struct team *team);

static inline bool comm_is_inter(const struct convene_comm *comm)
{
    return comm->peers.count != comm->size;
}

/* The rank's number within its own group. */
static inline int comm_own_number(const struct convene_comm *comm)
{
    return comm->index -
           (comm->index >= comm->peers.first + comm->peers.count ? comm->peers.count : 0);
}

/* The member that is the job's rank `id`, or -1. */
int team_index_of(struct team *team, int id);

/* Call after raising a flag that any member may be waiting for. */
static inline void team_wake(const struct team *team)
{
    for (int i = 0; i < team->sleeper_count; i++)
        bell_ring(team->sleepers[i]);
}

/* Fails every round that some member has not yet posted, now and later, with `error` and this
 * thread's message. Any thread may call it at any time. Rounds that all have posted complete. */
void team_interrupt(struct team *team, int error);

/* The middle of team_interrupt(), with the closure lock held. */
void team_close_at_once(struct team *team, struct closure closure);

/* Like team_interrupt(), for the rounds after `round`, where whoever calls knows which can still
 * complete. */
void team_close_after(struct team *team, uint64_t round, int error);

/* Sets this thread's message to why the team is closed, and returns the error. */
COLD int team_closure_error(struct team *team);

/* The same for one of its members, to whom a revocation or a death matters most. */
COLD int comm_closure_error(const struct convene_comm *comm);

#endif
