/* The one place where a rank waits. */
#ifndef CONVENE_REQUEST_WAIT_H
#define CONVENE_REQUEST_WAIT_H

#include "team/rank.h"

/* What a rank waits for. */
struct wait {
    /* Never waits. It reads flags (sync/flag.h), and whoever raises one wakes this rank. */
    bool (*is_over)(void *subject);
    void *subject;
    /* The id of the rank whose departure from a team may end the wait, or an AWAIT_ value. The
     * closing of a team wakes its members in any case. */
    int awaited;
};

/* Returns once the wait is over, advancing the rank's tasks meanwhile. */
void rank_wait(struct rank *rank, struct wait wait);

/* Advances the rank's tasks once, and says whether any got anywhere. */
bool rank_progress(struct rank *rank);

/* For a test or probe that found nothing: lets others run, since callers poll in loops. */
void rank_polled_in_vain(struct rank *rank);

#endif
