#include "mpi/death.h"

#include <convene/mpi.h>

#include <inttypes.h>
#include <stdio.h>

#include "job/kill.h"
#include "mpi/window/window.h"
#include "os/source.h"
#include "team/faults.h"

static bool waits_alone(void *core)
{
    return ((struct rank *)core)->waiting_threads == 1;
}

void mpi_rank_die(struct rank *core)
{
    struct mpi_rank *self = mpi_thread.rank;
    if (atomic_exchange(&self->phase, MPI_PHASE_DEAD) == MPI_PHASE_DEAD) {
        rank_suspend(core);
        mpi_thread_stop(self);
    }
    self->fatal_call = core->call;
    mpi_windows_withdraw(self); /* first, so that whoever knows of the death is refused */
    rank_die(core);
    /* The calls of its other threads fail now, and need their requests until they have. */
    rank_wait(core, (struct wait){waits_alone, core, AWAIT_NOBODY});
    mpi_rank_leave(self, false);
    rank_retire(core);
    rank_exit(core);
    rank_bury(core);
    mpi_world_stop(self, true);
}

void mpi_thread_stop(struct mpi_rank *self)
{
    rank_wake(self->core); /* the thread that kills it may be waiting for this one */
    mpi_world_stop(self, false);
}

void mpi_rank_die_if_fated(struct mpi_rank *self)
{
    if (atomic_load(&self->core->is_dead))
        rank_die_before_start(self->core);
}

void mpi_thread_die(struct call call)
{
    struct mpi_rank *self = mpi_thread_self();
    if (mpi_thread.in_operator)
        mpi_end_job(self, MPI_ERR_OTHER, "a rank cannot die by %s in a reduction's operator",
                    call.name);
    if (mpi_rank_phase(self) == MPI_PHASE_DEAD)
        mpi_thread_stop(self);
    rank_enter(self->core, call);
    mpi_rank_die(self->core);
}

void convene_mpi_die(void)
{
    mpi_thread_die(THIS_CALL);
}

void mpi_death_describe(const struct mpi_rank *self, char *text, size_t size)
{
    struct fate fate = rank_fate(self->core);
    struct call call = self->fatal_call;
    int id = mpi_rank_id(self);
    if (fate.fatal_call == 0)
        snprintf(text, size, "rank %d is dead from the start", id);
    else if (fate.calls == fate.fatal_call)
        snprintf(text, size, "rank %d was killed at its call %" PRId64 ", %s%s", id, fate.calls,
                 call.name, source_of(call.site));
    else
        snprintf(text, size, "rank %d died by %s%s", id, call.name, source_of(call.site));
}
