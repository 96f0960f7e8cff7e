/* The slots through which a team's ranks meet in collectives.
 *
 * Each member has a ring of slots, one a round, which only it writes. A slot is one cache line
 * with the call's signature and either a little data or pointers to more. The ring is reused a lap
 * of RING_LAP rounds at a time: a lap is retired once every member has finished it, and only then
 * do its slots and stages take new rounds. So nothing is rewritten while anybody may read it,
 * however far ranks that leave early run ahead. */
#ifndef CONVENE_TEAM_RING_H
#define CONVENE_TEAM_RING_H

#include "team/team.h"

/* Long laps are cheaper, but a rank with every stage full is to stay under 64 KiB. So a long ring
 * has no more stages than a short one, and only rounds that fit in a slot can fill it. */
enum { RING_LAP = 12, RING_STAGES = SHORT_RING_LAPS * RING_LAP, SLOT_DATA_BYTES = 32 };

/* What all ranks must agree on. */
struct signature {
    uint64_t bytes; /* in one block; 0 if blocks may differ */
    int32_t root;
    uint32_t type; /* see data/layout.h */
    uint32_t op;
    uint16_t kind;
    uint16_t traits;
};

/* Field by field, for the reason that view_assign() gives. */
static inline void signature_assign(struct signature *to, const volatile struct signature *from)
{
    *to =
        (struct signature){from->bytes, from->root, from->type, from->op, from->kind, from->traits};
}

/* Where a rank's arguments are. Most calls need no more than this, which saves a cache miss. */
struct posting {
    struct collective_call *call;
    char *send, *recv;
    int processor; /* where the rank last ran, and so where its buffers are cached */
    bool is_dense; /* the buffers are plain bytes, in blocks as long as the signature says */
    bool in_place;
    bool wants_total;
};

struct slot {
    _Alignas(CACHE_LINE) union {
        char data[SLOT_DATA_BYTES];
        const char *staged;
        struct posting posting;
    };
    struct signature signature;
    flag stamp;
};
_Static_assert(sizeof(struct slot) == CACHE_LINE, "one line moves between two ranks");

/* Of a slot whose rank staged that many bytes. */
static inline const char *slot_data(const struct slot *slot, size_t bytes)
{
    return bytes <= SLOT_DATA_BYTES ? slot->data : slot->staged;
}

/* A stamp only grows. A slot's says that its rank has posted a round, then that it has done its
 * share of the work; a meeting's, that all have posted, then that all the work is done. */
static inline uint64_t stamp_begun(uint64_t round)
{
    return 2 * round;
}

static inline uint64_t stamp_finished(uint64_t round)
{
    return 2 * round + 1;
}

/* What the members of a counted team share about one round. Waiters poll the second line only. */
struct meeting {
    _Alignas(CACHE_LINE) _Atomic int arrived;
    _Atomic int shares_finished;
    _Atomic uint64_t unclaimed; /* a bit for each share of the work */

    _Alignas(CACHE_LINE) flag stamp;
    int shares;    /* these three are written by the last to arrive, and published by `stamp` */
    int error;     /* CONVENE_OK if the ranks agree */
    char *message; /* explains `error` */
    _Atomic uint64_t reported; /* in any team: the latest round here that failed on some rank */
};

/* Room for data that does not fit in a slot. Only the slot's rank touches this. */
struct stage {
    char *data;
    size_t capacity;
    uint64_t round; /* the latest to use it; express lanes, whose rings are short, do not say */
};

/* A rank keeps at most this much for each stage, beyond the round that needed more. */
enum { STAGE_BYTES = 2048 };

/* Before a slot is filled with that much data. */
static inline bool stage_must_resize(const struct stage *stage, size_t bytes)
{
    return (bytes > SLOT_DATA_BYTES && bytes > stage->capacity) ||
           (stage->capacity > STAGE_BYTES && bytes <= STAGE_BYTES);
}

struct lap {
    struct meeting meetings[RING_LAP];
    _Alignas(CACHE_LINE) _Atomic int members_finished;
    flag retired; /* the last round of the latest lap here that every member has finished */
    struct {
        struct slot slots[RING_LAP];
        const void *sites[RING_LAP]; /* of the call that posted each slot, and published with it */
    } members[];
};

struct ring {
    struct lap *laps[LONG_RING_LAPS];                        /* a short ring repeats its own */
    uint64_t length;                                         /* in rounds */
    _Alignas(CACHE_LINE) struct stage stages[][RING_STAGES]; /* by member */
};

static inline size_t lap_index(uint64_t round)
{
    return (round - 1) / RING_LAP % LONG_RING_LAPS;
}

static inline size_t place_in_lap(uint64_t round)
{
    return (round - 1) % RING_LAP;
}

static inline struct lap *ring_lap(const struct ring *ring, uint64_t round)
{
    return ring->laps[lap_index(round)];
}

static inline struct slot *ring_slot(const struct ring *ring, int member, uint64_t round)
{
    return &ring_lap(ring, round)->members[member].slots[place_in_lap(round)];
}

static inline const void **ring_site(const struct ring *ring, int member, uint64_t round)
{
    return &ring_lap(ring, round)->members[member].sites[place_in_lap(round)];
}

static inline struct meeting *ring_meeting(const struct ring *ring, uint64_t round)
{
    return &ring_lap(ring, round)->meetings[place_in_lap(round)];
}

/* Whether a member that has posted the round before may write this one's slot. */
static inline bool ring_has_room(const struct ring *ring, uint64_t round)
{
    return place_in_lap(round) != 0 ||
           flag_read(&ring_lap(ring, round)->retired) + ring->length >= round;
}

/* In a short ring, that follows from room for the slot. */
static inline bool stage_is_free(const struct ring *ring, const struct stage *stage)
{
    return flag_reached(&ring_lap(ring, stage->round)->retired, stage->round);
}

/* The team's ring, made if need be. NULL without memory. */
struct ring *ring_of(struct team *team);
void ring_free(struct ring *ring, int members);

/* The last round that every member has posted. */
uint64_t ring_posted_by_all(struct ring *ring, int members);

/* Makes the capacity at least `bytes`, and gives back a surplus. False without memory. */
bool stage_resize(struct stage *stage, size_t bytes);

#endif
