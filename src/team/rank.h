/* A job is a set of ranks that started together; its teams are drawn from them. */
#ifndef CONVENE_TEAM_RANK_H
#define CONVENE_TEAM_RANK_H

#include <pthread.h>

#include "os/error.h"
#include "os/list.h"
#include "sync/backoff.h"
#include "sync/bell.h"
#include "sync/flag.h"

struct job;
struct operation;
struct rank;
struct team;

struct virtual_clock;

/* What the engines call in the layers above them. */
struct job_hooks {
    /* Called by a team's last member to depart. */
    void (*team_ended)(struct team *team);
    /* Called while no rank runs: sets `verdict` and fails the calls that wait. */
    void (*no_rank_can_go_on)(struct job *job);
    /* Adds to this thread's message what helps to mend an operation that has failed. */
    void (*explain_failure)(const struct operation *operation);
    /* Only with a virtual clock: logp_advance(), logp_note_poll() and logp_has_news(). */
    bool (*advance_time)(struct virtual_clock *clock);
    void (*note_poll)(struct rank *rank);
    bool (*has_news)(const struct virtual_clock *clock);
};

struct job {
    int size;
    int processors;         /* that it can keep busy */
    enum patience patience; /* PATIENCE_SPIN only if each rank has a processor */
    bool early_leave;       /* a rank may leave a collective once its part is done, as in MPI */
    convene_options options;
    struct instrument *instruments;  /* see team/instrument.h */
    struct substitutes *substitutes; /* see coll/substitute.h */
    struct virtual_clock *clock;     /* see p2p/logp.h */
    struct schedule *schedule;       /* if it is seeded; see request/schedule.h */
    struct strict *strict;           /* if it is strict; see check/strict.h */
    struct trace *trace;             /* if it is recorded; see trace/trace.h */
    struct bridge *bridge;           /* if it has other processes; see team/bridge.h */
    struct executioner *executioner; /* if it kills ranks; see job/kill.h */
    struct rank *ranks;
    struct bell *bells;
    struct mailbox *mailboxes;
    struct team *world;
    convene_team *joinable;             /* if it runs on threads that the caller already has */
    _Atomic(struct rank *) failed_body; /* of a native run: the first rank whose body failed */
    const struct job_hooks *hooks;
    /* Under MPI: ends the job from inside a call, with `error` and this thread's message. */
    void (*end)(struct rank *rank, int error);
    /* Kills a rank that is entered, and stops its thread if that is one that can be stopped. */
    void (*die)(struct rank *rank);

    _Alignas(CACHE_LINE) _Atomic uint64_t teams_created;
    _Atomic int references;
    flag ranks_left;
    _Atomic int finding;        /* the first mistake that no call could report; see job_finding() */
    char *finding_message;      /* published by `ranks_left` */
    pthread_mutex_t fault_lock; /* held while deaths are entered or listed; see team/faults.h */
    struct list entrusted;      /* teams; also under that lock */
    _Atomic bool has_seen_faults;  /* a death or a revocation */
    _Atomic bool is_death_noticed; /* some survivor has been told of one */

    _Alignas(CACHE_LINE) _Atomic uint64_t stalls; /* see request/stall.h */
    pthread_mutex_t freezer; /* held while `stalls` is frozen; guards the two below */
    bool has_verdict;        /* it has happened that no rank could go on */
    char *verdict;           /* the report */
};

/* Background work, advanced whenever its rank waits or polls for anything. */
struct task {
    struct list link;
    /* Never waits, and says whether it got anywhere. It may remove its own task, but no other. */
    bool (*advance)(struct task *task);
};

/* The public function that a rank is in. */
struct call {
    const char *name;
    const void *site; /* its return address */
};

enum { AWAIT_NOBODY = -1, AWAIT_ANYBODY = -2 };

struct rank {
    /* Read by other ranks, and all but constant. */
    struct job *job;
    int id;
    struct sleepers sleeper;
    struct mailbox *mailbox;
    bool is_remote; /* it stands in for a rank of another process */
    _Atomic bool left;
    _Atomic bool is_dead, is_buried; /* see job/kill.h */
    _Atomic int live_threads; /* that it has started, directly or not; kept by launch/threads.c */
    _Atomic int awaited; /* while it sleeps: whose departure it must hear of; see struct wait */

    struct presence presence;

    /* The rank's own. If `threaded`, they are guarded by `lock`, as is all that the rank owns. */
    _Alignas(CACHE_LINE) struct call call;
    union {
        struct {
            bool threaded; /* several threads may call at once; set by the rank before they do */
            bool instrumented; /* the job has instruments */
        };
        uint16_t takes_detour; /* both at once, so that a call tests one word */
    };
    unsigned vain_polls;
    int waiting_threads; /* in rank_wait_for() */
    bool is_stalled;
    struct list sleeps;
    struct list tasks;
    struct list comms;
    struct list requests;       /* native ones that are not yet completed */
    struct list spent_requests; /* blocks from malloc that begin with their link, oldest first */
    int spent_count;
    struct leftovers *leftovers; /* see check/leftovers.h; published by `ranks_left` */
    pthread_mutex_t lock;        /* held between rank_enter() and rank_exit(), unless suspended */
};

COLD void rank_enter_by_detour(struct rank *rank, struct call call);
COLD void rank_exit_by_detour(struct rank *rank);

/* Every public call that touches a rank's state lies between these two. They do not nest. */
static inline void rank_enter(struct rank *rank, struct call call)
{
    if (unlikely(rank->takes_detour))
        rank_enter_by_detour(rank, call);
    else
        rank->call = call;
}

static inline void rank_exit(struct rank *rank)
{
    if (unlikely(rank->takes_detour))
        rank_exit_by_detour(rank);
}

/* Between these two a call goes on but lets go of the rank, so that other calls may be made: by
 * another thread, or by a callback. */
static inline struct call rank_suspend(struct rank *rank)
{
    struct call call = rank->call;
    if (unlikely(rank->threaded))
        pthread_mutex_unlock(&rank->lock);
    return call;
}

static inline void rank_resume(struct rank *rank, struct call call)
{
    if (unlikely(rank->threaded))
        pthread_mutex_lock(&rank->lock);
    rank->call = call;
}

/* Expands in the public function itself. */
#define THIS_CALL ((struct call){__func__, __builtin_return_address(0)})

/* For a mistake that no error handler can mend. An MPI job ends here; otherwise returns `error`. */
static inline int rank_fail_fatally(struct rank *rank, int error)
{
    if (rank->job->end)
        rank->job->end(rank, error);
    return error;
}

/* Call after raising a flag that `rank` may be waiting for. */
static inline void rank_wake(const struct rank *rank)
{
    bell_ring(rank->sleeper);
}

#endif
