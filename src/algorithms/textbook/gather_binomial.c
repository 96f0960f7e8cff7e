/* Binomial gather: neighbouring groups of 1, 2, 4... ranks merge, and the leader of one hands all
 * its blocks to the leader of the other. The root leads every group that it is in.
 *
 * ceil(log P) rounds and P - 1 messages, which double in length from round to round. */
#include "algorithms/textbook/textbook.h"

static int run(const convene_call *call)
{
    struct group led = group_led(call);
    void *held =
        call->rank == call->root ? call->recv : convene_scratch(call, blocks(call, led.count));
    if (!held)
        return CONVENE_ERR_NO_MEMORY;
    convene_copy(call, block(call, held, call->rank - led.first), call->send, call->count);

    for (int width = 1; width < call->size; width *= 2) {
        struct group other = group_of(call, call->rank ^ width, width);
        if (group_of(call, call->rank, 2 * width).leader != call->rank)
            return convene_send(call->comm, held, blocks(call, led.count), call->type, other.leader,
                                TAG);
        if (other.count > 0)
            CONVENE_TRY(convene_recv(call->comm, block(call, held, other.first - led.first),
                                     blocks(call, other.count), call->type, other.leader, TAG,
                                     NULL));
    }
    return CONVENE_OK;
}

const convene_algorithm gather_binomial = {.collective = "gather", .name = "binomial", .run = run};
