/* Where in the program a signal found the job: the line of a crash, or else each rank's latest
 * call. That is all that can be said for certain of a job that polls or computes for ever. */
#ifndef CONVENE_LAUNCH_WHEREABOUTS_H
#define CONVENE_LAUNCH_WHEREABOUTS_H

#include "os/fatal.h"

/* Around the ranks' run. */
void whereabouts_watch(void);
void whereabouts_unwatch(void);

/* For the signal's handler. */
void whereabouts_report(const struct fatal_signal *fatal);

#endif
