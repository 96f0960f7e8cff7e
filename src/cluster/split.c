/* Splitting a team that spans processes. Each process makes the new teams that it has members in.
 */
#include "cluster/ending.h"
#include "cluster/round.h"
#include "coll/engine.h"

/* Sets a span's context apart from those of the teams within one process. */
#define SPANNING (UINT64_C(1) << 63)

struct application split_apply(const struct collective *collective)
{
    struct job *job = comm_of(collective)->team->job;
    const struct transport *transport = process_of(job)->transport;
    /* Partner: none; the number need only be unique. */
    uint64_t serial = atomic_fetch_add(&job->teams_created, 1) * (uint64_t)transport->processes +
                      (uint64_t)transport->process;
    return (struct application){collective->call.colour, collective->call.key,
                                SPANNING | serial * TEAM_LANES};
}

static const struct application *application_of(const struct round *round, int member)
{
    return (const void *)round->inputs[member];
}

static int compare_members(const void *left, const void *right, void *round)
{
    int first = *(const int *)left, second = *(const int *)right;
    const struct application *a = application_of(round, first), *b = application_of(round, second);
    if (a->colour != b->colour)
        return a->colour < b->colour ? -1 : 1;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return first - second;
}

/* False without memory. */
static bool form_team(const struct round *round, struct party party, int *ids)
{
    const struct span *span = round->span;
    const struct application *first = application_of(round, party.members[0]);
    bool is_wanted = false;
    for (int i = 0; i < party.count; i++) {
        ids[i] = span->team->members[party.members[i]].rank->id;
        is_wanted |= first->colour >= 0 && span_holds(span, party.members[i]);
    }
    if (!is_wanted)
        return true;
    struct team *team = team_create(span->team->job, party.count, ids, 0);
    if (team && !span_attach(span->process, team, first->context)) {
        team_discard(team);
        return false;
    }
    for (int i = 0; team && i < party.count; i++)
        if (span_holds(span, party.members[i]))
            round_call(round, party.members[i])->part = &team->comms[i];
    return team != NULL;
}

static bool form_teams(const struct round *round, int *order, int *ids)
{
    int size = round->span->team->size;
    for (int member = 0; member < size; member++)
        order[member] = member;
    qsort_r(order, (size_t)size, sizeof *order, compare_members, (void *)round);
    for (int first = 0, end = 0; first < size; first = end) {
        int colour = application_of(round, order[first])->colour;
        while (end < size && application_of(round, order[end])->colour == colour)
            end++;
        if (!form_team(round, (struct party){order + first, end - first}, ids))
            return false;
    }
    return true;
}

int split_form_teams(const struct round *round)
{
    struct process *process = round->span->process;
    size_t size = (size_t)round->span->team->size;
    int *order = malloc(2 * size * sizeof *order);
    bool are_formed = order && form_teams(round, order, order + size);
    free(order);
    if (are_formed)
        return CONVENE_OK;
    /* Other processes may have theirs already. */
    process_break(process, fail(CONVENE_ERR_NO_MEMORY, "no memory for a new communicator"));
    return fault_raise(process->breakage);
}
