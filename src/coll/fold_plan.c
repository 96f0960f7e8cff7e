/* Planning a reduction, and checking what its signature cannot say. */
#include "coll/fold.h"

/* A scan that leaves early has each rank fold all lower ranks, which is quadratic. */
enum { MOST_RANKS_SCANNING_APART = 64 };

size_t reduce_scatter_count(const struct collective_call *call, int blocks)
{
    if (!call->send.spread)
        return call->recv.view.count * (size_t)blocks;
    size_t count = 0;
    for (int i = 0; i < blocks; i++)
        count += (size_t)numbers_at(call->send.spread->counts, i);
    return count;
}

static bool can_stage(const struct collective *collective, size_t outgoing)
{
    const struct convene_comm *comm = comm_of(collective);
    enum collective_kind kind = collective->call.kind;
    if (outgoing > STAGE_BYTES || (collective->signature.traits & TRAIT_GAPS))
        return false;
    if (!comm->team->counted || kind == COLL_REDUCE || kind == COLL_REDUCE_SCATTER)
        return true;
    return is_scan(kind) && comm->rank->job->early_leave &&
           comm->size <= MOST_RANKS_SCANNING_APART &&
           outgoing * (size_t)comm->size <= MOST_STAGED_BYTES;
}

static void plan_staging(struct collective *collective, size_t outgoing)
{
    const struct collective_call *call = &collective->call;
    const struct convene_comm *comm = comm_of(collective);
    collective->is_staged = true;
    collective->staged_bytes = outgoing;
    collective->sources = comm->peers;
    if (call->kind == COLL_REDUCE) {
        if (call->root == comm->index)
            collective->staged_bytes = 0;
        else
            collective->sources.count = 0;
    } else if (is_scan(call->kind)) {
        collective->is_awaited = true;
        if (!call->total)
            collective->sources.count = comm->index;
    }
}

static void sign(struct signature *signature, const struct collective_call *call)
{
    const struct layout *layout = call->send.view.layout;
    signature->root = call->root;
    signature->op = call->reducer.identity;
    signature->bytes = call->irregular ? 0 : view_bytes(call->send.view);
    if (is_scan(call->kind) && call->initial)
        signature->traits |= TRAIT_INITIAL;
    if (!call->irregular && signature->bytes == 0)
        return;
    /* Ranks work on each other's elements, so raw bytes agree with nothing else here, and a user's
     * operator is the same only on elements of the same shape. */
    signature->type = view_signature(call->send.view, layout->size);
    if (signature->type == SIGNATURE_ANY)
        signature->type = CONVENE_BYTE;
    if (!call->reducer.kernel)
        signature->op = (signature->op + (uint32_t)(layout->size * 31 + (size_t)layout->extent)) |
                        UINT32_C(1) << 31;
    if (!layout->dense)
        signature->traits |= TRAIT_GAPS;
}

int fold_plan(struct collective *collective)
{
    struct collective_call *call = &collective->call;
    const struct convene_comm *comm = comm_of(collective);
    if (call->in_place)
        call->send.view = call->recv.view;
    if (unlikely(call->irregular || comm_is_inter(comm)))
        collective->signature.traits |= TRAIT_IRREGULAR;
    if (unlikely(call->root == ROOT_ELSEWHERE))
        return CONVENE_OK;

    collective->posting.send = call->send.view.base;
    collective->posting.recv = call->recv.view.base;
    collective->posting.in_place = call->in_place;
    collective->posting.wants_total = is_scan(call->kind) && call->total;
    if (likely(!comm_is_inter(comm)))
        sign(&collective->signature, call);
    size_t outgoing = collective->signature.bytes;
    if (call->kind == COLL_REDUCE_SCATTER)
        outgoing *= (size_t)comm->size;
    else if (collective->signature.traits & TRAIT_INITIAL)
        outgoing *= 2;
    if (!(collective->signature.traits & TRAIT_IRREGULAR) && can_stage(collective, outgoing)) {
        plan_staging(collective, outgoing);
        return CONVENE_OK;
    }

    collective->work_bytes = outgoing * (size_t)comm->size * (call->kind == COLL_REDUCE ? 1 : 2);
    const struct layout *layout = call->send.view.layout;
    if (unlikely(!fits_tile(layout)) &&
        !(collective->scratch = allocate_lines(2 * tile_memory(layout, 1))))
        return fail(CONVENE_ERR_NO_MEMORY, "no memory to reduce elements of %zu bytes",
                    layout->span);
    return CONVENE_OK;
}

size_t input_count(const struct collective *collective, int member)
{
    const struct collective_call *call = call_of(collective, member);
    const struct convene_comm *comm = comm_of(collective);
    if (call->kind != COLL_REDUCE_SCATTER)
        return call->send.view.count;
    return reduce_scatter_count(
        call, comm_is_inter(comm) ? comm->size - peers_of(comm, member).count : comm->size);
}

static COLD int fail_counts_differ(const struct collective *collective, int member, int block)
{
    return fail(CONVENE_ERR_MISMATCH,
                "ranks disagree on the counts of a reduce-scatter: for rank %d, rank %d gives %zu "
                "but that rank itself gives %zu",
                block, member,
                (size_t)numbers_at(call_of(collective, member)->send.spread->counts, block),
                call_of(collective, block)->recv.view.count);
}

static int check_between_groups(struct collective *collective)
{
    int model = collective->call.kind == COLL_REDUCE ? root_of(collective) : 0;
    const struct collective_call *expected = call_of(collective, model);
    size_t count = input_count(collective, model);
    for (int member = 0; member < comm_of(collective)->size; member++) {
        const struct collective_call *call = call_of(collective, member);
        if (call->root == ROOT_ELSEWHERE)
            continue;
        const struct layout *a = call->send.view.layout, *b = expected->send.view.layout;
        if (input_count(collective, member) != count ||
            call->reducer.identity != expected->reducer.identity ||
            (count &&
             (a->size != b->size || a->extent != b->extent || a->signature != b->signature)))
            return fail(CONVENE_ERR_MISMATCH,
                        "ranks disagree on a %s between two groups: one gives count %zu of %s with "
                        "%s, and another count %zu of %s with %s",
                        collective_name(call->kind), count, signature_name(b->signature),
                        operator_name(expected->reducer.identity), input_count(collective, member),
                        signature_name(a->signature), operator_name(call->reducer.identity));
        collective->work_bytes += count * a->size;
    }
    return CONVENE_OK;
}

int fold_check(struct collective *collective)
{
    const struct convene_comm *comm = comm_of(collective);
    if (comm_is_inter(comm))
        return check_between_groups(collective);
    for (int member = 0; member < comm->size; member++) {
        struct numbers counts = call_of(collective, member)->send.spread->counts;
        for (int block = 0; block < comm->size; block++)
            if ((size_t)numbers_at(counts, block) != call_of(collective, block)->recv.view.count)
                return fail_counts_differ(collective, member, block);
    }
    collective->work_bytes =
        input_count(collective, 0) * collective->call.send.view.layout->size * (size_t)comm->size;
    return CONVENE_OK;
}
