#include "request/stall.h"

/* The parts of job->stalls. Every access to it is the partner of every other: a rank's state is
 * published by stalling, and the verdict by thawing. */
#define ONE_STALLED UINT64_C(1)
#define FROZEN (UINT64_C(1) << 31)
#define ONE_WAKING (UINT64_C(1) << 32)

static bool no_bell_has_rung(const struct job *job)
{
    for (int first = 0; first < job->size; first += RANKS_PER_BELL) {
        const struct bell *bell = &job->bells[first / RANKS_PER_BELL];
        int silent = __builtin_popcount(atomic_load(&bell->asleep) | atomic_load(&bell->retired));
        if (silent < RANKS_PER_BELL && first + silent < job->size)
            return false;
    }
    return true;
}

static bool all_are_stalled(const struct job *job, uint64_t stalls)
{
    return unlikely((uint32_t)stalls == (uint32_t)job->size) && no_bell_has_rung(job);
}

bool job_is_stalled(const struct job *job, uint64_t *stalls)
{
    return all_are_stalled(job, *stalls = atomic_load(&job->stalls));
}

uint64_t stall_wakings(uint64_t stalls)
{
    return stalls / ONE_WAKING;
}

bool job_freeze(struct job *job, uint64_t stalls)
{
    pthread_mutex_lock(&job->freezer);
    if (atomic_compare_exchange_strong(&job->stalls, &stalls, stalls | FROZEN))
        return true;
    pthread_mutex_unlock(&job->freezer);
    return false;
}

void job_thaw(struct job *job)
{
    atomic_fetch_and(&job->stalls, ~FROZEN);
    pthread_mutex_unlock(&job->freezer);
}

static void stall(struct rank *rank)
{
    struct job *job = rank->job;
    rank->is_stalled = true;
    uint64_t stalls = atomic_fetch_add(&job->stalls, ONE_STALLED) + ONE_STALLED;
    if (likely(!all_are_stalled(job, stalls)) || job->bridge || !job_freeze(job, stalls))
        return;
    if (!job->clock || !job->hooks->advance_time(job->clock))
        job->hooks->no_rank_can_go_on(job);
    job_thaw(job);
}

bool stall_begin(struct rank *rank, struct sleep *sleep)
{
    list_append(&rank->sleeps, &sleep->link);
    /* Below MPI_THREAD_MULTIPLE, no other thread may call while this one is in a call. A thread
     * that ends rings the bell afterwards, so that the others count again. */
    int awake = rank->threaded ? 1 + atomic_load(&rank->live_threads) : 1;
    list_for_each (link, &rank->sleeps)
        awake--;
    if (awake <= 0 && !rank->is_stalled)
        stall(rank);
    /* Virtual time cannot wait for a thread outside the library, which may be joining this one. */
    if (awake > 0 && unlikely(rank->job->clock) && no_bell_has_rung(rank->job))
        rank->job->hooks->advance_time(rank->job->clock);
    return awake <= 0;
}

void stall_end(struct rank *rank, struct sleep *sleep)
{
    struct job *job = rank->job;
    if (rank->is_stalled) {
        if (unlikely(atomic_fetch_add(&job->stalls, ONE_WAKING - ONE_STALLED) & FROZEN)) {
            pthread_mutex_lock(&job->freezer);
            pthread_mutex_unlock(&job->freezer);
        }
        rank->is_stalled = false;
    }
    list_remove(&sleep->link);
}

void stall_forget_sleeps(struct rank *rank)
{
    list_for_each (link, &rank->sleeps)
        list_remove(link);
}

void rank_retire(struct rank *rank)
{
    if (rank->is_stalled)
        return;
    /* Partner: no_bell_has_rung(). */
    atomic_fetch_or(&rank->sleeper.bell->retired, rank->sleeper.bits);
    stall(rank);
}

int job_verdict(struct job *job)
{
    pthread_mutex_lock(&job->freezer);
    int error = job->has_verdict ? error_restore(CONVENE_ERR_DEADLOCK,
                                                 job->verdict ? strdup(job->verdict) : NULL)
                                 : CONVENE_OK;
    pthread_mutex_unlock(&job->freezer);
    return error;
}
