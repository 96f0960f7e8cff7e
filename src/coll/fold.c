/* The folding itself, on either path. */
#include "coll/fold.h"

/* Some elements of the `inputs`, folded for the `outputs`. */
struct fold {
    const struct collective *collective;
    const struct reducer *reducer;
    const struct layout *layout;
    struct range inputs, outputs;
    ptrdiff_t input_offset, output_offset; /* in bytes */
    size_t count;
    char *tiles[2];
};

static ALWAYS_INLINE const char *staged_input(const struct collective *collective, int member)
{
    /* Only the root of a reduce stages less than the others. */
    return staged_by(collective, member,
                     max_size(collective->staged_bytes, collective->signature.bytes));
}

static ALWAYS_INLINE const char *input_of(const struct fold *fold, int member)
{
    const struct collective *collective = fold->collective;
    const char *base = collective->is_staged && member != comm_of(collective)->index
                           ? staged_input(collective, member)
                           : posting_of(collective, member)->send;
    return address_at(base, fold->input_offset);
}

/* In place, a reduce-scatter's result first replaces the rank's own input; see finish(). */
static ALWAYS_INLINE char *output_of(const struct fold *fold, int member)
{
    const struct posting *posting = posting_of(fold->collective, member);
    return address_at(posting->recv, posting->in_place ? fold->input_offset : fold->output_offset);
}

static ALWAYS_INLINE void write_out(const struct fold *fold, char *to, const char *from)
{
    struct view view = {to, fold->layout, fold->count};
    if (to != from)
        view_copy(view, (struct view){(char *)from, fold->layout, fold->count}, 0,
                  view_bytes(view));
}

/* Returns where `left` op the member's input lies: at `wish` if there is one and the operator can
 * write there, or else in the tile that `left` is not. */
static ALWAYS_INLINE const char *combine(const struct fold *fold, const char *left, int member,
                                         char *wish)
{
    char *out = wish && fold->reducer->kernel ? wish : fold->tiles[left == fold->tiles[0]];
    if (!wish && left == fold->tiles[0] && !fold->reducer->target_is_right)
        out = fold->tiles[0];
    reducer_apply(fold->reducer, (struct view){out, fold->layout, fold->count}, left,
                  input_of(fold, member));
    return out;
}

static ALWAYS_INLINE void reduce_tile(const struct fold *fold)
{
    int last = fold->inputs.first + fold->inputs.count - 1;
    const char *result = input_of(fold, fold->inputs.first);
    for (int member = fold->inputs.first + 1; member <= last; member++)
        result = combine(fold, result, member,
                         member == last ? output_of(fold, fold->outputs.first) : NULL);
    for (int i = 0; i < fold->outputs.count; i++)
        write_out(fold, output_of(fold, fold->outputs.first + i), result);
}

static const char *initial_of(const struct fold *fold)
{
    const struct collective *collective = fold->collective;
    if (!(collective->signature.traits & TRAIT_INITIAL))
        return NULL;
    const char *base = collective->is_staged
                           ? staged_input(collective, 0) + collective->signature.bytes
                           : call_of(collective, 0)->initial;
    return address_at(base, fold->input_offset);
}

static void scan_tile(const struct fold *fold)
{
    bool is_inclusive = fold->collective->call.kind == COLL_SCAN;
    const char *before = initial_of(fold);
    bool has_before = before != NULL, wants_total = false;
    for (int member = 0; member < fold->inputs.count; member++) {
        bool is_output = range_has(fold->outputs, member);
        char *output = is_output ? output_of(fold, member) : NULL;
        wants_total |= is_output && posting_of(fold->collective, member)->wants_total;
        /* An exclusive scan still needs `before`, so it wishes for the other tile. */
        char *wish = is_inclusive ? output : fold->tiles[before == fold->tiles[0]];
        const char *after =
            has_before ? combine(fold, before, member, wish) : input_of(fold, member);
        if (is_output && (is_inclusive || has_before))
            write_out(fold, output, is_inclusive ? after : before);
        before = after;
        has_before = true;
    }
    for (int i = 0; wants_total && i < fold->outputs.count; i++) {
        void *total = call_of(fold->collective, fold->outputs.first + i)->total;
        if (total)
            write_out(fold, address_at(total, fold->output_offset), before);
    }
}

/* Where `count` elements start, if they are to lie in `memory` with their usual alignment. */
static char *place_tile(char *memory, const struct layout *layout, size_t count)
{
    ptrdiff_t lowest =
        layout->first + (layout->extent < 0 ? (ptrdiff_t)(count - 1) * layout->extent : 0);
    return address_at(memory, -(lowest & -(ptrdiff_t)CACHE_LINE));
}

/* Folds `count` elements, from element `input` of the inputs to element `output` of the outputs. */
static ALWAYS_INLINE void fold_elements(struct fold *fold, size_t input, size_t output,
                                        size_t count)
{
    _Alignas(CACHE_LINE) char memory[2][TILE_BYTES + CACHE_LINE];
    const struct layout *layout = fold->layout;
    size_t tile_count = count;
    if (likely(layout->dense && count * layout->size <= TILE_BYTES)) {
        fold->tiles[0] = memory[0];
        fold->tiles[1] = memory[1];
    } else {
        bool fits = fits_tile(layout);
        size_t stride = max_size(1, (size_t)labs(layout->extent));
        tile_count = fits ? 1 + (TILE_BYTES - layout->span) / stride : 1;
        for (size_t i = 0; i < 2; i++)
            fold->tiles[i] = place_tile(
                fits ? memory[i] : (char *)fold->collective->scratch + i * tile_memory(layout, 1),
                layout, tile_count);
    }
    for (size_t done = 0; done < count; done += tile_count) {
        fold->input_offset = (ptrdiff_t)(input + done) * layout->extent;
        fold->output_offset = (ptrdiff_t)(output + done) * layout->extent;
        fold->count = min_size(tile_count, count - done);
        if (is_scan(fold->collective->call.kind))
            scan_tile(fold);
        else
            reduce_tile(fold);
    }
    fold->tiles[0] = fold->tiles[1] = NULL;
}

/* The staged path */

static void stage(const struct collective *collective, char *to)
{
    const struct collective_call *call = &collective->call;
    size_t bytes = collective->staged_bytes;
    if (collective->signature.traits & TRAIT_INITIAL) {
        bytes /= 2;
        copy_bytes(to + bytes, call->initial, bytes);
    }
    copy_bytes(to, call->send.view.base, bytes);
}

static void collect(struct collective *collective)
{
    const struct collective_call *call = &collective->call;
    const struct convene_comm *comm = comm_of(collective);
    size_t count = call->send.view.count;
    if (collective->signature.bytes == 0 ||
        (call->kind == COLL_REDUCE && call->root != comm->index))
        return;
    struct fold fold = {.collective = collective,
                        .reducer = &call->reducer,
                        .layout = call->send.view.layout,
                        .inputs = comm->peers,
                        .outputs = {comm->index, 1}};
    if (is_scan(call->kind) && !call->total)
        fold.inputs.count = comm->index + 1;
    fold_elements(&fold, call->kind == COLL_REDUCE_SCATTER ? count * (size_t)comm->index : 0, 0,
                  count);
}

/* The shared path */

/* The elements that a member receives in a reduce-scatter. */
static size_t block_count(const struct collective *collective, int member)
{
    bool may_differ = collective->signature.traits & TRAIT_IRREGULAR;
    return (may_differ ? call_of(collective, member) : &collective->call)->recv.view.count;
}

static void fold_share(const struct collective *collective, struct range inputs,
                       struct range outputs, struct share share)
{
    const struct collective_call *call = &collective->call;
    struct fold fold = {.collective = collective,
                        .reducer = &call->reducer,
                        .layout = call->send.view.layout,
                        .inputs = inputs,
                        .outputs = outputs};
    size_t count = collective->signature.bytes && call->kind != COLL_REDUCE_SCATTER
                       ? call->send.view.count
                       : input_count(collective, comm_of(collective)->index);
    if (fold.layout->size == 0)
        return;
    size_t unit = max_size(1, CACHE_LINE / fold.layout->size);
    size_t start = share_start(share, count, unit), end = share_end(share, count, unit);

    bool scatters = call->kind == COLL_REDUCE_SCATTER;
    size_t block_start = 0;
    for (int i = 0; start < end; i++) {
        if (scatters)
            fold.outputs = (struct range){outputs.first + i, 1};
        size_t block_end =
            scatters ? block_start + block_count(collective, outputs.first + i) : end;
        if (block_end > start) {
            size_t stop = min_size(block_end, end);
            fold_elements(&fold, start, start - block_start, stop - start);
            start = stop;
        }
        block_start = block_end;
    }
}

static void work(struct collective *collective, struct share share)
{
    const struct convene_comm *comm = comm_of(collective);
    if (collective->call.kind == COLL_REDUCE) {
        struct range root = {root_of(collective), 1};
        if (likely(!comm_is_inter(comm)))
            fold_share(collective, comm->peers, root, share);
        else if (comm->team->counted)
            fold_share(collective, peers_of(comm, root.first), root, share);
        else if (comm->index == root.first) /* bystanders cannot do the shares that fall to them */
            fold_share(collective, comm->peers, root, (struct share){0, 1});
        return;
    }
    struct range own_group = peers_of(comm, comm->peers.first);
    fold_share(collective, comm->peers, own_group, share);
    if (comm_is_inter(comm))
        fold_share(collective, own_group, comm->peers, share);
}

/* Moves an in-place reduce-scatter's result to the front, in steps too short to overlap. */
static int finish(struct collective *collective)
{
    const struct collective_call *call = &collective->call;
    if (likely(call->kind != COLL_REDUCE_SCATTER || !call->in_place))
        return CONVENE_OK;
    struct view result = call->recv.view;
    size_t distance = reduce_scatter_count(call, comm_of(collective)->index);
    for (size_t at = 0; distance > 0 && at < result.count; at += distance) {
        struct view to = view_slice(result, at, min_size(distance, result.count - at));
        view_copy(to, view_slice(result, at + distance, to.count), 0, view_bytes(to));
    }
    return CONVENE_OK;
}

const struct engine fold_engine = {.plan = fold_plan,
                                   .stage = stage,
                                   .collect = collect,
                                   .check = fold_check,
                                   .work = work,
                                   .finish = finish};
