#include "request/futility.h"

#include "os/clock.h"

/* The clocks start after so many polls, and as many again must follow. */
enum { FEWEST_POLLS = 32 };

/* In nanoseconds. */
enum { SHORTEST_SPELL = 2000 * 1000 * 1000, MOST_WORK_PER_POLL = 100 * 1000 };

bool futility_is_proven(struct futility *futility)
{
    int64_t timed_polls = ++futility->polls - FEWEST_POLLS;
    if (timed_polls == 0) {
        futility->began = clock_now();
        futility->processor_time_before = clock_read(CLOCK_PROCESS_CPUTIME_ID);
    }
    if (timed_polls < FEWEST_POLLS || clock_now() - futility->began < SHORTEST_SPELL)
        return false;
    int64_t work = clock_read(CLOCK_PROCESS_CPUTIME_ID) - futility->processor_time_before;
    if (work / timed_polls <= MOST_WORK_PER_POLL)
        return true;
    futility_reset(futility);
    return false;
}
