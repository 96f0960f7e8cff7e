/* The partner of every access here is the program's own synchronisation. Where it has none, any
 * answer is right. */
#include "check/order.h"

#include "check/describe.h"
#include "check/strict.h"

static void raise_to(_Atomic uint64_t *time, uint64_t least)
{
    for (uint64_t seen = *time; seen < least && !atomic_compare_exchange_weak(time, &seen, least);)
        ;
}

uint64_t order_tick(const struct rank *rank)
{
    return ++rank->job->strict->order.now;
}

uint64_t order_horizon(const struct rank *rank)
{
    return strict_of(rank)->horizon;
}

void order_hear(const struct rank *rank)
{
    raise_to(&strict_of(rank)->horizon, order_tick(rank));
}

static _Atomic uint64_t *last_entry_into(const struct collective *collective)
{
    const struct team *team = collective->operation.comm->team;
    struct order *order = &team->job->strict->order;
    uint64_t place = team->context * 17 / TEAM_LANES + collective->round;
    return &order->last_entries[place % array_length(order->last_entries)];
}

/* A collective brings no news from after the last rank entered it, however late one leaves. */
void order_note(const struct operation *operation, enum operation_event event)
{
    const struct rank *rank = operation->comm->rank;
    if (operation->kind->type != OPERATION_COLLECTIVE) {
        if (event == OPERATION_ENDS)
            order_hear(rank);
    } else if (event == OPERATION_BEGINS) {
        raise_to(last_entry_into(collective_of(operation)), order_tick(rank));
    } else if (event == OPERATION_ENDS) {
        raise_to(&strict_of(rank)->horizon, *last_entry_into(collective_of(operation)));
    }
}
