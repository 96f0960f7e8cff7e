#include "mpi/communicator/muster.h"

#include "request/operation.h"

enum muster_state { GATHERING, DECIDED, BROKEN_UP };

/* One rank's part, on its stack. The team's `ballot_lock` guards the links and the count. */
struct attendance {
    struct operation operation;
    const struct muster_call *call;
    struct list link; /* in the team's `musters`, for the first to come */
    struct list ring; /* of all that have come, with no head */
    int arrivals;     /* how many those are, for the first to come */
    int deaths_seen;
    flag state; /* publishes the result; once it is raised, no other rank looks at this again */
    struct team_result result;
    char *message; /* explains the result's error */
};

static bool calls_agree(const struct muster_call *a, const struct muster_call *b)
{
    return a->purpose == b->purpose && a->tag == b->tag && a->count == b->count &&
           a->first_group == b->first_group && a->quorum == b->quorum &&
           memcmp(a->ids, b->ids, (size_t)a->count * sizeof *a->ids) == 0;
}

static struct attendance *next_in_ring(const struct attendance *attendance)
{
    return container_of(attendance->ring.next, struct attendance, ring);
}

/* Whether another thread of the newcomer's rank has come. Looking takes long, so few ranks do. */
static bool has_namesake(const struct attendance *first, const struct attendance *newcomer)
{
    if (!newcomer->operation.comm->rank->threaded)
        return false;
    const struct attendance *each = first;
    do {
        if (each->operation.comm == newcomer->operation.comm)
            return true;
    } while ((each = next_in_ring(each)) != first);
    return false;
}

static void dismiss(struct attendance *attendance, enum muster_state state,
                    struct team_result result)
{
    struct rank *rank = attendance->operation.comm->rank;
    list_remove(&attendance->link);
    list_remove(&attendance->ring);
    attendance->result = result;
    attendance->message = result.error ? strdup(convene_error_message()) : NULL;
    flag_raise(&attendance->state, state);
    rank_wake(rank);
}

/* With the lock held. */
static void dismiss_all(struct attendance *own, enum muster_state state, struct team_result result)
{
    while (next_in_ring(own) != own)
        dismiss(next_in_ring(own), state, result);
    dismiss(own, state, result);
}

/* A member that it needs and that has gone, or -1. A dead one comes first. */
static int find_lost(const struct attendance *attendance)
{
    const struct convene_comm *comm = attendance->operation.comm;
    int lost = -1;
    if (atomic_load(&comm->team->gone_count) == 0 && !team_has_dead(comm->team))
        return lost;
    for (int i = 0; i < attendance->call->count; i++) {
        int member = team_index_of(comm->team, attendance->call->ids[i]);
        if (member_is_dead(comm->team, member))
            return member;
        if (lost < 0 && comm_peers_have_gone(comm, member))
            lost = member;
    }
    return lost;
}

static bool is_hopeless(const struct attendance *attendance)
{
    return operation_is_barred(&attendance->operation) || find_lost(attendance) >= 0;
}

/* With the lock held. */
static void join(struct attendance *own)
{
    struct team *team = own->operation.comm->team;
    struct attendance *first = own;
    list_for_each (link, &team->musters) {
        struct attendance *host = container_of(link, struct attendance, link);
        if (calls_agree(host->call, own->call) && !has_namesake(host, own)) {
            first = host;
            break;
        }
    }
    if (first == own)
        list_append(&team->musters, &own->link);
    else
        list_append(&first->ring, &own->ring);

    if (is_hopeless(own))
        dismiss_all(own, BROKEN_UP, (struct team_result){0});
    else if (++first->arrivals == own->call->quorum)
        dismiss_all(own, DECIDED, own->call->decide(team->job, own->call, first->call));
}

/* Unless it has been decided. Says whether it is broken up. */
static bool break_up(struct attendance *attendance)
{
    struct team *team = attendance->operation.comm->team;
    pthread_mutex_lock(&team->ballot_lock);
    if (flag_read(&attendance->state) == GATHERING)
        dismiss_all(attendance, BROKEN_UP, (struct team_result){0});
    pthread_mutex_unlock(&team->ballot_lock);
    return flag_read(&attendance->state) == BROKEN_UP;
}

static COLD int fail_as_broken_up(const struct attendance *attendance)
{
    const struct convene_comm *comm = attendance->operation.comm;
    if (operation_is_barred(&attendance->operation))
        return fail_as_barred(comm);
    int lost = find_lost(attendance);
    if (lost >= 0)
        return fail_for_absence(comm, lost, "joining this call");
    return fail(CONVENE_ERR_RANK_LEFT, "another rank has given up waiting in this call");
}

/* Each rank watches for the departure of only the next, so that none wakes them all. */
static void step(struct operation *operation)
{
    struct attendance *attendance = container_of(operation, struct attendance, operation);
    int deaths = atomic_load(&operation->comm->team->dead_count);
    bool has_news = deaths != attendance->deaths_seen || operation_is_barred(operation) ||
                    comm_peers_have_gone(operation->comm, operation->peer);
    attendance->deaths_seen = deaths;
    if (has_news && is_hopeless(attendance))
        break_up(attendance);
    uint64_t state = flag_read(&attendance->state);
    if (state != GATHERING)
        operation_finish(operation, state == DECIDED ? CONVENE_OK : fail_as_broken_up(attendance));
}

static void cancel(struct operation *operation)
{
    operation->cancelled = break_up(container_of(operation, struct attendance, operation));
    operation_finish(operation, CONVENE_OK);
}

int muster_attend(struct convene_comm *comm, const struct muster_call *call, struct team **made)
{
    static const struct operation_kind attending = {OPERATION_MUSTER, .step = step,
                                                    .cancel = cancel};
    struct attendance own = {.call = call};
    operation_begin(&own.operation, &attending, comm, team_index_of(comm->team, call->next));
    own.operation.is_irrevocable = call->purpose == MUSTER_FROM_GROUPS;
    list_init(&own.link);
    list_init(&own.ring);
    int error = comm->rank->instrumented ? operation_watch(&own.operation) : CONVENE_OK;
    if (error) {
        operation_finish(&own.operation, error);
    } else {
        pthread_mutex_lock(&comm->team->ballot_lock);
        join(&own);
        pthread_mutex_unlock(&comm->team->ballot_lock);
    }
    operation_wait(&own.operation);
    *made = own.result.team;
    error = from_core(operation_result(&own.operation));
    return own.result.error ? error_restore(own.result.error, own.message) : error;
}
