/* Where the bytes of one element lie in memory. A layout never changes, so any rank may read it. */
#ifndef CONVENE_DATA_LAYOUT_H
#define CONVENE_DATA_LAYOUT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A signature stands for a sequence of basic types, so that two ends of a transfer can compare
 * theirs in one word. Any number of elements of one basic type have that type's convene_type as
 * their signature. */
enum {
    SIGNATURE_ANY = 0,  /* raw bytes, or no data: agrees with everything */
    SIGNATURE_MIXED = 1 /* in a layout only: it depends on the length, so ask layout_signature() */
};

struct layout {
    size_t size;      /* the bytes of data in one element */
    ptrdiff_t extent; /* from one element to the next */
    ptrdiff_t first;  /* the offset of the lowest byte of data */
    size_t span;      /* from the lowest byte of data to just past the highest */
    uint32_t signature;
    bool dense; /* any number of elements are one run of bytes, in order, starting at offset 0 */
};

/* The signature of the first `bytes` of data in a row of elements. */
uint32_t layout_signature(const struct layout *layout, size_t bytes);

/* Copies `bytes` of data between two rows of elements, leaving the gaps alone. The offsets count
 * bytes of data, not of memory, and may fall inside an element. */
void layout_copy(void *to, const struct layout *to_layout, size_t to_offset, const void *from,
                 const struct layout *from_layout, size_t from_offset, size_t bytes);

static inline bool signatures_agree(uint32_t a, uint32_t b)
{
    return a == b || a == SIGNATURE_ANY || b == SIGNATURE_ANY;
}

#endif
