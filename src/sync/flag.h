/* Sequence flags: counters that only grow, by which one rank tells others how far it has come.
 *
 * Raising a flag releases everything written before it to whoever then reads it. Both sides are
 * sequentially consistent, because each is also half of the handshake with sleepers in bell.h. */
#ifndef CONVENE_SYNC_FLAG_H
#define CONVENE_SYNC_FLAG_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

typedef _Atomic uint64_t flag;

/* Partner: flag_read(). */
static inline void flag_raise(flag *raised, uint64_t value)
{
    atomic_store(raised, value);
}

/* Partner: flag_raise(). */
static inline uint64_t flag_read(const flag *read)
{
    return atomic_load(read);
}

static inline bool flag_reached(const flag *read, uint64_t value)
{
    return flag_read(read) >= value;
}

#endif
