/* A short cut for small v and w forms, in teams where every rank reads every slot.
 *
 * No rank knows whether the others' blocks are small, so the round is posted as a shared one. But a
 * rank whose own are small also stages a parcel: a label for each peer, then its outgoing blocks.
 * If all have done so and every pair of labels agrees, which all judge alike, ranks collect their
 * blocks and leave without a second meeting. Otherwise the shared path does the work or the report.
 */
#include "coll/exchange.h"

struct label {
    uint32_t sent_bytes, sent_signature;
    uint32_t expected_bytes, expected_signature;
};

static struct view sent_to(const struct collective *collective, int peer)
{
    const struct collective_call *call = &collective->call;
    const struct pattern *pattern = &patterns[call->kind];
    if ((pattern->from_root && call->root != comm_of(collective)->index) ||
        (pattern->to_root && call->root != peer))
        return view_of_bytes(NULL, 0);
    return block_of(&call->send, pattern->sends_many, peer);
}

static struct view expected_from(const struct collective *collective, int peer)
{
    const struct collective_call *call = &collective->call;
    const struct pattern *pattern = &patterns[call->kind];
    if ((pattern->to_root && call->root != comm_of(collective)->index) ||
        (pattern->from_root && call->root != peer))
        return view_of_bytes(NULL, 0);
    return block_of(&call->recv, pattern->receives_many, peer);
}

FLAT size_t parcel_size(const struct collective *collective)
{
    const struct convene_comm *comm = comm_of(collective);
    if (comm->team->counted || comm_is_inter(comm) || patterns[collective->call.kind].sparse ||
        !blocks_agree(sent_to(collective, comm->index), expected_from(collective, comm->index)))
        return 0;
    size_t size = (size_t)comm->size * sizeof(struct label);
    for (int peer = 0; peer < comm->size; peer++) {
        if (peer == comm->index)
            continue;
        size += view_bytes(sent_to(collective, peer));
        if (size > STAGE_BYTES || view_bytes(expected_from(collective, peer)) > STAGE_BYTES)
            return 0;
    }
    return max_size(size, CACHE_LINE); /* never in the slot, which holds the posting */
}

static struct label own_label(const struct collective *collective, int peer)
{
    if (peer == comm_of(collective)->index)
        return (struct label){0};
    struct view sent = sent_to(collective, peer), expected = expected_from(collective, peer);
    return (struct label){(uint32_t)view_bytes(sent), whole_signature(sent),
                          (uint32_t)view_bytes(expected), whole_signature(expected)};
}

FLAT void parcel_pack(const struct collective *collective, char *to)
{
    int size = comm_of(collective)->size;
    struct label *labels = (struct label *)to;
    char *data = (char *)(labels + size);
    for (int peer = 0; peer < size; peer++) {
        labels[peer] = own_label(collective, peer);
        size_t bytes = labels[peer].sent_bytes;
        view_copy(view_of_bytes(data, bytes), sent_to(collective, peer), 0, bytes);
        data += bytes;
    }
}

static const struct label *parcel_of(const struct collective *collective, int member)
{
    return (const struct label *)posting_of(collective, member)->send;
}

static struct label label_of(const struct collective *collective, int member, int peer)
{
    return member == comm_of(collective)->index ? own_label(collective, peer)
                                                : parcel_of(collective, member)[peer];
}

FLAT bool parcels_suffice(const struct collective *collective)
{
    int size = comm_of(collective)->size;
    for (int member = 0; member < size; member++)
        if (!parcel_of(collective, member))
            return false;
    for (int low = 0; low < size; low++)
        for (int high = low + 1; high < size; high++) {
            struct label a = label_of(collective, low, high), b = label_of(collective, high, low);
            if (a.sent_bytes != b.expected_bytes || b.sent_bytes != a.expected_bytes ||
                !signatures_agree(a.sent_signature, b.expected_signature) ||
                !signatures_agree(b.sent_signature, a.expected_signature))
                return false;
        }
    return true;
}

static struct view block_in_parcel(const struct collective *collective, int sender)
{
    const struct convene_comm *comm = comm_of(collective);
    const struct label *labels = parcel_of(collective, sender);
    const char *data = (const char *)(labels + comm->size);
    for (int peer = 0; peer < comm->index; peer++)
        data += labels[peer].sent_bytes;
    return view_of_bytes(data, labels[comm->index].sent_bytes);
}

FLAT void parcels_unpack(const struct collective *collective)
{
    const struct convene_comm *comm = comm_of(collective);
    for (int sender = 0; sender < comm->size; sender++) {
        struct view to = expected_from(collective, sender);
        struct view from = sender == comm->index ? sent_to(collective, sender)
                                                 : block_in_parcel(collective, sender);
        if (!same_place(to, from))
            view_copy(to, from, 0, view_bytes(to));
    }
}
