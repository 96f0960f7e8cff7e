#ifndef CONVENE_JOB_RELEASE_H
#define CONVENE_JOB_RELEASE_H

#include "team/rank.h"

/* For when no rank can go on: fails the waits that are no mistake of the program's, and says
 * whether there were any. If not, it is a deadlock. */
bool release_blameless_waits(struct job *job);

#endif
