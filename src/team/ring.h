/* The slots through which a team's ranks meet in collectives.
 *
 * Each member has a ring of slots, one a round, which only it writes. A slot is one cache line
 * with the call's signature and either a little data or pointers to more. The ring is reused half
 * at a time: a lap of RING_LAP rounds opens once every member has finished the lap before last. So
 * no slot is rewritten while anybody may read it, however far ranks that leave early run ahead. */
#ifndef CONVENE_TEAM_RING_H
#define CONVENE_TEAM_RING_H

#include "team/team.h"

enum { RING_LAP = 8, RING_SLOTS = 2 * RING_LAP, SLOT_DATA_BYTES = 32 };

/* What all ranks must agree on. */
struct signature {
    uint64_t bytes; /* in one block; 0 if blocks may differ */
    int32_t root;
    uint32_t type; /* see data/layout.h */
    uint32_t op;
    uint16_t kind;
    uint16_t traits;
};

struct slot {
    _Alignas(CACHE_LINE) union {
        char data[SLOT_DATA_BYTES];
        const char *staged;
        struct collective_call *call;
    };
    struct signature signature;
    flag stamp;
};
_Static_assert(sizeof(struct slot) == CACHE_LINE, "one line moves between two ranks");

#endif
