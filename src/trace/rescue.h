/* Saving the trace of a job whose process ends under it: by a signal, or a call of exit(). Of jobs
 * that run at the same time, only the first is watched. */
#ifndef CONVENE_TRACE_RESCUE_H
#define CONVENE_TRACE_RESCUE_H

#include "team/rank.h"

/* Takes the fatal signals that nobody handles, until rescue_unwatch(). */
int rescue_watch(struct job *job);
void rescue_unwatch(const struct job *job);

/* Has the watched job's files written, if there is one, and waits for that. `is_own_fault` puts the
 * mark on the calling thread's rank. A NULL `cause` is an exit. A signal handler may call this. */
void rescue_trace(const char *cause, bool is_own_fault);

#endif
