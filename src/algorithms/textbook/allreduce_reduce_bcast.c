/* Reduce, then broadcast: up a binomial tree to rank 0, and down another.
 *
 * 2 ceil(log P) rounds and 2(P - 1) messages. */
#include "algorithms/textbook/textbook.h"

static int run(const convene_call *call)
{
    CONVENE_TRY(reduce_binomial.run(call));
    return bcast_binomial.run(call);
}

const convene_algorithm allreduce_reduce_bcast = {
    .collective = "allreduce", .name = "reduce-bcast", .run = run};
