/* How a rank passes the time between two looks at its flags: spinning, yielding, or asleep.
 *
 * Spinning is fastest while each rank has a processor, and yielding when ranks share one (but the
 * last of them to wait for the same event spins, which saves a switch). A yield to a busy stranger
 * loses a whole time slice, so while strangers compete, ranks sleep. This is policy only: no choice
 * made here can affect a result. */
#ifndef CONVENE_SYNC_BACKOFF_H
#define CONVENE_SYNC_BACKOFF_H

#include <stdbool.h>
#include <stdint.h>

#include "os/compiler.h"

/* The costliest thing that a waiting rank may do. */
enum patience { PATIENCE_SLEEP, PATIENCE_YIELD, PATIENCE_SPIN };

/* Ranks whose waits will end together give the same event. This one is shared with nobody. */
enum { OWN_EVENT = 0 };

/* One wait's state. Start it as {patience, event}. */
struct backoff {
    enum patience patience;
    uint64_t event;
    bool has_looked_around, may_spin;
    unsigned spins, yields;
    int64_t first_yield;
};

/* Most waits end within the first few looks, which are not slowed by a pause. */
enum { EAGER_SPINS = 128, SPINS_PER_YIELD = 384 };

bool backoff_yield(struct backoff *backoff);

/* Whether every rank on this processor waits for the same event, so that a yield helps none. */
bool backoff_all_here_await(uint64_t event);

/* Pauses briefly and returns true, or returns false when it is time to sleep. */
static inline bool backoff_pause(struct backoff *backoff)
{
    if (!backoff->has_looked_around) {
        backoff->has_looked_around = true;
        backoff->may_spin =
            backoff->patience == PATIENCE_SPIN ||
            (backoff->patience == PATIENCE_YIELD && backoff_all_here_await(backoff->event));
    }
    if (backoff->may_spin && ++backoff->spins % SPINS_PER_YIELD) {
        if (backoff->spins > EAGER_SPINS)
            cpu_relax();
        return true;
    }
    return backoff_yield(backoff);
}

/* For a thread that the library started for a rank. */
void backoff_set_home(int rank, int ranks);
void backoff_leave_home(void);

/* Call when a rank gets a processor in any other way, so that it is not taken for a stranger. */
void backoff_note_running(void);

#endif
