/* How a team stops: members depart, or somebody interrupts it.
 *
 * Ranks touch each other's buffers only in a round that all have posted. So all must take the same
 * view of whether a round goes ahead, or one would leave while another still reads its stack.
 * `last_round` is that view. A departure lowers it to the member's last round; later ones can never
 * be posted by all. An interruption first marks it TEAM_CLOSING and then looks at the slots, while
 * a rank first sees every slot and then looks at `last_round`: so either the interruption counts
 * that round in, or the rank sees the mark and waits for the decision. */
#include "team/bridge.h"
#include "team/faults.h"
#include "team/ring.h"

/* With the closure lock held, and `was` the last round before the caller took it. */
static void close_after(struct team *team, uint64_t was, uint64_t round, struct closure closure)
{
    if (round < was) {
        free(team->closure.message);
        team->closure = closure;
    } else {
        free(closure.message);
    }
    flag_raise(&team->last_round, round < was ? round : was);
}

void team_close_after(struct team *team, uint64_t round, int error)
{
    struct closure closure = {error, -1, strdup(convene_error_message()), false};
    pthread_mutex_lock(&team->closure_lock);
    close_after(team, flag_read(&team->last_round), round, closure);
    pthread_mutex_unlock(&team->closure_lock);
}

void team_close_at_once(struct team *team, struct closure closure)
{
    uint64_t was = flag_read(&team->last_round);
    flag_raise(&team->last_round, TEAM_CLOSING);
    close_after(team, was, ring_posted_by_all(atomic_load(&team->ring), team->size), closure);
}

void team_interrupt(struct team *team, int error)
{
    if (team->span) {
        team->job->bridge->interrupt(team, error);
        return;
    }
    struct closure closure = {error, -1, strdup(convene_error_message()), false};
    pthread_mutex_lock(&team->closure_lock);
    team_close_at_once(team, closure);
    pthread_mutex_unlock(&team->closure_lock);
    team_wake(team);
}

int team_closure_error(struct team *team)
{
    pthread_mutex_lock(&team->closure_lock);
    struct closure closure = team->closure;
    team->closure.reported = true;
    if (closure.culprit >= 0)
        convene_set_error(closure.error,
                          "rank %d has finished, or freed the communicator, without joining this "
                          "collective call",
                          closure.culprit);
    else
        error_restore(closure.error, closure.message ? strdup(closure.message) : NULL);
    pthread_mutex_unlock(&team->closure_lock);
    return closure.error;
}

int comm_closure_error(const struct convene_comm *comm)
{
    int error = team_closure_error(comm->team);
    if (comm_is_barred(comm))
        return fail_as_barred(comm);
    /* After a death, survivors leave because of it. */
    if (team_has_dead(comm->team) &&
        (error == CONVENE_ERR_RANK_LEFT || error == CONVENE_ERR_RANK_FAILED))
        return fail_for_death(comm, -1);
    return error;
}

/* Waking every sleeper at each departure would take time quadratic in the team's size. */
static void wake_those_awaiting(const struct team *team, int id)
{
    const struct job *job = team->job;
    for (int i = 0; i < team->sleeper_count; i++) {
        struct sleepers group = team->sleepers[i], awaiting = {group.bell, 0};
        const struct rank *ranks = &job->ranks[(group.bell - job->bells) * RANKS_PER_BELL];
        /* Partner of both loads: sleep_once(), which sets `awaited` before it arms the bell. */
        for (uint32_t bits = atomic_load(&group.bell->asleep) & group.bits; bits;
             bits &= bits - 1) {
            const struct rank *rank = &ranks[__builtin_ctz(bits)];
            int awaited = atomic_load(&rank->awaited);
            if (awaited == id || awaited == AWAIT_ANYBODY)
                awaiting.bits |= rank->sleeper.bits;
        }
        bell_ring(awaiting);
    }
}

void comm_depart(struct convene_comm *comm)
{
    struct team *team = comm->team;
    if (comm_peers_have_gone(comm, comm->index))
        return;
    comm->departure = comm->rank->call;
    bool is_dead = atomic_load(&comm->rank->is_dead);
    if (is_dead)
        comm_enter_death(comm);
    /* Partner of both: comm_peers_have_gone(). They release the member's last messages. */
    atomic_store(&team->members[comm->index].gone, true);
    int remaining = team->size - 1 - atomic_fetch_add(&team->gone_count, 1);

    bool closes = comm->started < flag_read(&team->last_round);
    if (closes) {
        pthread_mutex_lock(&team->closure_lock);
        close_after(team, flag_read(&team->last_round), comm->started,
                    (struct closure){CONVENE_ERR_RANK_LEFT, comm->index, NULL, false});
        pthread_mutex_unlock(&team->closure_lock);
    }

    if (team->span && !comm->rank->is_remote)
        team->job->bridge->depart(comm);
    if (remaining == 0)
        team->job->hooks->team_ended(team);
    else if (closes || is_dead || remaining == 1) /* those two concern receives from any source */
        team_wake(team);
    else
        wake_those_awaiting(team, comm->rank->id);
}

bool comm_peers_have_gone(const struct convene_comm *comm, int peer)
{
    const struct team *team = comm->team;
    if (peer >= 0)
        return atomic_load(&team->members[peer].gone);
    if (!comm_is_inter(comm)) /* another of the rank's own threads could still send */
        return !comm->rank->threaded && atomic_load(&team->gone_count) == team->size - 1;
    for (int i = 0; i < comm->peers.count; i++)
        if (!atomic_load(&team->members[comm->peers.first + i].gone))
            return false;
    return true;
}
