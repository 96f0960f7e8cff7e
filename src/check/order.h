/* What a rank of a strict job cannot have heard of.
 *
 * Events are numbered across the job, and each rank has a horizon: no news of a later event can
 * have reached it. Two accesses are a race, however far apart in time, if the first lies beyond the
 * horizon of the rank that makes the second. A horizon errs on the late side, which can hide a race
 * but never invent one. */
#ifndef CONVENE_CHECK_ORDER_H
#define CONVENE_CHECK_ORDER_H

#include "team/instrument.h"

/* Starts as zero. */
struct order {
    _Atomic uint64_t now;
    _Atomic uint64_t last_entries[256]; /* into collectives, which may share a place */
};

/* Numbers an event. */
uint64_t order_tick(const struct rank *rank);

uint64_t order_horizon(const struct rank *rank);

/* The rank, which need not be the caller's, may now learn of anything that has happened. */
void order_hear(const struct rank *rank);

void order_note(const struct operation *operation, enum operation_event event);

#endif
