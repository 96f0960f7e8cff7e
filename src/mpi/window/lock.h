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
    int lost_holder; /* a rank of the window that will never release it, or -1 */
    struct list queue;
};

enum lock_answer { LOCK_PENDING, LOCK_GRANTED, LOCK_REFUSED };

/* A place in the queue. It lies in the claimant's memory. */
struct lock_claim {
    struct rank *rank;
    bool exclusive;
    flag answer;
    int lost_holder; /* published by LOCK_REFUSED */
    struct list link;
};

void window_lock_init(struct window_lock *lock);

/* Takes the lock, or else joins the queue and returns false; the rank is woken for its `answer`. */
bool window_lock_claim(struct window_lock *lock, struct lock_claim *claim);

/* Leaves the queue or, if the claim has been granted, releases the lock. */
void window_lock_withdraw(struct window_lock *lock, struct lock_claim *claim);

void window_lock_release(struct window_lock *lock);

/* For a holder that ends. Every claim that would have to wait is refused, now and later. */
void window_lock_abandon(struct window_lock *lock, int holder);

#endif
