/* Dissemination barrier: each rank signals the ranks 1, 2, 4... ahead of it. After k rounds it has
 * heard, directly or not, from the 2^k - 1 ranks behind it.
 *
 * ceil(log P) rounds of P messages. */
#include "algorithms/textbook/textbook.h"

static int run(const convene_call *call)
{
    for (int distance = 1; distance < call->size; distance *= 2) {
        int to = around(call, call->rank, distance), from = around(call, call->rank, -distance);
        CONVENE_TRY(
            convene_sendrecv(call->comm, NULL, 0, to, NULL, 0, from, CONVENE_BYTE, TAG, NULL));
    }
    return CONVENE_OK;
}

const convene_algorithm barrier_dissemination = {
    .collective = "barrier", .name = "dissemination", .run = run};
