/* What must be written into a fresh mapping of the private objects to make an image of it. */
#ifndef CONVENE_LAUNCH_IMAGE_PLAN_H
#define CONVENE_LAUNCH_IMAGE_PLAN_H

#include "launch/image/image.h"

/* An address in any image, as a distance from one of its anchors. An image has an anchor for
 * address zero, one for each own variable, and one for the base of each loaded object. */
struct place {
    size_t anchor;
    uintptr_t distance;
};

enum { ANCHOR_ZERO, ANCHOR_FIRST_VARIABLE };

struct fixup {
    size_t offset;
    struct place place;
    enum { FIXUP_POINT, FIXUP_SHIFT, FIXUP_COPY } action; /* store, add or copy from the place */
    uint32_t size;                                        /* of what is copied */
};

struct functions {
    size_t single;       /* the offset of a function, or zero */
    size_t array, count; /* the offset and length of an array of pointers to more */
};

struct pattern {
    const struct object *object;
    size_t anchor;
    struct fixup *fixups;
    size_t fixup_count, fixup_capacity;
    size_t thread_local_fixups; /* how many of them lie in the thread-locals' initial values */
    struct functions constructors, destructors;
};

struct plan {
    struct objects objects;
    struct substitutes substitutes;
    struct pattern *patterns; /* one for each private object, after those that it needs */
    size_t pattern_count;
    size_t *moved_to; /* for each own variable: its offset in the executable, or zero */
};

struct plan plan_create(struct objects objects, struct substitutes substitutes);
struct place plan_locate(const struct plan *plan, uintptr_t address);

static inline size_t plan_anchor(const struct plan *plan, size_t object_index)
{
    return ANCHOR_FIRST_VARIABLE + plan->substitutes.variable_count + object_index;
}

/* Whether the fixup lies in the segment, which may be NULL. */
static inline bool fixup_is_in(const struct fixup *fixup, const Elf64_Phdr *segment)
{
    return segment && fixup->offset - segment->p_vaddr < segment->p_filesz;
}

#endif
