/* Shared numbers that only steer policy. A stale one costs time and nothing else, so their atomics
 * are relaxed and have no partners. */
#ifndef CONVENE_SYNC_HINT_H
#define CONVENE_SYNC_HINT_H

#include <sched.h>
#include <stdatomic.h>
#include <stdint.h>

typedef _Atomic int64_t shared_hint;

static inline int64_t hint_read(const shared_hint *read)
{
    return atomic_load_explicit(read, memory_order_relaxed);
}

static inline void hint_write(shared_hint *written, int64_t value)
{
    atomic_store_explicit(written, value, memory_order_relaxed);
}

static inline void hint_add(shared_hint *changed, int64_t amount)
{
    atomic_fetch_add_explicit(changed, amount, memory_order_relaxed);
}

/* For hints about each processor. Where there are more, some share theirs. */
enum { HINTED_PROCESSORS = 256 };

static inline unsigned hinted_processor(void)
{
    return (unsigned)sched_getcpu() % HINTED_PROCESSORS;
}

#endif
