#include "request/wait.h"

#include "request/schedule.h"
#include "request/spin.h"
#include "request/stall.h"
#include "team/bridge.h"

bool rank_progress(struct rank *rank)
{
    bool advanced = false;
    list_for_each (link, &rank->tasks) {
        struct task *task = container_of(link, struct task, link);
        advanced |= task->advance(task);
    }
    /* It may have completed what another of the rank's threads sleeps for. */
    if (unlikely(rank->threaded) && advanced)
        rank_wake(rank);
    return advanced;
}

/* Lets the rank's other threads in while this one pauses. Returns false when it is time to sleep.
 */
static bool pause_once(struct rank *rank, struct backoff *backoff)
{
    struct call call = rank_suspend(rank);
    bool paused = backoff_pause(backoff);
    rank_resume(rank, call);
    return paused;
}

static void yield(struct rank *rank)
{
    struct call call = rank_suspend(rank);
    backoff_stand_aside();
    rank_resume(rank, call);
}

static void let_others_run(struct rank *rank)
{
    if (unlikely(rank->job->schedule))
        schedule_stand_aside(rank);
    if (rank->threaded || (!rank->job->schedule && (rank->job->patience != PATIENCE_SPIN ||
                                                    ++rank->vain_polls % SPINS_PER_YIELD == 0)))
        yield(rank);
}

/* Says whether the wait has been found hopeless. */
static bool sleep_on(struct rank *rank, uint32_t ticket, const struct operations *operations)
{
    if (unlikely(rank->job->bridge)) {
        rank->job->bridge->doze(rank, operations);
        return false;
    }
    struct sleep sleep = {.call = rank->call, .operations = *operations};
    bool is_stalled = stall_begin(rank, &sleep);
    if (likely(!rank->job->schedule)) {
        rank_suspend(rank);
        bell_sleep(rank->sleeper, ticket);
        backoff_note_running();
        rank_resume(rank, sleep.call);
    } else if (is_stalled) {
        schedule_sleep(rank);
    } else { /* it must keep taking turns, for the sake of its threads that are outside calls */
        let_others_run(rank);
    }
    stall_end(rank, &sleep);
    return sleep.is_hopeless;
}

/* Sleeps until something changes, unless it already has. Says whether the wait is over. */
static bool sleep_once(struct rank *rank, struct wait wait, const struct operations *operations)
{
    /* Partner: wake_those_awaiting(). */
    atomic_store(&rank->awaited, rank->threaded ? AWAIT_ANYBODY : wait.awaited);
    bool was_armed;
    uint32_t ticket = bell_arm(rank->sleeper, &was_armed);
    if (!was_armed)
        stall_forget_sleeps(rank);
    bool advanced = rank_progress(rank);
    bool is_over = wait.is_over(wait.subject);
    bool is_hopeless = !advanced && !is_over && sleep_on(rank, ticket, operations);
    /* A rank's threads share its bit, so none of them may clear it. */
    if (!rank->threaded)
        bell_disarm(rank->sleeper);
    if (unlikely(is_hopeless) && !(is_over = wait.is_over(wait.subject)))
        rank_fail_fatally(rank, job_verdict(rank->job));
    return is_over;
}

void rank_wait_for(struct rank *rank, struct wait wait, const struct operations *operations,
                   uint64_t event)
{
    const struct job *job = rank->job;
    const struct backoff fresh = {
        .patience = job->schedule ? PATIENCE_SLEEP : job->patience,
        .prospect = {event, wait.awaited,
                     wait.awaited >= 0 ? &job->ranks[wait.awaited].presence : NULL}};
    struct backoff backoff = fresh;
    rank->waiting_threads++;
    while (!wait.is_over(wait.subject)) {
        if (rank_progress(rank))
            backoff = fresh;
        else if (!pause_once(rank, &backoff) && sleep_once(rank, wait, operations))
            break;
    }
    rank->waiting_threads--;
}

void rank_stand_aside(struct rank *rank)
{
    if (unlikely(rank->job->clock))
        rank->job->hooks->note_poll(rank);
    if (!rank->job->clock || rank->threaded)
        let_others_run(rank);
}

int rank_polled_in_vain(struct rank *rank)
{
    struct job *job = rank->job;
    if (unlikely(job->schedule) ? schedule_finds_stuck(rank)
                                : unlikely(job->strict) && spin_finds_stuck(rank))
        return rank_fail_fatally(rank, job_verdict(job));
    rank_stand_aside(rank);
    if (unlikely(job->strict))
        spin_resume();
    return CONVENE_OK;
}
