/* The runs that the options `explore` and `kill_each` ask for: usually just one.
 *
 * Nobody knows beforehand how many calls a rank makes. So it is killed at its first, then at its
 * second and so on, until a run ends without its death. */
#ifndef CONVENE_JOB_TRIALS_H
#define CONVENE_JOB_TRIALS_H

#include "team/rank.h"

struct trials {
    convene_options options; /* of the present run */
    uint64_t seeds;          /* begun */
    uint64_t deaths;         /* that `kill_each` has brought about */

    int ranks, victim;
    int64_t fatal_call;
    bool victim_died;
    size_t given_kills; /* the length of the user's own list */
};

/* NULL options come from the environment. */
int trials_begin(struct trials *trials, int ranks, const convene_options *options);

/* Whether there is another run, and then sets its options. */
bool trials_next(struct trials *trials);

/* After a run, or at any time after a death in it. */
void trials_note(struct trials *trials, const struct job *job);

/* As in "CONVENE_SEED=7 CONVENE_KILL=1@3". */
enum { REPLAY_BYTES = sizeof(convene_options) + 64 };
const char *trials_replay(const struct trials *trials, char text[static REPLAY_BYTES]);

#endif
