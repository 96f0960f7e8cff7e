/* Express lanes: the commonest calls, in three fifths of the instructions.
 *
 * Between ranks with a processor each, the engines' generality costs a small call as much time as
 * moving its cache lines. A lane takes a blocking, staged call on dense buffers, with its kind
 * known at compile time and its state in registers. It posts the very slot that the engine would,
 * so each rank chooses for itself. It knows only the happy path: any other call goes to the engine,
 * as does a posted one whose peers are late or differ. */
#include "coll/agreement.h"
#include "coll/exchange.h"
#include "coll/lap.h"

/* One rank's view of a call. */
struct trip {
    enum collective_kind kind;
    struct pattern pattern;
    struct convene_comm *comm;
    const char *send;
    char *recv;
    reduction_kernel *kernel;
    size_t count;
    size_t outgoing; /* the bytes that a sender stages */
    bool sends, receives;
    struct signature signature;
    uint64_t round;
};

static ALWAYS_INLINE bool folds(enum collective_kind kind)
{
    return kind >= COLL_REDUCE && kind <= COLL_SCAN;
}

static ALWAYS_INLINE bool exchanges(enum collective_kind kind)
{
    return kind >= COLL_BCAST && kind <= COLL_ALLTOALL;
}

static ALWAYS_INLINE struct pattern pattern_of(enum collective_kind kind)
{
    if (exchanges(kind))
        return patterns[kind];
    return (struct pattern){.to_root = kind == COLL_REDUCE,
                            .sends_many = kind == COLL_REDUCE_SCATTER};
}

/* A result is built up in the receive buffer, so an input there must be among the first two. */
static ALWAYS_INLINE bool suits_fold(const struct trip *trip, const struct collective_call *call)
{
    if (call->in_place && (trip->pattern.sends_many || trip->comm->index > 1))
        return false;
    return call->reducer.kernel && (trip->kind != COLL_SCAN || (!call->initial && !call->total));
}

static ALWAYS_INLINE bool suits_exchange(const struct trip *trip,
                                         const struct collective_call *call)
{
    const struct view *send = &call->send.view, *recv = &call->recv.view;
    return !call->in_place && (!trip->sends || !trip->receives ||
                               (send->layout == recv->layout && send->count == recv->count));
}

/* False if the call is not for a lane. */
static ALWAYS_INLINE bool describe_data(struct trip *trip, const struct collective_call *call)
{
    bool is_root = call->root == trip->comm->index;
    trip->sends = is_root || !trip->pattern.from_root;
    trip->receives = is_root || !trip->pattern.to_root;
    if (call->irregular || !(folds(trip->kind) ? suits_fold : suits_exchange)(trip, call))
        return false;

    const struct view *block = trip->sends && !call->in_place ? &call->send.view : &call->recv.view;
    uint32_t type = block->layout->signature;
    trip->send = block->base;
    trip->recv = call->recv.view.base;
    trip->count = block->count;
    trip->signature.bytes = view_bytes(*block);
    trip->signature.root = call->root;
    trip->signature.type = folds(trip->kind) && type == SIGNATURE_ANY ? CONVENE_BYTE : type;
    if (folds(trip->kind)) {
        trip->signature.op = call->reducer.identity;
        trip->kernel = call->reducer.kernel;
    }
    trip->outgoing =
        trip->signature.bytes * (trip->pattern.sends_many ? (size_t)trip->comm->size : 1);
    return block->layout->dense && type != SIGNATURE_MIXED && trip->outgoing > 0 &&
           trip->outgoing <= STAGE_BYTES;
}

static ALWAYS_INLINE size_t own_offset(const struct trip *trip)
{
    return trip->pattern.sends_many ? trip->signature.bytes * (size_t)trip->comm->index : 0;
}

/* False, with nothing done, if the stage is not the right size. */
static ALWAYS_INLINE bool post(const struct trip *trip)
{
    struct convene_comm *comm = trip->comm;
    struct slot *slot = ring_slot(comm->ring, comm->index, trip->round);
    struct stage *stage = stage_of(comm, trip->round);
    bool stages = trip->sends && !(trip->pattern.to_root && trip->receives);
    size_t bytes = stages ? trip->outgoing : 0;
    if (unlikely(stage_must_resize(stage, bytes)))
        return false;

    if (bytes <= SLOT_DATA_BYTES) {
        copy_bytes(slot->data, trip->send, bytes);
    } else if (trip->pattern.sends_many) { /* its own block is worth leaving out */
        size_t own = own_offset(trip), rest = own + trip->signature.bytes;
        copy_bytes(stage->data, trip->send, own);
        copy_bytes(stage->data + rest, trip->send + rest, bytes - rest);
        slot->staged = stage->data;
    } else {
        copy_bytes(stage->data, trip->send, bytes);
        slot->staged = stage->data;
    }
    slot->signature = trip->signature;
    *ring_site(comm->ring, comm->index, trip->round) = comm->rank->call.site;
    flag_start_raising(&slot->stamp, stamp_begun(trip->round));
    comm->started = comm->posted = trip->round;
    prepare_next_stage(comm, trip->outgoing); /* even if it staged nothing: roots take turns */
    lap_note_posted(comm, trip->round);
    return true;
}

/* The members whose blocks it gets, perhaps with itself. */
static ALWAYS_INLINE struct range sources_of(const struct trip *trip)
{
    if (trip->pattern.from_root)
        return (struct range){trip->signature.root, 1};
    if (trip->kind == COLL_SCAN)
        return (struct range){0, trip->comm->index + 1};
    return (struct range){0, trip->receives ? trip->comm->size : 0};
}

/* Whether these members soon post the same call. */
static ALWAYS_INLINE bool meet(const struct trip *trip, struct range members)
{
    const struct convene_comm *comm = trip->comm;
    for (int member = members.first; member < members.first + members.count; member++) {
        const struct slot *slot = ring_slot(comm->ring, member, trip->round);
        if (member == comm->index)
            continue;
        for (int looks = 0; !flag_reached(&slot->stamp, stamp_begun(trip->round));)
            if (unlikely(++looks == EAGER_LOOKS))
                return false;
        if (unlikely(!same_call(&trip->signature, &slot->signature)))
            return false;
    }
    return true;
}

static ALWAYS_INLINE const char *block_from(const struct trip *trip, int member)
{
    const struct convene_comm *comm = trip->comm;
    const char *blocks =
        member == comm->index
            ? trip->send
            : slot_data(ring_slot(comm->ring, member, trip->round), trip->outgoing);
    return blocks + own_offset(trip);
}

static ALWAYS_INLINE void collect(const struct trip *trip, struct range sources)
{
    size_t bytes = trip->signature.bytes;
    if (folds(trip->kind) && sources.count > 1) {
        const char *left = block_from(trip, 0);
        for (int member = 1; member < sources.count; member++, left = trip->recv)
            trip->kernel(trip->recv, left, block_from(trip, member), trip->count);
        return;
    }
    for (int member = sources.first; member < sources.first + sources.count; member++) {
        char *to = trip->recv + (trip->pattern.receives_many ? bytes * (size_t)member : 0);
        const char *from = block_from(trip, member);
        if (to != from)
            copy_bytes(to, from, bytes);
    }
}

static ALWAYS_INLINE int travel(struct convene_comm *comm, struct collective *collective,
                                enum collective_kind kind)
{
    bool has_data = folds(kind) || exchanges(kind);
    struct trip trip = {kind,
                        pattern_of(kind),
                        comm,
                        .receives = true,
                        .signature.kind = (uint16_t)kind,
                        .round = comm->started + 1};
    if (collective->call.refusal ||
        !(has_data ? describe_data(&trip, &collective->call) : kind == COLL_BARRIER) ||
        !may_post(comm, trip.round) || !post(&trip))
        return collective_run_on_engine(comm, collective);

    struct range sources = sources_of(&trip), all = {0, comm->size};
    bool leaves_early = sources.count < all.count && comm->rank->job->early_leave;
    bool has_met = meet(&trip, leaves_early ? sources : all);
    flags_settle();
    team_wake(comm->team);
    if (unlikely(!has_met || (!leaves_early && !may_go_ahead(comm, trip.round))))
        return collective_resume(comm, collective);
    if (leaves_early)
        lap_note_unverified(comm, trip.round);
    if (has_data)
        collect(&trip, sources);
    lap_note_left(comm, trip.round);
    return CONVENE_OK;
}

#define DEFINE_LANE(kind, name, engine)                                              \
    static int lane_##kind(struct convene_comm *comm, struct collective *collective) \
    {                                                                                \
        return travel(comm, collective, COLL_##kind);                                \
    }
FOR_EACH_COLLECTIVE(DEFINE_LANE)

#define LANE_ENTRY(kind, name, engine) lane_##kind,
int (*const express_lanes[])(struct convene_comm *,
                             struct collective *) = {FOR_EACH_COLLECTIVE(LANE_ENTRY)};
