/* The likely fix for calls that cannot complete. Each of these writes whole lines, after a newline.
 */
#ifndef CONVENE_CHECK_ADVICE_H
#define CONVENE_CHECK_ADVICE_H

#include "check/describe.h"

/* If a message waits that a receive or probe misses by only its tag, source or communicator, says
 * so and returns true. The rank must be this thread's, or unable to run. */
bool advise_on_near_miss(FILE *text, const struct operation *operation);

/* The kinds of operation that wait for each other. Starts as zero. */
struct knot {
    bool sends, held_back_sends, receives, collectives, leavable_collectives;
    bool with_itself; /* some rank sends to itself, or receives from itself */
    const char *fix;  /* from a rank that waits for no operation, or NULL */
};

void knot_add(struct knot *knot, const struct operation *operation);

void advise_on_knot(FILE *text, struct knot knot, bool is_cycle);

#endif
