/* Copies between buffers that do not overlap. */
#ifndef CONVENE_DATA_COPY_H
#define CONVENE_DATA_COPY_H

#include <stdbool.h>

#include "data/isa.h"
#include "os/compiler.h"

enum { COPY_INLINE_BYTES = 32, SMALLEST_STRING_COPY = 3072 };

/* For more than COPY_INLINE_BYTES. libc's memcpy picks its method for buffers that one core owns,
 * and is several times slower on lines that another core holds. */
extern void (*const copy_kernels[ISA_COUNT])(char *to, const char *from, size_t bytes);

/* Writes past the caches, which spares reading the old contents of `to`. It gains only when more is
 * being moved than they can hold, as copy_should_stream() says. */
void copy_streaming(char *to, const char *from, size_t bytes);
bool copy_should_stream(size_t total_bytes);

/* Copies between `width` and 2 * `width` bytes, as two moves that may overlap. */
static ALWAYS_INLINE void copy_both_ends(char *to, const char *from, size_t bytes, size_t width)
{
    memcpy(to, from, width);
    memcpy(to + bytes - width, from + bytes - width, width);
}

/* The pointers may be NULL when `bytes` is 0. */
static ALWAYS_INLINE void copy_bytes(void *to, const void *from, size_t bytes)
{
    if (bytes > COPY_INLINE_BYTES)
        copy_kernels[best_isa](to, from, bytes);
    else if (bytes >= 16)
        copy_both_ends(to, from, bytes, 16);
    else if (bytes >= 8)
        copy_both_ends(to, from, bytes, 8);
    else if (bytes >= 4)
        copy_both_ends(to, from, bytes, 4);
    else if (bytes >= 2)
        copy_both_ends(to, from, bytes, 2);
    else if (bytes == 1)
        memcpy(to, from, 1);
}

#endif
