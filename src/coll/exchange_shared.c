/* The shared path of an exchange: each block is copied once, from its sender's buffer. */
#include "coll/exchange.h"

/* A block that goes to many is read once, in pieces that stay in the first-level cache. */
enum { TILE_BYTES = 16384, SMALLEST_SLICE = 4096, SWAP_BYTES = 4096 };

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
    if (unlikely(outbox->neighbours)) {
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

int exchange_check(struct collective *collective)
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
    return edge.receiver == outbox->sender && same_place(edge.to, edge.from);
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
void exchange_work(struct collective *collective, struct share share)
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
