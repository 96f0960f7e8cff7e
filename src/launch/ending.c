#include "launch/ending.h"

#include <stdatomic.h>
#include <stdio_ext.h>
#include <time.h>

#include "launch/deaths.h"
#include "launch/image/sharing.h"
#include "launch/output.h"
#include "launch/process.h"
#include "launch/report.h"
#include "mpi/rank.h"
#include "request/schedule.h"
#include "trace/trace.h"

/* Often every rank fails alike, and only one says why. It gets this long to do so. */
enum { GRACE_MILLISECONDS = 200 };

static struct {
    _Atomic int ranks_running;
    _Atomic int status;
    atomic_bool is_failing;
    atomic_bool has_straggler; /* a main thread that will never be joined */
} ending;

void ending_expect(int ranks)
{
    ending.ranks_running = ranks;
}

static bool record_failure(int status)
{
    int none = 0;
    return atomic_compare_exchange_strong(&ending.status, &none, status);
}

void ending_write_trace(struct job *job)
{
    if (trace_write(job) == CONVENE_OK)
        return;
    report("%s", convene_error_message());
    record_failure(EXIT_FAILURE);
}

static _Noreturn void fail_job(struct job *job, int status, const char *text)
{
    bool is_first = !atomic_exchange(&ending.is_failing, true);
    record_failure(status);
    ending.ranks_running--;
    if (!is_first)
        wait_for_the_end();
    /* Under a seed this rank keeps the turn, so that time cannot decide what the others print. */
    for (int i = 0; i < GRACE_MILLISECONDS && !job->schedule && ending.ranks_running > 0; i++)
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    /* Flush as exit() does, without waiting for rank 0 to finish reading its input. */
    __fsetlocking(processes[0].stdio.files[STDIN_FILENO], FSETLOCKING_BYCALLER);
    fcloseall();
    output_close();
    report_lines(text);
    ending_write_trace(job);
    _exit(ending.status); /* no destructors: other ranks are still running */
}

void ending_abort(void *context, int status, const char *text)
{
    (void)context;
    if (status != 0 && (status & 0xff) == 0) /* it must not turn into success */
        status = EXIT_FAILURE;
    if (process_self()->is_forked) {
        report_lines(text);
        _exit(status);
    }
    fail_job(process_self()->mpi->core->job, status, text);
}

void ending_count_rank(struct job *job, bool will_return)
{
    if (!will_return)
        ending.has_straggler = true;
    if (--ending.ranks_running == 0 && ending.has_straggler && !ending.is_failing) {
        ending_write_trace(job);
        ending_finish();
    }
}

void ending_rank_exited(struct mpi_rank *rank, int status, bool will_return)
{
    struct job *job = rank->core->job;
    enum mpi_phase phase = mpi_rank_phase(rank);
    if (phase == MPI_PHASE_RUNNING || (phase == MPI_PHASE_BEFORE_INIT && status != 0)) {
        char text[512];
        snprintf(text, sizeof text, "convene: rank %d exited with status %d before %s\n",
                 mpi_rank_id(rank), status,
                 phase == MPI_PHASE_RUNNING ? "MPI_Finalize" : "MPI_Init");
        trace_note_last_moment(job, mpi_rank_id(rank), text);
        fail_job(job, status ? status : EXIT_FAILURE, text);
    }
    mpi_rank_abandon(rank);
    if (status != 0 && record_failure(status)) {
        char text[64];
        snprintf(text, sizeof text, "rank %d exited with status %d", mpi_rank_id(rank), status);
        report("%s", text);
        trace_note_failure(job, mpi_rank_id(rank), text);
    }
    ending_count_rank(job, will_return);
    if (!will_return && job->schedule)
        schedule_leave(rank->core);
}

void ending_finish(void)
{
    output_drain();
    sharing_warn();
    exit(ending.status ? ending.status : deaths_conclude());
}
