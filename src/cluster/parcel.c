/* Collectives whose data is so little that every process may as well get all of it.
 *
 * A member's parcel holds what it sends to others. Its length follows from the signature, except
 * with varying counts: then it starts with an index. */
#include "cluster/round.h"
#include "coll/exchange.h"
#include "coll/fold.h"

/* Parcels go with the meeting if they are tiny, or else while there is room for them: some for one
 * from each process, and more for all. A plan's steps cost more where threads take turns. */
enum {
    ALWAYS_FITS_BYTES = 48,
    MOST_BYTES_ACROSS = 7168,
    MOST_BYTES_IN_ALL = 8 * MOST_BYTES_ACROSS
};

struct index {
    uint32_t bytes;    /* of the whole parcel */
    uint32_t starts[]; /* of each block */
};

static size_t padded(size_t bytes)
{
    return round_up(bytes, _Alignof(max_align_t));
}

static bool is_irregular(const struct collective *collective)
{
    return collective->signature.traits & TRAIT_IRREGULAR;
}

static int blocks_sent(const struct collective *collective, int member)
{
    const struct collective_call *call = &collective->call;
    if (collective->engine == &fold_engine)
        return call->kind == COLL_REDUCE_SCATTER ? comm_of(collective)->size : 1;
    if (collective->engine != &exchange_engine ||
        (patterns[call->kind].from_root && member != call->root))
        return 0;
    return patterns[call->kind].sends_many ? comm_of(collective)->size - 1 : 1;
}

/* An exchange with a block for each member leaves out the sender's own. */
static bool omits_own_block(const struct collective *collective)
{
    return collective->engine == &exchange_engine && patterns[collective->call.kind].sends_many;
}

/* Of those that blocks_sent() counts. */
static struct view block_sent(const struct collective *collective, int position)
{
    bool is_past_own = omits_own_block(collective) && position >= comm_of(collective)->index;
    return blocks_at(&collective->call.send, position + is_past_own);
}

static bool goes_to_root(const struct collective *collective)
{
    return collective->call.kind == COLL_GATHER || collective->call.kind == COLL_REDUCE;
}

bool parcels_stay_here(const struct round *round)
{
    const struct collective *model = round->calls[0];
    return goes_to_root(model) && span_holds(round->span, model->call.root);
}

/* Member 0 adds a scan's initial value. */
static bool brings_initial(const struct collective *collective, int member)
{
    return member == 0 && (collective->signature.traits & TRAIT_INITIAL);
}

static size_t regular_bytes(const struct collective *collective, int member)
{
    if (collective->engine == &split_engine)
        return padded(sizeof(struct application));
    size_t bytes = padded(collective->signature.bytes * (size_t)blocks_sent(collective, member));
    return brings_initial(collective, member) ? 2 * bytes : bytes;
}

static size_t index_bytes(int blocks)
{
    return sizeof(struct index) + (size_t)blocks * sizeof(uint32_t);
}

static bool fits(const struct collective *collective, size_t bytes)
{
    if (likely(bytes <= ALWAYS_FITS_BYTES))
        return true;
    bool is_alone =
        collective->engine == &exchange_engine && patterns[collective->call.kind].from_root;
    const struct team *team = comm_of(collective)->team;
    return bytes <= MOST_BYTES_ACROSS &&
           (is_alone || (bytes * (size_t)team->span->places <= MOST_BYTES_ACROSS &&
                         bytes * (size_t)team->size <= MOST_BYTES_IN_ALL));
}

size_t parcel_bytes(const struct collective *collective)
{
    int self = comm_of(collective)->index;
    if (likely(!is_irregular(collective))) {
        /* All decide by the root's parcel, which is the longest, and so alike. */
        bool all_fit = fits(collective, regular_bytes(collective, collective->signature.root));
        return all_fit ? regular_bytes(collective, self) : SIZE_MAX;
    }
    if (collective->engine == &fold_engine)
        return SIZE_MAX;
    int blocks = blocks_sent(collective, self);
    size_t bytes = index_bytes(blocks);
    for (int i = 0; i < blocks && fits(collective, bytes); i++)
        bytes += view_bytes(block_sent(collective, i));
    return fits(collective, bytes) ? padded(bytes) : SIZE_MAX;
}

static char *write_with_index(const struct collective *collective, int blocks, char *parcel)
{
    struct index *index = (void *)parcel;
    size_t end = index_bytes(blocks);
    for (int i = 0; i < blocks; i++) {
        struct view block = block_sent(collective, i);
        index->starts[i] = (uint32_t)end;
        copy_bytes(parcel + end, block.base, view_bytes(block));
        end += view_bytes(block);
    }
    index->bytes = (uint32_t)padded(end);
    return parcel + index->bytes;
}

/* Fills `bytes` of `to`, passing over one block of `from`. */
static void copy_all_but(char *to, const char *from, size_t bytes, int block, size_t block_bytes)
{
    size_t before = (size_t)block * block_bytes;
    copy_bytes(to, from, before);
    copy_bytes(to + before, address_at(from, (ptrdiff_t)(before + block_bytes)), bytes - before);
}

char *parcel_write(const struct collective *collective, char *parcel)
{
    const struct collective_call *call = &collective->call;
    int self = comm_of(collective)->index, blocks = blocks_sent(collective, self);
    if (is_irregular(collective))
        return write_with_index(collective, blocks, parcel);
    size_t bytes = collective->signature.bytes * (size_t)blocks;
    if (collective->engine == &split_engine)
        *(struct application *)(void *)parcel = split_apply(collective);
    else if (blocks && omits_own_block(collective))
        copy_all_but(parcel, call->send.view.base, bytes, self, collective->signature.bytes);
    else if (blocks)
        copy_bytes(parcel, call->send.view.base, bytes);
    if (brings_initial(collective, self))
        copy_bytes(parcel + padded(bytes), call->initial, bytes);
    return parcel + regular_bytes(collective, self);
}

void parcels_find(struct round *round)
{
    const struct collective *model = round->calls[0];
    if (model->engine == &barrier_engine || (goes_to_root(model) && !parcels_stay_here(round)))
        return;
    for (int place = 0; place < round->span->places; place++) {
        struct party party = span_party(round->span, place);
        const char *next = round->inputs[party.members[0]] = round->manifests[place]->contents;
        for (int seat = 1; seat < party.count; seat++) {
            next += is_irregular(model) ? ((const struct index *)(const void *)next)->bytes
                                        : regular_bytes(model, party.members[seat - 1]);
            round->inputs[party.members[seat]] = next;
        }
    }
}

/* What `sender` has for this member. */
static const char *find_block(const struct round *round, const struct collective *collective,
                              int sender)
{
    int self = comm_of(collective)->index;
    bool sends_many = patterns[collective->call.kind].sends_many;
    if (sender == self)
        return block_of(&collective->call.send, sends_many, self).base;
    int position = sends_many ? self - (self > sender) : 0;
    const char *parcel = round->inputs[sender];
    return parcel + (is_irregular(collective)
                         ? ((const struct index *)(const void *)parcel)->starts[position]
                         : (size_t)position * collective->signature.bytes);
}

static void deliver_exchange(const struct round *round, const struct collective *collective)
{
    const struct collective_call *call = &collective->call;
    const struct pattern *pattern = &patterns[call->kind];
    int self = comm_of(collective)->index;
    for (int sender = 0; sender < comm_of(collective)->size; sender++) {
        /* A root may lend a buffer that nobody must write to. */
        bool is_in_place = sender == self && (call->kind == COLL_BCAST || call->in_place);
        if (is_in_place || !pattern_joins(pattern, call->root, sender, self))
            continue;
        struct view to = block_of(&call->recv, pattern->receives_many, sender);
        copy_bytes(to.base, find_block(round, collective, sender), view_bytes(to));
    }
}

/* Folds the initial value and the members before `end` into `result`. */
static void fold_parcels(const struct round *round, const struct collective *collective, int end,
                         void *result)
{
    const struct collective_call *call = &collective->call;
    size_t bytes = collective->signature.bytes;
    size_t start =
        call->kind == COLL_REDUCE_SCATTER ? (size_t)comm_of(collective)->index * bytes : 0;
    struct view out = {result, call->recv.view.layout, call->recv.view.count};
    const char *left = brings_initial(collective, 0) ? round->inputs[0] + padded(bytes) : NULL;
    for (int member = 0; member < end; member++) {
        const char *right = round->inputs[member] + start;
        if (left)
            reducer_apply(&call->reducer, out, left, right);
        left = left ? result : right;
    }
    if (left && left != result)
        copy_bytes(result, left, bytes);
}

static void deliver_fold(const struct round *round, const struct collective *collective)
{
    const struct collective_call *call = &collective->call;
    int self = comm_of(collective)->index, size = comm_of(collective)->size;
    if (collective->signature.bytes == 0 || (call->kind == COLL_REDUCE && call->root != self))
        return;
    fold_parcels(round, collective, is_scan(call->kind) ? self + (call->kind == COLL_SCAN) : size,
                 call->recv.view.base);
    if (is_scan(call->kind) && call->total)
        fold_parcels(round, collective, size, call->total);
}

void parcels_deliver(const struct round *round, struct collective *collective)
{
    if (collective->engine == &exchange_engine)
        deliver_exchange(round, collective);
    else if (collective->engine == &fold_engine)
        deliver_fold(round, collective);
    else if (collective->engine->finish)
        collective->engine->finish(collective);
}
