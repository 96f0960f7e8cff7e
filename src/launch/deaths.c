#include "launch/deaths.h"

#include <inttypes.h>
#include <signal.h>

#include "job/kill.h"
#include "launch/ending.h"
#include "launch/explore.h"
#include "launch/process.h"
#include "launch/report.h"
#include "launch/variables.h"
#include "mpi/death.h"

static struct {
    struct job *job;
    bool are_expected;         /* --with-ft */
    _Atomic bool was_signaled; /* some rank died by SIGKILL */
} deaths;

/* As after SIGKILL, no handlers or destructors run. But what the rank has printed is kept. */
static _Noreturn void stop(void *context, bool is_first)
{
    (void)context;
    struct process *process = process_self();
    if (!is_first)
        wait_for_the_end();
    char words[512];
    mpi_death_describe(process->mpi, words, sizeof words);
    stdio_finish(process);
    report("%s", words);
    explore_note_death(deaths.job);
    process->has_ended = true;
    bool will_return = process_is_on_main_thread(process);
    ending_count_rank(deaths.job, will_return);
    if (!will_return)
        wait_for_the_end();
    rank_linger(process->mpi->core);
    longjmp(process->ended, 1);
}

void deaths_start(struct mpi_world *world)
{
    deaths.job = mpi_world_job(world);
    job_retain(deaths.job);
    const char *with_ft = getenv(VARIABLE_WITH_FT);
    deaths.are_expected = with_ft && strcmp(with_ft, "1") == 0;
    mpi_world_on_death(world, stop);
    unsetenv("CONVENE_KILL"); /* it means this job, and none that a rank starts */
}

static bool can_die(void)
{
    return this_process && !process_is_child(this_process) &&
           mpi_rank_phase(this_process->mpi) != MPI_PHASE_FINALIZED;
}

void deaths_take_signal(const void *site)
{
    if (!can_die())
        return;
    deaths.was_signaled = true;
    mpi_thread_die((struct call){"SIGKILL", site});
}

void deaths_take_exit(void)
{
    if (!can_die())
        return;
    enum mpi_phase phase = mpi_rank_phase(this_process->mpi);
    if (phase == MPI_PHASE_DEAD || (phase == MPI_PHASE_RUNNING && deaths.are_expected))
        mpi_thread_die((struct call){"exiting before MPI_Finalize", NULL});
}

int deaths_conclude(void)
{
    const struct job *job = deaths.job;
    for (int id = 0; id < job->size && !explore_kills_each(); id++) {
        struct fate fate = rank_fate(&job->ranks[id]);
        if (fate.calls < fate.fatal_call && !job->ranks[id].is_dead)
            report("warning: rank %d was to be killed at its call %" PRId64
                   ", but made only %" PRId64,
                   id, fate.fatal_call, fate.calls);
    }
    if (!deaths.was_signaled || deaths.are_expected || job->is_death_noticed)
        return EXIT_SUCCESS;
    report("no rank noticed that death, so the job fails; --with-ft ulfm allows it");
    return 128 + SIGKILL;
}
