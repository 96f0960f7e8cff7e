/* The checks that synchronisation calls share. */
#ifndef CONVENE_MPI_WINDOW_EPOCH_H
#define CONVENE_MPI_WINDOW_EPOCH_H

#include "mpi/window/conflicts.h"
#include "mpi/window/rules.h"

/* `modes` are the MPI_MODE_ bits that the call takes. */
static inline int window_check_assert(int assert, int modes)
{
    if (unlikely(assert & ~modes))
        return fail(MPI_ERR_ASSERT, "assert has bits (%#x) that are no MPI_MODE_ of this call",
                    (unsigned)(assert & ~modes));
    return MPI_SUCCESS;
}

/* Only MPI_Win_lock may open an access epoch beside another, and only beside its own kind. */
static inline int window_check_lockable(const struct window *window)
{
    if (unlikely(window->started.is_open))
        return fail(MPI_ERR_RMA_SYNC, "the last MPI_Win_start still needs its MPI_Win_complete");
    if (unlikely(window->has_locked_all))
        return fail(MPI_ERR_RMA_SYNC, "MPI_Win_lock_all still needs its MPI_Win_unlock_all");
    return MPI_SUCCESS;
}

static inline int window_check_no_access_epoch(const struct window *window)
{
    TRY(window_check_lockable(window));
    for (int rank = 0; unlikely(window->locks_held > 0) && rank < window->ranks; rank++)
        if (window->access[rank] != ACCESS_NONE)
            return fail(MPI_ERR_RMA_SYNC, "the lock on rank %d still needs its MPI_Win_unlock",
                        rank);
    return MPI_SUCCESS;
}

static inline int window_check_not_exposed(const struct window *window)
{
    if (unlikely(window->exposed.is_open))
        return fail(MPI_ERR_RMA_SYNC, "the last MPI_Win_post still needs its MPI_Win_wait");
    return MPI_SUCCESS;
}

/* An epoch that a fence opened does not count: it may have been the last fence. */
static inline int window_check_no_epoch(const struct window *window)
{
    TRY(window_check_no_access_epoch(window));
    return window_check_not_exposed(window);
}

#endif
