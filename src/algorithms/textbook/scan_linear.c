/* Linear scan: each rank waits for the result of the one below, adds its own, and passes that on.
 *
 * P - 1 rounds and P - 1 messages. */
#include "algorithms/textbook/textbook.h"

static int run(const convene_call *call)
{
    int below = call->rank - 1, above = call->rank + 1;
    if (below < 0) {
        convene_copy(call, call->recv, call->send, call->count);
    } else {
        CONVENE_TRY(
            convene_recv(call->comm, call->recv, call->count, call->type, below, TAG, NULL));
        CONVENE_TRY(convene_combine(call->recv, call->send, call->count, call->type, call->op));
    }
    if (above < call->size)
        CONVENE_TRY(convene_send(call->comm, call->recv, call->count, call->type, above, TAG));
    return CONVENE_OK;
}

const convene_algorithm scan_linear = {.collective = "scan", .name = "linear", .run = run};
