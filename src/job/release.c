/* Two kinds of wait can only be seen to be hopeless once no rank can go on.
 *
 * A corrected broadcast has no failure detector, and need not reach everybody. And after a death or
 * a revocation a rank may rightly skip a collective call, in which others then wait for it. */
#include "job/release.h"

#include <limits.h>

#include "check/describe.h"
#include "coll/ballot.h"
#include "request/schedule.h"
#include "request/stall.h"
#include "team/faults.h"

struct search {
    int first_broadcast; /* the lowest number among those that are waited for */
    bool has_released;
};

static void for_each_wait(struct job *job, void (*visit)(struct operation *, struct search *),
                          struct search *search)
{
    for (int id = 0; id < job->size; id++) {
        list_for_each (link, &job->ranks[id].sleeps) {
            struct operations operations = container_of(link, struct sleep, link)->operations;
            for (size_t i = 0; i < operations.count; i++) {
                struct operation *operation = operations.at(operations.set, i);
                if (operation && !operation->done)
                    visit(operation, search);
            }
        }
    }
}

static int lane_of(const struct operation *operation)
{
    const struct match_key *pattern = operation_pattern(operation);
    return pattern ? (int)(pattern->context % TEAM_LANES) : 0;
}

static void release(struct operation *operation, int error, struct search *search)
{
    operation_abandon(operation, error);
    rank_wake(operation->comm->rank);
    search->has_released = true;
}

static void note_broadcast(struct operation *operation, struct search *search)
{
    if (lane_of(operation) == LANE_CORRECTED_BCAST &&
        operation_pattern(operation)->tag < search->first_broadcast)
        search->first_broadcast = operation_pattern(operation)->tag;
}

/* A rank that one broadcast missed may be the root of the next, so later ones keep waiting. */
static void release_unreached(struct operation *operation, struct search *search)
{
    const struct convene_comm *comm = operation->comm;
    if (lane_of(operation) != LANE_CORRECTED_BCAST ||
        operation_pattern(operation)->tag != search->first_broadcast)
        return;
    int error = team_has_dead(comm->team)
                    ? fail_for_death(comm, -1)
                    : fail(CONVENE_ERR_DEADLOCK, "every other rank is waiting or has finished");
    release(operation, error, search);
}

static bool is_collective_work(const struct operation *operation)
{
    if (operation->kind->type == OPERATION_VOTE)
        return container_of(operation, struct vote, operation)->kind == BALLOT_MEET;
    if (operation->kind->type == OPERATION_COLLECTIVE) /* unless a peer's release has closed it */
        return collective_of(operation)->round <= flag_read(&operation->comm->team->last_round);
    return operation->kind->type == OPERATION_MUSTER || lane_of(operation) != 0;
}

static void release_bereaved(struct operation *operation, struct search *search)
{
    const struct convene_comm *comm = operation->comm;
    if (!team_is_troubled(comm->team) || !is_collective_work(operation))
        return;
    release(operation, team_has_dead(comm->team) ? fail_for_death(comm, -1) : fail_as_barred(comm),
            search);
}

bool release_blameless_waits(struct job *job)
{
    for (int id = 0; id < job->size; id++)
        if (schedule_vain_poll(&job->ranks[id])) /* it has been promised a verdict */
            return false;
    char *own_message = error_take();
    struct search search = {INT_MAX, false};
    for_each_wait(job, note_broadcast, &search);
    for_each_wait(job, release_unreached, &search);
    if (!search.has_released)
        for_each_wait(job, release_bereaved, &search);
    error_restore(CONVENE_OK, own_message);
    return search.has_released;
}
