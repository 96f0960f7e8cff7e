/* Binomial reduce: neighbouring groups of 1, 2, 4... ranks merge, and the leader of one sends its
 * partial result to the leader of the other. Groups are runs of ranks, so operands stay in order
 * whichever rank is the root.
 *
 * ceil(log P) rounds and P - 1 messages. */
#include "algorithms/textbook/textbook.h"

static int run(const convene_call *call)
{
    void *partial = call->rank == call->root ? call->recv : convene_scratch(call, call->count);
    void *theirs = convene_scratch(call, call->count);
    if (!partial || !theirs)
        return CONVENE_ERR_NO_MEMORY;
    convene_copy(call, partial, call->send, call->count);

    for (int width = 1; width < call->size; width *= 2) {
        struct group other = group_of(call, call->rank ^ width, width);
        if (group_of(call, call->rank, 2 * width).leader != call->rank)
            return convene_send(call->comm, partial, call->count, call->type, other.leader, TAG);
        if (other.count == 0)
            continue;
        CONVENE_TRY(
            convene_recv(call->comm, theirs, call->count, call->type, other.leader, TAG, NULL));
        CONVENE_TRY(combine_in_order(call, partial, theirs, call->count, other.leader));
    }
    return CONVENE_OK;
}

const convene_algorithm reduce_binomial = {.collective = "reduce", .name = "binomial", .run = run};
