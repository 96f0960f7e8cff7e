/* Hypercube scan: ranks that differ in bit 0, then 1, then 2... swap the totals of their subcubes.
 * A total from below belongs in the rank's result as well. If P is not a power of two, some
 * partners are missing; the totals that this leaves short are those that no higher rank needs.
 *
 * ceil(log P) rounds; for a power of two, of P messages each. */
#include "algorithms/textbook/textbook.h"

static int run(const convene_call *call)
{
    void *total = convene_scratch(call, call->count), *theirs = convene_scratch(call, call->count);
    void *spare = convene_scratch(call, call->count);
    if (!total || !theirs || !spare)
        return CONVENE_ERR_NO_MEMORY;
    convene_copy(call, call->recv, call->send, call->count);
    convene_copy(call, total, call->send, call->count);

    for (int bit = 1; bit < call->size; bit *= 2) {
        int peer = call->rank ^ bit;
        if (peer >= call->size)
            continue;
        CONVENE_TRY(convene_sendrecv(call->comm, total, call->count, peer, theirs, call->count,
                                     peer, call->type, TAG, NULL));
        if (peer < call->rank) {
            convene_copy(call, spare, theirs, call->count);
            CONVENE_TRY(combine_in_order(call, call->recv, spare, call->count, peer));
        }
        CONVENE_TRY(combine_in_order(call, total, theirs, call->count, peer));
    }
    return CONVENE_OK;
}

const convene_algorithm scan_hypercube = {.collective = "scan", .name = "hypercube", .run = run};
