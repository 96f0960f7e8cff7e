#include "algorithms/packed.h"

enum { TILE_BYTES = 8192 };

static void copy_all(struct view to, struct view from, size_t bytes)
{
    if (bytes > 0)
        view_copy(to, from, 0, bytes);
}

/* Unpacks both operands a tile at a time, for the operator, and packs its result. */
static void combine_packed(void *left, const void *right, size_t count, void *context)
{
    const struct packed *packed = context;
    struct view result = packed->tiles[0];
    size_t size = result.layout->size;
    for (size_t done = 0; done < count; done += result.count) {
        result.count = min_size(result.count, count - done);
        size_t bytes = view_bytes(result);
        struct view target = view_of_bytes((char *)left + done * size, bytes);
        copy_all(packed->tiles[1], target, bytes);
        copy_all(packed->tiles[2], view_of_bytes((const char *)right + done * size, bytes), bytes);
        reducer_apply(&packed->original->reducer, result, packed->tiles[1].base,
                      packed->tiles[2].base);
        copy_all(target, result, bytes);
    }
}

static size_t tile_count(const struct layout *layout)
{
    return layout->extent > 0 && layout->extent < TILE_BYTES ? (size_t)(TILE_BYTES / layout->extent)
                                                             : 1;
}

/* The memory under a tile, with room to align it as its type expects. */
static size_t tile_bytes(const struct layout *layout)
{
    return round_up(layout->span + tile_count(layout) * (size_t)labs(layout->extent), CACHE_LINE) +
           CACHE_LINE;
}

/* Whether the native API has a name for both the type and the operator. */
static bool is_basic(const struct reducer *reducer, const struct layout *layout)
{
    return reducer->kernel && layout->signature < BASIC_TYPE_END &&
           layout == &basic_layouts[layout->signature];
}

static void describe_reduction(struct packed *packed, struct view vector, char *room)
{
    const struct reducer *reducer = &packed->original->reducer;
    const struct layout *layout = vector.layout;
    if (view_bytes(vector) == 0) {
        packed->call.op = CONVENE_BOR; /* any that takes bytes */
        return;
    }
    packed->call.count = vector.count;
    if (is_basic(reducer, layout)) {
        packed->call.type = layout->signature;
        packed->call.op = (convene_op)(uintptr_t)reducer->identity;
        return;
    }
    packed->call.type = CONVENE_SIZED(layout->size);
    packed->adapter = (convene_operator){combine_packed, packed};
    packed->call.op = &packed->adapter;
    for (size_t i = 0; i < array_length(packed->tiles); i++, room += tile_bytes(layout))
        packed->tiles[i] = (struct view){address_at(room, -(layout->first & -CACHE_LINE)), layout,
                                         tile_count(layout)};
}

/* A block, from whichever side this rank is sure to have given. */
static struct view block_given(const struct collective_shape *shape,
                               const struct convene_comm *comm, const struct collective_call *call)
{
    if (shape->kind == COLL_BARRIER)
        return view_of_bytes(NULL, 0);
    bool has_send = shape_send_blocks(shape, comm->size, comm->index, call->root) > 0 &&
                    (!call->in_place || shape->kind == COLL_SCATTER);
    return has_send ? call->send.view : call->recv.view;
}

int packed_create(struct packed *packed, const struct collective_shape *shape,
                  const struct convene_comm *comm, const struct collective_call *call)
{
    struct view block = block_given(shape, comm, call);
    size_t bytes = view_bytes(block);
    int root = shape->has_root ? call->root : 0;
    *packed = (struct packed){
        .call = {.root = root, .count = bytes, .type = CONVENE_BYTE},
        .send_bytes = bytes * shape_send_blocks(shape, comm->size, comm->index, root),
        .recv_bytes = bytes * shape_recv_blocks(shape, comm->size, comm->index, root),
        .original = call};

    size_t send_room = round_up(packed->send_bytes, CACHE_LINE);
    size_t recv_room = round_up(packed->recv_bytes + 1, CACHE_LINE);
    size_t tile_room = shape->reduces ? array_length(packed->tiles) * tile_bytes(block.layout) : 0;
    char *memory = packed->memory = allocate_lines(send_room + recv_room + tile_room);
    if (!memory)
        return fail(CONVENE_ERR_NO_MEMORY, "no memory for an algorithm's copy of %zu bytes",
                    packed->send_bytes + packed->recv_bytes);
    packed->call.send = memory;
    packed->call.recv = memory + send_room;
    if (shape->reduces)
        describe_reduction(packed, block, memory + send_room + recv_room);
    return CONVENE_OK;
}

/* Blocks lie end to end, so all of them are one longer row of elements. */
static struct view all_blocks(struct view block, size_t bytes)
{
    block.count = bytes ? bytes / block.layout->size : 0;
    return block;
}

static void pack(const void *to, struct view from, size_t bytes)
{
    copy_all(view_of_bytes(to, bytes), all_blocks(from, bytes), bytes);
}

void packed_fill(struct packed *packed, const struct convene_comm *comm)
{
    const struct collective_call *original = packed->original;
    const convene_call *call = &packed->call;
    pack(call->send, original->send.view, packed->send_bytes);
    if (original->kind == COLL_BCAST && comm->index == call->root)
        pack(call->recv, original->recv.view, packed->recv_bytes);

    /* Only the native API has an initial value, so it is packed already. */
    if (original->kind == COLL_SCAN && original->initial && comm->index == 0) {
        convene_copy(call, call->recv, original->initial, call->count);
        convene_combine(call->recv, call->send, call->count, call->type, call->op);
        convene_copy(call, (void *)call->send, call->recv, call->count);
    }
}

void packed_deliver(const struct packed *packed, const struct convene_comm *comm)
{
    const struct collective_call *original = packed->original;
    /* Such a root's buffer is an input, and may be read-only. */
    if (comm->index == packed->call.root &&
        (original->kind == COLL_BCAST || (original->kind == COLL_SCATTER && original->in_place)))
        return;
    size_t bytes = packed->recv_bytes;
    copy_all(all_blocks(original->recv.view, bytes), view_of_bytes(packed->call.recv, bytes),
             bytes);
}
