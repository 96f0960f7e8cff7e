/* 3-2 elimination. A butterfly needs a power of two of ranks, so the surplus ones drop out.
 *
 * Where the butterfly's first step would pair two ranks, there are three: the third hands its data
 * to the second, the first two go on, and at the end the third gets the result. If every pair has a
 * third and there are still ranks over, some groups have four, of which two go on. A rank hands its
 * data to the one just below it, so operands stay in rank order. It costs two more rounds. */
#include "algorithms/textbook/textbook.h"

static int largest_power_of_two(int limit)
{
    int power = 1;
    while (2 * power <= limit)
        power *= 2;
    return power;
}

static int lesser(int a, int b)
{
    return a < b ? a : b;
}

int survivor_rank(const convene_call *call, int survivor)
{
    int count = largest_power_of_two(call->size), surplus = call->size - count;
    int thirds = lesser(surplus, count / 2), fourths = surplus - thirds;
    return survivor + lesser(survivor / 2, thirds) + lesser((survivor + 1) / 2, fourths);
}

struct survivors survivors_of(const convene_call *call)
{
    int count = largest_power_of_two(call->size), self = 0;
    for (int step = count / 2; step > 0; step /= 2)
        if (survivor_rank(call, self + step) <= call->rank)
            self += step;
    return (struct survivors){count, self, .eliminated = survivor_rank(call, self) != call->rank,
                              .stands_in = survivor_rank(call, self + 1) == call->rank + 2};
}

int allreduce_by_survivors(const convene_call *call,
                           int (*reduce)(const convene_call *, struct survivors, void *spare))
{
    struct survivors survivors = survivors_of(call);
    int below = call->rank - 1, above = call->rank + 1;
    if (survivors.eliminated) {
        CONVENE_TRY(convene_send(call->comm, call->send, call->count, call->type, below, TAG));
        return convene_recv(call->comm, call->recv, call->count, call->type, below, TAG, NULL);
    }

    void *spare = convene_scratch(call, call->count);
    if (!spare)
        return CONVENE_ERR_NO_MEMORY;
    convene_copy(call, call->recv, call->send, call->count);
    if (!survivors.stands_in)
        return reduce(call, survivors, spare);

    CONVENE_TRY(convene_recv(call->comm, spare, call->count, call->type, above, TAG, NULL));
    CONVENE_TRY(combine_in_order(call, call->recv, spare, call->count, above));
    CONVENE_TRY(reduce(call, survivors, spare));
    return convene_send(call->comm, call->recv, call->count, call->type, above, TAG);
}
