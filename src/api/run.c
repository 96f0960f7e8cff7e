/* Teams on threads that the library starts. */
#include "api/run.h"

#include <inttypes.h>

#include "api/request.h"
#include "check/leftovers.h"
#include "job/options.h"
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

static void run_rank(struct rank *rank, void *arg)
{
    struct run *run = arg;
    pthread_cleanup_push(native_end_rank, rank); /* the body may call pthread_exit */
    int status = run->body(team_adopt(rank->job->world, rank->id), run->arg), none = 0;
    /* Before the rank leaves, so that the cause wins over the failures that it brings about. */
    if (status && atomic_compare_exchange_strong(&run->status, &none, status)) {
        char *cause = error_take();
        convene_set_error(status, "rank %d returned %d%s%s", rank->id, status,
                          cause ? " after " : "", cause ? cause : "");
        free(cause);
        trace_note_failure(rank->job, rank->id, convene_error_message());
        run->message = error_take();
    }
    pthread_cleanup_pop(true);
}

static int run_ranks(struct run *run, struct job *job)
{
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

static int run_job(struct run *run, const convene_options *options)
{
    struct job *job;
    TRY(named("convene_run",
              job_create((struct job_settings){.ranks = run->ranks, .options = options}, &job)));
    int status = trace_conclude(job, run_ranks(run, job));
    job_release(job);
    return status;
}

int convene_run_with(int ranks, const convene_options *options,
                     int (*body)(convene_comm *comm, void *arg), void *arg)
{
    convene_options resolved;
    TRY(named("convene_run", check_pointer(body, "the body")));
    TRY(named("convene_run", options_resolve(options, &resolved)));
    struct run run = {.ranks = ranks, .body = body, .arg = arg};
    int status = 0;
    for (uint64_t runs = 0; !status && options_next_run(&resolved, runs); runs++)
        status = run_job(&run, &resolved);
    if (resolved.seeded && (atomic_load(&run.status) || status == CONVENE_ERR_MISUSE))
        return fail(status, "%s\nreplay this run with CONVENE_SEED=%" PRIu64,
                    convene_error_message(), resolved.seed);
    return status;
}

int convene_run(int ranks, int (*body)(convene_comm *comm, void *arg), void *arg)
{
    return convene_run_with(ranks, NULL, body, arg);
}
