/* Recursive-doubling allreduce, or the butterfly: ranks that differ in bit 0, then 1, then 2...
 * swap their partial results, and both combine them. The fewest rounds, so best for short vectors.
 *
 * For a power of two, log P rounds of P messages. Otherwise see elimination.c. */
#include "algorithms/textbook/textbook.h"

static int butterfly(const convene_call *call, struct survivors survivors, void *theirs)
{
    for (int bit = 1; bit < survivors.count; bit *= 2) {
        int peer = survivor_rank(call, survivors.self ^ bit);
        CONVENE_TRY(convene_sendrecv(call->comm, call->recv, call->count, peer, theirs, call->count,
                                     peer, call->type, TAG, NULL));
        CONVENE_TRY(combine_in_order(call, call->recv, theirs, call->count, peer));
    }
    return CONVENE_OK;
}

static int run(const convene_call *call)
{
    return allreduce_by_survivors(call, butterfly);
}

const convene_algorithm allreduce_recursive_doubling = {
    .collective = "allreduce", .name = "recursive-doubling", .run = run};
