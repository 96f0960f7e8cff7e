/* Where ranks sleep. Up to 32 share a bell, a bit each, so one system call wakes any set of them.
 *
 * No wake-up is lost. A sleeper sets its bit and then looks at its flags once more; a waker raises
 * a flag and then looks at the bits. All four steps are sequentially consistent, so at least one of
 * the two sees the other. A waker that clears a bit then counts a ring, and the kernel refuses to
 * sleep on a count that was read before the bit was set. tests/model checks this argument. */
#ifndef CONVENE_SYNC_BELL_H
#define CONVENE_SYNC_BELL_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "os/compiler.h"

enum { RANKS_PER_BELL = 32 };

struct bell {
    _Alignas(CACHE_LINE) _Atomic uint32_t asleep; /* ranks that need a ring to look again */
    _Atomic uint32_t rings;                       /* the futex */
    _Atomic uint32_t retired;                     /* ranks that will never sleep or ring again */
};

/* Some of one bell's ranks. */
struct sleepers {
    struct bell *bell;
    uint32_t bits;
};

/* Announces a sleep. The caller looks at its flags again, then sleeps on the ticket or disarms.
 * `was_armed` tells a rank's thread that no ring has come since another armed the same bit. */
uint32_t bell_arm(struct sleepers self, bool *was_armed);
void bell_disarm(struct sleepers self);

/* May return early. */
void bell_sleep(struct sleepers self, uint32_t ticket);

void bell_wake(struct sleepers sleepers);

/* Call after raising a flag that these ranks may be waiting for. Partner: bell_arm(). */
static inline void bell_ring(struct sleepers sleepers)
{
    if (unlikely(atomic_load(&sleepers.bell->asleep) & sleepers.bits))
        bell_wake(sleepers);
}

#endif
