/* Pairwise (one-factor) alltoall: a round-robin tournament in which each pair swaps blocks once.
 *
 * P(P - 1) messages, in P - 1 rounds if P is even and P rounds if it is odd. */
#include "algorithms/textbook/textbook.h"

/* Among an odd number of ranks, two meet when they add up to the round, and one is left to meet
 * itself. If P is even, the last rank stays out of that and meets the one that is left. */
static int partner_in(const convene_call *call, int round, int odd)
{
    if (call->rank == odd)
        return (round % 2 == 0 ? round : round + odd) / 2;
    int partner = (round - call->rank + odd) % odd;
    return partner == call->rank && odd < call->size ? odd : partner;
}

static int run(const convene_call *call)
{
    convene_copy(call, block(call, call->recv, call->rank), block(call, call->send, call->rank),
                 call->count);
    int odd = call->size % 2 == 1 ? call->size : call->size - 1;
    for (int round = 0; round < odd; round++) {
        int peer = partner_in(call, round, odd);
        if (peer != call->rank)
            CONVENE_TRY(convene_sendrecv(call->comm, block(call, call->send, peer), call->count,
                                         peer, block(call, call->recv, peer), call->count, peer,
                                         call->type, TAG, NULL));
    }
    return CONVENE_OK;
}

const convene_algorithm alltoall_pairwise = {
    .collective = "alltoall", .name = "pairwise", .run = run};
