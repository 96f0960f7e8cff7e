/* A rank's beginning and end. */
#include "mpi/binding.h"
#include "mpi/leftovers.h"
#include "mpi/message/message.h"
#include "mpi/request.h"
#include "mpi/window/window.h"
#include "os/source.h"

void mpi_rank_start(struct mpi_rank *self, int thread_level)
{
    self->thread_level = thread_level;
    self->main_thread = pthread_self();
    enum mpi_phase before = MPI_PHASE_BEFORE_INIT;
    atomic_compare_exchange_strong(&self->phase, &before, MPI_PHASE_RUNNING);
}

static int initialise(struct mpi_rank *self, int level)
{
    if (mpi_rank_phase(self) == MPI_PHASE_FINALIZED)
        return fail(MPI_ERR_OTHER, "called after MPI_Finalize; MPI can be initialised only once");
    if (mpi_rank_phase(self) != MPI_PHASE_BEFORE_INIT && !self->awaits_init)
        return fail(MPI_ERR_OTHER, "MPI is initialised already");
    self->awaits_init = false;
    /* The lock comes into use while the rank is not entered. */
    struct suspended_call suspended = mpi_suspend(self);
    self->core->threaded = level == MPI_THREAD_MULTIPLE;
    mpi_resume(self, suspended);
    mpi_rank_start(self, level);
    return MPI_SUCCESS;
}

MPI_STARTING_FUNCTION(Init, (int *, argc), (char ***, argv))
{
    return initialise(self, MPI_THREAD_SINGLE);
}

MPI_STARTING_FUNCTION(Init_thread, (int *, argc), (char ***, argv), (int, required),
                      (int *, provided))
{
    TRY(need(provided));
    if (required != MPI_THREAD_SINGLE && required != MPI_THREAD_FUNNELED &&
        required != MPI_THREAD_SERIALIZED && required != MPI_THREAD_MULTIPLE)
        return fail(MPI_ERR_ARG, "required is %d, which is no MPI_THREAD_ level", required);
    TRY(initialise(self, required));
    *provided = required;
    return MPI_SUCCESS;
}

/* Departing before the sends are awaited lets two ranks whose sends nobody receives both end. */
void mpi_rank_leave(struct mpi_rank *self, bool delivers_sends)
{
    if (self->has_left)
        return;
    self->has_left = true;
    mpi_windows_abandon_locks(self);
    mpi_messages_drop_claimed(self);
    mpi_requests_withdraw(self, delivers_sends);
    list_for_each (link, &self->core->comms)
        comm_depart(container_of(link, struct convene_comm, link));
    mpi_requests_drain(self);
    rank_leave(self->core);
}

MPI_NULLARY_FUNCTION(Finalize)
{
    int error = mpi_attributes_delete(self, &self->comm_self.object);
    if (!error)
        error = mpi_attributes_delete(self, &self->comm_world.object);
    char *message = error_take();
    mpi_leftovers_note(self);
    mpi_rank_leave(self, true);
    rank_wait_for_all_to_leave(self->core);
    self->phase = MPI_PHASE_FINALIZED;
    error_restore(error, message);
    if (error || (error = from_core(job_finding(self->core->job))))
        return error;
    mpi_leftovers_report(self);
    return MPI_SUCCESS;
}

void mpi_rank_abandon(struct mpi_rank *rank)
{
    if (rank->is_forked || mpi_rank_phase(rank) == MPI_PHASE_DEAD)
        return;
    rank_enter(rank->core, (struct call){"exit", NULL});
    mpi_rank_leave(rank, false);
    rank_retire(rank->core);
    rank_exit(rank->core);
}

int PMPI_Abort(MPI_Comm comm, int code)
{
    (void)comm;
    mpi_end_job(mpi_thread_self(), code, "MPI_Abort was called with code %d%s", code,
                source_of(__builtin_return_address(0)));
}
MPI_TWIN(Abort);

/* Any thread may ask these at any time, even in the child of a fork. */
static int reply(const char *function, int *result, int value)
{
    struct mpi_rank *self = mpi_thread_self();
    if (!result) {
        int error = fail(MPI_ERR_ARG, "the place for the answer is NULL");
        mpi_raise(self, mpi_handler_of(self, NULL), (struct call){function, NULL}, error);
        return error;
    }
    *result = value;
    return MPI_SUCCESS;
}

int PMPI_Initialized(int *answer)
{
    return reply("MPI_Initialized", answer, mpi_thread_self()->phase != MPI_PHASE_BEFORE_INIT);
}
MPI_TWIN(Initialized);

int PMPI_Finalized(int *answer)
{
    return reply("MPI_Finalized", answer, mpi_thread_self()->phase == MPI_PHASE_FINALIZED);
}
MPI_TWIN(Finalized);

int PMPI_Query_thread(int *provided)
{
    return reply("MPI_Query_thread", provided, mpi_thread_self()->thread_level);
}
MPI_TWIN(Query_thread);

int PMPI_Is_thread_main(int *answer)
{
    return reply("MPI_Is_thread_main", answer,
                 pthread_equal(pthread_self(), mpi_thread_self()->main_thread) != 0);
}
MPI_TWIN(Is_thread_main);
