/* Synchronisation in which the target takes no part: locks and flushes. */
#include "check/order.h"
#include "mpi/binding.h"
#include "mpi/window/epoch.h"
#include "team/faults.h"

/* Partner: rank_die(), on another of the rank's threads. */
static bool claimant_is_dead(const struct lock_claim *claim)
{
    return atomic_load(&claim->rank->is_dead);
}

static bool is_answered_or_dead(void *subject)
{
    const struct lock_claim *claim = subject;
    return flag_read(&claim->answer) != LOCK_PENDING || claimant_is_dead(claim);
}

static int take_lock(struct window *window, int target, bool exclusive)
{
    struct window_lock *lock = &window_target(window, target)->window->lock;
    struct lock_claim claim = {.rank = window->comm->rank, .exclusive = exclusive};
    if (likely(window_lock_claim(lock, &claim)))
        return MPI_SUCCESS;
    rank_wait_advising(claim.rank, (struct wait){is_answered_or_dead, &claim, AWAIT_NOBODY},
                       "unlock before waiting for others, and take locks in one order.");
    if (unlikely(claimant_is_dead(&claim))) {
        window_lock_withdraw(lock, &claim);
        return from_core(fail_as_barred(window->comm));
    }
    if (flag_read(&claim.answer) == LOCK_GRANTED)
        return MPI_SUCCESS;
    int error = fail_for_absence(window->comm, claim.lost_holder, "unlocking rank");
    return from_core(fail(error, "%s %d", convene_error_message(), target));
}

/* A rank that a deadlock ends is still in a queue, by a claim on the stack that it is leaving. */
void mpi_windows_abandon_locks(struct mpi_rank *self)
{
    const struct window *window;
    for (uint32_t cursor = 0; (window = handle_next(&self->handles, &window_kind, &cursor));)
        for (int target = 0; window->locks_held > 0 && target < window->ranks; target++)
            if (window->access[target] == ACCESS_LOCKED ||
                window->access[target] == ACCESS_AWAITING_LOCK)
                window_lock_abandon(&window_target(window, target)->window->lock, window->rank);
}

/* The epoch counts as open while this waits, so that the rank's other threads cannot open it too.
 */
static int lock_target(struct window *window, int target, bool exclusive, int assert)
{
    if (window_is_strict(window))
        TRY(rules_lock(window, target));
    bool takes_lock = !(assert &MPI_MODE_NOCHECK);
    window->is_fenced = false;
    window->locks_held++;
    window->access[target] = ACCESS_AWAITING_LOCK;
    int error = takes_lock ? take_lock(window, target, exclusive) : MPI_SUCCESS;
    window->access[target] = error ? ACCESS_NONE : takes_lock ? ACCESS_LOCKED : ACCESS_UNCHECKED;
    window->locks_held -= error != MPI_SUCCESS;
    if (window_is_strict(window))
        rules_locked(window, target, exclusive);
    return error;
}

static void unlock_target(struct window *window, int target)
{
    if (window->access[target] == ACCESS_LOCKED)
        window_lock_release(&window_target(window, target)->window->lock);
    window->access[target] = ACCESS_NONE;
    window->locks_held--;
}

/* Keeps this thread's earlier loads and stores ahead of its later ones, as a fence would: each half
 * orders its own side, and sequential consistency orders the halves. Partner: itself, elsewhere. */
static int complete_accesses(struct window *window)
{
    flag_raise(&window->ordering, 0);
    flag_read(&window->ordering);
    window_poll(window);
    return MPI_SUCCESS;
}

static int complete_strictly(struct window *window, int target, enum completion completion)
{
    return window_is_strict(window) ? conflicts_complete(window, target, completion) : MPI_SUCCESS;
}

MPI_FUNCTION(Win_lock, (int, lock_type), (int, rank), (int, assert), (MPI_Win, win))
{
    struct window *window;
    TRY(window_find(self, win, &window));
    if (lock_type != MPI_LOCK_SHARED && lock_type != MPI_LOCK_EXCLUSIVE)
        return fail(MPI_ERR_LOCKTYPE, "lock_type is %d, not MPI_LOCK_SHARED or MPI_LOCK_EXCLUSIVE",
                    lock_type);
    TRY(window_check_rank(window, rank));
    TRY(window_check_assert(assert, MPI_MODE_NOCHECK));
    TRY(window_check_lockable(window));
    if (rank == MPI_PROC_NULL)
        return MPI_SUCCESS;
    if (window->access[rank] != ACCESS_NONE)
        return fail(MPI_ERR_RMA_SYNC, "this rank has locked rank %d already", rank);
    return lock_target(window, rank, lock_type == MPI_LOCK_EXCLUSIVE, assert);
}

MPI_FUNCTION(Win_unlock, (int, rank), (MPI_Win, win))
{
    struct window *window;
    TRY(window_find(self, win, &window));
    TRY(window_check_rank(window, rank));
    TRY(window_check_lockable(window));
    if (rank == MPI_PROC_NULL)
        return MPI_SUCCESS;
    if (window->access[rank] < ACCESS_LOCKED)
        return fail(MPI_ERR_RMA_SYNC, "this rank has not locked rank %d", rank);
    int misuse = complete_strictly(window, rank, AT_BOTH_ENDS);
    unlock_target(window, rank);
    complete_accesses(window);
    return misuse;
}

static void unlock_first(struct window *window, int count)
{
    for (int rank = 0; rank < count; rank++)
        unlock_target(window, rank);
    window->has_locked_all = false;
}

MPI_FUNCTION(Win_lock_all, (int, assert), (MPI_Win, win))
{
    struct window *window;
    TRY(window_find(self, win, &window));
    TRY(window_check_assert(assert, MPI_MODE_NOCHECK));
    TRY(window_check_no_access_epoch(window));
    window->has_locked_all = true;
    for (int rank = 0; rank < window->ranks; rank++) {
        int error = lock_target(window, rank, false, assert);
        if (error) {
            unlock_first(window, rank);
            return error;
        }
    }
    return MPI_SUCCESS;
}

MPI_FUNCTION(Win_unlock_all, (MPI_Win, win))
{
    struct window *window;
    TRY(window_find(self, win, &window));
    if (!window->has_locked_all)
        return fail(MPI_ERR_RMA_SYNC, "there is no MPI_Win_lock_all to end");
    int misuse = complete_strictly(window, EVERY_TARGET, AT_BOTH_ENDS);
    unlock_first(window, window->ranks);
    complete_accesses(window);
    return misuse;
}

/* A flush of every rank names rank 0, and the `target` EVERY_TARGET. */
static inline int flush(struct mpi_rank *self, int rank, int target, enum completion completion,
                        MPI_Win win)
{
    struct window *window;
    TRY(window_find(self, win, &window));
    TRY(window_check_rank(window, rank));
    if (unlikely(window->locks_held == 0) && rank != MPI_PROC_NULL)
        return fail(MPI_ERR_RMA_SYNC,
                    "a flush needs an epoch of MPI_Win_lock or MPI_Win_lock_all, and none is open");
    if (rank != MPI_PROC_NULL)
        TRY(complete_strictly(window, target, completion));
    return complete_accesses(window);
}

MPI_FUNCTION(Win_flush, (int, rank), (MPI_Win, win))
{
    return flush(self, rank, rank, AT_BOTH_ENDS, win);
}

MPI_FUNCTION(Win_flush_local, (int, rank), (MPI_Win, win))
{
    return flush(self, rank, rank, AT_ORIGIN, win);
}

MPI_FUNCTION(Win_flush_all, (MPI_Win, win))
{
    return flush(self, 0, EVERY_TARGET, AT_BOTH_ENDS, win);
}

MPI_FUNCTION(Win_flush_local_all, (MPI_Win, win))
{
    return flush(self, 0, EVERY_TARGET, AT_ORIGIN, win);
}

MPI_FUNCTION(Win_sync, (MPI_Win, win))
{
    struct window *window;
    TRY(window_find(self, win, &window));
    if (window_is_strict(window))
        order_hear(self->core);
    return complete_accesses(window);
}
