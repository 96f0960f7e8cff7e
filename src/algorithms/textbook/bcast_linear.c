/* Linear broadcast: the root sends to each of the others in turn.
 *
 * P - 1 rounds and P - 1 messages. */
#include "algorithms/textbook/textbook.h"

static int run(const convene_call *call)
{
    if (call->rank != call->root)
        return convene_recv(call->comm, call->recv, call->count, call->type, call->root, TAG, NULL);
    for (int number = 1; number < call->size; number++) {
        int to = around(call, call->root, number);
        CONVENE_TRY(convene_send(call->comm, call->recv, call->count, call->type, to, TAG));
    }
    return CONVENE_OK;
}

const convene_algorithm bcast_linear = {.collective = "bcast", .name = "linear", .run = run};
