/* Doubling scan (Hillis and Steele's): each rank sends its partial result 1, 2, 4... ranks up.
 * After k rounds, a rank's result covers the 2^k ranks that end with its own.
 *
 * ceil(log P) rounds, with P - 2^k messages in round k, counted from 0. */
#include "algorithms/textbook/textbook.h"

static int run(const convene_call *call)
{
    void *theirs = convene_scratch(call, call->count);
    if (!theirs)
        return CONVENE_ERR_NO_MEMORY;
    convene_copy(call, call->recv, call->send, call->count);

    for (int distance = 1; distance < call->size; distance *= 2) {
        int to = call->rank + distance, from = call->rank - distance;
        if (to < call->size)
            CONVENE_TRY(convene_send(call->comm, call->recv, call->count, call->type, to, TAG));
        if (from >= 0) {
            CONVENE_TRY(convene_recv(call->comm, theirs, call->count, call->type, from, TAG, NULL));
            CONVENE_TRY(combine_in_order(call, call->recv, theirs, call->count, from));
        }
    }
    return CONVENE_OK;
}

const convene_algorithm scan_doubling = {.collective = "scan", .name = "doubling", .run = run};
