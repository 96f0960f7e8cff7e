#include "coll/lap.h"

#include "coll/agreement.h"

void lap_retire(struct convene_comm *comm, uint64_t last_round)
{
    struct team *team = comm->team;
    struct lap *lap = ring_lap(comm->ring, last_round);
    unsigned unverified = comm->laps[lap_index(last_round)].unverified;
    comm->laps[lap_index(last_round)] = (struct lap_progress){0};

    /* Partner: itself. The last member acquires every other's reads of this lap's slots. */
    if (atomic_fetch_add(&lap->members_finished, 1) != comm->size - 1)
        return;
    uint64_t first_round = last_round + 1 - RING_LAP;
    for (; unverified; unverified &= unverified - 1) {
        int error = audit_round(team, first_round + (unsigned)__builtin_ctz(unverified));
        if (error)
            team_interrupt(team, error);
    }
    /* Published by the flag that follows. */
    atomic_store_explicit(&lap->members_finished, 0, memory_order_relaxed);
    flag_raise(&lap->retired, last_round);
    team_wake(team);
}
