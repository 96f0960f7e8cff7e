/* Binomial scatter: a group's leader holds all its blocks. The group splits in two, and the leader
 * hands the other half's blocks to that half's leader. It is the binomial gather run backwards.
 *
 * ceil(log P) rounds and P - 1 messages, which halve in length from round to round. */
#include "algorithms/textbook/textbook.h"

static int run(const convene_call *call)
{
    struct group led = group_led(call);
    void *received = convene_scratch(call, call->rank == call->root ? 0 : blocks(call, led.count));
    if (!received)
        return CONVENE_ERR_NO_MEMORY;
    const void *held = call->rank == call->root ? call->send : received;

    for (int width = half_width(call); width > 0; width /= 2) {
        struct group other = group_of(call, call->rank ^ width, width);
        if (group_of(call, call->rank, width).leader != call->rank || other.count == 0)
            continue;
        if (group_of(call, call->rank, 2 * width).leader == call->rank)
            CONVENE_TRY(convene_send(call->comm, block(call, held, other.first - led.first),
                                     blocks(call, other.count), call->type, other.leader, TAG));
        else
            CONVENE_TRY(convene_recv(call->comm, received, blocks(call, led.count), call->type,
                                     other.leader, TAG, NULL));
    }
    convene_copy(call, call->recv, block(call, held, call->rank - led.first), call->count);
    return CONVENE_OK;
}

const convene_algorithm scatter_binomial = {
    .collective = "scatter", .name = "binomial", .run = run};
