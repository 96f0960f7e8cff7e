/* The native collectives. Each is described once, for its blocking and nonblocking forms. */
#include "api/request.h"

/* One of a call's two buffers, as the caller gives it. */
struct side {
    enum { UNUSED, ONE_BLOCK, BLOCK_PER_RANK, VARYING_BLOCKS } shape;
    const void *buffer;
    size_t count;
    const size_t *counts, *offsets;
};

struct arguments {
    enum collective_kind kind;
    struct side send, recv;
    convene_type type;
    int root;
    bool irregular;
    convene_op op;
    const void *initial;
    void *total;
};

#define ONE(buffer, count)                   \
    {                                        \
        ONE_BLOCK, buffer, count, NULL, NULL \
    }
#define EACH(buffer, count)                       \
    {                                             \
        BLOCK_PER_RANK, buffer, count, NULL, NULL \
    }
#define VARYING(buffer, counts, offsets)           \
    {                                              \
        VARYING_BLOCKS, buffer, 0, counts, offsets \
    }

static bool is_reduction(enum collective_kind kind)
{
    return kind >= COLL_REDUCE && kind <= COLL_EXSCAN;
}

/* Without offsets, which only a reduce-scatter lacks, the blocks lie end to end. */
static int check_varying(const convene_comm *comm, struct side side, struct view view,
                         bool has_offsets, const char *name)
{
    if (!side.counts || (has_offsets && !side.offsets))
        return fail_argument("the counts or offsets of the %s are NULL", name);
    size_t end = 0;
    for (int rank = 0; rank < comm->size; rank++) {
        if (side.counts[rank] == 0)
            continue;
        if (__builtin_add_overflow(has_offsets ? side.offsets[rank] : end, side.counts[rank], &end))
            return fail_argument("rank %d's block of the %s lies beyond memory; was its count or "
                                 "offset negative?",
                                 rank, name);
        view.count = max_size(view.count, end);
    }
    return check_buffer(view, 1, name);
}

static ALWAYS_INLINE int describe_side(const convene_comm *comm, const struct arguments *given,
                                       struct side side, struct blocks *blocks,
                                       struct spread *spread, const char *name)
{
    if (side.shape == UNUSED)
        return CONVENE_OK;
    if (side.shape != VARYING_BLOCKS)
        return check_buffer(blocks->view, side.shape == ONE_BLOCK ? 1 : (size_t)comm->size, name);
    _Static_assert(sizeof(size_t) == sizeof(int64_t), "counts are read as 64-bit numbers");
    *spread = (struct spread){{side.counts, true}, {side.offsets, true}, NULL};
    blocks->spread = spread;
    return check_varying(comm, side, blocks->view, !is_reduction(given->kind), name);
}

static ALWAYS_INLINE struct view whole_buffer(const convene_comm *comm, struct side side,
                                              struct view view)
{
    /* Varying blocks may interleave with the other buffer's without touching them. */
    view.count *= side.shape == ONE_BLOCK        ? 1
                  : side.shape == BLOCK_PER_RANK ? (size_t)comm->size
                                                 : 0;
    return view;
}

/* Marks the sides that this rank does not use, and the one that is given in place. */
static ALWAYS_INLINE int choose_sides(const convene_comm *comm, struct arguments *given,
                                      bool *in_place)
{
    enum collective_kind kind = given->kind;
    struct side *optional = kind == COLL_SCATTER ? &given->recv : &given->send;
    *in_place = kind != COLL_BCAST && optional->buffer == CONVENE_IN_PLACE;
    bool is_lopsided = kind == COLL_GATHER || kind == COLL_SCATTER || kind == COLL_REDUCE;
    if (is_lopsided && given->root != comm->index) {
        if (*in_place)
            return fail_argument("only the root, rank %d, may pass CONVENE_IN_PLACE", given->root);
        (kind == COLL_SCATTER ? &given->send : &given->recv)->shape = UNUSED;
    }
    if (*in_place && kind == COLL_REDUCE_SCATTER) {
        /* The whole input lies in the receive buffer, so it is checked as the send buffer. */
        given->send.buffer = given->recv.buffer;
        given->recv.shape = UNUSED;
    } else if (*in_place) {
        optional->shape = UNUSED;
    }
    return CONVENE_OK;
}

static ALWAYS_INLINE int describe(const convene_comm *comm, struct native_collective *native,
                                  struct arguments given)
{
    struct collective_call *call = &native->collective.call;
    call->kind = given.kind;
    call->root = given.root;
    call->irregular = given.irregular;
    if (given.kind == COLL_BARRIER)
        return CONVENE_OK;

    const struct layout *layout;
    TRY(find_layout(given.type, &native->sized, &layout));
    TRY(check_rank(comm, given.root, "the root"));
    TRY(choose_sides(comm, &given, &call->in_place));
    call->send = (struct blocks){{(char *)given.send.buffer, layout, given.send.count}, NULL};
    call->recv = (struct blocks){{(char *)given.recv.buffer, layout, given.recv.count}, NULL};
    TRY(describe_side(comm, &given, given.send, &call->send, &native->send_spread, "send buffer"));
    TRY(describe_side(comm, &given, given.recv, &call->recv, &native->recv_spread,
                      given.kind == COLL_BCAST ? "buffer" : "receive buffer"));
    if (given.kind != COLL_BCAST)
        TRY(check_apart(whole_buffer(comm, given.send, call->send.view),
                        whole_buffer(comm, given.recv, call->recv.view)));
    if (!is_reduction(given.kind))
        return CONVENE_OK;
    call->initial = given.initial;
    call->total = given.total;
    return find_reducer(given.type, given.op, &call->reducer);
}

static ALWAYS_INLINE int run(struct call call, convene_comm *comm, struct arguments given)
{
    TRY(api_enter(comm, call));
    struct native_collective native;
    native.collective.call.refusal = describe(comm, &native, given);
    return api_exit(comm->rank, collective_run(comm, &native.collective));
}

static int start(struct call call, convene_comm *comm, struct arguments given,
                 convene_request **request)
{
    TRY(api_enter(comm, call));
    int error = check_pointer(request, "the request's address");
    if (!error)
        error = request_create(comm, request);
    if (error) {
        /* With no request to take part through, this is the only way to release the others. */
        team_interrupt(comm->team, error);
        return api_exit(comm->rank, error);
    }
    struct native_collective *native = &(*request)->native;
    native->collective.call.refusal = describe(comm, native, given);
    (*request)->operation = &native->collective.operation;
    collective_start(comm, &native->collective);
    return api_exit(comm->rank, CONVENE_OK);
}

#define UNWRAP(...) __VA_ARGS__

/* Defines convene_NAME and convene_iNAME, from their parameters and their struct arguments. */
#define COLLECTIVE(name, parameters, ...)                                        \
    int convene_##name(UNWRAP parameters)                                        \
    {                                                                            \
        return run(THIS_CALL, comm, (struct arguments){__VA_ARGS__});            \
    }                                                                            \
    int convene_i##name(UNWRAP parameters, convene_request **request)            \
    {                                                                            \
        return start(THIS_CALL, comm, (struct arguments){__VA_ARGS__}, request); \
    }

/* clang-format off */
#define BUFFERS convene_comm *comm, const void *send, void *recv, size_t count, convene_type type

COLLECTIVE(barrier, (convene_comm *comm), .kind = COLL_BARRIER)

COLLECTIVE(bcast, (convene_comm *comm, void *buffer, size_t count, convene_type type, int root),
           COLL_BCAST, {UNUSED, buffer, count, NULL, NULL}, ONE(buffer, count), type, .root = root)

COLLECTIVE(gather, (BUFFERS, int root),
           COLL_GATHER, ONE(send, count), EACH(recv, count), type, .root = root)

COLLECTIVE(scatter, (BUFFERS, int root),
           COLL_SCATTER, EACH(send, count), ONE(recv, count), type, .root = root)

COLLECTIVE(allgather, (BUFFERS), COLL_ALLGATHER, ONE(send, count), EACH(recv, count), .type = type)

COLLECTIVE(alltoall, (BUFFERS), COLL_ALLTOALL, EACH(send, count), EACH(recv, count), .type = type)

COLLECTIVE(gatherv, (convene_comm *comm, const void *send, size_t count, void *recv,
                     const size_t *counts, const size_t *offsets, convene_type type, int root),
           COLL_GATHER, ONE(send, count), VARYING(recv, counts, offsets), type, root,
           .irregular = true)

COLLECTIVE(scatterv, (convene_comm *comm, const void *send, const size_t *counts,
                      const size_t *offsets, void *recv, size_t count, convene_type type, int root),
           COLL_SCATTER, VARYING(send, counts, offsets), ONE(recv, count), type, root,
           .irregular = true)

COLLECTIVE(allgatherv, (convene_comm *comm, const void *send, size_t count, void *recv,
                        const size_t *counts, const size_t *offsets, convene_type type),
           COLL_ALLGATHER, ONE(send, count), VARYING(recv, counts, offsets), type,
           .irregular = true)

COLLECTIVE(alltoallv, (convene_comm *comm, const void *send, const size_t *send_counts,
                       const size_t *send_offsets, void *recv, const size_t *recv_counts,
                       const size_t *recv_offsets, convene_type type),
           COLL_ALLTOALL, VARYING(send, send_counts, send_offsets),
           VARYING(recv, recv_counts, recv_offsets), type, .irregular = true)

COLLECTIVE(reduce, (BUFFERS, convene_op op, int root),
           COLL_REDUCE, ONE(send, count), ONE(recv, count), type, root, .op = op)

COLLECTIVE(allreduce, (BUFFERS, convene_op op),
           COLL_ALLREDUCE, ONE(send, count), ONE(recv, count), type, .op = op)

COLLECTIVE(reduce_scatter, (BUFFERS, convene_op op),
           COLL_REDUCE_SCATTER, EACH(send, count), ONE(recv, count), type, .op = op)

COLLECTIVE(reduce_scatterv, (convene_comm *comm, const void *send, void *recv, const size_t *counts,
                             convene_type type, convene_op op),
           COLL_REDUCE_SCATTER, VARYING(send, counts, NULL),
           ONE(recv, comm && counts ? counts[comm->index] : 0), type, .irregular = true, .op = op)

COLLECTIVE(scan, (BUFFERS, convene_op op, const void *initial, void *total),
           COLL_SCAN, ONE(send, count), ONE(recv, count), type, .op = op, initial, total)

COLLECTIVE(exscan, (BUFFERS, convene_op op, const void *initial, void *total),
           COLL_EXSCAN, ONE(send, count), ONE(recv, count), type, .op = op, initial, total)
/* clang-format on */
