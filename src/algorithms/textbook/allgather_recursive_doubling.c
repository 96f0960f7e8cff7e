/* Recursive-doubling allgather: ranks that differ in bit 0, then 1, then 2... swap all that they
 * hold, which doubles each time.
 *
 * For a power of two, log P rounds of P messages. Otherwise see elimination.c. */
#include "algorithms/textbook/textbook.h"

/* The blocks that `survivor` holds once it has heard from `width` survivors. */
static struct piece held_by(const convene_call *call, int survivor, int width)
{
    int first = survivor - survivor % width;
    return pieces(call, blocks(call, call->size), call->size, survivor_rank(call, first),
                  survivor_rank(call, first + width));
}

static int run(const convene_call *call)
{
    struct survivors survivors = survivors_of(call);
    size_t total = blocks(call, call->size);
    int below = call->rank - 1, above = call->rank + 1;
    if (survivors.eliminated) {
        CONVENE_TRY(convene_send(call->comm, call->send, call->count, call->type, below, TAG));
        return convene_recv(call->comm, call->recv, total, call->type, below, TAG, NULL);
    }

    convene_copy(call, block(call, call->recv, call->rank), call->send, call->count);
    if (survivors.stands_in)
        CONVENE_TRY(convene_recv(call->comm, block(call, call->recv, above), call->count,
                                 call->type, above, TAG, NULL));
    for (int width = 1; width < survivors.count; width *= 2) {
        int partner = survivors.self ^ width, peer = survivor_rank(call, partner);
        struct piece out = held_by(call, survivors.self, width), in = held_by(call, partner, width);
        CONVENE_TRY(convene_sendrecv(call->comm, out.start, out.count, peer, in.start, in.count,
                                     peer, call->type, TAG, NULL));
    }
    if (survivors.stands_in)
        CONVENE_TRY(convene_send(call->comm, call->recv, total, call->type, above, TAG));
    return CONVENE_OK;
}

const convene_algorithm allgather_recursive_doubling = {
    .collective = "allgather", .name = "recursive-doubling", .run = run};
