/* Planning an exchange, and its staged path. */
#include "coll/exchange.h"

int fail_blocks_differ(const struct collective *collective, int sender, struct view sent,
                       int receiver, struct view received)
{
    const struct convene_comm *comm = comm_of(collective);
    size_t sent_bytes = view_bytes(sent), received_bytes = view_bytes(received);
    size_t peers = (size_t)comm->peers.count;
    bool gave_total =
        !collective->call.irregular && sent_bytes != received_bytes &&
        (received_bytes == sent_bytes * peers || sent_bytes == received_bytes * peers);
    return fail(sent_bytes > received_bytes ? CONVENE_ERR_TRUNCATED : CONVENE_ERR_MISMATCH,
                "in %s, rank %d sends count %zu of %s (%zu bytes) to rank %d, which expects count "
                "%zu of %s (%zu bytes)%s",
                collective_name(collective->call.kind), sender - peers_of(comm, receiver).first,
                sent.count, signature_name(sent.layout->signature), sent_bytes,
                receiver - peers_of(comm, sender).first, received.count,
                signature_name(received.layout->signature), received_bytes,
                gave_total ? "; each count is per rank, not the total for all ranks" : "");
}

/* Afterwards a rank's block for itself is sent from where it is received, and so is skipped. */
static void resolve_in_place(struct collective_call *call, const struct pattern *pattern, int self)
{
    if (pattern->sends_many && pattern->receives_many)
        call->send = call->recv;
    else if (pattern->sends_many)
        call->recv = (struct blocks){.view = blocks_at(&call->send, self)};
    else
        call->send = (struct blocks){.view = blocks_at(&call->recv, self)};
}

static int plan(struct collective *collective)
{
    struct collective_call *call = &collective->call;
    struct signature *signature = &collective->signature;
    const struct convene_comm *comm = comm_of(collective);
    const struct pattern *pattern = &patterns[call->kind];
    if (call->in_place) {
        resolve_in_place(call, pattern, comm->index);
        if (call->kind == COLL_ALLTOALL)
            signature->traits |= TRAIT_IN_PLACE;
    }
    if (likely(!comm_is_inter(comm)))
        signature->root = call->root;
    if (unlikely(call->irregular || pattern->sparse || comm_is_inter(comm))) {
        signature->traits |= TRAIT_IRREGULAR;
        collective->staged_bytes = parcel_size(collective);
        return CONVENE_OK;
    }

    bool is_root = call->root == comm->index;
    bool sends = is_root || !pattern->from_root, receives = is_root || !pattern->to_root;
    struct view block = sends ? call->send.view : call->recv.view;
    if (sends && receives && unlikely(!blocks_agree(block, call->recv.view)))
        return fail_blocks_differ(collective, comm->index, block, comm->index, call->recv.view);
    size_t bytes = view_bytes(block), size = (size_t)comm->size;
    signature->bytes = bytes;
    signature->type = whole_signature(block);

    /* A lone sender may use the room that the others leave empty. */
    size_t room =
        pattern->from_root ? min_size(size * STAGE_BYTES, MOST_STAGED_BYTES) : STAGE_BYTES;
    size_t outgoing = pattern->sends_many ? bytes * size : bytes;
    collective->is_staged = outgoing <= room;
    if (!collective->is_staged) {
        collective->posting.send = sends ? call->send.view.base : NULL;
        collective->posting.recv = receives ? call->recv.view.base : NULL;
        collective->posting.is_dense =
            block.layout->dense && (!receives || call->recv.view.layout->dense);
        collective->work_bytes = bytes * size * (pattern->from_root || pattern->to_root ? 1 : size);
        return CONVENE_OK;
    }
    collective->staged_bytes = sends && !(pattern->to_root && is_root) ? outgoing : 0;
    collective->is_awaited = pattern->from_root && is_root;
    collective->sources = pattern->from_root ? (struct range){call->root, !is_root}
                                             : (struct range){0, receives ? comm->size : 0};
    return CONVENE_OK;
}

static void stage(const struct collective *collective, char *to)
{
    if (unlikely(collective->signature.traits & TRAIT_IRREGULAR)) {
        parcel_pack(collective, to);
        return;
    }
    const struct collective_call *call = &collective->call;
    struct view sent = call->send.view;
    size_t bytes = collective->signature.bytes, total = collective->staged_bytes;
    if (total == bytes || bytes <= SLOT_DATA_BYTES) {
        view_copy(view_of_bytes(to, total), sent, 0, total);
        return;
    }
    /* A block for each rank, of which this rank's own is worth leaving out. */
    size_t own = (size_t)comm_of(collective)->index * bytes;
    view_copy(view_of_bytes(to, total), sent, 0, own);
    view_copy(view_of_bytes(to, total), sent, own + bytes, total - own - bytes);
}

static void collect(struct collective *collective)
{
    if (unlikely(collective->signature.traits & TRAIT_IRREGULAR)) {
        parcels_unpack(collective);
        return;
    }
    const struct collective_call *call = &collective->call;
    const struct pattern *pattern = &patterns[call->kind];
    const struct convene_comm *comm = comm_of(collective);
    size_t bytes = collective->signature.bytes;
    int self = comm->index;
    if (bytes == 0 || (pattern->to_root && call->root != self))
        return;

    size_t staged_bytes = pattern->sends_many ? bytes * (size_t)comm->size : bytes;
    size_t offset = pattern->sends_many ? bytes * (size_t)self : 0;
    struct range senders = pattern->from_root ? (struct range){call->root, 1} : comm->peers;
    for (int sender = senders.first; sender < senders.first + senders.count; sender++) {
        struct view to = block_of(&call->recv, pattern->receives_many, sender);
        struct view from =
            sender == self
                ? block_of(&call->send, pattern->sends_many, self)
                : view_of_bytes(staged_by(collective, sender, staged_bytes) + offset, bytes);
        if (!same_place(to, from))
            view_copy(to, from, 0, bytes);
    }
}

const struct engine exchange_engine = {.plan = plan,
                                       .stage = stage,
                                       .collect = collect,
                                       .staging_suffices = parcels_suffice,
                                       .check = exchange_check,
                                       .work = exchange_work};
