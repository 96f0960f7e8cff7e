/* Teams on threads that the library starts. */
#include "api/run.h"

#include <setjmp.h>

#include "api/request.h"
#include "check/leftovers.h"
#include "job/kill.h"
#include "job/trials.h"
#include "trace/trace.h"

struct run {
    int ranks;
    int (*body)(convene_comm *comm, void *arg);
    void *arg;
    _Atomic int status;
    char *message; /* read after the threads are joined */
};

void native_end_rank(void *rank)
{
    rank_enter(rank, (struct call){"the end of its body", NULL});
    native_leave(rank);
    native_free_requests(rank);
    rank_free_comms(rank);
    rank_exit(rank);
}

/* Set on the threads that run a body. */
static _Thread_local struct way_out {
    struct rank *rank;
    jmp_buf place;
} * way_out;

static void die(struct rank *rank)
{
    native_die(rank);
    if (!way_out || way_out->rank != rank) /* the body has handed its communicator to this thread */
        return;
    native_free_requests(rank);
    rank_free_comms(rank);
    rank_exit(rank);
    rank_bury(rank);
    rank_linger(rank);
    longjmp(way_out->place, 1);
}

static void run_body(struct run *run, struct rank *rank)
{
    convene_comm *comm = team_adopt(rank->job->world, rank->id);
    if (atomic_load(&rank->is_dead))
        rank_die_before_start(rank);
    int status = run->body(comm, run->arg), none = 0;
    /* Before the rank leaves, so that the cause wins over the failures that it brings about. */
    if (status && !atomic_load(&rank->is_dead) &&
        atomic_compare_exchange_strong(&run->status, &none, status)) {
        char *cause = error_take();
        convene_set_error(status, "rank %d returned %d%s%s", rank->id, status,
                          cause ? " after " : "", cause ? cause : "");
        free(cause);
        trace_note_failure(rank->job, rank->id, convene_error_message());
        run->message = error_take();
        atomic_store(&rank->job->failed_body, rank); /* Partner: native_polled_in_vain(). */
    }
}

/* Says whether it returned. */
static bool run_mortal_body(struct run *run, struct rank *rank)
{
    struct way_out here = {.rank = rank};
    way_out = &here;
    if (setjmp(here.place) == 0) {
        run_body(run, rank);
        way_out = NULL;
        return true;
    }
    way_out = NULL;
    return false;
}

static void run_rank(struct rank *rank, void *arg)
{
    bool has_returned;
    pthread_cleanup_push(native_end_rank, rank); /* the body may call pthread_exit */
    has_returned = run_mortal_body(arg, rank);
    pthread_cleanup_pop(has_returned);
}

static int run_ranks(struct run *run, struct job *job)
{
    job->die = die;
    TRY(named("convene_run", job_run_threads(job, 0, run_rank, run)));
    if (job->options.strict && !atomic_load(&run->status)) {
        leftover_messages(job);
        TRY(named("convene_run", leftovers_report(job)));
    }
    int status = atomic_load(&run->status);
    return status ? error_restore(status, run->message) : CONVENE_OK;
}

int native_run(struct job *job, int (*body)(convene_comm *comm, void *arg), void *arg)
{
    return run_ranks(&(struct run){.body = body, .arg = arg}, job);
}

static int run_job(struct run *run, struct trials *trials)
{
    struct job *job;
    TRY(named(
        "convene_run",
        job_create((struct job_settings){.ranks = run->ranks, .options = &trials->options}, &job)));
    int status = trace_conclude(job, run_ranks(run, job));
    trials_note(trials, job);
    job_release(job);
    return status;
}

int convene_run_with(int ranks, const convene_options *options,
                     int (*body)(convene_comm *comm, void *arg), void *arg)
{
    struct trials trials;
    TRY(named("convene_run", check_pointer(body, "the body")));
    TRY(named("convene_run", trials_begin(&trials, ranks, options)));
    struct run run = {.ranks = ranks, .body = body, .arg = arg};
    int status = 0;
    while (!status && trials_next(&trials))
        status = run_job(&run, &trials);
    if (trials.options.seeded && (atomic_load(&run.status) || status == CONVENE_ERR_MISUSE))
        return fail(status, "%s\nreplay this run with %s", convene_error_message(),
                    trials_replay(&trials, (char[REPLAY_BYTES]){0}));
    return status;
}

int convene_run(int ranks, int (*body)(convene_comm *comm, void *arg), void *arg)
{
    return convene_run_with(ranks, NULL, body, arg);
}
