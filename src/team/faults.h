/* What a team knows of dead members, and of being revoked.
 *
 * A death is a departure that is also entered in each of the rank's teams, in order. That order is
 * the same for all members, so what one has acknowledged is a number. A team that has seen neither
 * a death nor a revocation is not `is_troubled`, and that is all that the fast paths look at. */
#ifndef CONVENE_TEAM_FAULTS_H
#define CONVENE_TEAM_FAULTS_H

#include "team/team.h"

/* Partners of these loads: comm_enter_death() and comm_revoke(). */

static inline bool team_is_troubled(const struct team *team)
{
    return unlikely(atomic_load(&team->is_troubled));
}

static inline bool team_is_revoked(const struct team *team)
{
    return atomic_load(&team->is_revoked);
}

static inline bool team_has_dead(const struct team *team)
{
    return atomic_load(&team->dead_count) > 0;
}

static inline bool member_is_dead(const struct team *team, int member)
{
    return atomic_load(&team->members[member].death) > 0;
}

/* Whether nothing that the rank starts here can succeed, apart from a ballot on a revoked team. */
static inline bool comm_is_barred(const struct convene_comm *comm)
{
    return team_is_troubled(comm->team) &&
           (team_is_revoked(comm->team) || member_is_dead(comm->team, comm->index));
}

/* Enters the death of the communicator's rank, unless that has been done. */
void comm_enter_death(struct convene_comm *comm);

/* The rank dies in all its teams, and departs from them. What it has pending then fails, unless a
 * peer has taken it up. */
void rank_die(struct rank *rank);

/* Fails all that is pending in the team, and all that is started later, except ballots and the
 * messages on LANE_IRREVOCABLE. */
void comm_revoke(struct convene_comm *comm);

/* How many members are dead. Unless NULL, `members` has room for all, and gets the dead in order.
 */
int team_list_dead(struct team *team, int *members);

/* Acknowledges the first `most` deaths, and returns how many the rank has acknowledged by now. */
int comm_acknowledge(struct convene_comm *comm, int most);

/* A dead member that a receive from any source must report, or -1. The library's own receives
 * report none. */
int comm_unacknowledged_peer(const struct convene_comm *comm);

/* For a team whose references a fault may leave unbalanced: the job keeps it alive, and frees it in
 * the end unless it is reclaimed. */
void team_entrust_to_job(struct team *team);
void team_reclaim_from_job(struct team *team);

/* These set this thread's message, and return the error. */

/* For a communicator that is barred. */
COLD int fail_as_barred(const struct convene_comm *comm);

/* `member` is dead. A negative one stands for the first that died. */
COLD int fail_for_death(const struct convene_comm *comm, int member);

/* `member` has departed without `doing` something: it is dead, or has finished. */
COLD int fail_for_absence(const struct convene_comm *comm, int member, const char *doing);

#endif
