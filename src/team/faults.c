#include "team/faults.h"

static void trouble(struct team *team)
{
    atomic_store(&team->is_troubled, true);
    atomic_store(&team->job->has_seen_faults, true);
}

/* With the job's `fault_lock` held. */
static void enter_death(struct convene_comm *comm)
{
    struct team *team = comm->team;
    if (member_is_dead(team, comm->index))
        return;
    /* In this order, so that whoever sees the count finds as many members. */
    atomic_store(&team->members[comm->index].death, atomic_load(&team->dead_count) + 1);
    atomic_fetch_add(&team->dead_count, 1);
    trouble(team);
}

void comm_enter_death(struct convene_comm *comm)
{
    pthread_mutex_t *fault_lock = &comm->team->job->fault_lock;
    pthread_mutex_lock(fault_lock);
    enter_death(comm);
    pthread_mutex_unlock(fault_lock);
}

static struct convene_comm *comm_in(struct list *link)
{
    return container_of(link, struct convene_comm, link);
}

void rank_die(struct rank *rank)
{
    atomic_store(&rank->is_dead, true);
    /* All at once, so that whoever learns of it in one team finds it listed in the others. */
    pthread_mutex_lock(&rank->job->fault_lock);
    list_for_each (link, &rank->comms)
        enter_death(comm_in(link));
    pthread_mutex_unlock(&rank->job->fault_lock);

    list_for_each (link, &rank->comms) {
        struct convene_comm *comm = comm_in(link);
        if (rank->waiting_threads > 0) /* one of them may be in a blocking collective */
            team_interrupt(comm->team, fail_as_barred(comm));
        comm_depart(comm);
    }
}

void comm_revoke(struct convene_comm *comm)
{
    struct team *team = comm->team;
    if (team_is_revoked(team))
        return;
    /* Under the lock, so that a rank that has seen either the closure or the mark finds both. */
    pthread_mutex_lock(&team->closure_lock);
    if (!team_is_revoked(team)) {
        team_close_at_once(team, (struct closure){CONVENE_ERR_REVOKED, -1, NULL, false});
        team->revoker = comm_own_number(comm);
        trouble(team);
        atomic_store(&team->is_revoked, true);
    }
    pthread_mutex_unlock(&team->closure_lock);
    team_wake(team);
}

int team_list_dead(struct team *team, int *members)
{
    pthread_mutex_lock(&team->job->fault_lock);
    int count = atomic_load(&team->dead_count);
    for (int member = 0; members && count > 0 && member < team->size; member++)
        if (member_is_dead(team, member))
            members[atomic_load(&team->members[member].death) - 1] = member;
    pthread_mutex_unlock(&team->job->fault_lock);
    if (count > 0)
        atomic_store(&team->job->is_death_noticed, true);
    return count;
}

int comm_acknowledge(struct convene_comm *comm, int most)
{
    int dead = team_list_dead(comm->team, NULL), wanted = most < dead ? most : dead;
    if (wanted > comm->acknowledged)
        comm->acknowledged = wanted;
    return comm->acknowledged;
}

/* The first of `among` to die after the first `known` deaths, or -1. */
static int next_dead(const struct team *team, struct range among, int known)
{
    int found = -1, earliest = team->size + 1;
    for (int member = among.first; member < among.first + among.count; member++) {
        int death = atomic_load(&team->members[member].death);
        if (death > known && death < earliest) {
            found = member;
            earliest = death;
        }
    }
    return found;
}

int comm_unacknowledged_peer(const struct convene_comm *comm)
{
    if (comm->lane != 0 || atomic_load(&comm->team->dead_count) == comm->acknowledged)
        return -1;
    return next_dead(comm->team, comm->peers, comm->acknowledged);
}

void team_entrust_to_job(struct team *team)
{
    pthread_mutex_lock(&team->job->fault_lock);
    if (list_is_empty(&team->link) && team != team->job->world) {
        team_retain(team);
        list_append(&team->job->entrusted, &team->link);
    }
    pthread_mutex_unlock(&team->job->fault_lock);
}

void team_reclaim_from_job(struct team *team)
{
    pthread_mutex_lock(&team->job->fault_lock);
    list_remove(&team->link);
    pthread_mutex_unlock(&team->job->fault_lock);
    team_release(team);
}

int fail_as_barred(const struct convene_comm *comm)
{
    if (member_is_dead(comm->team, comm->index))
        return fail(CONVENE_ERR_RANK_FAILED, "this rank has died");
    return fail(CONVENE_ERR_REVOKED, "rank %d has revoked the communicator", comm->team->revoker);
}

int fail_for_death(const struct convene_comm *comm, int member)
{
    if (member < 0)
        member = next_dead(comm->team, (struct range){0, comm->size}, 0);
    atomic_store(&comm->team->job->is_death_noticed, true);
    int id = comm->team->members[member].rank->id;
    if (comm_is_inter(comm))
        return fail(CONVENE_ERR_RANK_FAILED, "rank %d of the job has died", id);
    if (id != member)
        return fail(CONVENE_ERR_RANK_FAILED, "rank %d (rank %d of the job) has died", member, id);
    return fail(CONVENE_ERR_RANK_FAILED, "rank %d has died", member);
}

int fail_for_absence(const struct convene_comm *comm, int member, const char *doing)
{
    if (member_is_dead(comm->team, member)) {
        int error = fail_for_death(comm, member);
        return fail(error, "%s without %s", convene_error_message(), doing);
    }
    int number = member - (range_has(comm->peers, member) ? comm->peers.first : 0);
    if (!team_has_dead(comm->team))
        return fail(CONVENE_ERR_RANK_LEFT,
                    "rank %d has finished, or freed the communicator, without %s", number, doing);
    int error = fail_for_death(comm, -1);
    return fail(error, "%s, and rank %d has finished without %s", convene_error_message(), number,
                doing);
}
