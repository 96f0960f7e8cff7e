#include "launch/ending.h"

#include <stdatomic.h>
#include <stdio_ext.h>
#include <time.h>

#include "launch/image/sharing.h"
#include "launch/output.h"
#include "launch/process.h"
#include "launch/report.h"
#include "mpi/rank.h"
#include "request/schedule.h"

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

static _Noreturn void fail_job(int status, const char *text)
{
    bool is_first = !atomic_exchange(&ending.is_failing, true);
    record_failure(status);
    ending.ranks_running--;
    if (!is_first)
        wait_for_the_end();
    for (int i = 0; i < GRACE_MILLISECONDS && ending.ranks_running > 0; i++)
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    /* Flush as exit() does, without waiting for rank 0 to finish reading its input. */
    __fsetlocking(processes[0].stdio.files[STDIN_FILENO], FSETLOCKING_BYCALLER);
    fcloseall();
    output_close();
    (void)!write(STDERR_FILENO, text, strlen(text));
    _exit(ending.status); /* no destructors: other ranks are still running */
}

void ending_abort(void *context, int status, const char *text)
{
    (void)context;
    if (process_self()->is_forked) {
        (void)!write(STDERR_FILENO, text, strlen(text));
        _exit(status);
    }
    fail_job(status, text);
}

void ending_rank_exited(struct mpi_rank *rank, int status, bool will_return)
{
    enum mpi_phase phase = mpi_rank_phase(rank);
    if (phase == MPI_PHASE_RUNNING || (phase == MPI_PHASE_BEFORE_INIT && status != 0)) {
        char text[512];
        snprintf(text, sizeof text, "convene: rank %d exited with status %d before %s\n",
                 mpi_rank_id(rank), status,
                 phase == MPI_PHASE_RUNNING ? "MPI_Finalize" : "MPI_Init");
        fail_job(status ? status : EXIT_FAILURE, text);
    }
    mpi_rank_abandon(rank);
    if (status != 0 && record_failure(status))
        report("rank %d exited with status %d", mpi_rank_id(rank), status);
    if (!will_return)
        ending.has_straggler = true;
    if (--ending.ranks_running == 0 && ending.has_straggler && !ending.is_failing)
        ending_finish();
    if (!will_return && rank->core->job->schedule)
        schedule_leave(rank->core);
}

void ending_finish(void)
{
    output_drain();
    sharing_warn();
    exit(ending.status);
}
