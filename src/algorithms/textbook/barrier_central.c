/* Central barrier: everyone reports to rank 0, which then releases everyone.
 *
 * 2(P - 1) rounds and 2(P - 1) messages. */
#include "algorithms/textbook/textbook.h"

static int run(const convene_call *call)
{
    if (call->rank != 0) {
        CONVENE_TRY(convene_send(call->comm, NULL, 0, CONVENE_BYTE, 0, TAG));
        return convene_recv(call->comm, NULL, 0, CONVENE_BYTE, 0, TAG, NULL);
    }
    for (int peer = 1; peer < call->size; peer++)
        CONVENE_TRY(convene_recv(call->comm, NULL, 0, CONVENE_BYTE, peer, TAG, NULL));
    for (int peer = 1; peer < call->size; peer++)
        CONVENE_TRY(convene_send(call->comm, NULL, 0, CONVENE_BYTE, peer, TAG));
    return CONVENE_OK;
}

const convene_algorithm barrier_central = {.collective = "barrier", .name = "central", .run = run};
