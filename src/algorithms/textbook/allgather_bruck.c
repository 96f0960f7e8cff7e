/* Bruck's allgather: each rank collects the blocks in ring order from its own. It doubles its run
 * by appending the run of the rank just past the end, and finally rotates the blocks into place.
 *
 * ceil(log P) rounds of P messages, for any P. */
#include "algorithms/textbook/textbook.h"

static int run(const convene_call *call)
{
    void *held = convene_scratch(call, blocks(call, call->size));
    if (!held)
        return CONVENE_ERR_NO_MEMORY;
    convene_copy(call, held, call->send, call->count);

    for (int length = 1; length < call->size; length *= 2) {
        int to = around(call, call->rank, -length), from = around(call, call->rank, length);
        int missing = call->size - length;
        size_t count = blocks(call, length < missing ? length : missing);
        CONVENE_TRY(convene_sendrecv(call->comm, held, count, to, block(call, held, length), count,
                                     from, call->type, TAG, NULL));
    }
    for (int i = 0; i < call->size; i++)
        convene_copy(call, block(call, call->recv, around(call, call->rank, i)),
                     block(call, held, i), call->count);
    return CONVENE_OK;
}

const convene_algorithm allgather_bruck = {.collective = "allgather", .name = "bruck", .run = run};
