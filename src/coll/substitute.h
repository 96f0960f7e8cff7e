/* The seam at which algorithms on sends and receives take the engines' place. src/algorithms
 * defines substitutes_choose() and substitute_run(). */
#ifndef CONVENE_COLL_SUBSTITUTE_H
#define CONVENE_COLL_SUBSTITUTE_H

#include "coll/collective.h"

/* Sets `job->substitutes` from the job's options, unless they ask for none. It is from malloc. */
int substitutes_choose(struct job *job);

/* Moves no data, but waits for all ranks and fails wherever the engine would. Afterwards an
 * in-place call has both of its sides. */
int collective_agree(struct convene_comm *comm, struct collective *collective);

#endif
