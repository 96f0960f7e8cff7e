#include "mpi/call.h"

#include "mpi/binding.h"
#include "mpi/death.h"
#include "mpi/error_codes.h"
#include "os/source.h"

static int check_phase(struct mpi_rank *self, enum call_time time)
{
    enum mpi_phase phase = mpi_rank_phase(self);
    if (self->is_forked)
        return fail(MPI_ERR_OTHER, "this process is the child of a fork, where the other ranks do "
                                   "not exist; it may not call MPI");
    if (phase == MPI_PHASE_DEAD && !mpi_thread.in_operator)
        mpi_thread_stop(self);
    /* A call that has called the program back has work half done, so the rank ends after that. */
    if (phase == MPI_PHASE_DOOMED && !mpi_thread.in_operator && mpi_thread.callbacks == 0)
        mpi_end_job(self, MPI_ERR_PROC_ABORTED, "another rank has ended the job");
    if ((phase != MPI_PHASE_BEFORE_INIT && phase != MPI_PHASE_FINALIZED) || time == AT_ANY_TIME)
        return MPI_SUCCESS;
    return fail(MPI_ERR_OTHER, phase == MPI_PHASE_BEFORE_INIT ? "called before MPI_Init"
                                                              : "called after MPI_Finalize");
}

int mpi_enter_slowly(struct call call, enum call_time time)
{
    struct mpi_rank *self = mpi_thread_self();
    int error = check_phase(self, time);
    if (error)
        mpi_raise(self, mpi_handler_of(self, NULL), call, error);
    else if (!mpi_thread.in_operator)
        rank_enter(self->core, call);
    return error;
}

/* A death waits only for those of the rank's threads that wait. One that had let go of the rank for
 * a callback or a pause may come back to find that it has ended, and then must touch nothing. */
static void stop_if_ended_meanwhile(struct mpi_rank *self)
{
    if (self->has_left && mpi_rank_phase(self) == MPI_PHASE_DEAD) {
        rank_suspend(self->core);
        mpi_thread_stop(self);
    }
}

static void leave_rank(struct mpi_rank *self)
{
    if (mpi_thread.in_operator)
        return;
    stop_if_ended_meanwhile(self);
    rank_exit(self->core);
    if (mpi_rank_phase(self) == MPI_PHASE_DEAD) /* on another of its threads */
        mpi_thread_stop(self);
}

/* MPICH lets an object whose handler was never set follow MPI_COMM_WORLD's, and programs rely on
 * that. So it does here for a bad plain argument or key; any other error stays fatal. */
static const struct mpi_object *blamed_for(const struct mpi_rank *self, int error)
{
    const struct mpi_object *object = mpi_thread.blamed;
    bool was_refused = error == MPI_ERR_ARG || error == MPI_ERR_KEYVAL;
    return object && was_refused && !object->handler_was_set ? &self->comm_world.object : object;
}

int mpi_exit_slowly(struct mpi_rank *self, const char *function, int error)
{
    if (!error) {
        leave_rank(self);
        return MPI_SUCCESS;
    }
    struct handler handler = mpi_handler_of(self, blamed_for(self, error));
    struct call call = {function, self->core->call.site};
    if (job_verdict(self->core->job)) /* no handler can mend a deadlock */
        rank_fail_fatally(self->core, CONVENE_ERR_DEADLOCK);
    error_codes_remember(self, function, error);
    leave_rank(self);
    mpi_raise(self, handler, call, error);
    return error;
}

int mpi_enter_commons(struct call call)
{
    struct mpi_rank *self = mpi_thread_self();
    if (self->is_forked) /* which is refused; the lock's holder may not exist here */
        return mpi_enter_slowly(call, AT_ANY_TIME);
    commons_lock(self)->call = call;
    return MPI_SUCCESS;
}

int mpi_exit_commons(struct mpi_rank *self, struct call call, int error)
{
    commons_unlock(&(struct commons *){&self->commons});
    if (error) {
        error_codes_remember(self, call.name, error);
        mpi_raise(self, mpi_handler_of(self, NULL), call, error);
    }
    return error;
}

struct handler mpi_handler_of(const struct mpi_rank *self, const struct mpi_object *object)
{
    /* MPI 4 moved errors that have no object from MPI_COMM_WORLD to MPI_COMM_SELF. Programs written
     * for either rule get their handler. */
    if (!object) {
        bool self_handles = !is_fatal(self->comm_self.object.on_error);
        object = self_handles ? &self->comm_self.object : &self->comm_world.object;
    }
    return (struct handler){object->on_error, object->handle};
}

void mpi_raise(struct mpi_rank *self, struct handler handler, struct call call, int error)
{
    if (is_fatal(handler.function)) {
        const char *name = mpi_error_name(error);
        mpi_end_job(self, name ? error : MPI_ERR_OTHER, "%s in %s%s: %s",
                    name ? name : "the program's own error", call.name, source_of(call.site),
                    convene_error_message());
    }
    if (handler.function != predefined_handler(MPI_ERRORS_RETURN))
        handler.function(&handler.handle, &error);
}

void mpi_blame_departing(const struct mpi_object *object)
{
    static _Thread_local struct mpi_object remains;
    remains = *object;
    mpi_blame(&remains);
}

struct suspended_call mpi_suspend(struct mpi_rank *self)
{
    struct call call = mpi_thread.in_operator ? self->core->call : rank_suspend(self->core);
    mpi_thread.callbacks++;
    return (struct suspended_call){call, mpi_thread.blamed};
}

void mpi_resume(struct mpi_rank *self, struct suspended_call suspended)
{
    if (!mpi_thread.in_operator) {
        rank_resume(self->core, suspended.call);
        stop_if_ended_meanwhile(self);
    }
    mpi_thread.callbacks--;
    mpi_blame(suspended.blamed);
}

void *mpi_handle_from_int(int number)
{
    if (number < FIRST_USER_HANDLE)
        return (void *)(intptr_t)number;
    if (mpi_enter((struct call){"MPI_*_fromint", NULL}, AT_ANY_TIME))
        return NULL;
    void *handle = handle_from_int(&mpi_thread.rank->handles, number);
    mpi_exit(mpi_thread.rank, NULL, MPI_SUCCESS);
    return handle;
}

void *mpi_common_handle_from_int(int number)
{
    USE_COMMONS(mpi_thread_self());
    return handle_from_int(&commons->handles, number);
}
