#ifndef CONVENE_COLL_ROUND_H
#define CONVENE_COLL_ROUND_H

#include "coll/collective.h"

/* Takes a planned collective as far as it can go without waiting. */
void round_step(struct operation *operation);

/* The first step of a blocking call. It may spin for a fraction of a microsecond. */
void round_step_eagerly(struct collective *collective);

/* Turns an unposted collective into one that only tells the others why this rank cannot take part:
 * `error`, explained by this thread's message. */
COLD void round_refuse(struct collective *collective, int error);

#endif
