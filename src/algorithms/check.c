/* Checking an algorithm against the engines. */
#include <inttypes.h>

#include "algorithms/registry.h"
#include "api/arguments.h"

/* Past the end of a buffer, where nothing may be written. */
enum { GUARD_BYTES = 256 };

struct examination {
    struct choice choice;
    const struct collective_shape *shape;
    uint64_t seed;
    /* Ranks run one at a time, so they can share these. */
    int entries;
    int error; /* the first, which the others follow from */
    char *message;
};

struct trial {
    int number;
    convene_call call;
    const char *operands; /* in words */
    size_t send_bytes, recv_bytes;
    unsigned char *send, *send_before, *recv, *expected;
};

/* Each element is a map x -> ax + b. Composing them is associative, but not commutative. */
static void compose(void *left, const void *right, size_t count, void *context)
{
    (void)context;
    uint32_t(*first)[2] = left;
    const uint32_t *then = right;
    for (size_t i = 0; i < count; i++) {
        first[i][0] = first[i][0] * then[2 * i];
        first[i][1] = first[i][1] * then[2 * i] + then[2 * i + 1];
    }
}

enum { COUNTS = 5 };

/* Trials go through the roots, and each seed pairs them with other counts and types. */
static struct trial trial_numbered(const struct examination *examination, int size, int number)
{
    static const convene_operator composition = {compose, NULL};
    const size_t counts[COUNTS] = {1, 2 * (size_t)size + 1, 0, (size_t)size - 1,
                                   CONVENE_BUFFERED_BYTES / sizeof(int64_t) + 1};
    uint64_t variant = (uint64_t)number + examination->seed - 1;
    struct trial trial = {.number = number,
                          .call = {.root = examination->shape->has_root ? number % size : 0,
                                   .count = counts[variant % COUNTS],
                                   .type = CONVENE_INT64,
                                   .op = CONVENE_SUM},
                          .operands = examination->shape->reduces ? "INT64 with SUM" : "INT64"};
    if (variant % 2 == 1 && !examination->shape->reduces) {
        trial.call.type = CONVENE_BYTE;
        trial.operands = "BYTE";
    } else if (variant % 2 == 1 && !examination->choice.algorithm->reorders) {
        trial.call.op = &composition;
        trial.operands = "INT64 with a non-commutative operator";
    }
    return trial;
}

/* Odd bytes keep a product from ever becoming 0, which would hide mistakes. */
static void fill(unsigned char *buffer, size_t bytes, uint64_t state)
{
    for (size_t i = 0; i < bytes; i++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        buffer[i] = (unsigned char)(state >> 56 | 1);
    }
}

static int make_buffers(struct trial *trial, const struct collective_shape *shape, int size,
                        int rank)
{
    size_t block = trial->call.count * convene_type_size(trial->call.type);
    trial->send_bytes = block * shape_send_blocks(shape, size, rank, trial->call.root);
    trial->recv_bytes = block * shape_recv_blocks(shape, size, rank, trial->call.root);
    size_t send_room = round_up(trial->send_bytes + 1, CACHE_LINE);
    size_t recv_room = round_up(trial->recv_bytes + GUARD_BYTES, CACHE_LINE);
    if (!(trial->send = malloc(2 * (send_room + recv_room))))
        return fail(CONVENE_ERR_NO_MEMORY, "no memory for the buffers");
    trial->recv = trial->send + send_room;
    trial->send_before = trial->recv + recv_room;
    trial->expected = trial->send_before + send_room;
    fill(trial->send, send_room + recv_room, (uint64_t)trial->number << 32 | (uint64_t)rank);
    memcpy(trial->send_before, trial->send, send_room + recv_room);
    trial->call.send = trial->send;
    trial->call.recv = trial->recv;
    return CONVENE_OK;
}

static int run_built_in(convene_comm *comm, enum collective_kind kind, const struct trial *trial)
{
    const convene_call *call = &trial->call;
    const void *send = trial->send_before;
    void *recv = trial->expected;
    switch (kind) {
    case COLL_BCAST:
        return convene_bcast(comm, recv, call->count, call->type, call->root);
    case COLL_GATHER:
        return convene_gather(comm, send, recv, call->count, call->type, call->root);
    case COLL_SCATTER:
        return convene_scatter(comm, send, recv, call->count, call->type, call->root);
    case COLL_ALLGATHER:
        return convene_allgather(comm, send, recv, call->count, call->type);
    case COLL_ALLTOALL:
        return convene_alltoall(comm, send, recv, call->count, call->type);
    case COLL_REDUCE:
        return convene_reduce(comm, send, recv, call->count, call->type, call->op, call->root);
    case COLL_ALLREDUCE:
        return convene_allreduce(comm, send, recv, call->count, call->type, call->op);
    case COLL_SCAN:
        return convene_scan(comm, send, recv, call->count, call->type, call->op, NULL, NULL);
    default:
        return convene_barrier(comm);
    }
}

/* In each trial another rank comes late, by polling for a message that nobody sends. */
static int run_barrier(convene_comm *comm, struct examination *examination,
                       const struct trial *trial)
{
    bool found;
    for (int polls = 0; comm->index == trial->number % comm->size && polls < 2 * comm->size;
         polls++)
        TRY(convene_iprobe(comm, CONVENE_ANY_SOURCE, CONVENE_ANY_TAG, &found, NULL));
    examination->entries++;
    TRY(algorithm_run(examination->choice, comm, trial->call));
    int missing = (trial->number + 1) * comm->size - examination->entries;
    if (missing > 0)
        return fail(CONVENE_ERR_MISMATCH, "it left the barrier while %d ranks had yet to enter",
                    missing);
    return CONVENE_OK;
}

static int compare(const struct trial *trial)
{
    if (memcmp(trial->send, trial->send_before, trial->send_bytes) != 0)
        return fail(CONVENE_ERR_MISMATCH, "it changed its send buffer");
    size_t size = convene_type_size(trial->call.type), elements = trial->recv_bytes / size;
    if (memcmp(trial->recv + trial->recv_bytes, trial->expected + trial->recv_bytes, GUARD_BYTES) !=
        0)
        return fail(CONVENE_ERR_MISMATCH, "it wrote past the %zu elements of its receive buffer",
                    elements);
    for (size_t i = 0; i < trial->recv_bytes; i++)
        if (trial->recv[i] != trial->expected[i])
            return fail(CONVENE_ERR_MISMATCH,
                        "element %zu of its %zu differs from the built-in result", i / size,
                        elements);
    return CONVENE_OK;
}

/* Such a message would be taken for part of the next call. */
static int check_for_leftovers(convene_comm *comm)
{
    bool found;
    convene_status left;
    comm->lane = LANE_ALGORITHM;
    int error = convene_iprobe(comm, CONVENE_ANY_SOURCE, CONVENE_ANY_TAG, &found, &left);
    comm->lane = 0;
    if (!error && found)
        return fail(CONVENE_ERR_MISMATCH,
                    "it never received a message that rank %d sent with tag %d", left.source,
                    left.tag);
    return error;
}

static int run_trial(convene_comm *comm, struct examination *examination, struct trial *trial)
{
    enum collective_kind kind = examination->shape->kind;
    TRY(make_buffers(trial, examination->shape, comm->size, comm->index));
    TRY(kind == COLL_BARRIER ? run_barrier(comm, examination, trial)
                             : algorithm_run(examination->choice, comm, trial->call));
    TRY(run_built_in(comm, kind, trial));
    TRY(compare(trial));
    TRY(check_for_leftovers(comm));
    return convene_barrier(comm);
}

static void note_failure(struct examination *examination, const convene_comm *comm,
                         const struct trial *trial, int error)
{
    const convene_algorithm *algorithm = examination->choice.algorithm;
    examination->error = fail(
        error,
        "%s=%s fails on %d ranks (root %d, count %zu of %s, seed %" PRIu64 "), on rank %d: %s",
        algorithm->collective, algorithm->name, comm->size, trial->call.root, trial->call.count,
        trial->operands, examination->seed, comm->index, convene_error_message());
    examination->message = error_take();
}

static int run_trials(convene_comm *comm, void *arg)
{
    struct examination *examination = arg;
    bool singles_out_a_rank =
        examination->shape->has_root || examination->shape->kind == COLL_BARRIER;
    int trials = singles_out_a_rank && comm->size > COUNTS ? comm->size : COUNTS,
        error = CONVENE_OK;
    for (int number = 0; number < trials && !error; number++) {
        struct trial trial = trial_numbered(examination, comm->size, number);
        error = run_trial(comm, examination, &trial);
        if (error && !examination->error)
            note_failure(examination, comm, &trial, error);
        free(trial.send);
    }
    return error;
}

static int check(const convene_algorithm *algorithm, int most_ranks, int schedules)
{
    const struct collective_shape *shape;
    TRY(algorithm_validate(algorithm, &shape));
    if (most_ranks < 1 || schedules < 1)
        return fail_argument("%d ranks and %d schedules would check nothing", most_ranks,
                             schedules);
    for (int size = 1; size <= most_ranks; size++)
        for (uint64_t seed = 1; seed <= (uint64_t)schedules; seed++) {
            struct examination examination = {
                {algorithm, algorithm->parameter}, shape, .seed = seed};
            int error =
                convene_run_with(size, &(convene_options){.seed = seed}, run_trials, &examination);
            TRY(examination.error ? error_restore(examination.error, examination.message) : error);
        }
    return CONVENE_OK;
}

int convene_algorithm_check(const convene_algorithm *algorithm, int most_ranks, int schedules)
{
    return named(__func__, check(algorithm, most_ranks, schedules));
}
