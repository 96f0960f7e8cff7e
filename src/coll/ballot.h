/* Ballots: the collectives that go ahead although members are dead or the team is revoked.
 *
 * They stand apart from the rounds, and have numbers of their own. Each member adds its vote under
 * a lock. Whoever finds that all have voted or gone decides for all, so all get the same outcome.
 */
#ifndef CONVENE_COLL_BALLOT_H
#define CONVENE_COLL_BALLOT_H

#include "request/operation.h"

enum ballot_kind {
    BALLOT_AGREE,  /* on flags, and on whether all have acknowledged the deaths */
    BALLOT_SHRINK, /* makes a team of the survivors */
    BALLOT_MEET    /* only waits for them */
};

/* One rank's part in a ballot. */
struct vote {
    struct operation operation;
    enum ballot_kind kind;
    /* Once done: the bitwise AND of the flags of those `peers` that voted. */
    int flags;
    /* Once a shrink has succeeded. NULL if one side of an intercommunicator is all dead. */
    struct convene_comm *part;
    struct ballot *ballot;
    int gone_seen; /* the team's `gone_count` at the last look */
};

/* Does not wait; complete `vote->operation`. A vote that is cancelled still counts, but its rank is
 * left out of a shrink. */
void vote_start(struct convene_comm *comm, struct vote *vote, enum ballot_kind kind, int flags);

/* Starts and waits. */
int vote_run(struct convene_comm *comm, struct vote *vote, enum ballot_kind kind, int flags);

#endif
