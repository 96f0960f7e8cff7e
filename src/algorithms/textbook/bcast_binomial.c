/* Binomial broadcast: in each round, every rank that has the data sends it to one that has not.
 *
 * ceil(log P) rounds and P - 1 messages. */
#include "algorithms/textbook/textbook.h"

static int run(const convene_call *call)
{
    int number = number_from_root(call);
    for (int informed = 1; informed < call->size; informed *= 2) {
        int to = around(call, call->rank, informed), from = around(call, call->rank, -informed);
        if (number < informed && number + informed < call->size)
            CONVENE_TRY(convene_send(call->comm, call->recv, call->count, call->type, to, TAG));
        else if (number >= informed && number < 2 * informed)
            CONVENE_TRY(
                convene_recv(call->comm, call->recv, call->count, call->type, from, TAG, NULL));
    }
    return CONVENE_OK;
}

const convene_algorithm bcast_binomial = {.collective = "bcast", .name = "binomial", .run = run};
