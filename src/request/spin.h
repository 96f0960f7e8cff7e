/* Finds ranks of a strict job that poll for what cannot come, while they run freely.
 *
 * A rank spins if for seconds it only polls in vain, with no time for work or sleep in between, and
 * its bell stays silent. Such a rank dozes between polls, and meanwhile counts as stalled (see
 * request/stall.h). Its loop may also watch a variable that a rank set just before stalling, so the
 * first time that all are stalled is only a warning: the rank gets another spell. */
#ifndef CONVENE_REQUEST_SPIN_H
#define CONVENE_REQUEST_SPIN_H

#include "team/rank.h"

/* Notes a poll that found nothing, and says whether the rank will never find anything. */
COLD bool spin_finds_stuck(struct rank *rank);

/* As that poll returns. */
void spin_resume(void);

/* This thread has got somewhere, or may mean to give up. */
void spin_forget(void);

#endif
