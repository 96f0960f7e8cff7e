#include "coll/lap.h"

#include "coll/agreement.h"

void lap_retire(struct convene_comm *comm, uint64_t round)
{
    struct team *team = comm->team;
    size_t half = ring_half(round);
    unsigned lap_bits = ((1U << RING_LAP) - 1) << half * RING_LAP;
    unsigned unverified = comm->unverified & lap_bits;
    comm->unverified &= ~lap_bits;
    comm->retired[half] = 0;

    /* Partner: itself. The last member acquires every other's reads of this lap's slots. */
    if (atomic_fetch_add(&comm->ring->halves[half].retired, 1) != comm->size - 1)
        return;
    uint64_t first_round = round - ring_position(round);
    for (; unverified; unverified &= unverified - 1) {
        int error = audit_round(team, first_round + (unsigned)__builtin_ctz(unverified));
        if (error)
            team_interrupt(team, error);
    }
    /* Published by the flag that follows. */
    atomic_store_explicit(&comm->ring->halves[half].retired, 0, memory_order_relaxed);
    flag_raise(&comm->ring->halves[half].laps, (round - 1) / RING_SLOTS + 1);
    team_wake(team);
}
