/* Synchronisation in which the target takes part: fences, and post, start, complete and wait.
 *
 * Assertions only permit an MPI to do less. Here there is nothing to leave out, so they are checked
 * and otherwise ignored, and a wrong one does no harm.
 *
 * A death in the window fails every epoch that is not complete, even between survivors. One of them
 * may have left to recover, and a window cannot be revoked. */
#include "check/order.h"
#include "coll/collective.h"
#include "mpi/binding.h"
#include "mpi/group.h"
#include "mpi/window/epoch.h"

int window_barrier(struct window *window)
{
    struct collective barrier;
    barrier.call = (struct collective_call){.kind = COLL_BARRIER};
    return from_core(collective_run(window->comm, &barrier));
}

MPI_FUNCTION(Win_fence, (int, assert), (MPI_Win, win))
{
    struct window *window;
    TRY(window_find(self, win, &window));
    TRY(window_check_assert(assert, MPI_MODE_NOSTORE | MPI_MODE_NOPUT | MPI_MODE_NOPRECEDE |
                                        MPI_MODE_NOSUCCEED));
    TRY(window_check_no_epoch(window));
    TRY(window_is_strict(window) ? rules_fence(window, assert) : window_barrier(window));
    window->is_fenced = !(assert &MPI_MODE_NOSUCCEED);
    return MPI_SUCCESS;
}

static int open_epoch(struct mpi_rank *self, struct window *window, MPI_Group handle,
                      struct epoch *epoch)
{
    const struct mpi_group *group;
    TRY(mpi_group_find(self, handle, &group));
    if (group->size > epoch->capacity) {
        int *ranks = reallocarray(epoch->ranks, (size_t)group->size, sizeof *ranks);
        if (!ranks)
            return fail_no_memory();
        epoch->ranks = ranks;
        epoch->capacity = group->size;
    }
    for (int i = 0; i < group->size; i++)
        if ((epoch->ranks[i] = team_index_of(window->comm->team, group->ids[i])) < 0)
            return fail(MPI_ERR_GROUP, "rank %d of the group is not in the window", i);
    epoch->count = group->size;
    epoch->is_open = true;
    return MPI_SUCCESS;
}

/* Whether `target` is exposed to `origin`. Setting it releases the target's memory to the origin.
 */
static _Atomic bool *exposure(const struct window *window, int target, int origin)
{
    return &window_target(window, origin)->window->posted[target];
}

/* `rank`, unless negative, has not been `doing` its part. */
static COLD int fail_epoch(const struct window *window, int rank, const char *doing)
{
    return from_core(rank >= 0 && window_has_lost(window, rank)
                         ? fail_for_absence(window->comm, rank, doing)
                         : fail_for_death(window->comm, -1));
}

static bool has_dead(const struct window *window)
{
    return unlikely(team_has_dead(window->comm->team));
}

/* The origin's side */

struct awaited_post {
    const struct window *window;
    int target;
};

static bool has_posted(const struct awaited_post *post)
{
    /* Partner: MPI_Win_post. */
    return atomic_load(exposure(post->window, post->target, post->window->rank));
}

static bool has_posted_or_gone(void *subject)
{
    const struct awaited_post *post = subject;
    return has_posted(post) || window_has_lost(post->window, post->target) ||
           has_dead(post->window);
}

int window_await_post(struct window *window, int target)
{
    struct awaited_post post = {window, target};
    int id = window_rank(window, target)->id;
    rank_wait_advising(
        window->comm->rank, (struct wait){has_posted_or_gone, &post, id},
        "give each MPI_Win_start its MPI_Win_post, before the target waits for anything else.");
    bool is_posted = has_posted(&post);
    if (!is_posted || has_dead(window))
        return fail_epoch(window, is_posted ? -1 : target, "calling MPI_Win_post");
    window->access[target] = ACCESS_POSTED;
    if (window_is_strict(window))
        order_hear(window->comm->rank);
    return MPI_SUCCESS;
}

/* It does not wait: the first access to each target does, or else MPI_Win_complete. */
MPI_FUNCTION(Win_start, (MPI_Group, group), (int, assert), (MPI_Win, win))
{
    struct window *window;
    TRY(window_find(self, win, &window));
    TRY(window_check_assert(assert, MPI_MODE_NOCHECK));
    TRY(window_check_no_access_epoch(window));
    struct epoch *epoch = &window->started;
    TRY(open_epoch(self, window, group, epoch));
    window->is_fenced = false;
    for (int i = 0; i < epoch->count; i++)
        window->access[epoch->ranks[i]] = ACCESS_STARTED;
    return MPI_SUCCESS;
}

MPI_FUNCTION(Win_complete, (MPI_Win, win))
{
    struct window *window;
    TRY(window_find(self, win, &window));
    struct epoch *epoch = &window->started;
    if (!epoch->is_open)
        return fail(MPI_ERR_RMA_SYNC, "there is no MPI_Win_start to complete");
    int error = window_is_strict(window) ? conflicts_complete(window, EVERY_TARGET, AT_BOTH_ENDS)
                                         : MPI_SUCCESS;
    for (int i = 0; i < epoch->count; i++) {
        int target = epoch->ranks[i];
        int failure = window_await_post(window, target);
        window->access[target] = ACCESS_NONE;
        if (failure) { /* the target must not take this epoch for complete */
            error = failure;
            continue;
        }
        /* Partner of both: exposure_is_over(). The count releases this rank's accesses. */
        atomic_store(exposure(window, target, window->rank), false);
        atomic_fetch_add(&window_target(window, target)->window->completions, 1);
        window_wake(window, target);
    }
    epoch->is_open = false;
    return error;
}

/* The target's side */

MPI_FUNCTION(Win_post, (MPI_Group, group), (int, assert), (MPI_Win, win))
{
    struct window *window;
    TRY(window_find(self, win, &window));
    TRY(window_check_assert(assert, MPI_MODE_NOCHECK | MPI_MODE_NOSTORE | MPI_MODE_NOPUT));
    TRY(window_check_not_exposed(window));
    struct epoch *epoch = &window->exposed;
    TRY(open_epoch(self, window, group, epoch));
    if (window_is_strict(window))
        rules_post(window, assert);
    window->completions_due += (uint64_t)epoch->count;
    for (int i = 0; i < epoch->count; i++) {
        /* Partner: has_posted(). */
        atomic_store(exposure(window, window->rank, epoch->ranks[i]), true);
        window_wake(window, epoch->ranks[i]);
    }
    return MPI_SUCCESS;
}

static bool all_have_completed(const struct window *window)
{
    return flag_reached(&window->completions, window->completions_due);
}

/* An origin that has gone without completing, or -1. */
static int lost_origin(const struct window *window)
{
    if (likely(!window_has_lost_any(window)))
        return -1;
    for (int i = 0; i < window->exposed.count; i++) {
        int origin = window->exposed.ranks[i];
        if (window_has_lost(window, origin) && atomic_load(exposure(window, window->rank, origin)))
            return origin;
    }
    return -1;
}

static bool exposure_is_over(void *window)
{
    return all_have_completed(window) || has_dead(window) || lost_origin(window) >= 0;
}

static int close_exposure(struct window *window)
{
    window->exposed.is_open = false;
    int misuse = window_is_strict(window) ? rules_wait(window) : MPI_SUCCESS;
    if (all_have_completed(window))
        return misuse;
    return fail_epoch(window, lost_origin(window), "calling MPI_Win_complete");
}

static int exposed_window_find(struct mpi_rank *self, MPI_Win win, struct window **window)
{
    TRY(window_find(self, win, window));
    if (!(*window)->exposed.is_open)
        return fail(MPI_ERR_RMA_SYNC, "there is no MPI_Win_post to wait for");
    return MPI_SUCCESS;
}

MPI_FUNCTION(Win_wait, (MPI_Win, win))
{
    struct window *window;
    TRY(exposed_window_find(self, win, &window));
    rank_wait_advising(
        self->core, (struct wait){exposure_is_over, window, AWAIT_ANYBODY},
        "give each MPI_Win_wait its MPI_Win_complete, on every rank in the group of MPI_Win_post.");
    return close_exposure(window);
}

MPI_FUNCTION(Win_test, (MPI_Win, win), (int *, is_over))
{
    struct window *window;
    TRY(exposed_window_find(self, win, &window));
    TRY(need(is_over));
    rank_progress(self->core);
    if ((*is_over = exposure_is_over(window)))
        return close_exposure(window);
    rank_polled_in_vain(self->core);
    return MPI_SUCCESS;
}
