/* Running a job's ranks on new threads. */
#include "job/job.h"

#include "os/cpus.h"
#include "os/futex.h"
#include "request/schedule.h"
#include "team/bridge.h"
#include "team/instrument.h"

enum { FEW_THREADS = 16, SEEDS_PER_MOVE = 16 };

enum gate { GATE_SHUT, GATE_OPEN, GATE_ABANDONED };

struct launch {
    _Atomic uint32_t gate; /* holds every rank back until all threads exist */
    void (*run)(struct rank *rank, void *arg);
    void *arg;
};

struct thread {
    pthread_t handle;
    struct launch *launch;
    struct rank *rank;
};

static void end_rank(void *subject)
{
    struct rank *rank = subject;
    seating_leave();
    if (rank->job->schedule)
        schedule_leave(rank);
}

static void run_rank(const struct thread *thread)
{
    if (thread->rank->job->schedule)
        schedule_join(thread->rank);
    pthread_cleanup_push(end_rank, thread->rank); /* a body may call pthread_exit */
    instruments_call(thread->rank->job, rank_starts, thread->rank);
    thread->launch->run(thread->rank, thread->launch->arg);
    pthread_cleanup_pop(true);
}

static void *thread_main(void *arg)
{
    const struct thread *thread = arg;
    struct launch *launch = thread->launch;
    /* A few threads are all there sooner than one could sleep and wake. */
    const struct job *job = thread->rank->job;
    bool is_patient = job->size <= FEW_THREADS && !job->schedule;
    struct backoff backoff = {.patience = is_patient ? job->patience : PATIENCE_SLEEP};
    uint32_t gate;
    /* Partner: the store in job_run_threads(). */
    while ((gate = atomic_load(&launch->gate)) == GATE_SHUT)
        if (!backoff_yield(&backoff))
            futex_wait(&launch->gate, GATE_SHUT, FUTEX_BITSET_MATCH_ANY);
    if (gate == GATE_ABANDONED)
        return NULL;
    if (job->patience == PATIENCE_YIELD && !job->bridge) /* those are placed already */
        seating_take(&thread->rank->presence, thread->rank->id, job->size, job->processors);
    backoff_note_running();
    run_rank(thread);
    return NULL;
}

int job_run_threads(struct job *job, size_t stack_bytes, void (*run)(struct rank *rank, void *arg),
                    void *arg)
{
    struct range local = job_local_ranks(job);
    struct thread *threads = malloc((size_t)local.count * sizeof *threads);
    if (!threads)
        return fail(CONVENE_ERR_NO_MEMORY, "no memory for %d threads", local.count);
    struct launch launch = {GATE_SHUT, run, arg};
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    int error = stack_bytes ? pthread_attr_setstacksize(&attributes, stack_bytes) : 0;

    /* Seeded ranks run one at a time, and waking another processor costs more than a turn. The
     * caller stays with them, but now and then the kernel may wake it on a quieter processor. */
    affinity unbound;
    if (job->schedule)
        cpus_bind_here(unbound);
    bool stays = job->schedule && job->options.seed % SEEDS_PER_MOVE != 0;

    int started = 0;
    while (!error && started < local.count) {
        struct thread *thread = &threads[started];
        *thread = (struct thread){.launch = &launch, .rank = &job->ranks[local.first + started]};
        error = pthread_create(&thread->handle, &attributes, thread_main, thread);
        started += !error;
    }
    /* Partner: the load in thread_main(). */
    atomic_store(&launch.gate, error ? GATE_ABANDONED : GATE_OPEN);
    futex_wake(&launch.gate, FUTEX_BITSET_MATCH_ANY);

    if (job->schedule && !stays)
        cpus_unbind(unbound);
    for (int i = 0; i < started; i++)
        pthread_join(threads[i].handle, NULL);
    if (stays)
        cpus_unbind(unbound);
    pthread_attr_destroy(&attributes);
    free(threads);
    if (!error)
        return CONVENE_OK;
    char reason[128];
    return fail(CONVENE_ERR_NO_THREADS, "could start only %d of %d threads: %s", started,
                local.count, strerror_r(error, reason, sizeof reason));
}
