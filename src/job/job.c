/* Creating and freeing a job, and the end of a rank's part in it. */
#include "job/job.h"

#include "check/deadlock.h"
#include "check/failure.h"
#include "check/leftovers.h"
#include "check/strict.h"
#include "coll/agreement.h"
#include "coll/substitute.h"
#include "job/kill.h"
#include "job/options.h"
#include "job/release.h"
#include "os/cpus.h"
#include "p2p/logp.h"
#include "p2p/mailbox.h"
#include "p2p/p2p.h"
#include "request/schedule.h"
#include "team/bridge.h"
#include "team/instrument.h"
#include "trace/trace.h"

static void audit_ended_team(struct team *team)
{
    struct job *job = team->job;
    int error = job->early_leave ? audit_team(team) : CONVENE_OK, none = CONVENE_OK;
    /* Partner: itself, so that one thread writes the message. `ranks_left` publishes both. */
    if (error && atomic_compare_exchange_strong(&job->finding, &none, error))
        job->finding_message = error_take();
}

static void resolve_standstill(struct job *job)
{
    if (!release_blameless_waits(job))
        deadlock_resolve(job);
}

static const struct job_hooks hooks = {audit_ended_team, resolve_standstill, failure_explain,
                                       logp_advance,     logp_note_poll,     logp_has_news};

int job_finding(const struct job *job)
{
    int error = atomic_load(&job->finding);
    return error ? error_restore(error, job->finding_message ? strdup(job->finding_message) : NULL)
                 : CONVENE_OK;
}

static enum patience patience_for(int ranks, struct cpus cpus)
{
    if (ranks <= cpus.usable)
        return PATIENCE_SPIN;
    /* Under a quota a yield may find nobody else on its processor, and so would be a spin. */
    return cpus.rationed ? PATIENCE_SLEEP : PATIENCE_YIELD;
}

static void init_rank(struct job *job, int id)
{
    struct rank *rank = &job->ranks[id];
    rank->job = job;
    rank->id = id;
    rank->is_remote = !range_has(job_local_ranks(job), id);
    rank->sleeper =
        (struct sleepers){&job->bells[id / RANKS_PER_BELL], 1U << (id % RANKS_PER_BELL)};
    rank->mailbox = &job->mailboxes[id];
    rank->call = (struct call){"the start", NULL};
    list_init(&rank->sleeps);
    list_init(&rank->tasks);
    list_init(&rank->comms);
    list_init(&rank->requests);
    list_init(&rank->spent_requests);
    pthread_mutex_init(&rank->lock, NULL);
    mailbox_open(rank);
}

static int apply_options(struct job *job)
{
    if (logp_is_set(&job->options.logp) && !job->schedule)
        return fail(CONVENE_ERR_ARGUMENT,
                    "the option logp needs ranks that run one at a time, so it does not work for a "
                    "team on the caller's own threads");
    int error = logp_attach(job);
    if (!error)
        error = strict_attach(job);
    if (!error)
        error = trace_attach(job);
    if (!error)
        error = substitutes_choose(job);
    return error ? error : kills_attach(job);
}

/* Says how the job waits and whether ranks leave collectives early. False without memory. */
static bool choose_behaviour(struct job *job, struct job_settings settings)
{
    job->early_leave = settings.early_leave && !job->options.strict;
    if (!job->options.seeded || settings.joinable) {
        struct cpus cpus = cpus_available();
        job->processors = cpus.usable;
        job->patience = patience_for(job->bridge ? job->bridge->crowd : job->size, cpus);
        return true;
    }
    if (!schedule_attach(job, job->options.seed))
        return false;
    /* Nobody spins, but patience also picks the engines' protocol, and seeds should try both. */
    job->patience = schedule_choose(job->schedule, 2) ? PATIENCE_SPIN : PATIENCE_SLEEP;
    job->early_leave &= schedule_choose(job->schedule, 2) && !logp_is_set(&job->options.logp);
    return true;
}

int job_create(struct job_settings settings, struct job **created)
{
    if (settings.ranks < 1 || settings.ranks > CONVENE_MAX_RANKS)
        return fail(CONVENE_ERR_ARGUMENT, "a team has 1 to %d ranks, not %d", CONVENE_MAX_RANKS,
                    settings.ranks);
    convene_options options;
    int error = options_resolve(settings.options, &options);
    if (error)
        return error;
    size_t ranks = (size_t)settings.ranks, bells = (ranks + RANKS_PER_BELL - 1) / RANKS_PER_BELL;
    struct job *job = allocate_zeroed_lines(sizeof *job + bells * sizeof *job->bells +
                                            ranks * (sizeof *job->ranks + sizeof *job->mailboxes));
    if (!job)
        return fail(CONVENE_ERR_NO_MEMORY, "no memory for %d ranks", settings.ranks);

    job->size = settings.ranks;
    job->options = options;
    job->hooks = &hooks;
    job->bridge = settings.bridge;
    pthread_mutex_init(&job->freezer, NULL);
    pthread_mutex_init(&job->fault_lock, NULL);
    list_init(&job->entrusted);
    job->ranks = (struct rank *)(job + 1);
    job->mailboxes = (struct mailbox *)(job->ranks + ranks);
    job->bells = (struct bell *)(job->mailboxes + ranks);
    atomic_init(&job->references, 1);
    bool has_memory = choose_behaviour(job, settings);
    for (int id = 0; id < job->size; id++)
        init_rank(job, id);

    job->world = has_memory ? team_create(job, job->size, NULL, 0) : NULL;
    error = job->world ? apply_options(job)
                       : fail(CONVENE_ERR_NO_MEMORY, "no memory for %d ranks", settings.ranks);
    if (error) {
        job_release(job);
        return error;
    }
    team_retain(job->world);
    *created = job;
    return CONVENE_OK;
}

void job_retain(struct job *job)
{
    /* Partner: none; the caller already holds a reference. */
    atomic_fetch_add(&job->references, 1);
}

void job_release(struct job *job)
{
    /* Partner: itself. Every rank's accesses precede the freeing. */
    if (atomic_fetch_sub(&job->references, 1) != 1)
        return;
    instruments_destroy(job);
    for (int id = 0; id < job->size; id++) {
        leftovers_free(&job->ranks[id]);
        list_for_each (link, &job->ranks[id].spent_requests)
            free(link);
        mailbox_destroy(&job->mailboxes[id]);
        pthread_mutex_destroy(&job->ranks[id].lock);
    }
    if (job->world) /* whether or not every rank came to adopt it */
        team_discard(job->world);
    list_for_each (link, &job->entrusted)
        team_discard(container_of(link, struct team, link));
    free(job->substitutes);
    pthread_mutex_destroy(&job->freezer);
    pthread_mutex_destroy(&job->fault_lock);
    free(job->verdict);
    free(job->finding_message);
    free(job);
}

static bool has_no_collectives(void *comm)
{
    return list_is_empty(&((struct convene_comm *)comm)->pending);
}

void rank_leave(struct rank *rank)
{
    /* Partner: none; only the rank's own threads ask. */
    if (atomic_exchange(&rank->left, true))
        return;
    list_for_each (link, &rank->comms) {
        struct convene_comm *comm = container_of(link, struct convene_comm, link);
        if (!has_no_collectives(comm))
            team_interrupt(comm->team,
                           fail(CONVENE_ERR_RANK_LEFT,
                                "rank %d finished with a nonblocking collective still pending",
                                comm->index));
        comm_depart(comm);
    }
    /* What is left has been posted by all, and others may be working on this rank's arguments. */
    for (struct list *link = rank->comms.next; link != &rank->comms; link = link->next) {
        struct convene_comm *comm = container_of(link, struct convene_comm, link);
        rank_wait(rank, (struct wait){has_no_collectives, comm, AWAIT_NOBODY});
        comm_depart(comm); /* new, if a pending split has just made it */
    }

    struct job *job = rank->job;
    /* Partner: all_have_left(), after which this rank's leftovers and findings may be read. */
    if (atomic_fetch_add(&job->ranks_left, 1) + 1 == (uint64_t)job->size)
        team_wake(job->world);
}

static bool all_have_left(void *subject)
{
    const struct job *job = subject;
    return flag_reached(&job->ranks_left, (uint64_t)job->size);
}

void rank_wait_for_all_to_leave(struct rank *rank)
{
    rank_wait(rank, (struct wait){all_have_left, rank->job, AWAIT_NOBODY});
}

void rank_free_comms(struct rank *rank)
{
    list_for_each (link, &rank->comms) {
        struct convene_comm *comm = container_of(link, struct convene_comm, link);
        comm->references = 1;
        comm_release(comm);
    }
}
