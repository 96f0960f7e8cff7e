/* In a strict job: one-sided operations as MPI defines them, pending until the origin synchronises.
 *
 * Until then an operation keeps its origin's buffers on loan, and a claim on its target's memory
 * with which no other may conflict (see check/claim.h). */
#ifndef CONVENE_MPI_WINDOW_CONFLICTS_H
#define CONVENE_MPI_WINDOW_CONFLICTS_H

#include "check/claim.h"
#include "mpi/window/window.h"

struct remote;

static inline bool window_is_strict(const struct window *window)
{
    return unlikely(window->is_strict);
}

/* Before an operation touches the first `bytes` of its target. The origin's buffers may be NULL. */
COLD int conflicts_begin(const struct remote *remote, size_t bytes, enum access_kind kind,
                         const struct view *read, const struct view *written);

/* Gives the present call's operation a request, which completes it at the origin. */
COLD int conflicts_make_request(struct mpi_rank *self, struct window *window, MPI_Request *request);

enum { EVERY_TARGET = -1 };
enum completion { AT_ORIGIN, AT_BOTH_ENDS };

/* The origin's operations are complete. Those that were not under a lock keep their claims until
 * their targets close the epoch. */
COLD int conflicts_complete(struct window *window, int target, enum completion completion);

/* Fails if an operation still needs a call to complete it. */
COLD int conflicts_check_none_pending(const struct window *window);

#endif
