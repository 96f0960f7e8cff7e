#include "step.h"

enum kind { REDUCE, ALLREDUCE, REDUCE_SCATTER_BLOCK, REDUCE_SCATTER, SCAN, EXSCAN, KINDS };
enum rule { SUM, PROD, BXOR, COMPOSITION, RULES };

struct reduction {
    enum kind kind;
    enum rule rule;
    struct root root;
    bool in_place;
    int contributors;  /* to this rank's result: so many of the first peers */
    int total;         /* cells in a contribution */
    int first, wanted; /* cells: this rank's part of the result */
};

/* A cell stands for the map ax + b modulo 2^16. Such maps do not commute. */
static cell compose(cell first, cell second)
{
    cell factor = second >> 16 | 1;
    return factor * (first >> 16 | 1) << 16 | ((factor * (first & 0xffff) + second) & 0xffff);
}

// NOLINTNEXTLINE(readability-non-const-parameter): MPI_User_function
static void compose_all(void *in, void *inout, int *count, MPI_Datatype *type)
{
    const cell *first = in;
    cell *second = inout;
    MPI_Aint extent;
    MPI_Type_get_extent(*type, &(MPI_Aint){0}, &extent);
    size_t stride = (size_t)extent / sizeof(cell);
    for (size_t i = 0; i < (size_t)*count * stride; i += stride)
        second[i] = compose(first[i], second[i]);
}

void make_composition(struct program *program)
{
    MPI_Op_create(compose_all, false, &program->composition);
}

static cell combine(enum rule rule, cell a, cell b)
{
    return rule == SUM ? a + b : rule == PROD ? a * b : rule == BXOR ? a ^ b : compose(a, b);
}

static void expect_result(const struct program *program, const struct reduction *call,
                          const struct group *peers, struct buffer *recv)
{
    for (int peer = 0; peer < call->contributors; peer++) {
        uint64_t key = mix(program->key, peers->ids[peer]);
        for (int i = 0; i < call->wanted; i++) {
            cell *result = &recv->expected[buffer_place(recv, 0, i)];
            cell next = cell_at(key, call->first + i);
            *result = peer ? combine(call->rule, *result, next) : next;
        }
    }
}

/* Fills `parts` with each rank's part of a scattered result. */
static void divide(const struct program *program, struct reduction *call,
                   const struct communicator *comm, int *parts)
{
    int most = call->total;
    call->total = 0;
    for (int i = 0; i < comm->own.size; i++) {
        parts[i] = call->kind == REDUCE_SCATTER ? lot_of(program->key, i, most + 1) : most;
        call->first += i < comm->rank ? parts[i] : 0;
        call->total += parts[i];
    }
    call->wanted = parts[comm->rank];
}

static int call_reduction(const struct reduction *call, struct operation *operation, MPI_Op op,
                          MPI_Comm comm)
{
    const void *from = call->in_place ? MPI_IN_PLACE : operation->send.memory;
    void *to = operation->recv.memory;
    MPI_Datatype type = operation->recv.shape->type;
    int count = call->total;
    switch (call->kind) {
    case REDUCE:
        return CALL_COLLECTIVE(operation, Reduce, Ireduce, from, to, count, type, op,
                               call->root.argument, comm);
    case REDUCE_SCATTER_BLOCK:
        return CALL_COLLECTIVE(operation, Reduce_scatter_block, Ireduce_scatter_block, from, to,
                               call->wanted, type, op, comm);
    case REDUCE_SCATTER:
        return CALL_COLLECTIVE(operation, Reduce_scatter, Ireduce_scatter, from, to,
                               operation->parts, type, op, comm);
    case SCAN:
        return CALL_COLLECTIVE(operation, Scan, Iscan, from, to, count, type, op, comm);
    case EXSCAN:
        return CALL_COLLECTIVE(operation, Exscan, Iexscan, from, to, count, type, op, comm);
    default:
        return CALL_COLLECTIVE(operation, Allreduce, Iallreduce, from, to, count, type, op, comm);
    }
}

static struct reduction agree_on_reduction(struct program *program, const struct communicator *comm)
{
    struct size size = agree_on_size(program);
    struct reduction call = {.total = size.unit * size.scale, .wanted = size.unit * size.scale};
    call.kind = (enum kind)agree_on(program, comm->is_inter ? ALLREDUCE + 1 : KINDS);
    call.rule = (enum rule)agree_on(program, RULES);
    call.root = agree_on_root(program, comm);
    bool has_result = call.kind != REDUCE || call.root.is_root;
    call.in_place = agree_on(program, 3) == 0 && !comm->is_inter && has_result;
    call.contributors = !has_result           ? 0
                        : call.kind == SCAN   ? comm->rank + 1
                        : call.kind == EXSCAN ? comm->rank
                                              : comm->peers.size;
    return call;
}

void reduce(struct program *program, const struct communicator *comm)
{
    struct reduction call = agree_on_reduction(program, comm);
    struct operation *operation = operation_begin(program, agree_on_form(program));
    struct buffer *send = &operation->send, *recv = &operation->recv;
    bool scatters = call.kind == REDUCE_SCATTER_BLOCK || call.kind == REDUCE_SCATTER;
    if (scatters)
        divide(program, &call, comm, operation->parts);

    bool is_sparse = call.rule == COMPOSITION && agree_on(program, 2) &&
                     !(program->spares_mpich && scatters); /* overruns its heap */
    const struct shape *shape = &program->shapes[is_sparse ? SPARSE_SHAPE : PLAIN_SHAPE];
    buffer_make(send, shape, 1, &call.total, false);
    buffer_make(recv, shape, 1, call.in_place ? &call.total : &call.wanted, false);
    buffer_fill(call.in_place ? recv : send, 0, mix(program->key, program->id));
    expect_result(program, &call, &comm->peers, recv);
    if (call.kind == EXSCAN && comm->rank == 0)
        recv->length = 0;
    else if (call.in_place && call.wanted < call.total)
        recv->length = call.wanted * shape->extent;

    const MPI_Op ops[] = {MPI_SUM, MPI_PROD, MPI_BXOR, program->composition};
    call_reduction(&call, operation, ops[call.rule], comm->handle);
    collective_called(program, operation);
}
