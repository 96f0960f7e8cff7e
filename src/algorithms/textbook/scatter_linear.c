/* Linear scatter: the root sends each block straight to its owner.
 *
 * P - 1 rounds and P - 1 messages. */
#include "algorithms/textbook/textbook.h"

static int run(const convene_call *call)
{
    if (call->rank != call->root)
        return convene_recv(call->comm, call->recv, call->count, call->type, call->root, TAG, NULL);
    for (int to = 0; to < call->size; to++) {
        const void *theirs = block(call, call->send, to);
        if (to == call->root)
            convene_copy(call, call->recv, theirs, call->count);
        else
            CONVENE_TRY(convene_send(call->comm, theirs, call->count, call->type, to, TAG));
    }
    return CONVENE_OK;
}

const convene_algorithm scatter_linear = {.collective = "scatter", .name = "linear", .run = run};
