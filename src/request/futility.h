/* Tells ranks that poll for what cannot come from ranks that poll between pieces of work.
 *
 * No count can prove that a loop is endless, so this asks for a spell of many polls and some
 * seconds in which nothing was communicated and next to nothing computed. */
#ifndef CONVENE_REQUEST_FUTILITY_H
#define CONVENE_REQUEST_FUTILITY_H

#include <stdbool.h>
#include <stdint.h>

struct futility {
    uint64_t spell; /* numbers the spells without progress */
    int64_t polls;
    int64_t began, processor_time_before;
};

/* Something has happened. */
static inline void futility_reset(struct futility *futility)
{
    futility->spell++;
    futility->polls = 0;
}

/* Counts a poll that found nothing. */
bool futility_is_proven(struct futility *futility);

#endif
