/* A rank's way round its team's ring: when it may post a round, and what it does on posting and on
 * leaving one. */
#ifndef CONVENE_COLL_LAP_H
#define CONVENE_COLL_LAP_H

#include "team/ring.h"

/* About as long as a cache line takes to come from a distant core and go back. */
enum { EAGER_LOOKS = 512 };

/* For the lap that ends with `last_round`, all of which this rank has left. */
COLD void lap_retire(struct convene_comm *comm, uint64_t last_round);

static inline struct stage *stage_of(const struct convene_comm *comm, uint64_t round)
{
    return &comm->ring->stages[comm->index][round % RING_STAGES];
}

/* Whether it is the round's turn, and the team is open and has room for it. */
static inline bool may_post(const struct convene_comm *comm, uint64_t round)
{
    return round <= flag_read(&comm->team->last_round) && comm->posted == round - 1 &&
           ring_has_room(comm->ring, round);
}

/* For a round that all have posted: whether ranks may touch each other's buffers. See closure.c. */
static inline bool may_go_ahead(const struct convene_comm *comm, uint64_t round)
{
    uint64_t last_round = flag_read(&comm->team->last_round);
    return round <= last_round && last_round != TEAM_CLOSING;
}

/* Others were the last to read the rank's next slot and stage. Taking those lines back ahead of
 * time hides the delay behind the present wait. */
static inline void prepare_next_slot(const struct convene_comm *comm)
{
    prefetch_to_write(ring_slot(comm->ring, comm->index, comm->posted + 1));
}

static inline void prepare_next_stage(const struct convene_comm *comm, size_t bytes)
{
    if (bytes <= SLOT_DATA_BYTES)
        return;
    const struct stage *next = stage_of(comm, comm->posted + 1);
    for (size_t at = 0, end = min_size(bytes, next->capacity); at < end; at += CACHE_LINE)
        prefetch_to_write(next->data + at);
}

/* The ring's bookkeeping moves cache lines, so it is done just after posting, when the rank would
 * only be waiting. Nobody needs a lap retired before this rank has posted in the next. */
static inline void lap_note_posted(struct convene_comm *comm, uint64_t round)
{
    prepare_next_slot(comm);
    if (place_in_lap(round) == 0 && comm->laps[lap_index(round - 1)].left == RING_LAP)
        lap_retire(comm, round - 1);
    else if (place_in_lap(round) == RING_LAP / 2)
        __builtin_prefetch(&ring_lap(comm->ring, round + RING_LAP)->retired);
}

/* The rank leaves the round without having compared every slot. */
static inline void lap_note_unverified(struct convene_comm *comm, uint64_t round)
{
    comm->laps[lap_index(round)].unverified |= (uint16_t)(1U << place_in_lap(round));
}

static inline void lap_note_left(struct convene_comm *comm, uint64_t round)
{
    if (!comm->team->counted) /* again, since a peer that is ahead polls it */
        prepare_next_slot(comm);
    if (++comm->laps[lap_index(round)].left == RING_LAP &&
        comm->posted > round_up(round, RING_LAP)) /* otherwise left to lap_note_posted() */
        lap_retire(comm, round_up(round, RING_LAP));
}

#endif
