#include "data/copy.h"

#include <stdint.h>
#include <unistd.h>
#if defined(__x86_64__)
#include <emmintrin.h>
#endif

/* A string copy overwrites whole lines without first fetching them from the core that last read
 * them, which a store cannot. Sanitizers would not see it. */
static ALWAYS_INLINE bool try_string_copy(void *to, const void *from, size_t bytes)
{
#if defined(__x86_64__) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
    if (bytes >= SMALLEST_STRING_COPY && has_fast_string_copy) {
        __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(bytes) : : "memory");
        return true;
    }
#else
    (void)to, (void)from, (void)bytes;
#endif
    return false;
}

// NOLINTBEGIN(bugprone-macro-parentheses): `attribute` is no expression

/* The first and last lines are copied apart, so that the loop stores whole, aligned cache lines. */
#define DEFINE_COPY(isa, attribute, width)                                                     \
    typedef char vector_##isa __attribute__((vector_size(width), aligned(1), may_alias));      \
    attribute static ALWAYS_INLINE void copy_line_##isa(char *to, const char *from)            \
    {                                                                                          \
        _Pragma("GCC unroll 4") for (size_t at = 0; at < CACHE_LINE; at += (width)) *          \
            (vector_##isa *)(to + at) = *(const vector_##isa *)(from + at);                    \
    }                                                                                          \
    attribute static void copy_##isa(char *to, const char *from, size_t bytes)                 \
    {                                                                                          \
        if (bytes <= CACHE_LINE) {                                                             \
            copy_both_ends(to, from, bytes, CACHE_LINE / 2);                                   \
            return;                                                                            \
        }                                                                                      \
        if (try_string_copy(to, from, bytes))                                                  \
            return;                                                                            \
        size_t last = bytes - CACHE_LINE;                                                      \
        copy_line_##isa(to, from);                                                             \
        for (size_t at = CACHE_LINE - (uintptr_t)to % CACHE_LINE; at < last; at += CACHE_LINE) \
            copy_line_##isa(to + at, from + at);                                               \
        copy_line_##isa(to + last, from + last);                                               \
    }
FOR_EACH_ISA(DEFINE_COPY)

// NOLINTEND(bugprone-macro-parentheses)

#define COPY_ENTRY(isa, attribute, width) copy_##isa,
void (*const copy_kernels[ISA_COUNT])(char *, const char *, size_t) = {FOR_EACH_ISA(COPY_ENTRY)};

enum { SMALLEST_STREAM = 4096, SMALLEST_CACHE = 8 << 20 };

bool copy_should_stream(size_t total_bytes)
{
    return total_bytes > SMALLEST_CACHE &&
           (long)total_bytes > sysconf(_SC_LEVEL3_CACHE_SIZE) / 4 * 3;
}

void copy_streaming(char *to, const char *from, size_t bytes)
{
#if defined(__x86_64__)
    if (bytes >= SMALLEST_STREAM) {
        size_t start = -(uintptr_t)to % CACHE_LINE, end = bytes - (bytes - start) % CACHE_LINE;
        copy_bytes(to, from, start);
#pragma GCC unroll 4
        for (size_t at = start; at < end; at += sizeof(__m128i))
            _mm_stream_si128((__m128i *)(to + at), _mm_loadu_si128((const __m128i *)(from + at)));
        copy_bytes(to + end, from + end, bytes - end);
        _mm_sfence(); /* these stores are not ordered by the release of a flag */
        return;
    }
#endif
    copy_bytes(to, from, bytes); /* AArch64 processors notice a stream by themselves */
}
