/* Sleeping in the kernel on a word of memory. A wake reaches the sleepers that share a bit with it.
 */
#ifndef CONVENE_OS_FUTEX_H
#define CONVENE_OS_FUTEX_H

#include <limits.h>
#include <linux/futex.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* Returns at once unless the word is `expected`, and may return for no reason. */
static inline void futex_wait(_Atomic uint32_t *word, uint32_t expected, uint32_t bits)
{
    syscall(SYS_futex, word, FUTEX_WAIT_BITSET_PRIVATE, expected, NULL, NULL, bits);
}

/* The same, but only until clock_now() reaches `deadline`. */
static inline void futex_wait_until(_Atomic uint32_t *word, uint32_t expected, uint32_t bits,
                                    int64_t deadline)
{
    struct timespec time = {deadline / 1000000000, deadline % 1000000000};
    syscall(SYS_futex, word, FUTEX_WAIT_BITSET_PRIVATE, expected, &time, NULL, bits);
}

static inline void futex_wake(_Atomic uint32_t *word, uint32_t bits)
{
    syscall(SYS_futex, word, FUTEX_WAKE_BITSET_PRIVATE, INT_MAX, NULL, NULL, bits);
}

#endif
