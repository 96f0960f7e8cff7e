/* convene_mpi_run: a job whose failure ends its threads and leaves the process alive. */
#include <convene/mpi.h>

#include <inttypes.h>
#include <setjmp.h>
#include <stdio.h>
#include <unistd.h>

#include "job/options.h"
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

static void run_body(struct run *run, struct mpi_rank *self)
{
    int result = run->body(run->arg);
    if (!result && mpi_rank_phase(self) != MPI_PHASE_FINALIZED)
        result = PMPI_Finalize();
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

static int run_job(struct run *run, const convene_options *options)
{
    progress_line_show(&run->progress, options);
    int error = mpi_world_create(run->ranks, options, end_rank, run, &run->world);
    if (error)
        return report_own_error(error);
    for (int id = 0; id < run->ranks; id++) {
        mpi_rank_start(mpi_world_rank(run->world, id), MPI_THREAD_SERIALIZED);
        mpi_world_rank(run->world, id)->awaits_init = true;
    }
    error = job_run_threads(mpi_world_job(run->world), 0, run_rank, run);
    if (!error)
        error = trace_write(mpi_world_job(run->world));
    mpi_world_free(run->world);
    int status = error ? report_own_error(error) : 0;
    return run->result ? run->result : status;
}

int convene_mpi_run_with(int ranks, const convene_options *options, int (*body)(void *arg),
                         void *arg)
{
    convene_options resolved;
    int error =
        body ? options_resolve(options, &resolved) : fail(CONVENE_ERR_ARGUMENT, "the body is NULL");
    if (error)
        return report_own_error(error);
    struct run run = {.ranks = ranks, .body = body, .arg = arg, .has_failed = ATOMIC_FLAG_INIT};
    int result = 0;
    for (uint64_t runs = 0; !result && options_next_run(&resolved, runs); runs++)
        result = run_job(&run, &resolved);
    progress_line_clear(&run.progress);
    if (run.result && resolved.seeded)
        fprintf(stderr, "convene: replay this run with CONVENE_SEED=%" PRIu64 "\n", resolved.seed);
    return result;
}

int convene_mpi_run(int ranks, int (*body)(void *arg), void *arg)
{
    return convene_mpi_run_with(ranks, NULL, body, arg);
}
