#include "coll/ballot.h"

#include "team/faults.h"

enum voter { ABSENT, VOTED, WITHDRAWN };

/* Guarded by the team's `ballot_lock`. It is freed by the last voter to leave it once it is
 * decided, or else with the team. */
struct ballot {
    struct list link; /* first, for team_discard(); in the team's `ballots` until it is decided */
    uint64_t number;
    enum ballot_kind kind;
    bool kinds_differ;
    int waiting;            /* voters that have yet to read the outcome */
    int settled;            /* so many members, from the first, have voted or gone */
    int least_acknowledged; /* by any voter */
    int flags[2];           /* by group */

    flag is_decided; /* publishes the rest */
    int missed;      /* a member whose absence fails it, or -1 */
    bool out_of_memory;
    struct team *survivors;
    uint8_t voters[]; /* an enum voter for each member */
};

static int size_of_first_group(const struct convene_comm *comm)
{
    return comm->peers.first ? comm->peers.first : comm->peers.count;
}

static int group_of(const struct convene_comm *comm, int member)
{
    return member >= size_of_first_group(comm);
}

/* Deciding */

static int find_missed(const struct team *team, const struct ballot *ballot)
{
    int missed = -1;
    for (int member = 0; member < team->size && ballot->kind != BALLOT_MEET; member++) {
        if (ballot->voters[member] != ABSENT)
            continue;
        int death = atomic_load(&team->members[member].death);
        if (death == 0)
            return member;
        if (ballot->kind == BALLOT_AGREE && death > ballot->least_acknowledged && missed < 0)
            missed = member;
    }
    return missed;
}

static void gather_survivors(const struct convene_comm *comm, struct ballot *ballot)
{
    const struct team *team = comm->team;
    int *ids = malloc((size_t)team->size * sizeof *ids), counts[2] = {0, 0};
    for (int member = 0; ids && member < team->size; member++)
        if (ballot->voters[member] == VOTED && !member_is_dead(team, member)) {
            ids[counts[0] + counts[1]] = team->members[member].rank->id;
            counts[group_of(comm, member)]++;
        }
    bool has_team = counts[0] > 0 && (counts[1] > 0 || !comm_is_inter(comm));
    if (has_team)
        ballot->survivors =
            team_create(team->job, counts[0] + counts[1], ids, counts[1] ? counts[0] : 0);
    ballot->out_of_memory = !ids || (has_team && !ballot->survivors);
    free(ids);
}

static void decide_if_complete(const struct convene_comm *comm, struct ballot *ballot)
{
    struct team *team = comm->team;
    if (flag_read(&ballot->is_decided))
        return;
    while (ballot->settled < team->size && (ballot->voters[ballot->settled] != ABSENT ||
                                            comm_peers_have_gone(comm, ballot->settled)))
        ballot->settled++;
    if (ballot->settled < team->size)
        return;
    ballot->missed = find_missed(team, ballot);
    if (ballot->kind == BALLOT_SHRINK && ballot->missed < 0 && !ballot->kinds_differ)
        gather_survivors(comm, ballot);
    list_remove(&ballot->link);
    flag_raise(&ballot->is_decided, true);
    team_wake(team);
}

/* Voting */

static int read_outcome(struct vote *vote)
{
    struct convene_comm *comm = vote->operation.comm;
    const struct ballot *ballot = vote->ballot;
    vote->flags = ballot->flags[group_of(comm, comm->peers.first)];
    int index = ballot->survivors ? team_index_of(ballot->survivors, comm->rank->id) : -1;
    if (index >= 0)
        vote->part = team_adopt(ballot->survivors, index);
    if (atomic_load(&comm->rank->is_dead))
        return fail_as_barred(comm);
    if (ballot->kinds_differ)
        return fail(CONVENE_ERR_MISMATCH, "ranks disagree on whether to agree or to shrink");
    if (ballot->missed >= 0)
        return fail_for_absence(comm, ballot->missed, "joining this call");
    if (ballot->out_of_memory)
        return fail(CONVENE_ERR_NO_MEMORY, "no memory for a new communicator");
    if (team_has_dead(comm->team))
        atomic_store(&comm->team->job->is_death_noticed, true);
    return CONVENE_OK;
}

/* Finishes the vote if the ballot is decided or, if the rank `withdraws`, in any case. */
static void look(struct vote *vote, bool withdraws)
{
    struct operation *operation = &vote->operation;
    struct team *team = operation->comm->team;
    struct ballot *ballot = vote->ballot;
    pthread_mutex_lock(&team->ballot_lock);
    vote->gone_seen = atomic_load(&team->gone_count);
    decide_if_complete(operation->comm, ballot);
    bool is_decided = flag_read(&ballot->is_decided);
    if (is_decided) {
        operation_finish(operation, read_outcome(vote));
    } else if (withdraws) {
        ballot->voters[operation->comm->index] = WITHDRAWN;
        operation->cancelled = true;
        operation_finish(operation, CONVENE_OK);
    }
    ballot->waiting -= operation->done;
    if (is_decided && ballot->waiting == 0)
        free(ballot);
    pthread_mutex_unlock(&team->ballot_lock);
}

static void step(struct operation *operation)
{
    struct vote *vote = container_of(operation, struct vote, operation);
    if (flag_read(&vote->ballot->is_decided) ||
        vote->gone_seen != atomic_load(&operation->comm->team->gone_count))
        look(vote, false);
    if (!operation->done && atomic_load(&operation->comm->rank->is_dead))
        operation_abandon(operation, fail_as_barred(operation->comm));
}

static void cancel(struct operation *operation)
{
    look(container_of(operation, struct vote, operation), true);
}

/* The rank's next, which is opened if need be. NULL without memory. */
static struct ballot *next_ballot(struct convene_comm *comm, enum ballot_kind kind)
{
    list_for_each (link, &comm->team->ballots)
        if (container_of(link, struct ballot, link)->number == comm->votes)
            return container_of(link, struct ballot, link);
    struct ballot *ballot = calloc(1, sizeof *ballot + (size_t)comm->size);
    if (ballot) {
        ballot->number = comm->votes;
        ballot->kind = kind;
        ballot->least_acknowledged = comm->size;
        ballot->flags[0] = ballot->flags[1] = ~0;
        list_append(&comm->team->ballots, &ballot->link);
    }
    return ballot;
}

static int cast(struct convene_comm *comm, struct vote *vote)
{
    pthread_mutex_lock(&comm->team->ballot_lock);
    struct ballot *ballot = vote->ballot = next_ballot(comm, vote->kind);
    if (ballot) {
        comm->votes++;
        ballot->voters[comm->index] = VOTED;
        ballot->waiting++;
        ballot->kinds_differ |= ballot->kind != vote->kind;
        ballot->flags[group_of(comm, comm->index)] &= vote->flags;
        if (comm->acknowledged < ballot->least_acknowledged)
            ballot->least_acknowledged = comm->acknowledged;
    }
    pthread_mutex_unlock(&comm->team->ballot_lock);
    return ballot ? CONVENE_OK : fail(CONVENE_ERR_NO_MEMORY, "no memory for a ballot");
}

void vote_start(struct convene_comm *comm, struct vote *vote, enum ballot_kind kind, int flags)
{
    static const struct operation_kind voting = {OPERATION_VOTE, .step = step, .cancel = cancel};
    *vote = (struct vote){.kind = kind, .flags = flags};
    operation_begin(&vote->operation, &voting, comm, -1);
    int error = atomic_load(&comm->rank->is_dead) ? fail_as_barred(comm) : CONVENE_OK;
    if (!error && comm->rank->instrumented)
        error = operation_watch(&vote->operation);
    if (error || (error = cast(comm, vote)))
        operation_finish(&vote->operation, error);
    else
        look(vote, false);
}

int vote_run(struct convene_comm *comm, struct vote *vote, enum ballot_kind kind, int flags)
{
    vote_start(comm, vote, kind, flags);
    operation_wait(&vote->operation);
    return operation_result(&vote->operation);
}
