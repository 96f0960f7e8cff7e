/* Collectives, as the native API and the MPI bindings start them.
 *
 * The caller checks its own arguments and describes the call; the engines check that ranks agree.
 */
#ifndef CONVENE_COLL_COLLECTIVE_H
#define CONVENE_COLL_COLLECTIVE_H

#include "data/reducer.h"
#include "request/operation.h"
#include "team/ring.h"

/* X(kind, name, engine) */
#define FOR_EACH_COLLECTIVE(X)                            \
    X(BARRIER, "barrier", barrier)                        \
    X(BCAST, "bcast", exchange)                           \
    X(GATHER, "gather", exchange)                         \
    X(SCATTER, "scatter", exchange)                       \
    X(ALLGATHER, "allgather", exchange)                   \
    X(ALLTOALL, "alltoall", exchange)                     \
    X(NEIGHBOR_ALLGATHER, "neighbor allgather", exchange) \
    X(NEIGHBOR_ALLTOALL, "neighbor alltoall", exchange)   \
    X(REDUCE, "reduce", fold)                             \
    X(ALLREDUCE, "allreduce", fold)                       \
    X(REDUCE_SCATTER, "reduce-scatter", fold)             \
    X(SCAN, "scan", fold)                                 \
    X(EXSCAN, "exscan", fold)                             \
    X(SPLIT, "split", split)                              \
    X(PREDECESSORS, "predecessors", barrier)              \
    X(BORROW, "borrow", barrier)                          \
    X(GIVE_BACK, "give back", barrier)

#define COLLECTIVE_ENUMERATOR(kind, name, engine) COLL_##kind,
enum collective_kind { FOR_EACH_COLLECTIVE(COLLECTIVE_ENUMERATOR) };

/* In an intercommunicator, the root as given by the other ranks of the root's own group. */
enum { ROOT_ELSEWHERE = -1 };

/* Where a rank's blocks go in a neighbour collective: block i of its send buffer (or the only one)
 * becomes block `arrivals[i]` of member `targets[i]`. A negative target is skipped. */
struct neighbours {
    int count;
    const int *targets;
    const int *arrivals;
};

/* One rank's arguments. Other ranks read them. Members are numbered as in the team. */
struct collective_call {
    /* A bcast gives its buffer as both. A side that this rank does not use may be left zero, except
     * that a reduction needs the count and layout in both. A reduce-scatter gives its block's
     * count in both or, in the v form, the counts in `send.spread` and its own in `recv`. */
    struct blocks send, recv;
    enum collective_kind kind;
    int root;       /* 0 where there is none */
    bool in_place;  /* then `send` (in a scatter, `recv`) is derived from the other side */
    bool irregular; /* a v or w form: set on every rank, with or without a spread */
    /* If nonzero, this rank's arguments are bad and only `kind` is read. It takes part so that all
     * get an error; its own is this code, with the thread's current message. */
    int refusal;
    union {
        struct {
            struct reducer reducer;
            const void *initial; /* scans only; may be NULL */
            void *total;         /* scans only; may be NULL */
        };
        const struct neighbours *neighbours;
        /* A split leaves its new communicator in `part`: NULL for a negative colour, or for one
         * that only one side of an intercommunicator gives. `merge` joins the two sides. */
        struct {
            int colour, key;
            bool merge, out_of_memory;
            struct convene_comm *part;
        };
    };
};

struct collective {
    struct collective_call call;
    /* The rest is set when it starts. */
    struct operation operation;
    struct signature signature;
    struct posting posting; /* the engine fills in what it will read */
    const struct engine *engine;
    uint64_t round;
    enum { ROUND_UNPOSTED, ROUND_POSTED, ROUND_WORKING } phase;
    bool is_staged;       /* the data goes through the slots; see engine.h */
    bool is_awaited;      /* some member may be waiting for this rank's slot alone */
    bool needs_all;       /* it cannot finish until every member has posted */
    bool arrived_last;    /* in a counted team, and it has yet to open the meeting */
    struct range sources; /* the members whose staged data it collects */
    struct range unheard; /* the members whose slots it still waits for */
    size_t staged_bytes;  /* what it leaves in its slot */
    size_t work_bytes;    /* roughly what the whole team moves, if not staged */
    int error;            /* found before it can leave, and explained by operation.message */
    void *scratch;
    struct list link; /* in comm->pending */
};

/* The four ways of collective_run(). */
extern int (*const express_lanes[])(struct convene_comm *comm, struct collective *collective);
int collective_run_on_engine(struct convene_comm *comm, struct collective *collective);
int collective_run_across(struct convene_comm *comm, struct collective *collective);
COLD int substitute_run(struct convene_comm *comm, struct collective *collective);

/* Has the engine take over a call whose round has been posted by an express lane. */
int collective_resume(struct convene_comm *comm, struct collective *collective);

/* Runs `collective->call` to its end, and returns its error. */
static inline int collective_run(struct convene_comm *comm, struct collective *collective)
{
    if (likely(comm->has_express))
        return express_lanes[collective->call.kind](comm, collective);
    if (unlikely(comm->team->span))
        return collective_run_across(comm, collective);
    return unlikely(comm->rank->job->substitutes) ? substitute_run(comm, collective)
                                                  : collective_run_on_engine(comm, collective);
}

/* Starts `collective->call` without waiting; complete `collective->operation`. */
void collective_start(struct convene_comm *comm, struct collective *collective);

const char *collective_name(enum collective_kind kind);

#endif
