#include "request/operation.h"

#include "request/schedule.h"
#include "team/bridge.h"

int operation_result_by_detour(struct operation *operation)
{
    struct job *job = operation->comm->rank->job;
    int error = CONVENE_OK;
    if (operation->is_watched)
        error = instruments_tell(job, operation, OPERATION_ENDS);
    operation->is_watched = false;
    if (!operation->error)
        return error;
    if (job->bridge && operation->error == CONVENE_ERR_RANK_LEFT)
        job->bridge->find_cause(operation);
    error_restore(operation->error, operation->message);
    operation->message = NULL;
    /* A rank that has heard of a death may skip collectives, so its later ones must match none. */
    struct convene_comm *comm = operation->comm;
    if (operation->error == CONVENE_ERR_RANK_FAILED &&
        comm->started < flag_read(&comm->team->last_round)) {
        team_close_after(comm->team, comm->started, operation->error);
        team_wake(comm->team);
    }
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
    if (operation_is_barred(operation))
        return fail_as_barred(comm);
    if (operation->peer >= 0)
        return fail_for_absence(comm, operation->peer, operation->kind->peer_must);
    if (team_has_dead(comm->team))
        return fail_for_death(comm, comm_unacknowledged_peer(comm));
    return fail(CONVENE_ERR_RANK_LEFT,
                "waiting for a message from any rank, but no other rank is left to send one");
}

bool operation_give_up_if_stranded(struct operation *operation)
{
    if (operation->done || likely(!is_stranded(operation)))
        return operation->done;
    operation_abandon(operation, fail_as_stranded(operation));
    return operation->done;
}

void operation_heed_faults(struct operation *operation)
{
    const struct convene_comm *comm = operation->comm;
    if (operation_is_barred(operation))
        operation_abandon(operation, fail_as_barred(comm));
    else if (operation->peer >= 0 && member_is_dead(comm->team, operation->peer))
        operation_give_up_if_stranded(operation);
}

bool operation_is_held_up_by_death(struct operation *operation)
{
    return operation->peer < 0 && operation->kind->is_stranded &&
           comm_unacknowledged_peer(operation->comm) >= 0 && is_stranded(operation);
}

int fail_as_held_up(const struct operation *operation)
{
    fail_for_death(operation->comm, comm_unacknowledged_peer(operation->comm));
    return fail(CONVENE_ERR_FAILURE_PENDING,
                "%s, and might have been the sender; the receive stays pending, and can be waited "
                "for once that is acknowledged",
                convene_error_message());
}

static bool is_done(void *subject)
{
    return operation_test(subject) || operation_give_up_if_stranded(subject);
}

/* In this order, since a death can come between any two looks. */
static bool is_done_or_held_up(void *subject)
{
    return operation_test(subject) ||
           (is_stranded(subject) &&
            (operation_is_held_up(subject) || operation_give_up_if_stranded(subject)));
}

static int awaited_by(const struct operation *operation)
{
    const struct convene_comm *comm = operation->comm;
    if (operation->peer >= 0)
        return comm->team->members[operation->peer].rank->id;
    return comm_is_inter(comm) || operation->kind->type == OPERATION_VOTE ? AWAIT_ANYBODY
                                                                          : AWAIT_NOBODY;
}

static struct operation *itself(void *operation, size_t index)
{
    (void)index;
    return operation;
}

static inline void wait_until(bool (*is_over)(void *), void *subject, struct operation *operation)
{
    const struct convene_comm *comm = operation->comm;
    bool is_round = operation->kind->type == OPERATION_COLLECTIVE;
    rank_wait_for(comm->rank, (struct wait){is_over, subject, awaited_by(operation)},
                  &(struct operations){itself, operation, .count = 1},
                  is_round ? (comm->team->context << 32) + comm->posted : OWN_EVENT);
}

void operation_wait_pending(struct operation *operation)
{
    wait_until(is_done, operation, operation);
}

void operation_wait_as_request(struct operation *operation)
{
    wait_until(is_done_or_held_up, operation, operation);
}

struct one_of_all {
    struct operation *operation;
    const struct operations *all;
    struct operation *troubled;
};

static bool has_met_a_fault(struct operation *operation)
{
    if (!operation_test(operation))
        return operation_is_held_up(operation);
    return operation->error == CONVENE_ERR_RANK_FAILED || operation->error == CONVENE_ERR_REVOKED;
}

static COLD struct operation *find_troubled(const struct operations *all)
{
    for (size_t i = 0; i < all->count; i++) {
        struct operation *operation = all->at(all->set, i);
        if (operation && has_met_a_fault(operation))
            return operation;
    }
    return NULL;
}

static bool is_over_for_one_of_all(void *subject)
{
    struct one_of_all *one = subject;
    if (is_done_or_held_up(one->operation))
        return true;
    /* Partner: trouble(), after which the members are woken. */
    if (unlikely(atomic_load(&one->operation->comm->rank->job->has_seen_faults)))
        one->troubled = find_troubled(one->all);
    return one->troubled != NULL;
}

struct operation *operation_wait_among(struct operation *operation, const struct operations *all)
{
    struct one_of_all one = {operation, all, NULL};
    wait_until(is_over_for_one_of_all, &one, operation);
    return one.troubled;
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
    bool has_hope = false, held_up = false;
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
        if (!held_up && operation_is_held_up(operation)) {
            held_up = true;
            choice->chosen = i;
            stranded = operation;
        }
        if (!stranded) {
            stranded = operation;
            choice->chosen = i;
        }
    }
    return held_up || (!has_hope && stranded && operation_give_up_if_stranded(stranded));
}

size_t operation_wait_any(struct rank *rank, size_t count,
                          struct operation *(*at)(void *set, size_t index), void *set)
{
    struct schedule *schedule = rank->job->schedule;
    struct choice choice = {
        {at, set, .count = count}, schedule ? schedule_choose(schedule, count) : 0, 0};
    rank_wait_for(rank, (struct wait){any_is_done, &choice, AWAIT_ANYBODY}, &choice.among,
                  OWN_EVENT);
    return choice.chosen;
}
