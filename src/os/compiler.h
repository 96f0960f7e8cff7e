/* What the code asks of the compiler and the processor. */
#ifndef CONVENE_OS_COMPILER_H
#define CONVENE_OS_COMPILER_H

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#define COLD __attribute__((cold, noinline))
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define FLAT __attribute__((flatten)) /* inlines all that it calls, and so specialises it */
#define PRINTF_LIKE(text, first) __attribute__((format(printf, text, first)))

#define container_of(pointer, type, member) \
    ((type *)(void *)((char *)(pointer)-offsetof(type, member)))
#define array_length(array) (sizeof(array) / sizeof *(array))

enum { CACHE_LINE = 64 };

static inline size_t min_size(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t max_size(size_t a, size_t b)
{
    return a > b ? a : b;
}

static inline size_t round_up(size_t size, size_t unit)
{
    return (size + unit - 1) / unit * unit;
}

/* Memory that shares no cache line with any other allocation. */
static inline void *allocate_lines(size_t bytes)
{
    return aligned_alloc(CACHE_LINE, round_up(bytes, CACHE_LINE));
}

static inline void *allocate_zeroed_lines(size_t bytes)
{
    void *memory = allocate_lines(bytes);
    return memory ? memset(memory, 0, bytes) : NULL;
}

/* Tells the processor that this is a spin loop. */
static inline void cpu_relax(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
}

/* Starts taking a cache line away from its readers, ahead of a store to it. */
static inline void prefetch_to_write(const void *address)
{
#if defined(__x86_64__)
    /* The builtin gives this only under -mprfchw; every x86-64 either has it or ignores it. */
    __asm__ volatile("prefetchw (%0)" : : "r"(address));
#else
    __builtin_prefetch(address, 1);
#endif
}

#endif
