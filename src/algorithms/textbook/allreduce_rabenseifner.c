/* Rabenseifner's allreduce: a butterfly in which partners split the work. Each keeps one half of
 * its range and gives the other away, until it has the result for one piece. Then the same partners
 * swap results in the reverse order. It sends as few bytes as the ring, in far fewer rounds.
 *
 * For a power of two, 2 log P rounds of P messages. Otherwise see elimination.c. */
#include "algorithms/textbook/textbook.h"

/* What `survivor` keeps after the step for `bit`. Each of its bits so far has picked a half. */
static struct piece kept_by(const convene_call *call, int survivor, int bit)
{
    int index = 0;
    for (int earlier = 1; earlier <= bit; earlier *= 2)
        index = 2 * index + ((survivor & earlier) != 0);
    return pieces(call, call->count, 2 * bit, index, index + 1);
}

static int halve_then_double(const convene_call *call, struct survivors survivors, void *theirs)
{
    for (int bit = 1; bit < survivors.count; bit *= 2) {
        int partner = survivors.self ^ bit, peer = survivor_rank(call, partner);
        struct piece own = kept_by(call, survivors.self, bit), other = kept_by(call, partner, bit);
        CONVENE_TRY(convene_sendrecv(call->comm, other.start, other.count, peer, theirs, own.count,
                                     peer, call->type, TAG, NULL));
        CONVENE_TRY(combine_in_order(call, own.start, theirs, own.count, peer));
    }
    for (int bit = survivors.count / 2; bit > 0; bit /= 2) {
        int partner = survivors.self ^ bit, peer = survivor_rank(call, partner);
        struct piece own = kept_by(call, survivors.self, bit), other = kept_by(call, partner, bit);
        CONVENE_TRY(convene_sendrecv(call->comm, own.start, own.count, peer, other.start,
                                     other.count, peer, call->type, TAG, NULL));
    }
    return CONVENE_OK;
}

static int run(const convene_call *call)
{
    return allreduce_by_survivors(call, halve_then_double);
}

const convene_algorithm allreduce_rabenseifner = {
    .collective = "allreduce", .name = "rabenseifner", .run = run, .cuts_block = true};
