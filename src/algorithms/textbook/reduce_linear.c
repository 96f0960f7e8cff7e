/* Linear reduce: everyone sends to the root, which combines in rank order.
 *
 * P - 1 rounds and P - 1 messages. */
#include "algorithms/textbook/textbook.h"

static int run(const convene_call *call)
{
    if (call->rank != call->root)
        return convene_send(call->comm, call->send, call->count, call->type, call->root, TAG);
    void *spare = convene_scratch(call, call->count);
    if (!spare)
        return CONVENE_ERR_NO_MEMORY;

    for (int from = 0; from < call->size; from++) {
        void *operand = from == 0 ? call->recv : spare;
        if (from == call->root)
            convene_copy(call, operand, call->send, call->count);
        else
            CONVENE_TRY(
                convene_recv(call->comm, operand, call->count, call->type, from, TAG, NULL));
        if (from > 0)
            CONVENE_TRY(convene_combine(call->recv, operand, call->count, call->type, call->op));
    }
    return CONVENE_OK;
}

const convene_algorithm reduce_linear = {.collective = "reduce", .name = "linear", .run = run};
