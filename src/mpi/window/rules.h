/* In a strict job: the rules of windows and epochs that this library has no need of, and others do.
 * Each function goes with the MPI call that it is named for. */
#ifndef CONVENE_MPI_WINDOW_RULES_H
#define CONVENE_MPI_WINDOW_RULES_H

#include "check/footprint.h"
#include "mpi/window/window.h"

/* Before and after the ranks meet to create the window. */
COLD int rules_create(struct rank *rank, const struct target *own);
COLD int rules_created(struct window *window);

/* Before the ranks meet to free it, and once it is the rank's no more. */
COLD int rules_free(struct window *window);
COLD void rules_freed(struct window *window);

/* In place of the fence's barrier. */
COLD int rules_fence(struct window *window, int assert);

COLD void rules_post(struct window *window, int assert);
COLD int rules_wait(struct window *window);

/* Before and after the lock is taken. */
COLD int rules_lock(struct window *window, int target);
COLD void rules_locked(struct window *window, int target, bool exclusive);

/* Before an access: whether the target has stored to these bytes since the last fence, although
 * the origin has heard nothing since then. */
COLD bool rules_find_store(const struct window *origin, struct window *target,
                           const struct footprint *footprint, bool will_write);

#endif
