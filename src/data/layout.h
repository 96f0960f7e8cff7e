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

/* Signatures below this stand for one type, and have a name. */
enum { NAMED_SIGNATURES = 256 };

/* A sequence of basic types, hashed so that digests can be joined; see layout_signature.c. */
struct digest {
    uint32_t hash, power;
    uint32_t signature; /* SIGNATURE_MIXED if the types differ */
};

/* Some of an element's data: `count` pieces of `length` bytes each. */
struct layout_step {
    ptrdiff_t offset, stride;
    size_t count, length;
    size_t start;               /* the element's bytes of data before this step */
    const struct layout *inner; /* how each piece is laid out; NULL if it is one run of bytes */
    const ptrdiff_t
        *places; /* each piece's distance from `offset`; NULL if they are `stride` apart */
};

/* Some of an element's types: those of a row of `layout`, up to the next term's start. */
struct layout_term {
    const struct layout *layout;
    size_t start;
    struct digest before;
};

struct layout {
    size_t size;      /* the bytes of data in one element */
    ptrdiff_t extent; /* from one element to the next */
    ptrdiff_t first;  /* the offset of the lowest byte of data */
    size_t span;      /* from the lowest byte of data to just past the highest */
    uint32_t signature;
    bool dense; /* any number of elements are one run of bytes, in order, starting at offset 0 */
    /* Under MPI, several types share a signature. This one tells its first type from them all. */
    uint8_t exact_signature;

    /* The rest is zero in the layout of a basic type. Steps say where the data lies and terms what
     * it is; they are kept apart because neighbours merge for different reasons in each. */
    uint16_t depth; /* how many levels of `inner` lie below the steps */
    size_t step_count, term_count;
    struct layout_step *steps;
    struct layout_term *terms;
    struct digest digest; /* of one whole element */
};

/* The initializer for an element that is one run of one type. */
#define DENSE_LAYOUT(bytes, type_signature, ...)                        \
    {                                                                   \
        .size = (bytes), .extent = (ptrdiff_t)(bytes), .span = (bytes), \
        .signature = (type_signature), .dense = true, __VA_ARGS__       \
    }

/* Bounds the stack that a copy needs. */
enum { LAYOUT_MAX_DEPTH = 4096 };

/* Starts an empty layout in the caller's arrays. Each layout_append() may take one step, and one
 * term unless it repeats the part before. */
struct layout layout_begin(struct layout_step *steps, struct layout_term *terms);

/* Adds `count` elements of `part`, `stride` apart, from `offset` on. `part` must outlive the layout
 * and nest less than LAYOUT_MAX_DEPTH deep. Fails if a size or offset would overflow ptrdiff_t. */
bool layout_append(struct layout *layout, const struct layout *part, ptrdiff_t offset, size_t count,
                   ptrdiff_t stride);

void layout_finish(struct layout *layout, ptrdiff_t extent);

/* Many short runs at uneven distances are copied faster from a list of equal pieces, because the
 * loop has nothing to decide. This gives that list's length, or 0 if it would not pay. */
size_t layout_places_wanted(const struct layout *layout);

/* Fills such a list, which must outlive the layout, and uses it from now on. */
void layout_use_places(struct layout *layout, ptrdiff_t *places);

/* The signature of the first `bytes` of data in a row of elements. */
uint32_t layout_signature(const struct layout *layout, size_t bytes);

/* Copies `bytes` of data between two rows of elements, leaving the gaps alone. The offsets count
 * bytes of data, not of memory, and may fall inside an element. */
void layout_copy(void *to, const struct layout *to_layout, size_t to_offset, const void *from,
                 const struct layout *from_layout, size_t from_offset, size_t bytes);

/* For a strict job: sharpens the `signature` of some data in that layout. */
static inline uint32_t layout_exact_signature(const struct layout *layout, uint32_t signature)
{
    return layout->exact_signature && signature < NAMED_SIGNATURES ? layout->exact_signature
                                                                   : signature;
}

static inline bool signatures_agree(uint32_t a, uint32_t b)
{
    return a == b || a == SIGNATURE_ANY || b == SIGNATURE_ANY;
}

#endif
