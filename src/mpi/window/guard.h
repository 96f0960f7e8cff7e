/* Guards a short piece of work in which nobody waits. It is no wait in the sense of request/wait.h,
 * since its holder is always on the way out. Releasing it is one plain store; a pthread mutex made
 * a small accumulate a third slower. */
#ifndef CONVENE_MPI_WINDOW_GUARD_H
#define CONVENE_MPI_WINDOW_GUARD_H

#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "os/compiler.h"

/* Zero is free. */
struct guard {
    _Atomic bool is_held;
};

static inline void guard_take(struct guard *guard)
{
    enum { SPINS_BEFORE_YIELDING = 64 };
    /* Partner: guard_release(). */
    while (unlikely(atomic_exchange_explicit(&guard->is_held, true, memory_order_acquire))) {
        for (int spins = 0; atomic_load_explicit(&guard->is_held, memory_order_relaxed);) {
            if (spins == SPINS_BEFORE_YIELDING) {
                sched_yield(); /* the holder may have lost its processor */
            } else {
                cpu_relax();
                spins++;
            }
        }
    }
}

static inline void guard_release(struct guard *guard)
{
    /* Partner: guard_take(). */
    atomic_store_explicit(&guard->is_held, false, memory_order_release);
}

#endif
