/* Ring allreduce: each of P pieces goes once round the ring to collect every rank's share, and once
 * more to deliver the result. A rank sends under twice its vector, so it is best for long ones.
 * Piece i starts at rank i, not at rank 0, so the operator must be commutative.
 *
 * 2(P - 1) rounds of P messages. */
#include "algorithms/textbook/textbook.h"

static int run(const convene_call *call)
{
    void *theirs = convene_scratch(call, call->count / (size_t)call->size + 1);
    if (!theirs)
        return CONVENE_ERR_NO_MEMORY;
    convene_copy(call, call->recv, call->send, call->count);

    int to = around(call, call->rank, 1), from = around(call, call->rank, -1);
    for (int round = 0; round < call->size - 1; round++) {
        int newest = around(call, call->rank, -round), next = around(call, newest, -1);
        struct piece out = pieces(call, call->count, call->size, newest, newest + 1);
        struct piece in = pieces(call, call->count, call->size, next, next + 1);
        CONVENE_TRY(convene_sendrecv(call->comm, out.start, out.count, to, theirs, in.count, from,
                                     call->type, TAG, NULL));
        CONVENE_TRY(convene_combine(in.start, theirs, in.count, call->type, call->op));
    }
    return pass_pieces_around(call, call->count, 1);
}

const convene_algorithm allreduce_ring = {
    .collective = "allreduce", .name = "ring", .run = run, .reorders = true, .cuts_block = true};
