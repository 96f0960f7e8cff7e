/* The lock on one rank's part of a window. It is granted in the order in which it was asked for, so
 * ranks that poll under shared locks cannot starve one that wants it alone. */
#ifndef CONVENE_MPI_WINDOW_LOCK_H
#define CONVENE_MPI_WINDOW_LOCK_H

#include "mpi/window/guard.h"
#include "team/rank.h"

struct window_lock {
    struct guard guard; /* of the rest */
    int sharers;
    bool is_exclusive;
    struct list queue;
};

/* A place in the queue. It lies in the claimant's memory. */
struct lock_claim {
    struct rank *rank;
    bool exclusive;
    flag granted;
    struct list link;
};

void window_lock_init(struct window_lock *lock);

/* Takes the lock, or else joins the queue and returns false; the rank is woken once `granted`. */
bool window_lock_claim(struct window_lock *lock, struct lock_claim *claim);

/* Leaves the queue, unless the claim has been granted after all: then it returns false. */
bool window_lock_withdraw(struct window_lock *lock, struct lock_claim *claim);

void window_lock_release(struct window_lock *lock);

#endif
