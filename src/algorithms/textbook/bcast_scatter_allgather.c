/* Scatter-allgather broadcast (van de Geijn's): the root scatters P pieces down a binomial tree,
 * and the pieces then go round a ring. No rank sends more than twice the data, however large P is.
 *
 * ceil(log P) + P - 1 rounds and (P - 1) + P(P - 1) messages. */
#include "algorithms/textbook/textbook.h"

static struct piece pieces_of(const convene_call *call, struct group group)
{
    return pieces(call, call->count, call->size, group.first, group.first + group.count);
}

/* As in scatter_binomial.c, but in place. */
static int scatter_pieces(const convene_call *call)
{
    for (int width = half_width(call); width > 0; width /= 2) {
        struct group own = group_of(call, call->rank, width);
        struct group other = group_of(call, call->rank ^ width, width);
        if (own.leader != call->rank || other.count == 0)
            continue;
        if (group_of(call, call->rank, 2 * width).leader == call->rank) {
            struct piece out = pieces_of(call, other);
            CONVENE_TRY(
                convene_send(call->comm, out.start, out.count, call->type, other.leader, TAG));
        } else {
            struct piece in = pieces_of(call, own);
            CONVENE_TRY(
                convene_recv(call->comm, in.start, in.count, call->type, other.leader, TAG, NULL));
        }
    }
    return CONVENE_OK;
}

static int run(const convene_call *call)
{
    CONVENE_TRY(scatter_pieces(call));
    return pass_pieces_around(call, call->count, 0);
}

const convene_algorithm bcast_scatter_allgather = {
    .collective = "bcast", .name = "scatter-allgather", .run = run, .cuts_block = true};
