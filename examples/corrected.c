/* A broadcast that reaches every live rank, although two of the root's children are dead.
 *
 *     cc corrected.c $(pkg-config --cflags --libs convene) */
#include <convene/corrected.h>
#include <stdio.h>

enum { RANKS = 12, ROOT = 0, ANSWER = 42 };

static int body(convene_comm *comm, void *arg)
{
    (void)arg;
    int rank = convene_rank(comm), value = rank == ROOT ? ANSWER : 0;
    if (rank == 1 || rank == 2)
        return 0; /* to the others, a rank that has returned is dead */

    convene_bcast_plan plan = {.spread = CONVENE_SPREAD_LAME, .order = 2};
    convene_bcast_report report;
    int error = convene_corrected_bcast(comm, &value, 1, CONVENE_INT32, ROOT, &plan, &report);
    if (!error && report.reached == CONVENE_REACHED_BY_CORRECTION)
        printf("rank %d was reached only by rank %d's correction\n", rank, report.from);
    return error || value != ANSWER;
}

int main(void)
{
    return convene_run(RANKS, body, NULL) != 0;
}
