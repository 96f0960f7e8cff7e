#include "sync/bell.h"

#include "os/futex.h"

uint32_t bell_arm(struct sleepers self, bool *was_armed)
{
    /* Partners: the increment in bell_wake(), and the load in bell_ring(). */
    uint32_t ticket = atomic_load(&self.bell->rings);
    *was_armed = atomic_fetch_or(&self.bell->asleep, self.bits) & self.bits;
    return ticket;
}

void bell_disarm(struct sleepers self)
{
    if (atomic_load(&self.bell->asleep) & self.bits)
        atomic_fetch_and(&self.bell->asleep, ~self.bits);
}

void bell_sleep(struct sleepers self, uint32_t ticket)
{
    futex_wait(&self.bell->rings, ticket, self.bits);
}

void bell_wake(struct sleepers sleepers)
{
    /* Whoever clears a bit owes the ring, so each sleep costs one system call to end. */
    uint32_t bits = atomic_fetch_and(&sleepers.bell->asleep, ~sleepers.bits) & sleepers.bits;
    if (!bits)
        return;
    atomic_fetch_add(&sleepers.bell->rings, 1);
    futex_wake(&sleepers.bell->rings, bits);
}
