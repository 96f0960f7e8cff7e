/* What all collectives share, and those that only move data. */
#include "step.h"

struct root agree_on_root(struct program *program, const struct communicator *comm)
{
    bool is_in_second_group = agree_on(program, 2);
    bool is_near = comm->is_inter && is_in_second_group == comm->is_second_group;
    const struct group *group = is_near ? &comm->own : &comm->peers;
    int number = agree_on(program, group->size), id = group->ids[number];
    int near_argument = id == program->id ? MPI_ROOT : MPI_PROC_NULL;
    return (struct root){is_near ? near_argument : number, id, id == program->id, !is_near};
}

enum form agree_on_form(struct program *program)
{
    static const enum form forms[] = {BLOCKING,    BLOCKING,    BLOCKING,
                                      NONBLOCKING, NONBLOCKING, PERSISTENT};
    return forms[agree_on(program, sizeof forms / sizeof *forms)];
}

static void run_and_restore(struct program *program, struct operation *operation)
{
    struct buffer *recv = &operation->recv;
    cell *before = allocate((size_t)recv->capacity, sizeof(cell));
    for (int i = 0; i < recv->capacity; i++)
        before[i] = recv->memory[i];
    MPI_Start(operation->request);
    MPI_Wait(operation->request, MPI_STATUS_IGNORE);
    operation_check(program, operation);
    for (int i = 0; i < recv->capacity; i++)
        recv->memory[i] = before[i];
    free(before);
}

void collective_called(struct program *program, struct operation *operation)
{
    for (int runs = operation->form == PERSISTENT ? agree_on(program, 3) : 0; runs > 0; runs--)
        run_and_restore(program, operation);
    operation_called(program, operation, NULL);
}

enum kind {
    BARRIER,
    BCAST,
    GATHER,
    SCATTER,
    ALLGATHER,
    ALLTOALL,
    NEIGHBOUR_ALLGATHER,
    NEIGHBOUR_ALLTOALL,
    KINDS
};

struct exchange {
    enum kind kind;
    uint64_t key;
    struct size size;
    struct root root;
    bool is_irregular, in_place;
    struct group targets, sources; /* of this rank, a block each */
};

/* Whether a sender has a different block for each receiver. */
static bool is_personal(enum kind kind)
{
    return kind == SCATTER || kind == ALLTOALL || kind == NEIGHBOUR_ALLTOALL;
}

static uint64_t block_key(const struct exchange *call, int from, int to)
{
    return mix(mix(call->key, from), is_personal(call->kind) ? to : -1);
}

static int block_cells(const struct exchange *call, int from, int to)
{
    /* In place, two ranks swap blocks of one size. */
    bool swaps = call->kind == ALLTOALL && call->in_place;
    int lot = !is_personal(call->kind) ? from : swaps ? from + to : from * MOST_RANKS + to;
    struct size size = call->size;
    return size.unit * (call->is_irregular ? lot_of(call->key, lot, size.scale + 1) : size.scale);
}

static void find_partners(struct exchange *call, const struct communicator *comm)
{
    struct root root = call->root;
    struct group leaves = root.is_root ? comm->peers : (struct group){0};
    struct group the_root = {root.is_leaf, {root.id}};
    if (call->kind == BCAST || call->kind == SCATTER) {
        call->targets = leaves, call->sources = the_root;
    } else if (call->kind == GATHER) {
        call->targets = the_root, call->sources = leaves;
    } else if (call->kind == ALLGATHER || call->kind == ALLTOALL) {
        call->targets = call->sources = comm->peers;
    } else if (call->kind != BARRIER) {
        call->targets.size = call->sources.size = comm->neighbours;
        for (int i = 0, size = comm->own.size; i < comm->neighbours; i++) {
            call->targets.ids[i] = comm->own.ids[(comm->rank + 1 + i) % size];
            call->sources.ids[i] = comm->own.ids[(comm->rank + size - 1 - i) % size];
        }
    }
}

static void prepare_send(struct program *program, const struct exchange *call, struct buffer *send)
{
    int blocks = is_personal(call->kind) ? call->targets.size : 1, cells[MOST_RANKS];
    for (int i = 0; i < blocks; i++)
        cells[i] = block_cells(call, program->id, call->targets.ids[i]);
    buffer_make(send, choose_shape(program, call->size.unit), blocks, cells,
                call->is_irregular && is_personal(call->kind) && choose(program, 2));
    for (int i = 0; i < blocks; i++)
        buffer_fill(send, i, block_key(call, program->id, call->targets.ids[i]));
}

static void prepare_recv(struct program *program, const struct exchange *call, struct buffer *recv)
{
    int blocks = call->sources.size, cells[MOST_RANKS], id = program->id;
    for (int i = 0; i < blocks; i++)
        cells[i] = block_cells(call, call->sources.ids[i], id);
    buffer_make(recv, choose_shape(program, call->size.unit), blocks, cells,
                call->is_irregular && call->kind != SCATTER && choose(program, 2));
    for (int i = 0; i < blocks; i++) {
        int source = call->sources.ids[i];
        if (call->in_place && (call->kind == ALLTOALL || source == id))
            buffer_fill(recv, i, block_key(call, id, source));
        buffer_expect(recv, i, cells[i], block_key(call, source, id));
    }
}

static void call_alltoallw(struct operation *operation, const void *from, MPI_Comm comm, int peers)
{
    struct buffer *sides[] = {&operation->send, &operation->recv};
    for (int side = 0; side < 2; side++)
        for (int i = 0; i < peers; i++) {
            operation->types[side][i] = sides[side]->shape->type;
            sides[side]->displacements[i] *= sides[side]->shape->extent * (int)sizeof(cell);
        }
    CALL_COLLECTIVE(operation, Alltoallw, Ialltoallw, from, sides[0]->counts,
                    sides[0]->displacements, operation->types[0], sides[1]->memory,
                    sides[1]->counts, sides[1]->displacements, operation->types[1], comm);
}

#define SEND from, send->counts[0], send->shape->type
#define SENDV from, send->counts, send->displacements, send->shape->type
#define RECV to, recv->counts[0], recv->shape->type
#define RECVV to, recv->counts, recv->displacements, recv->shape->type

/* The regular form with the first arguments, or the v form with the second. */
#define CALL_EITHER(Name, Iname, regular, irregular, ...)                               \
    (call->is_irregular                                                                 \
         ? CALL_COLLECTIVE(operation, Name##v, Iname##v, UNWRAP irregular, __VA_ARGS__) \
         : CALL_COLLECTIVE(operation, Name, Iname, UNWRAP regular, __VA_ARGS__))
#define UNWRAP(...) __VA_ARGS__

static int call_exchange(const struct exchange *call, struct operation *operation, MPI_Comm comm)
{
    const struct buffer *send = &operation->send, *recv = &operation->recv;
    const struct buffer *only = call->root.is_root ? send : recv;
    const void *from = call->in_place && call->kind != SCATTER ? MPI_IN_PLACE : send->memory;
    void *to = call->in_place && call->kind == SCATTER ? MPI_IN_PLACE : recv->memory;
    int root = call->root.argument;
    switch (call->kind) {
    case BCAST:
        return CALL_COLLECTIVE(operation, Bcast, Ibcast, only->memory, only->counts[0],
                               only->shape->type, root, comm);
    case GATHER:
        return CALL_EITHER(Gather, Igather, (SEND, RECV), (SEND, RECVV), root, comm);
    case SCATTER:
        return CALL_EITHER(Scatter, Iscatter, (SEND, RECV), (SENDV, RECV), root, comm);
    case ALLGATHER:
        return CALL_EITHER(Allgather, Iallgather, (SEND, RECV), (SEND, RECVV), comm);
    case ALLTOALL:
        return CALL_EITHER(Alltoall, Ialltoall, (SEND, RECV), (SENDV, RECVV), comm);
    case NEIGHBOUR_ALLGATHER:
        return CALL_EITHER(Neighbor_allgather, Ineighbor_allgather, (SEND, RECV), (SEND, RECVV),
                           comm);
    case NEIGHBOUR_ALLTOALL:
        return CALL_EITHER(Neighbor_alltoall, Ineighbor_alltoall, (SEND, RECV), (SENDV, RECVV),
                           comm);
    default:
        return CALL_COLLECTIVE(operation, Barrier, Ibarrier, comm);
    }
}

void exchange(struct program *program, const struct communicator *comm)
{
    struct exchange call = {.key = program->key};
    call.kind = (enum kind)agree_on(program, comm->neighbours ? KINDS : NEIGHBOUR_ALLGATHER);
    call.size = agree_on_size(program);
    call.root = agree_on_root(program, comm);
    call.is_irregular = agree_on(program, 3) == 0 && call.kind != BCAST;
    call.in_place = agree_on(program, 4) == 0 && !comm->is_inter && call.kind <= ALLTOALL &&
                    (call.kind >= ALLGATHER || call.root.is_root);
    /* The root of a broadcast has one buffer, as if in place. */
    call.in_place |= call.kind == BCAST && call.root.is_root;
    find_partners(&call, comm);

    struct operation *operation = operation_begin(program, agree_on_form(program));
    prepare_send(program, &call, &operation->send);
    prepare_recv(program, &call, &operation->recv);
    if (call.kind == ALLTOALL && call.is_irregular && agree_on(program, 2))
        call_alltoallw(operation, call.in_place ? MPI_IN_PLACE : operation->send.memory,
                       comm->handle, comm->peers.size);
    else
        call_exchange(&call, operation, comm->handle);
    collective_called(program, operation);
}
