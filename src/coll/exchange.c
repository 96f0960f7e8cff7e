/* The exchange engine: bcast, gather, scatter, allgather, alltoall and the neighbour forms. They
 * differ only in who sends to whom, and in whether a buffer has one block or one for each peer. */
#include "coll/engine.h"

/* A block that goes to many is read once, in pieces that stay in the first-level cache. */
enum { TILE_BYTES = 16384, SMALLEST_SLICE = 4096, SWAP_BYTES = 4096 };

struct pattern {
    bool from_root, to_root;
    bool sends_many, receives_many;
    bool sparse; /* along the call's `neighbours` */
};

static const struct pattern patterns[] = {
    [COLL_BCAST] = {.from_root = true},
    [COLL_GATHER] = {.to_root = true, .receives_many = true},
    [COLL_SCATTER] = {.from_root = true, .sends_many = true},
    [COLL_ALLGATHER] = {.receives_many = true},
    [COLL_ALLTOALL] = {.sends_many = true, .receives_many = true},
    [COLL_NEIGHBOR_ALLGATHER] = {.receives_many = true, .sparse = true},
    [COLL_NEIGHBOR_ALLTOALL] = {.sends_many = true, .receives_many = true, .sparse = true},
};

static ALWAYS_INLINE struct view block_of(const struct blocks *blocks, bool has_many, int index)
{
    return has_many ? blocks_at(blocks, index) : blocks->view;
}

static ALWAYS_INLINE uint32_t whole_signature(struct view view)
{
    return view_signature(view, view_bytes(view));
}

/* Planning */

static COLD int fail_blocks_differ(const struct collective *collective, int sender,
                                   struct view sent, int receiver, struct view received)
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

static ALWAYS_INLINE bool blocks_agree(struct view sent, struct view received)
{
    return view_bytes(sent) == view_bytes(received) &&
           signatures_agree(whole_signature(sent), whole_signature(received));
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

/* The staged path */

static void stage(const struct collective *collective, char *to)
{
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
        if (to.base != from.base || to.layout != from.layout)
            view_copy(to, from, 0, bytes);
    }
}

/* The shared path */

/* One sender's blocks, numbered from 0 to `count`. */
struct outbox {
    const struct collective *collective;
    const struct pattern *pattern;
    const struct neighbours *neighbours; /* if the pattern is sparse */
    struct blocks blocks;
    int sender, first_receiver, count;
    bool streams;
};

/* One block on its way. */
struct edge {
    int receiver; /* negative if there is none */
    struct view from, to;
};

static struct range senders_of(const struct collective *collective)
{
    const struct pattern *pattern = &patterns[collective->call.kind];
    if (pattern->from_root)
        return (struct range){root_of(collective), 1};
    if (pattern->to_root)
        return peers_of(comm_of(collective), root_of(collective));
    return (struct range){0, comm_of(collective)->size};
}

static ALWAYS_INLINE struct blocks blocks_of(const struct collective *collective, int member,
                                             bool sent)
{
    const struct posting *posting = posting_of(collective, member);
    if (unlikely(!posting->is_dense))
        return sent ? posting->call->send : posting->call->recv;
    return (struct blocks){
        .view = view_of_bytes(sent ? posting->send : posting->recv, collective->signature.bytes)};
}

static struct outbox outbox_of(const struct collective *collective, int sender)
{
    struct range receivers = peers_of(comm_of(collective), sender);
    struct outbox outbox = {.collective = collective,
                            .pattern = &patterns[collective->call.kind],
                            .blocks = blocks_of(collective, sender, true),
                            .sender = sender,
                            .first_receiver = receivers.first,
                            .count = receivers.count,
                            .streams = copy_should_stream(collective->work_bytes)};
    if (outbox.pattern->to_root) {
        outbox.first_receiver = root_of(collective);
        outbox.count = 1;
    } else if (outbox.pattern->sparse) {
        outbox.neighbours = call_of(collective, sender)->neighbours;
        outbox.count = outbox.neighbours->count;
    }
    return outbox;
}

static ALWAYS_INLINE struct edge edge_at(const struct outbox *outbox, int index)
{
    const struct pattern *pattern = outbox->pattern;
    int receiver = outbox->first_receiver + index, arrival;
    if (unlikely(pattern->sparse)) {
        receiver = outbox->neighbours->targets[index];
        if (receiver < 0)
            return (struct edge){receiver, view_of_bytes(NULL, 0), view_of_bytes(NULL, 0)};
        arrival = outbox->neighbours->arrivals[index];
    } else {
        arrival = outbox->sender - peers_of(comm_of(outbox->collective), receiver).first;
    }
    struct blocks recv = blocks_of(outbox->collective, receiver, false);
    return (struct edge){receiver, block_of(&outbox->blocks, pattern->sends_many, index),
                         block_of(&recv, pattern->receives_many, arrival)};
}

static int check(struct collective *collective)
{
    struct range senders = senders_of(collective);
    for (int sender = senders.first; sender < senders.first + senders.count; sender++) {
        struct outbox outbox = outbox_of(collective, sender);
        for (int i = 0; i < outbox.count; i++) {
            struct edge edge = edge_at(&outbox, i);
            if (unlikely(!blocks_agree(edge.from, edge.to)))
                return fail_blocks_differ(collective, sender, edge.from, edge.receiver, edge.to);
            collective->work_bytes += view_bytes(edge.from) + CACHE_LINE;
        }
    }
    return CONVENE_OK;
}

static void swap_bytes(struct view a, struct view b, size_t offset, size_t end)
{
    char spare[SWAP_BYTES];
    const struct layout *raw = &basic_layouts[CONVENE_BYTE];
    for (; offset < end; offset += SWAP_BYTES) {
        size_t bytes = min_size(SWAP_BYTES, end - offset);
        layout_copy(spare, raw, 0, a.base, a.layout, offset, bytes);
        view_copy(a, b, offset, bytes);
        layout_copy(b.base, b.layout, offset, spare, raw, 0, bytes);
    }
}

/* In an alltoall in place, two ranks swap blocks: the lower does the first half of the bytes. */
static void swap_part(const struct outbox *outbox, struct edge edge, struct share part)
{
    size_t bytes = view_bytes(edge.from), middle = bytes / 2;
    bool is_lower = outbox->sender < edge.receiver;
    size_t first = is_lower ? 0 : middle, length = is_lower ? middle : bytes - middle;
    swap_bytes(edge.from, edge.to, first + share_start(part, length, CACHE_LINE),
               first + share_end(part, length, CACHE_LINE));
}

static ALWAYS_INLINE bool is_in_place(const struct outbox *outbox, struct edge edge)
{
    return edge.receiver == outbox->sender && edge.to.base == edge.from.base &&
           edge.to.layout == edge.from.layout;
}

static ALWAYS_INLINE void move(const struct outbox *outbox, struct edge edge, size_t offset,
                               size_t bytes)
{
    if (unlikely(outbox->streams) && edge.to.layout->dense && edge.from.layout->dense)
        copy_streaming(address_at(edge.to.base, (ptrdiff_t)offset),
                       address_at(edge.from.base, (ptrdiff_t)offset), bytes);
    else
        view_copy(edge.to, edge.from, offset, bytes);
}

/* The same block goes along edges `first` to `end`. */
static void send_one_block(const struct outbox *outbox, int first, int end, struct share part)
{
    size_t bytes = view_bytes(outbox->blocks.view), stop = share_end(part, bytes, CACHE_LINE);
    for (size_t at = share_start(part, bytes, CACHE_LINE); at < stop; at += TILE_BYTES)
        for (int i = first; i < end; i++) {
            struct edge edge = edge_at(outbox, i);
            if (edge.receiver >= 0 && !is_in_place(outbox, edge))
                move(outbox, edge, at, min_size(TILE_BYTES, stop - at));
        }
}

static void send_many_blocks(const struct outbox *outbox, int first, int end, struct share part)
{
    bool swaps = outbox->collective->signature.traits & TRAIT_IN_PLACE;
    for (int i = first; i < end; i++) {
        struct edge edge = edge_at(outbox, i);
        size_t bytes = view_bytes(edge.from);
        if (is_in_place(outbox, edge))
            continue;
        if (swaps) {
            swap_part(outbox, edge, part);
        } else if (part.count == 1) {
            move(outbox, edge, 0, bytes);
        } else {
            size_t start = share_start(part, bytes, CACHE_LINE);
            move(outbox, edge, start, share_end(part, bytes, CACHE_LINE) - start);
        }
    }
}

/* Does a part of one sender's blocks: a slice of each if they are large, or else some of them. */
static void send_part(const struct collective *collective, int sender, struct share part)
{
    struct outbox outbox = outbox_of(collective, sender);
    int first = 0, end = outbox.count;
    bool swaps = collective->signature.traits & TRAIT_IN_PLACE;
    if (part.count > 1 && outbox.count >= 2 * part.count && !swaps &&
        collective->signature.bytes < (size_t)part.count * SMALLEST_SLICE) {
        first = (int)share_start(part, (size_t)outbox.count, 1);
        end = (int)share_end(part, (size_t)outbox.count, 1);
        part = (struct share){0, 1};
    }
    (outbox.pattern->sends_many ? send_many_blocks : send_one_block)(&outbox, first, end, part);
}

/* Shares go by sender, so that a rank with a processor of its own reads from its own cache. */
static void work(struct collective *collective, struct share share)
{
    struct range senders = senders_of(collective);
    if (share.count > senders.count) {
        int index = share.index % senders.count;
        int parts = (share.count - index + senders.count - 1) / senders.count;
        send_part(collective, senders.first + index,
                  (struct share){share.index / senders.count, parts});
        return;
    }
    size_t end = share_end(share, (size_t)senders.count, 1);
    for (size_t i = share_start(share, (size_t)senders.count, 1); i < end; i++)
        send_part(collective, senders.first + (int)i, (struct share){0, 1});
}

const struct engine exchange_engine = {
    .plan = plan, .stage = stage, .collect = collect, .check = check, .work = work};
