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

/* Some operations. `at` gives the one at an index, or NULL for one to skip. */
struct operations {
    struct operation *(*at)(void *set, size_t index);
    void *set;
    size_t count;
    const char *fix; /* if there are none: what a report of deadlock should advise, or NULL */
};

/* Returns once the wait is over, advancing the rank's tasks meanwhile. Should it never be over, a
 * report describes the `operations` that it is for, and one of them fails. The `event` is a hint
 * for sync/backoff.h. */
void rank_wait_for(struct rank *rank, struct wait wait, const struct operations *operations,
                   uint64_t event);

/* For what is not an operation. Should it never be over, an MPI job ends here. */
static inline void rank_wait_advising(struct rank *rank, struct wait wait, const char *fix)
{
    rank_wait_for(rank, wait, &(struct operations){.fix = fix}, OWN_EVENT);
}

static inline void rank_wait(struct rank *rank, struct wait wait)
{
    rank_wait_advising(rank, wait, NULL);
}

/* Advances the rank's tasks once, and says whether any got anywhere. */
bool rank_progress(struct rank *rank);

/* Lets other ranks run, in a call that programs may repeat until those have done something. */
void rank_stand_aside(struct rank *rank);

/* The same for a test or probe that found nothing. In a seeded or strict job whose ranks only poll
 * for what cannot come, it fails with CONVENE_ERR_DEADLOCK or, under MPI, ends the job. */
int rank_polled_in_vain(struct rank *rank);

#endif
