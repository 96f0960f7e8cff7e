/* Makes allocations and thread creations fail. It affects the code that is linked together with it
 * under SHORTAGE_LDFLAGS, and not other shared libraries. Attempts are counted from 1.
 *
 * A process that is started with SHORTAGE_AT=N fails its Nth attempt, and says so on stderr. */
#ifndef CONVENE_TESTS_SHORTAGE_H
#define CONVENE_TESTS_SHORTAGE_H

#include <stdbool.h>

#pragma GCC visibility push(default)

struct shortage {
    long attempt; /* that fails, on whichever thread it is made */
    bool lasts;   /* every later one fails too */
};

struct shortage_outcome {
    int result;
    bool has_struck; /* there were that many attempts */
    long leaked_blocks;
};

/* Calls `run` on a new thread, so that what the library keeps for a thread is freed too. */
struct shortage_outcome shortage_run(struct shortage shortage, int (*run)(void *arg), void *arg);

/* For a test's own allocations on this thread. */
void shortage_spare_thread(bool spared);

/* A shortage of this thread alone, or none for 0. The end says whether it is still to come. */
void shortage_begin_on_thread(long attempt);
bool shortage_end_on_thread(void);

#pragma GCC visibility pop

#endif
