/* Something that a rank has started and must complete: a collective, a send or a receive.
 *
 * An operation lies in its caller's memory (the stack, for a blocking call), and stays in place
 * with its buffers, layouts and communicator until it is done. Then it may be started again. */
#ifndef CONVENE_REQUEST_OPERATION_H
#define CONVENE_REQUEST_OPERATION_H

#include "request/wait.h"
#include "team/faults.h"
#include "team/instrument.h"

/* Which struct an operation is part of, so that reports and instruments can read its arguments. */
enum operation_type {
    OPERATION_OTHER,
    OPERATION_SEND,
    OPERATION_RECEIVE,
    OPERATION_PROBE,
    OPERATION_COLLECTIVE,
    OPERATION_VOTE,
    OPERATION_MUSTER
};

struct operation_kind {
    enum operation_type type;
    /* Takes it as far as it can go without waiting. */
    void (*step)(struct operation *operation);
    /* Whether the ranks that could complete it have all gone. May be NULL. */
    bool (*is_stranded)(struct operation *operation);
    /* Finishes it, as cancelled, unless a peer has taken it up. May be NULL. */
    void (*cancel)(struct operation *operation);
    /* Ends the sentence "rank 3 has finished without...", if it can be stranded. */
    const char *peer_must;
};

struct operation {
    const struct operation_kind *kind;
    struct convene_comm *comm;
    int peer; /* the member that a send or receive names; negative if there is none */
    bool done;
    bool cancelled;
    bool is_irrevocable; /* as a message on LANE_IRREVOCABLE is */
    bool is_watched;     /* instruments have been told that it began, and not yet that it ended */
    int error;
    char *message; /* explains `error`, until operation_result() takes it */
    struct call origin;
    struct loan *loan; /* in a strict job; see check/loan.h */
};

static inline void operation_begin(struct operation *operation, const struct operation_kind *kind,
                                   struct convene_comm *comm, int peer)
{
    const volatile struct call *call = &comm->rank->call; /* see view_assign() */
    *operation = (struct operation){
        .kind = kind, .comm = comm, .peer = peer, .origin = {call->name, call->site}};
}

static inline bool operation_is_barred(const struct operation *operation)
{
    const struct convene_comm *comm = operation->comm;
    return comm_is_barred(comm) &&
           (!operation->is_irrevocable || member_is_dead(comm->team, comm->index));
}

/* In a job with instruments, once its arguments are in place. An error refuses it. */
static inline int operation_watch(struct operation *operation)
{
    operation->is_watched = true;
    return instruments_tell(operation->comm->rank->job, operation, OPERATION_BEGINS);
}

static inline void operation_note(struct operation *operation, enum operation_event event)
{
    if (unlikely(operation->is_watched))
        instruments_tell(operation->comm->rank->job, operation, event);
}

/* An `error` is explained by this thread's message. */
static inline void operation_finish(struct operation *operation, int error)
{
    operation->done = true;
    operation->error = error;
    if (unlikely(error))
        operation->message = error_take();
}

/* For one whose result nobody will ask for. */
static inline void operation_disown(struct operation *operation)
{
    operation_note(operation, OPERATION_DISOWNED);
    operation->is_watched = false;
}

COLD int operation_result_by_detour(struct operation *operation);

/* Returns a finished operation's error, and makes its explanation this thread's message. Call it
 * once for each start. */
static inline int operation_result(struct operation *operation)
{
    if (likely(!operation->error && !operation->is_watched))
        return CONVENE_OK;
    return operation_result_by_detour(operation);
}

/* Steps it and says whether it is done. Receives also need rank_progress(). */
static inline bool operation_test(struct operation *operation)
{
    if (!operation->done)
        operation->kind->step(operation);
    return operation->done;
}

/* Withdraws it if that is still possible, and then `cancelled` is set. */
static inline void operation_cancel(struct operation *operation)
{
    if (!operation->done && operation->kind->cancel)
        operation->kind->cancel(operation);
}

/* If the ranks that it needs have gone, finishes it with CONVENE_ERR_RANK_LEFT. Says whether it is
 * done. Waiting does this by itself; until then a program may still mean to cancel. */
bool operation_give_up_if_stranded(struct operation *operation);

/* For a step of a send, receive or probe in a troubled team: fails it if it is barred, or its peer
 * is dead. Unlike a peer that has finished, that is reported to a program that only tests. */
COLD void operation_heed_faults(struct operation *operation);

/* Whether it is a receive from any source that has found nothing, while a death is not
 * acknowledged. A blocking one fails then, but a request is reported and stays pending. */
COLD bool operation_is_held_up_by_death(struct operation *operation);

static inline bool operation_is_held_up(struct operation *operation)
{
    return !operation->done && team_is_troubled(operation->comm->team) &&
           operation_is_held_up_by_death(operation);
}

COLD int fail_as_held_up(const struct operation *operation);

/* Has it fail with `error` and this thread's message, which it keeps, unless a peer has taken it
 * up. A collective fails at its next step, as do all later ones of its team. */
COLD void operation_abandon(struct operation *operation, int error);

void operation_wait_pending(struct operation *operation);

/* Waits until it is done. */
static inline void operation_wait(struct operation *operation)
{
    if (!operation->done)
        operation_wait_pending(operation);
}

/* For a request that is not done: waits until it is done or held up. */
void operation_wait_as_request(struct operation *operation);

/* The same for one of `all`, and returns NULL. If another is held up first, or has failed for a
 * death or a revocation, it returns that: the program may have to recover before this one can
 * complete. */
struct operation *operation_wait_among(struct operation *operation, const struct operations *all);

/* Waits until one is done or held up, and returns its index. `at` gives the operation at an index,
 * or NULL for one to skip; at least one is not NULL. */
size_t operation_wait_any(struct rank *rank, size_t count,
                          struct operation *(*at)(void *set, size_t index), void *set);

#endif
