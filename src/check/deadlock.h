#ifndef CONVENE_CHECK_DEADLOCK_H
#define CONVENE_CHECK_DEADLOCK_H

#include "team/rank.h"

/* For a job in which no rank runs and none can go on, with its freezer held. Writes the verdict,
 * fails with it every call that waits, and wakes the ranks. */
void deadlock_resolve(struct job *job);

#endif
