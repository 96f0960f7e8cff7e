/* A broadcast that reaches live ranks although others are dead, without knowing which.
 *
 * Phase one spreads the data along a tree or by gossip, and misses whoever lies below a dead rank.
 * In phase two, the ranks that it reached send to their neighbours on the ring of ranks. */
#ifndef CONVENE_CORRECTED_H
#define CONVENE_CORRECTED_H

#include <convene/logp.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Ranks are counted from the root. The trees are interleaved: ring neighbours lie in different
 * subtrees, so a dead rank leaves many small gaps and not one large one. */
typedef enum convene_spread {
    CONVENE_SPREAD_BINOMIAL, /* r sends to r + 2^j, for each 2^j > r */
    CONVENE_SPREAD_KARY,     /* r sends to r + i * order^level, for i = 1...order */
    CONVENE_SPREAD_LAME,     /* as binomial, but the steps grow as R(t) = R(t - 1) + R(t - order) */
    CONVENE_SPREAD_OPTIMAL,  /* each rank hangs on whichever can reach it first in `network` */
    CONVENE_SPREAD_GOSSIP,   /* a rank reached in one round sends in each later one */
} convene_spread;

typedef enum convene_correction {
    /* Alternates sides at growing distance, until on each side it has sent to the nearest rank that
     * it has heard from there. Reaches every live rank. */
    CONVENE_CORRECTION_CHECKED,
    /* Sends to `neighbours` ranks, half on each side. Closes every gap of at most that many. */
    CONVENE_CORRECTION_OPPORTUNISTIC,
    CONVENE_CORRECTION_NONE,
} convene_correction;

/* All ranks give the same plan. A number that is left 0 takes its default. */
typedef struct convene_bcast_plan {
    convene_spread spread;
    int order;            /* of a k-ary or Lamé tree: 2 */
    int rounds;           /* of gossip: twice the base-2 logarithm of the size, rounded up */
    uint64_t seed;        /* of gossip */
    convene_logp network; /* of the optimal tree: the virtual clock's, or else L = o = g = 1 */
    convene_correction correction;
    int neighbours; /* of opportunistic correction: 2 */
    /* All ranks start to correct when a fault-free phase one would end, instead of each as soon as
     * it can. This needs a virtual clock, and ranks that enter the call at the same time. */
    bool synchronised;
} convene_bcast_plan;

typedef enum convene_reach {
    CONVENE_NOT_REACHED,
    CONVENE_REACHED_AS_ROOT,
    CONVENE_REACHED_BY_SPREAD,
    CONVENE_REACHED_BY_CORRECTION, /* alone; such a rank sends no corrections */
} convene_reach;

/* One rank's part in a broadcast. */
typedef struct convene_bcast_report {
    convene_reach reached;
    int from; /* whose message reached it in that way, or -1 */
    int spread_sent, corrections_sent;
    int received; /* before it returned */
} convene_bcast_report;

/* Every live rank calls it, in the same order as its other corrected broadcasts on `comm`. A dead
 * rank is one that has returned, freed `comm` or been killed. Unlike other collectives it does not
 * synchronise. A rank that is never reached keeps its buffer, and gets an error once nobody is left
 * who could reach it. `plan` may be NULL for the defaults, and `report` may be NULL. */
int convene_corrected_bcast(convene_comm *comm, void *buffer, size_t count, convene_type type,
                            int root, const convene_bcast_plan *plan, convene_bcast_report *report);

/* Whom `rank` sends to in a `round` of gossip: any rank but itself and the root, or -1 if there is
 * none. It depends on the arguments alone. */
int convene_gossip_partner(uint64_t seed, int size, int root, int rank, int round);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
