/* In a strict job: one-sided operations as MPI defines them, pending until the origin synchronises.
 *
 * Until then an operation keeps its origin's buffers on loan, and a claim on its target's memory
 * with which no other may conflict. A flush or unlock ends all of an origin's operations on a
 * window, whichever rank it names; that can hide a mistake but never invent one. */
#ifndef CONVENE_MPI_WINDOW_CONFLICTS_H
#define CONVENE_MPI_WINDOW_CONFLICTS_H

#include "data/view.h"
#include "mpi/window/window.h"

struct remote;

enum access_kind {
    ACCESS_READS,
    ACCESS_WRITES,
    ACCESS_READS_ATOMICALLY,
    ACCESS_UPDATES_ATOMICALLY
};

static inline bool window_is_strict(const struct window *window)
{
    return unlikely(window->is_strict);
}

/* Before an operation touches the first `bytes` of its target. The origin's buffers may be NULL. */
COLD int conflicts_begin(const struct remote *remote, size_t bytes, enum access_kind kind,
                         const struct view *read, const struct view *written);

/* The latest operation has a request, which may complete it at any time. */
COLD void conflicts_forget_latest(struct window *window);

/* The origin's operations are complete. Those that were not under a lock keep their claims until
 * their targets close the epoch. */
COLD int conflicts_complete(struct window *window);
COLD void conflicts_close_exposure(struct window *window);

/* Both of those, in place of the barrier of a fence. */
COLD int conflicts_fence(struct window *window, int assert);

/* Fails if an operation still needs a call to complete it. */
COLD int conflicts_check_none_pending(const struct window *window);

/* Under AddressSanitizer, fails if the rank's part of the window is not all live memory. */
COLD int conflicts_check_memory(const struct target *own);

/* For a window that no rank uses any more. */
void conflicts_free(struct window *window);

#endif
