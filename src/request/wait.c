#include "request/wait.h"

#include <sched.h>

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

/* Sleeps until something changes, unless it already has. Says whether the wait is over. */
static bool sleep_once(struct rank *rank, struct wait wait)
{
    /* Partner: wake_those_awaiting(). */
    atomic_store(&rank->awaited, rank->threaded ? AWAIT_ANYBODY : wait.awaited);
    uint32_t ticket = bell_arm(rank->sleeper);
    bool advanced = rank_progress(rank);
    bool is_over = wait.is_over(wait.subject);
    if (!advanced && !is_over) {
        struct call call = rank_suspend(rank);
        bell_sleep(rank->sleeper, ticket);
        backoff_note_running();
        rank_resume(rank, call);
    }
    /* A rank's threads share its bit, so none of them may clear it. */
    if (!rank->threaded)
        bell_disarm(rank->sleeper);
    return is_over;
}

void rank_wait(struct rank *rank, struct wait wait)
{
    const struct backoff fresh = {.patience = rank->job->patience};
    struct backoff backoff = fresh;
    while (!wait.is_over(wait.subject)) {
        if (rank_progress(rank))
            backoff = fresh;
        else if (!pause_once(rank, &backoff) && sleep_once(rank, wait))
            return;
    }
}

void rank_polled_in_vain(struct rank *rank)
{
    if (rank->job->patience == PATIENCE_SPIN && !rank->threaded &&
        ++rank->vain_polls % SPINS_PER_YIELD)
        return;
    struct call call = rank_suspend(rank);
    sched_yield();
    backoff_note_running();
    rank_resume(rank, call);
}
