#ifndef CONVENE_OS_CLOCK_H
#define CONVENE_OS_CLOCK_H

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

static inline int64_t clock_read(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

/* Nanoseconds on a clock that never steps back. */
static inline int64_t clock_now(void)
{
    return clock_read(CLOCK_MONOTONIC);
}

/* A count that rises steadily, once a nanosecond or a few times, and is quicker to read. It may be
 * read ahead of the loads before it, unless `is_ordered`. */
static inline int64_t clock_ticks(bool is_ordered)
{
#ifdef __x86_64__
    if (is_ordered)
        __builtin_ia32_lfence();
    return (int64_t)__builtin_ia32_rdtsc();
#else
    (void)is_ordered;
    return clock_now();
#endif
}

#endif
