/* Bruck's alltoall: a block that must travel d ranks ahead makes one hop for each bit of d, in the
 * company of all the other blocks that have that bit.
 *
 * ceil(log P) rounds of P messages, each of up to P / 2 blocks: few messages but many bytes. */
#include "algorithms/textbook/textbook.h"

/* Block d of `held` is one that started d ranks from its goal. */
static int hop(const convene_call *call, int bit, void *held, void *out, void *in)
{
    int packed = 0;
    for (int distance = 0; distance < call->size; distance++)
        if (distance & bit)
            convene_copy(call, block(call, out, packed++), block(call, held, distance),
                         call->count);

    int to = around(call, call->rank, bit), from = around(call, call->rank, -bit);
    CONVENE_TRY(convene_sendrecv(call->comm, out, blocks(call, packed), to, in,
                                 blocks(call, packed), from, call->type, TAG, NULL));

    for (int distance = 0, unpacked = 0; distance < call->size; distance++)
        if (distance & bit)
            convene_copy(call, block(call, held, distance), block(call, in, unpacked++),
                         call->count);
    return CONVENE_OK;
}

static int run(const convene_call *call)
{
    void *held = convene_scratch(call, blocks(call, call->size));
    void *out = convene_scratch(call, blocks(call, call->size / 2));
    void *in = convene_scratch(call, blocks(call, call->size / 2));
    if (!held || !out || !in)
        return CONVENE_ERR_NO_MEMORY;

    for (int distance = 0; distance < call->size; distance++)
        convene_copy(call, block(call, held, distance),
                     block(call, call->send, around(call, call->rank, distance)), call->count);
    for (int bit = 1; bit < call->size; bit *= 2)
        CONVENE_TRY(hop(call, bit, held, out, in));
    for (int distance = 0; distance < call->size; distance++)
        convene_copy(call, block(call, call->recv, around(call, call->rank, -distance)),
                     block(call, held, distance), call->count);
    return CONVENE_OK;
}

const convene_algorithm alltoall_bruck = {.collective = "alltoall", .name = "bruck", .run = run};
