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

/* The same in two halves, between which the rank may read on while the line is still on its way. It
 * must settle before it looks for sleepers. Partners: flag_read(), and bell_arm(). */
static inline void flag_start_raising(flag *raised, uint64_t value)
{
#if defined(__SANITIZE_THREAD__) /* which does not follow fences */
    flag_raise(raised, value);
#else
    atomic_store_explicit(raised, value, memory_order_release);
#endif
}

static inline void flags_settle(void)
{
#if !defined(__SANITIZE_THREAD__)
    atomic_thread_fence(memory_order_seq_cst);
#endif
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
