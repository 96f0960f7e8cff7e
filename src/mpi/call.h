/* The way into and out of every MPI function. */
#ifndef CONVENE_MPI_CALL_H
#define CONVENE_MPI_CALL_H

#include "mpi/rank.h"

/* When a function may be called. */
enum call_time { WHILE_RUNNING, AT_ANY_TIME };

/* Deals with all but a running rank's ordinary call. Fails if the call may not go on; then the
 * error has been raised. */
COLD int mpi_enter_slowly(struct call call, enum call_time time);
COLD int mpi_exit_slowly(struct mpi_rank *self, const char *function, int error);

static ALWAYS_INLINE int mpi_enter(struct call call, enum call_time time)
{
    struct mpi_rank *self = mpi_thread.rank;
    mpi_thread.blamed = NULL;
    /* Relaxed: a program orders its own threads' calls after MPI_Init. */
    enum mpi_phase phase = atomic_load_explicit(&self->phase, memory_order_relaxed);
    if (unlikely(phase != MPI_PHASE_RUNNING || mpi_thread.in_operator))
        return mpi_enter_slowly(call, time);
    rank_enter(self->core, call);
    return MPI_SUCCESS;
}

/* Raises `error`, if any, and returns it. */
static ALWAYS_INLINE int mpi_exit(struct mpi_rank *self, const char *function, int error)
{
    /* Without a detour, rank_exit() has nothing to do. */
    if (unlikely(error | mpi_thread.in_operator | self->core->takes_detour))
        return mpi_exit_slowly(self, function, error);
    return MPI_SUCCESS;
}

/* The same two for a function that any thread may call at any time. They lock the commons. */
int mpi_enter_commons(struct call call);
int mpi_exit_commons(struct mpi_rank *self, struct call call, int error);

/* An error handler, and the handle that it is called with. */
struct handler {
    error_function *function;
    void *handle;
};

/* `object` is NULL for an error that concerns none. */
struct handler mpi_handler_of(const struct mpi_rank *self, const struct mpi_object *object);

/* Calls the handler, or ends the job with the thread's message. The thread is outside its rank. */
COLD void mpi_raise(struct mpi_rank *self, struct handler handler, struct call call, int error);

/* A call that is set aside while the program's own function runs, since that may call MPI. */
struct suspended_call {
    struct call call;
    const struct mpi_object *blamed;
};

struct suspended_call mpi_suspend(struct mpi_rank *self);
void mpi_resume(struct mpi_rank *self, struct suspended_call suspended);

#endif
