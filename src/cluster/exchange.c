/* Plans for exchanges. A block that many ranks get enters each process once. */
#include "coll/exchange.h"

#include "cluster/round.h"

void plan_spread(struct round *round, void *buffer, size_t bytes, int root)
{
    const struct span *span = round->span;
    int places = span->places, own = (span->place - root + places) % places;
    /* A binomial tree: a place's lowest bit leads to its parent, and those below to its children.
     */
    int reach = 1;
    while (reach < places && !(own & reach))
        reach *= 2;
    if (own)
        plan_receive(&round->plan, buffer, bytes, span->processes[(own - reach + root) % places]);
    plan_fence(&round->plan);
    while (reach /= 2)
        if (own + reach < places)
            plan_send(&round->plan, buffer, bytes,
                      round_route(round, (own + reach + root) % places));
}

static void plan_bcast(struct round *round, struct party party)
{
    const struct span *span = round->span;
    int root = round->calls[0]->call.root;
    struct view data = round_call(round, span_holds(span, root) ? root : *party.members)->recv.view;
    plan_spread(round, data.base, view_bytes(data), span->place_of[root]);
    for (int seat = 0; seat < party.count; seat++)
        plan_copy(&round->plan, round->calls[seat]->call.recv.view.base, data.base,
                  view_bytes(data));
}

static void plan_receive_block(struct round *round, struct view block, int sender)
{
    const struct span *span = round->span;
    plan_receive(&round->plan, block.base, view_bytes(block),
                 span->processes[span->place_of[sender]]);
}

static void plan_copy_block(struct round *round, struct view to, struct view from)
{
    plan_copy(&round->plan, to.base, from.base, view_bytes(to));
}

/* The first local member receives for all. */
static void plan_allgather(struct round *round, struct party party)
{
    const struct span *span = round->span;
    const struct blocks *first = &round->calls[0]->call.recv;
    for (int sender = 0; sender < span->team->size; sender++)
        if (!span_holds(span, sender))
            plan_receive_block(round, blocks_at(first, sender), sender);
    for (int seat = 0; seat < party.count; seat++) {
        struct view own = round->calls[seat]->call.send.view;
        for (int i = 1; i < span->places; i++)
            plan_send(&round->plan, own.base, view_bytes(own),
                      round_route(round, (span->place + i) % span->places));
        for (int to = 0; to < party.count; to++)
            plan_copy_block(round, blocks_at(&round->calls[to]->call.recv, party.members[seat]),
                            own);
    }
    plan_fence(&round->plan);
    for (int seat = 1; seat < party.count; seat++)
        for (int sender = 0; sender < span->team->size; sender++)
            if (!span_holds(span, sender))
                plan_copy_block(round, blocks_at(&round->calls[seat]->call.recv, sender),
                                blocks_at(first, sender));
}

/* An alltoall in place sends from copies, which lie in the order in which they are sent. */
static char *plan_snapshot(struct round *round, struct party party)
{
    int size = round->span->team->size;
    size_t bytes = 0;
    for (int seat = 0; seat < party.count; seat++)
        for (int to = 0; to < size; to++)
            if (to != party.members[seat])
                bytes += view_bytes(blocks_at(&round->calls[seat]->call.send, to));
    char *next = plan_scratch(&round->plan, bytes, 1);
    for (int seat = 0; next && seat < party.count; seat++) {
        for (int to = 0; to < size; to++) {
            struct view block = blocks_at(&round->calls[seat]->call.send, to);
            if (to == party.members[seat])
                continue;
            plan_copy(&round->plan, next, block.base, view_bytes(block));
            next += view_bytes(block);
        }
    }
    plan_fence(&round->plan);
    return round->plan.scratch;
}

/* The blocks from local members, either to remote ones or to local ones. */
static void plan_outgoing(struct round *round, struct party party, const char *snapshot,
                          bool locally)
{
    const struct span *span = round->span;
    for (int seat = 0; seat < party.count; seat++) {
        const struct collective_call *call = &round->calls[seat]->call;
        const struct pattern *pattern = &patterns[call->kind];
        int sender = party.members[seat];
        for (int to = 0; to < span->team->size; to++) {
            if (!pattern_joins(pattern, call->root, sender, to) || (call->in_place && to == sender))
                continue;
            struct view block = block_of(&call->send, pattern->sends_many, to);
            if (snapshot) {
                block.base = (char *)snapshot;
                snapshot += view_bytes(block);
            }
            if (!locally && !span_holds(span, to))
                plan_send(&round->plan, block.base, view_bytes(block),
                          round_route(round, span->place_of[to]));
            else if (locally && span_holds(span, to))
                plan_copy_block(
                    round, block_of(&round_call(round, to)->recv, pattern->receives_many, sender),
                    block);
        }
    }
}

/* Gather, scatter and alltoall, where each block has one receiver. */
static void plan_pairs(struct round *round, struct party party)
{
    const struct collective_call *model = &round->calls[0]->call;
    const struct pattern *pattern = &patterns[model->kind];
    const char *snapshot =
        model->kind == COLL_ALLTOALL && model->in_place ? plan_snapshot(round, party) : NULL;
    plan_outgoing(round, party, snapshot, false);
    for (int sender = 0; sender < round->span->team->size; sender++)
        for (int seat = 0; seat < party.count && !span_holds(round->span, sender); seat++)
            if (pattern_joins(pattern, model->root, sender, party.members[seat]))
                plan_receive_block(
                    round, block_of(&round->calls[seat]->call.recv, pattern->receives_many, sender),
                    sender);
    plan_outgoing(round, party, snapshot, true);
}

void plan_exchange(struct round *round)
{
    struct party party = span_party(round->span, round->span->place);
    enum collective_kind kind = round->calls[0]->call.kind;
    if (kind == COLL_BCAST)
        plan_bcast(round, party);
    else if (kind == COLL_ALLGATHER)
        plan_allgather(round, party);
    else
        plan_pairs(round, party);
}
