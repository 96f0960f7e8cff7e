#include "request/operation.h"

#include "request/schedule.h"

int operation_result_by_detour(struct operation *operation)
{
    struct job *job = operation->comm->rank->job;
    int error = CONVENE_OK;
    if (operation->is_watched)
        error = instruments_tell(job, operation, OPERATION_ENDS);
    operation->is_watched = false;
    if (!operation->error)
        return error;
    error_restore(operation->error, operation->message);
    operation->message = NULL;
    job->hooks->explain_failure(operation);
    return operation->error;
}

void operation_abandon(struct operation *operation, int error)
{
    if (operation->done || operation->kind->type == OPERATION_OTHER)
        return;
    if (operation->kind->type == OPERATION_COLLECTIVE) {
        team_interrupt(operation->comm->team, error);
        return;
    }
    operation_cancel(operation);
    if (operation->cancelled) {
        operation->cancelled = false;
        operation->error = error;
        operation->message = strdup(convene_error_message());
    }
}

static bool is_stranded(struct operation *operation)
{
    return operation->kind->is_stranded && operation->kind->is_stranded(operation);
}

static COLD int fail_as_stranded(const struct operation *operation)
{
    const struct convene_comm *comm = operation->comm;
    if (operation->peer < 0)
        return fail(CONVENE_ERR_RANK_LEFT,
                    "waiting for a message from any rank, but no other rank is left to send one");
    return fail(CONVENE_ERR_RANK_LEFT,
                "rank %d has finished, or freed the communicator, without %s",
                operation->peer - comm->peers.first, operation->kind->peer_must);
}

bool operation_give_up_if_stranded(struct operation *operation)
{
    if (operation->done || likely(!is_stranded(operation)))
        return operation->done;
    operation_abandon(operation, fail_as_stranded(operation));
    return operation->done;
}

static bool is_done(void *subject)
{
    return operation_test(subject) || operation_give_up_if_stranded(subject);
}

static int awaited_by(const struct operation *operation)
{
    const struct convene_comm *comm = operation->comm;
    if (operation->peer >= 0)
        return comm->team->members[operation->peer].rank->id;
    return comm_is_inter(comm) ? AWAIT_ANYBODY : AWAIT_NOBODY;
}

static struct operation *itself(void *operation, size_t index)
{
    (void)index;
    return operation;
}

void operation_wait_pending(struct operation *operation)
{
    const struct convene_comm *comm = operation->comm;
    bool is_round = operation->kind->type == OPERATION_COLLECTIVE;
    rank_wait_for(comm->rank, (struct wait){is_done, operation, awaited_by(operation)},
                  &(struct operations){itself, operation, 1},
                  is_round ? (comm->team->context << 32) + comm->posted : OWN_EVENT);
}

struct choice {
    struct operations among;
    size_t first, chosen;
};

/* A stranded operation fails only when none of the others can complete either. */
static bool any_is_done(void *subject)
{
    struct choice *choice = subject;
    struct operation *stranded = NULL;
    bool has_hope = false;
    for (size_t n = 0, i = choice->first; n < choice->among.count; n++, i++) {
        i = i < choice->among.count ? i : 0;
        struct operation *operation = choice->among.at(choice->among.set, i);
        if (!operation)
            continue;
        if (operation_test(operation)) {
            choice->chosen = i;
            return true;
        }
        has_hope = has_hope || !is_stranded(operation);
        if (!stranded) {
            stranded = operation;
            choice->chosen = i;
        }
    }
    return !has_hope && stranded && operation_give_up_if_stranded(stranded);
}

size_t operation_wait_any(struct rank *rank, size_t count,
                          struct operation *(*at)(void *set, size_t index), void *set)
{
    struct schedule *schedule = rank->job->schedule;
    struct choice choice = {{at, set, count}, schedule ? schedule_choose(schedule, count) : 0, 0};
    rank_wait_for(rank, (struct wait){any_is_done, &choice, AWAIT_ANYBODY}, &choice.among,
                  OWN_EVENT);
    return choice.chosen;
}
