/* Ranks that die, and how the others recover. It follows MPI's User-Level Failure Mitigation.
 *
 * A call that needs a dead rank fails with CONVENE_ERR_RANK_FAILED; a collective may fail on some
 * ranks and succeed on others. The options `kill` and `dead` in <convene.h> cause deaths too. */
#ifndef CONVENE_FAULTS_H
#define CONVENE_FAULTS_H

#include <convene.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* The rank dies, in all its teams. On a thread that convene_run() started it does not return, and
 * the run does not fail for it. On any other it returns CONVENE_ERR_RANK_FAILED, as does all
 * further communication of that rank. */
int convene_die(convene_comm *comm);

/* Not collective. On every rank, pending and later communication on `comm` fails with
 * CONVENE_ERR_REVOKED, except convene_agree() and convene_shrink(). */
int convene_revoke(convene_comm *comm);

/* Whether any rank has revoked `comm`. */
int convene_is_revoked(convene_comm *comm, bool *is_revoked);

/* Collective among the live ranks. They form a new team, in the same order. */
int convene_shrink(convene_comm *comm, convene_comm **survivors);

/* Collective among the live ranks. All get the bitwise AND of their `*flags`. If a rank has died
 * without taking part, all get CONVENE_ERR_RANK_FAILED as well, unless all had acknowledged that.
 */
int convene_agree(convene_comm *comm, int *flags);

/* Counts the dead ranks. Unless NULL, `ranks` has room for the team's size, and gets them in the
 * order in which they died. */
int convene_get_failed(convene_comm *comm, int *ranks, int *count);

/* Acknowledges the first `most` of those, and sets `*count`, unless NULL, to how many this rank has
 * acknowledged by now. While a death is not acknowledged, a receive from any source that finds no
 * message fails; as a request it stays pending, and gives CONVENE_ERR_FAILURE_PENDING. */
int convene_ack_failed(convene_comm *comm, int most, int *count);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
