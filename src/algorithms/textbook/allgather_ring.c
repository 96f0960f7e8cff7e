/* Ring allgather: in each round, every rank passes the block that it got last to its neighbour.
 *
 * P - 1 rounds of P messages, each of one block. */
#include "algorithms/textbook/textbook.h"

int pass_pieces_around(const convene_call *call, size_t total, int shift)
{
    int to = around(call, call->rank, 1), from = around(call, call->rank, -1);
    for (int round = 0; round < call->size - 1; round++) {
        int newest = around(call, call->rank, shift - round), next = around(call, newest, -1);
        struct piece out = pieces(call, total, call->size, newest, newest + 1);
        struct piece in = pieces(call, total, call->size, next, next + 1);
        CONVENE_TRY(convene_sendrecv(call->comm, out.start, out.count, to, in.start, in.count, from,
                                     call->type, TAG, NULL));
    }
    return CONVENE_OK;
}

static int run(const convene_call *call)
{
    convene_copy(call, block(call, call->recv, call->rank), call->send, call->count);
    return pass_pieces_around(call, blocks(call, call->size), 0);
}

const convene_algorithm allgather_ring = {.collective = "allgather", .name = "ring", .run = run};
