/* Deaths on purpose: the options `kill` and `dead`, and the end of a dead rank's thread.
 *
 * A rank dies only as a call begins, on its own thread, by way of `job->die`. So it is in the
 * middle of nothing, and can see through whatever its peers have already taken up. */
#ifndef CONVENE_JOB_KILL_H
#define CONVENE_JOB_KILL_H

#include "team/team.h"

/* Whether the text is a list of RANK@CALL. */
bool kills_are_well_formed(const char *text);

/* Applies the job's options. It comes after the other instruments, which then see the fatal call
 * begin. Those that are dead before the start are entered in the world at once. */
int kills_attach(struct job *job);

/* For a rank's thread that starts with `is_dead` set, and has its communicator. */
void rank_die_before_start(struct rank *rank);

/* How many communication calls a rank has begun, and at which it is to die. The second is -1 if at
 * none; then nobody counts. */
struct fate {
    int64_t calls, fatal_call;
};
struct fate rank_fate(const struct rank *rank);

/* Whether RANK@CALL counts a public function. */
bool call_communicates(const char *name);

/* For the thread on which a rank has died, once it has retired and exited its call. */
void rank_bury(struct rank *rank);

/* For a dead rank's own thread. It keeps its stack until every rank has left,
 * since a window or a borrowed buffer may lie there. Afterwards it may abandon it. */
void rank_linger(struct rank *rank);

#endif
