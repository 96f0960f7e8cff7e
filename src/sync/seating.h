/* Where ranks run, and in what order, when they outnumber the processors.
 *
 * A switch between threads costs as much as ten small calls, so the aim is few of them. The kernel
 * does not know who waits for whom; ranks steer it in three ways.
 *
 * Place: neighbouring ranks talk most, so each processor is home to a block of them.
 *
 * Order: threads that yield go round in a fixed but arbitrary cycle. A ring, a scan or a rotating
 * root needs the fewest turns if each rank comes just after the one that it waits for. A sleep
 * gives a thread another place in the cycle, so a rank that is in the wrong one sleeps now and then
 * instead of yielding.
 *
 * Pairs: two ranks that keep trading quick messages need no switch at all while both run. So they
 * take different processors, and each keeps its own while the other is likely to answer.
 *
 * No thread is bound, and nothing here can affect a result. */
#ifndef CONVENE_SYNC_SEATING_H
#define CONVENE_SYNC_SEATING_H

#include <stdbool.h>

#include "os/compiler.h"
#include "sync/hint.h"

/* What other ranks see of one. */
struct presence {
    _Alignas(CACHE_LINE) shared_hint is_running;
    shared_hint awaited; /* the rank that its latest wait was for, if it was for one */
};

/* Ranks whose waits will end together give the same event. This one is shared with nobody. */
enum { OWN_EVENT = 0 };

/* What a wait is for. */
struct prospect {
    uint64_t event;
    int rank;                        /* negative unless it is for one rank alone */
    const struct presence *presence; /* that rank's */
};

/* For a thread that the library started for a rank. On any other, the calls below do nothing. */
void seating_take(struct presence *presence, int rank, int ranks, int processor_count);
void seating_leave(void);

/* Says whether every rank on this processor now waits for the same event, so that a yield helps
 * none. */
bool seating_begin_wait(const struct prospect *prospect);

/* Whether to take another look before yielding, for the sake of a pair. */
bool seating_stays(void);

/* Before the first yield of a wait; the rank had been running for `turn` nanoseconds. */
void seating_settle(int64_t turn);

/* Then: whether to sleep instead, for the sake of the order. */
bool seating_steps_out(void);

/* Around any yield or sleep. */
void seating_end_turn(void);
void seating_begin_turn(void);

#endif
