/* Making, finding and freeing teams. */
#include "team/team.h"

#include "team/ring.h"

/* Up to this many ranks with a processor each, reading every slot beats contending for a counter.
 */
enum { MOST_UNCOUNTED_RANKS = 8 };

/* Members in a row that share a bell share an entry. Returns how many entries there are. */
static int group_by_bell(const struct job *job, int size, const int *ids, struct sleepers *groups)
{
    int count = 0;
    const struct bell *previous = NULL;
    for (int i = 0; i < size; i++) {
        struct sleepers member = job->ranks[ids ? ids[i] : i].sleeper;
        count += member.bell != previous;
        previous = member.bell;
        if (groups) {
            groups[count - 1].bell = member.bell;
            groups[count - 1].bits |= member.bits;
        }
    }
    return count;
}

struct team *team_create(struct job *job, int size, const int *ids, int first_group)
{
    size_t members = (size_t)size;
    int sleeper_count = group_by_bell(job, size, ids, NULL);
    struct team *team = allocate_zeroed_lines(
        sizeof *team + members * (sizeof *team->comms + sizeof *team->members) +
        (size_t)sleeper_count * sizeof *team->sleepers);
    if (!team)
        return NULL;

    team->job = job;
    team->size = size;
    team->counted = job->patience != PATIENCE_SPIN || size > MOST_UNCOUNTED_RANKS;
    team->context = TEAM_LANES * atomic_fetch_add(&job->teams_created, 1);
    team->comms = (struct convene_comm *)(team + 1);
    team->members = (struct member *)(team->comms + size);
    team->sleepers = (struct sleepers *)(team->members + size);
    team->sleeper_count = group_by_bell(job, size, ids, team->sleepers);
    atomic_init(&team->last_round, TEAM_OPEN);
    atomic_init(&team->references, size);
    pthread_mutex_init(&team->closure_lock, NULL);
    pthread_mutex_init(&team->ballot_lock, NULL);
    list_init(&team->ballots);
    list_init(&team->musters);
    list_init(&team->link);

    struct range first = {0, first_group}, second = {first_group, size - first_group};
    for (int i = 0; i < size; i++) {
        struct convene_comm *comm = &team->comms[i];
        comm->team = team;
        comm->rank = team->members[i].rank = &job->ranks[ids ? ids[i] : i];
        comm->index = i;
        comm->size = size;
        comm->peers = first_group && i >= first_group ? first : second;
    }
    return team;
}

void team_discard(struct team *team)
{
    ring_free(atomic_load(&team->ring), team->size);
    pthread_mutex_destroy(&team->closure_lock);
    pthread_mutex_destroy(&team->ballot_lock);
    list_for_each (ballot, &team->ballots)
        free(ballot);
    free(team->closure.message);
    free(team->span);
    free(atomic_load(&team->by_rank_id));
    free(team);
}

void team_retain(struct team *team)
{
    atomic_fetch_add(&team->references, 1);
}

void team_release(struct team *team)
{
    /* Partner: itself. Every member's accesses precede the freeing. */
    if (atomic_fetch_sub(&team->references, 1) == 1)
        team_discard(team);
}

struct convene_comm *team_adopt(struct team *team, int index)
{
    struct convene_comm *comm = &team->comms[index];
    comm->references = 1;
    comm->origin = comm->rank->call;
    list_init(&comm->pending);
    list_init(&comm->task.link);
    list_append(&comm->rank->comms, &comm->link);
    return comm;
}

void comm_release(struct convene_comm *comm)
{
    if (--comm->references > 0)
        return;
    comm->freed = true;
    comm_depart(comm);
    list_remove(&comm->link);
    for (struct copy *copy; (copy = comm->copies); free(copy))
        comm->copies = copy->older;
    if (comm->parent)
        team_release(comm->parent->team);
    team_release(comm->team);
}

static int compare_rank_ids(const void *left, const void *right, void *members)
{
    const struct member *member = members;
    return member[*(const int *)left].rank->id - member[*(const int *)right].rank->id;
}

/* NULL without memory. */
static const int *members_by_rank_id(struct team *team)
{
    /* Partner: the exchange below, which publishes the sorted array. */
    int *sorted = atomic_load(&team->by_rank_id);
    if (sorted)
        return sorted;
    int *made = malloc((size_t)team->size * sizeof *made);
    if (!made)
        return NULL;
    for (int i = 0; i < team->size; i++)
        made[i] = i;
    qsort_r(made, (size_t)team->size, sizeof *made, compare_rank_ids, team->members);
    if (atomic_compare_exchange_strong(&team->by_rank_id, &sorted, made))
        return made;
    free(made);
    return sorted;
}

int team_index_of(struct team *team, int id)
{
    if (id < team->size && team->members[id].rank->id == id)
        return id;
    /* Bisection narrows the range; without the sorted array the search below covers it all. */
    const int *sorted = members_by_rank_id(team);
    int low = 0, high = team->size;
    while (sorted && high - low > 1) {
        int middle = low + (high - low) / 2;
        *(team->members[sorted[middle]].rank->id <= id ? &low : &high) = middle;
    }
    for (int i = low; i < high; i++) {
        int member = sorted ? sorted[i] : i;
        if (team->members[member].rank->id == id)
            return member;
    }
    return -1;
}
