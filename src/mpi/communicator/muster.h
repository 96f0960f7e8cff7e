/* A muster: some members of a team meet, and the last to come makes a new team for them all.
 *
 * It takes effect only at a moment when all are there, and one that breaks up leaves nothing
 * behind. So ranks get the same outcome, and a call that some rank skips cannot confuse another. */
#ifndef CONVENE_MPI_COMMUNICATOR_MUSTER_H
#define CONVENE_MPI_COMMUNICATOR_MUSTER_H

#include "mpi/error.h"
#include "team/team.h"

/* A team, or else the MPI class of an error. */
struct team_result {
    struct team *team;
    int error;
};

enum muster_purpose {
    MUSTER_SUBGROUP,
    MUSTER_LEADERS,
    MUSTER_FROM_GROUPS /* names no communicator, so a revocation does not concern it */
};

struct muster_call {
    /* Calls meet only if they agree on all of these. */
    enum muster_purpose purpose;
    int tag;
    const int *ids; /* ranks of the job, all in the team; it fails once any of them has gone */
    int count;
    int first_group; /* as for team_create() */
    int quorum;      /* how many of them come */

    /* The id of another that comes. Followed from rank to rank, these lead to all that do. */
    int next;
    /* Called on the last to come, with the call of the first. It must not wait. */
    struct team_result (*decide)(struct job *job, const struct muster_call *own,
                                 const struct muster_call *first);
    struct team_result brought; /* for `decide` */
};

/* Waits for the others. An error of `decide` is returned on every rank. */
int muster_attend(struct convene_comm *comm, const struct muster_call *call, struct team **made);

#endif
