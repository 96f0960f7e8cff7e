/* How a rank passes the time between two looks at its flags: spinning, yielding, or asleep.
 *
 * Spinning is fastest while each rank has a processor, and yielding when ranks share one (but see
 * sync/seating.h). A yield to a busy stranger
 * loses a whole time slice, so while strangers compete, ranks sleep. This is policy only: no choice
 * made here can affect a result. */
#ifndef CONVENE_SYNC_BACKOFF_H
#define CONVENE_SYNC_BACKOFF_H

#include <stdbool.h>
#include <stdint.h>

#include "sync/seating.h"

/* The costliest thing that a waiting rank may do. */
enum patience { PATIENCE_SLEEP, PATIENCE_YIELD, PATIENCE_SPIN };

/* One wait's state. Start it as {patience, prospect}. */
struct backoff {
    enum patience patience;
    struct prospect prospect;
    bool has_looked_around, may_spin;
    unsigned spins, yields;
    int64_t first_yield;
};

/* Most waits end within the first few looks, which are not slowed by a pause. */
enum { EAGER_SPINS = 128, SPINS_PER_YIELD = 384 };

bool backoff_yield(struct backoff *backoff);

/* Pauses briefly and returns true, or returns false when it is time to sleep. */
static inline bool backoff_pause(struct backoff *backoff)
{
    if (!backoff->has_looked_around) {
        backoff->has_looked_around = true;
        backoff->may_spin =
            backoff->patience == PATIENCE_SPIN ||
            (backoff->patience == PATIENCE_YIELD && seating_begin_wait(&backoff->prospect));
    }
    if (backoff->may_spin && ++backoff->spins % SPINS_PER_YIELD) {
        if (backoff->spins > EAGER_SPINS)
            cpu_relax();
        return true;
    }
    if (backoff->patience == PATIENCE_YIELD && seating_stays()) {
        cpu_relax();
        return true;
    }
    return backoff_yield(backoff);
}

/* Yields once, outside any wait. */
void backoff_stand_aside(void);

/* Call when a rank gets a processor in any other way, so that it is not taken for a stranger. */
void backoff_note_running(void);

#endif
