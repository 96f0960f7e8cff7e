/* Plans for reductions. Both keep the bits of a serial loop over the ranks.
 *
 * With a member in each process, each folds one slice of everybody's elements or, if that gains
 * little, those that want the result fold them all, which saves a second exchange. Otherwise the
 * result so far goes down a chain, a chunk at a time: each run of members that share a process
 * folds its elements in and passes it on. Either way about twice one rank's data enters a process,
 * however many threads it has. */
#include "coll/fold.h"

#include "cluster/round.h"

/* A chain passes on chunks of at least the first, and a thread folds pieces of the second. */
enum { CHUNK_BYTES = 256 * 1024, PIECE_BYTES = 32 * 1024 };

/* The most that enters a process which folds the whole rather than a slice. */
enum { MOST_UNSLICED_BYTES = 64 * 1024 };

/* Some bytes of the whole that is reduced. */
struct slice {
    size_t offset, bytes;
};

static const struct collective_call *model_of(const struct round *round)
{
    return &round->calls[0]->call;
}

static size_t element_bytes(const struct round *round)
{
    return model_of(round)->send.view.layout->size;
}

static size_t whole_bytes(const struct round *round)
{
    const struct collective_call *call = model_of(round);
    if (call->kind != COLL_REDUCE_SCATTER)
        return view_bytes(call->send.view);
    return reduce_scatter_count(call, round->span->team->size) * element_bytes(round);
}

static bool gets_whole(const struct collective_call *call, int member)
{
    return call->kind == COLL_ALLREDUCE || (call->kind == COLL_REDUCE && member == call->root);
}

/* Between two processes, a reduce's root takes in as much either way. */
static bool is_sliced(const struct round *round)
{
    if (model_of(round)->kind == COLL_REDUCE && round->span->places == 2)
        return false;
    return model_of(round)->kind == COLL_REDUCE_SCATTER ||
           whole_bytes(round) > MOST_UNSLICED_BYTES / (size_t)(round->span->places - 1);
}

/* What a member folds, given what the member before does. */
static struct slice next_slice(const struct round *round, int member, struct slice previous)
{
    const struct collective_call *call = model_of(round);
    if (!is_sliced(round))
        return (struct slice){0, gets_whole(call, member) ? whole_bytes(round) : 0};
    struct share share = {member, round->span->team->size};
    size_t count = call->send.view.count;
    if (call->kind != COLL_REDUCE_SCATTER)
        count = share_end(share, count, 1) - share_start(share, count, 1);
    else if (call->send.spread)
        count = (size_t)numbers_at(call->send.spread->counts, member);
    return (struct slice){previous.offset + previous.bytes, count * element_bytes(round)};
}

/* Folds the step's members onto `from`, which may be NULL, into `to`. A scan's members get their
 * results on the way. */
static void fold(const struct plan *plan, const struct step *step, void *worker)
{
    const struct round *round = container_of(plan, struct round, plan);
    const struct collective_call *call = &((const struct collective *)worker)->call;
    struct view out = {step->to, call->send.view.layout, step->bytes / element_bytes(round)};
    char *spare = call->kind == COLL_EXSCAN ? step->to + whole_bytes(round) : NULL;
    const char *left = step->from;
    for (int member = step->members.first; range_has(step->members, member); member++) {
        const char *right = address_at(round->inputs[member], (ptrdiff_t)step->offset);
        char *result =
            is_scan(call->kind) ? round_call(round, member)->recv.view.base + step->offset : NULL;
        if (spare && left) {
            if (result == right)
                right = memcpy(spare, right, step->bytes);
            copy_bytes(result, left, step->bytes);
        }
        if (left)
            reducer_apply(&call->reducer, out, left, right);
        left = left ? step->to : right;
        if (call->kind == COLL_SCAN && result != left)
            copy_bytes(result, left, step->bytes);
    }
    if (left && left != step->to)
        copy_bytes(step->to, left, step->bytes);
}

static size_t in_whole_elements(const struct round *round, size_t bytes)
{
    return round_up(bytes, element_bytes(round));
}

/* `to` and `from` point at the slice's start. */
static void plan_folding(struct round *round, struct range members, struct slice slice, char *to,
                         const char *from)
{
    size_t piece = in_whole_elements(round, PIECE_BYTES);
    for (size_t at = 0; at < slice.bytes; at += piece)
        plan_add(&round->plan,
                 (struct step){STEP_WORK, .to = to + at, .from = from ? from + at : NULL,
                               .bytes = min_size(piece, slice.bytes - at), .members = members,
                               .offset = slice.offset + at});
}

/* In slices. Members and places have the same numbers. */

static void plan_gathering_of_slices(struct round *round, struct slice own, const char *folded)
{
    const struct span *span = round->span;
    const struct collective_call *call = model_of(round);
    struct slice slice = {0};
    for (int peer = 0; peer < span->places; peer++) {
        slice = next_slice(round, peer, slice);
        if (peer != span->place && gets_whole(call, span->place))
            plan_receive(&round->plan, address_at(call->recv.view.base, (ptrdiff_t)slice.offset),
                         slice.bytes, span->processes[peer]);
        if (peer != span->place && gets_whole(call, peer))
            plan_send(&round->plan, folded, own.bytes, round_route(round, peer));
    }
}

/* The member whose elements may lie where the result will be, which spares a copy or the cache; or
 * -1. It is one of the first two, and only a built-in operator may overwrite its right operand. */
static int member_folded_over(const struct round *round)
{
    const struct collective_call *call = model_of(round);
    int self = round->span->place, member = call->in_place ? self : self == 0;
    if (call->in_place && call->kind == COLL_REDUCE_SCATTER) /* its result lies elsewhere */
        return -1;
    return member == 0 || (member == 1 && call->reducer.kernel) ? member : -1;
}

static void plan_slices(struct round *round)
{
    const struct span *span = round->span;
    const struct collective_call *call = model_of(round);
    struct plan *plan = &round->plan;
    struct slice own = {0}, slice = {0};
    for (int peer = 0; peer <= span->place; peer++)
        own = next_slice(round, peer, own);
    char *scratch = plan_scratch(plan, (size_t)span->places, own.bytes);
    if (!scratch)
        return;
    char *folded = call->kind == COLL_REDUCE_SCATTER ? call->recv.view.base
                   : gets_whole(call, span->place)
                       ? address_at(call->recv.view.base, (ptrdiff_t)own.offset)
                       : scratch + (size_t)span->place * own.bytes;
    for (int peer = 0; peer < span->places; peer++) {
        slice = next_slice(round, peer, slice);
        char *room =
            peer == member_folded_over(round) ? folded : scratch + (size_t)peer * own.bytes;
        const char *given = address_at(call->send.view.base, (ptrdiff_t)slice.offset);
        if (peer != span->place) {
            plan_receive(plan, room, own.bytes, span->processes[peer]);
            plan_send(plan, given, slice.bytes, round_route(round, peer));
        } else if (call->in_place) {
            plan_copy(plan, room, given, own.bytes);
        } else {
            continue;
        }
        round->inputs[peer] = address_at(room, -(ptrdiff_t)own.offset);
    }
    plan_fence(plan);
    plan_folding(round, (struct range){0, span->places}, own, folded, NULL);
    plan_fence(plan);
    if (is_sliced(round))
        plan_gathering_of_slices(round, own, folded);
}

/* In a chain. Run r takes in chunk c at time 2r + c - 1, folds it at 2r + c and passes it on at
 * 2r + c + 1, and a fence follows each time. So both ends of a link list it at the same time. */

struct chain {
    char *sums;
    size_t bytes, chunk;
};

/* Empty if there is no such chunk. */
static struct slice chunk_numbered(struct chain chain, long number)
{
    size_t offset = number < 0 ? chain.bytes : min_size((size_t)number * chain.chunk, chain.bytes);
    return (struct slice){offset, min_size(chain.chunk, chain.bytes - offset)};
}

/* `time` counts from when the run folds its first chunk. */
static void plan_link(struct round *round, struct chain chain, struct range run, long time)
{
    const struct span *span = round->span;
    struct slice in = chunk_numbered(chain, time + 1), own = chunk_numbered(chain, time),
                 out = chunk_numbered(chain, time - 1);
    int end = run.first + run.count;
    const char *before = run.first > 0                    ? chain.sums
                         : is_scan(model_of(round)->kind) ? model_of(round)->initial
                                                          : NULL;
    /* A lone first member's elements are the result so far. They leave at once, and only a scan
     * needs them here as well. */
    bool is_first_alone = !before && run.count == 1;
    if (is_first_alone)
        own = model_of(round)->kind == COLL_SCAN ? out : (struct slice){0};
    if (run.first > 0)
        plan_receive(&round->plan, chain.sums + in.offset, in.bytes,
                     span->processes[span->place_of[run.first - 1]]);
    if (end < span->team->size)
        plan_send(&round->plan, (is_first_alone ? round->inputs[0] : chain.sums) + out.offset,
                  out.bytes, round_route(round, span->place_of[end]));
    plan_folding(round, run, own, chain.sums + own.offset, before ? before + own.offset : NULL);
}

/* A local run, and how many runs come before it. */
struct link {
    struct range run;
    long number;
};

static int find_links(const struct span *span, struct link *links)
{
    int count = 0;
    long number = -1;
    for (int member = 0; member < span->team->size; member++) {
        bool starts_run = member == 0 || span->place_of[member] != span->place_of[member - 1];
        number += starts_run;
        if (span_holds(span, member) && starts_run)
            links[count++] = (struct link){{member, 1}, number};
        else if (span_holds(span, member) && count)
            links[count - 1].run.count++;
    }
    return count;
}

static void plan_links(struct round *round, struct chain chain, int seats)
{
    struct link *links = calloc((size_t)seats, sizeof *links);
    if (!links) {
        round->plan.lacks_memory = true;
        return;
    }
    int count = find_links(round->span, links);
    long end = 2 * links[count - 1].number + (long)(chain.bytes / chain.chunk) + 2;
    for (long time = 2 * links[0].number - 1; time < end; time++) {
        for (int i = 0; i < count; i++)
            plan_link(round, chain, links[i].run, time - 2 * links[i].number);
        plan_fence(&round->plan);
    }
    free(links);
}

/* From the end of the chain to one member. */
static void plan_handing_over(struct round *round, const char *from, size_t bytes, int member)
{
    const struct span *span = round->span;
    int last = span->place_of[span->team->size - 1];
    char *to = span_holds(span, member) ? round_call(round, member)->recv.view.base : NULL;
    if (span->place == last && span_holds(span, member))
        plan_copy(&round->plan, to, from, bytes);
    else if (span->place == last)
        plan_send(&round->plan, from, bytes, round_route(round, span->place_of[member]));
    else if (span_holds(span, member))
        plan_receive(&round->plan, to, bytes, span->processes[last]);
}

static bool is_total_wanted(const struct round *round)
{
    for (int place = 0; place < round->span->places; place++)
        if (round->manifests[place]->wants_total)
            return true;
    return false;
}

static void plan_results(struct round *round, struct chain chain, int seats)
{
    const struct span *span = round->span;
    enum collective_kind kind = model_of(round)->kind;
    if (kind == COLL_REDUCE) {
        plan_handing_over(round, chain.sums, chain.bytes, model_of(round)->root);
    } else if (kind == COLL_REDUCE_SCATTER) {
        struct slice slice = {0};
        for (int member = 0; member < span->team->size; member++) {
            slice = next_slice(round, member, slice);
            plan_handing_over(round, chain.sums + slice.offset, slice.bytes, member);
        }
    } else if (kind == COLL_ALLREDUCE || is_total_wanted(round)) {
        plan_spread(round, chain.sums, chain.bytes, span->place_of[span->team->size - 1]);
        for (int seat = 0; seat < seats; seat++) {
            const struct collective_call *call = &round->calls[seat]->call;
            void *to = kind == COLL_ALLREDUCE ? call->recv.view.base : call->total;
            plan_copy(&round->plan, to, chain.sums, to ? chain.bytes : 0);
        }
    }
}

/* A member's result will do as the running one, if that is what it ends up as. */
static char *room_for_sums(struct round *round, int seats)
{
    const struct collective_call *call = model_of(round);
    bool is_lone_scan = call->kind == COLL_SCAN && seats == 1 && !is_total_wanted(round) &&
                        call->initial != call->recv.view.base;
    if (!call->in_place && (call->kind == COLL_ALLREDUCE || is_lone_scan))
        return call->recv.view.base;
    /* An exscan in place keeps a member's input behind the sums while its result is written. */
    return plan_scratch(&round->plan, call->kind == COLL_EXSCAN ? 2 : 1, whole_bytes(round));
}

static void plan_chain(struct round *round, int seats)
{
    const struct span *span = round->span;
    size_t threads = (size_t)(span->team->size / span->places);
    struct chain chain = {
        .sums = room_for_sums(round, seats),
        .bytes = whole_bytes(round),
        .chunk = in_whole_elements(round, max_size(CHUNK_BYTES, threads * PIECE_BYTES))};
    if (!chain.sums)
        return;
    plan_links(round, chain, seats);
    plan_results(round, chain, seats);
}

void plan_fold(struct round *round)
{
    const struct span *span = round->span;
    struct party party = span_party(span, span->place);
    for (int seat = 0; seat < party.count; seat++)
        round->inputs[party.members[seat]] = round->calls[seat]->call.send.view.base;
    round->plan.work = fold;
    if (span->places == span->team->size && !is_scan(model_of(round)->kind))
        plan_slices(round);
    else
        plan_chain(round, party.count);
}
