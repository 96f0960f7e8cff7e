/* convene_mpi_run: a job whose failure ends its threads and leaves the process alive. */
#include <convene/mpi.h>

#include <setjmp.h>
#include <stdio.h>
#include <unistd.h>

#include "job/kill.h"
#include "job/trials.h"
#include "mpi/death.h"
#include "mpi/progress_line.h"
#include "mpi/rank.h"
#include "trace/rescue.h"
#include "trace/trace.h"

struct run {
    int ranks;
    int (*body)(void *arg);
    void *arg;
    struct mpi_world *world;
    atomic_flag has_failed;
    int result; /* set by the first to fail, and read once all threads are joined */
    struct progress_line progress;
};

/* Set on the threads that run a body. */
static _Thread_local jmp_buf *way_out;

/* Says whether this is the first. */
static bool note_failure(struct run *run, int status)
{
    bool is_first = !atomic_flag_test_and_set(&run->has_failed);
    if (is_first)
        run->result = status;
    return is_first;
}

static void end_rank(void *context, int status, const char *report)
{
    struct run *run = context;
    /* There is no way out of a thread that the body started, or out of a half-done reduction. */
    bool can_leave = way_out && !mpi_thread.in_operator;
    if (note_failure(run, status) || !can_leave) {
        progress_line_clear(&run->progress);
        fputs(report, stderr);
    }
    if (!can_leave) {
        fflush(NULL);
        rescue_trace(report, true);
        _exit(status);
    }
    mpi_world_doom(run->world);
    /* While the stack, and so the buffers of pending operations, is still there. */
    mpi_rank_abandon(mpi_thread.rank);
    longjmp(*way_out, 1);
}

static void stop_thread(void *context, bool is_first)
{
    (void)context, (void)is_first;
    if (!way_out) /* the body started this thread, and may be waiting to join it */
        pthread_exit(NULL);
    rank_linger(mpi_thread.rank->core);
    longjmp(*way_out, 1);
}

static void run_body(struct run *run, struct mpi_rank *self)
{
    mpi_rank_die_if_fated(self);
    int result = run->body(run->arg);
    if (!result && mpi_rank_phase(self) != MPI_PHASE_FINALIZED)
        result = PMPI_Finalize();
    if (mpi_rank_phase(self) == MPI_PHASE_DEAD)
        mpi_thread_stop(self);
    if (result && note_failure(run, result)) {
        char report[64];
        snprintf(report, sizeof report, "rank %d returned %d", mpi_rank_id(self), result);
        trace_note_failure(self->core->job, mpi_rank_id(self), report);
    }
    mpi_rank_abandon(self);
}

static void run_rank(struct rank *rank, void *arg)
{
    struct run *run = arg;
    struct mpi_rank *self = mpi_world_rank(run->world, rank->id);
    mpi_thread_bind(self);
    self->main_thread = pthread_self();
    jmp_buf here;
    way_out = &here;
    if (setjmp(here) == 0)
        run_body(run, self);
    way_out = NULL;
}

static int report_own_error(int error)
{
    fprintf(stderr, "convene: convene_mpi_run: %s\n", convene_error_message());
    return from_core(error);
}

static int run_job(struct run *run, struct trials *trials)
{
    const convene_options *options = &trials->options;
    progress_line_show(&run->progress, trials);
    int error = mpi_world_create(run->ranks, options, end_rank, run, &run->world);
    if (error)
        return report_own_error(error);
    mpi_world_on_death(run->world, stop_thread);
    for (int id = 0; id < run->ranks; id++) {
        mpi_rank_start(mpi_world_rank(run->world, id), MPI_THREAD_SERIALIZED);
        mpi_world_rank(run->world, id)->awaits_init = true;
    }
    error = job_run_threads(mpi_world_job(run->world), 0, run_rank, run);
    trials_note(trials, mpi_world_job(run->world));
    if (!error)
        error = trace_write(mpi_world_job(run->world));
    mpi_world_free(run->world);
    int status = error ? report_own_error(error) : 0;
    return run->result ? run->result : status;
}

int convene_mpi_run_with(int ranks, const convene_options *options, int (*body)(void *arg),
                         void *arg)
{
    struct trials trials;
    int error = body ? trials_begin(&trials, ranks, options)
                     : fail(CONVENE_ERR_ARGUMENT, "the body is NULL");
    if (error)
        return report_own_error(error);
    struct run run = {.ranks = ranks, .body = body, .arg = arg, .has_failed = ATOMIC_FLAG_INIT};
    int result = 0;
    while (!result && trials_next(&trials))
        result = run_job(&run, &trials);
    progress_line_clear(&run.progress);
    if (run.result && trials.options.seeded)
        fprintf(stderr, "convene: replay this run with %s\n",
                trials_replay(&trials, (char[REPLAY_BYTES]){0}));
    return result;
}

int convene_mpi_run(int ranks, int (*body)(void *arg), void *arg)
{
    return convene_mpi_run_with(ranks, NULL, body, arg);
}
