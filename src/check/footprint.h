/* The bytes of memory that some buffers cover, kept apart from the layouts that described them. */
#ifndef CONVENE_CHECK_FOOTPRINT_H
#define CONVENE_CHECK_FOOTPRINT_H

#include "data/view.h"

/* Starts as zero. Past a million runs, or without memory, it holds only some of the bytes; that can
 * hide a mistake but never invent one. */
struct footprint {
    struct run {
        uintptr_t start, end;
    } * runs;
    size_t count, capacity;
    bool overlaps_itself;
};

/* Adds the first `bytes` of the view's data. */
void footprint_add(struct footprint *footprint, struct view view, size_t bytes);

/* After the last addition: puts the runs in order, as the functions below need. */
void footprint_finish(struct footprint *footprint);

/* Empty without memory. */
struct footprint footprint_copy(const struct footprint *footprint);

void footprint_free(struct footprint *footprint);

bool footprints_overlap(const struct footprint *a, const struct footprint *b);

/* Of what the bytes now hold. */
uint64_t footprint_hash(const struct footprint *footprint);

/* Under AddressSanitizer: whether some byte belongs to no live object. Then `*valid_bytes` is how
 * many come before it. */
bool footprint_strays(const struct footprint *footprint, size_t *valid_bytes);

/* Whether the bytes no longer have that hash, or are gone. */
bool footprint_has_changed(const struct footprint *footprint, uint64_t hash);

/* Under AddressSanitizer, makes a load or store an error, for all but some bytes at the edges. */
void footprint_hide(const struct footprint *footprint);
void footprint_reveal(const struct footprint *footprint);

#endif
