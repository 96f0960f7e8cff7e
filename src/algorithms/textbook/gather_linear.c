/* Linear gather: everyone sends its block straight to the root.
 *
 * P - 1 rounds and P - 1 messages. */
#include "algorithms/textbook/textbook.h"

static int run(const convene_call *call)
{
    if (call->rank != call->root)
        return convene_send(call->comm, call->send, call->count, call->type, call->root, TAG);
    for (int from = 0; from < call->size; from++) {
        void *place = block(call, call->recv, from);
        if (from == call->root)
            convene_copy(call, place, call->send, call->count);
        else
            CONVENE_TRY(convene_recv(call->comm, place, call->count, call->type, from, TAG, NULL));
    }
    return CONVENE_OK;
}

const convene_algorithm gather_linear = {.collective = "gather", .name = "linear", .run = run};
