/* Pipelined chain: the data flows down a line of ranks in S segments ("chain:S"). Each rank passes
 * one segment on while it receives the next, so with long data all links are busy at once.
 *
 * P + S - 2 rounds and S(P - 1) messages. */
#include "algorithms/textbook/textbook.h"

static int run(const convene_call *call)
{
    int segments = call->parameter, number = number_from_root(call);
    if (call->count < (size_t)segments)
        segments = call->count > 0 ? (int)call->count : 1;
    int to = around(call, call->rank, 1), from = around(call, call->rank, -1);

    for (int i = 0; i < segments; i++) {
        struct piece segment = pieces(call, call->count, segments, i, i + 1);
        if (number > 0)
            CONVENE_TRY(convene_recv(call->comm, segment.start, segment.count, call->type, from,
                                     TAG, NULL));
        if (number < call->size - 1)
            CONVENE_TRY(
                convene_send(call->comm, segment.start, segment.count, call->type, to, TAG));
    }
    return CONVENE_OK;
}

const convene_algorithm bcast_chain = {
    .collective = "bcast", .name = "chain", .run = run, .parameter = 8, .cuts_block = true};
