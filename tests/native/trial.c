#include "native/trial.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { UNTOUCHED = 0xa5, INITIAL_VALUE = -1 };

#define KIND_ROW(kind, traits) {#kind, traits},
static const struct {
    const char *name;
    unsigned traits;
} kinds[KINDS] = {FOR_EACH_KIND(KIND_ROW)};

bool kind_is(enum kind kind, unsigned any_of_these_traits)
{
    return kinds[kind].traits & any_of_these_traits;
}

struct scenario random_scenario(enum kind kind, int ranks, uint64_t *random)
{
    struct scenario scenario = {.kind = kind, .seed = test_random(random)};
    do {
        scenario.element = &elements[test_random(random) % ELEMENTS];
        scenario.op = (enum op)(test_random(random) % OPS);
    } while (kind_is(kind, REDUCES) && !op_applies(scenario.element, scenario.op));
    scenario.root = (int)(test_random(random) % (uint64_t)ranks);
    scenario.in_place = test_random(random) & 1;
    scenario.nonblocking = test_random(random) & 1;
    scenario.has_initial = test_random(random) & 1;
    return scenario;
}

struct scenario plain_scenario(enum kind kind, size_t count)
{
    return (struct scenario){kind, element_of(CONVENE_INT32), SUM, count, .seed = count};
}

static bool is(const struct trial *trial, unsigned traits)
{
    return kind_is(trial->scenario.kind, traits);
}

/* Blocks */

static uint64_t hash(const struct trial *trial, int a, int b)
{
    uint64_t state = trial->scenario.seed + ((uint64_t)a << 32) + (uint64_t)b;
    return test_random(&state);
}

static bool sends(const struct trial *trial, int rank)
{
    return !is(trial, FROM_ROOT) || rank == trial->scenario.root;
}

static bool receives(const struct trial *trial, int rank)
{
    return !is(trial, TO_ROOT) || rank == trial->scenario.root;
}

/* Blocks that vary are empty, full or in between. In place, an alltoall's must be symmetric. */
static size_t block_count(const struct trial *trial, int from, int to)
{
    size_t most = trial->scenario.count;
    if (!is(trial, VARIES))
        return most;
    from = is(trial, RECEIVES_MANY) ? from : 0;
    to = is(trial, SENDS_MANY) ? to : 0;
    uint64_t bits =
        trial->scenario.in_place ? hash(trial, from + to, from * to) : hash(trial, to, from);
    return bits % 4 == 0 ? 0 : bits % 4 == 1 ? (bits >> 8) % (most + 1) : most;
}

static void fill_block(const struct trial *trial, int from, int to, void *block, size_t count)
{
    uint64_t seed = hash(trial, from, is(trial, SENDS_MANY) ? to : 0);
    fill_values(trial->scenario.element, seed, block, count);
}

/* What the ranks below `end` reduce to, for this rank. */
static void fill_reduction(const struct trial *trial, int end, void *result, size_t count)
{
    const struct scenario *scenario = &trial->scenario;
    size_t distinct = count < PERIOD ? count : PERIOD;
    int first = is(trial, SCANS) && scenario->has_initial ? INITIAL_VALUE : 0;
    if (first == end)
        return;
    void *next = test_allocate(distinct, scenario->element->size);
    fill_block(trial, first, trial->rank, result, distinct);
    for (int from = first + 1; from < end; from++) {
        fill_block(trial, from, trial->rank, next, distinct);
        reference_combine(scenario->element, scenario->op, result, next, distinct);
    }
    repeat_period(scenario->element, result, count);
    free(next);
}

/* Buffers */

static size_t image_bytes(const struct trial *trial, const struct buffer *buffer)
{
    return (buffer->count + 2) * trial->scenario.element->size;
}

static char *at(const struct trial *trial, char *image, size_t index)
{
    return image ? image + (index + 1) * trial->scenario.element->size : NULL;
}

static char *block_at(const struct trial *trial, const struct buffer *buffer, char *image, int peer)
{
    return at(trial, image, buffer->offsets ? buffer->offsets[peer] : 0);
}

static void allocate_images(const struct trial *trial, struct buffer *buffer, size_t count)
{
    buffer->count = count;
    size_t bytes = image_bytes(trial, buffer);
    buffer->live = malloc(3 * bytes);
    EXPECT(buffer->live != NULL);
    buffer->before = memset(buffer->live + bytes, UNTOUCHED, bytes);
    buffer->after = buffer->before + bytes;
}

/* Once `before` is filled in, starts the other images as copies of it. */
static void copy_images(const struct trial *trial, struct buffer *buffer)
{
    if (buffer->live) {
        memcpy(buffer->live, buffer->before, image_bytes(trial, buffer));
        memcpy(buffer->after, buffer->before, image_bytes(trial, buffer));
    }
}

/* Where a call takes offsets, the blocks lie in reverse order with gaps between them. */
static void lay_out_blocks(const struct trial *trial, struct buffer *buffer, bool outgoing)
{
    bool scattered = is(trial, VARIES) && !is(trial, REDUCES);
    buffer->counts = test_allocate(2 * (size_t)trial->ranks, sizeof(size_t));
    buffer->offsets = buffer->counts + trial->ranks;
    size_t end = 0;
    for (int i = 0; i < trial->ranks; i++) {
        int peer = scattered ? trial->ranks - 1 - i : i;
        buffer->counts[peer] = outgoing ? block_count(trial, trial->rank, peer)
                                        : block_count(trial, peer, trial->rank);
        buffer->offsets[peer] = end;
        end += buffer->counts[peer] + scattered;
    }
    allocate_images(trial, buffer, end);
}

/* Puts what this rank sends into `buffer`, which in place is the receive buffer. */
static void fill_outgoing(const struct trial *trial, struct buffer *buffer)
{
    int rank = trial->rank;
    for (int to = 0; to < trial->ranks; to++)
        if (is(trial, SENDS_MANY) || to == rank)
            fill_block(trial, rank, to, block_at(trial, buffer, buffer->before, to),
                       block_count(trial, rank, to));
}

static void fill_incoming(const struct trial *trial, const struct buffer *recv)
{
    int rank = trial->rank;
    if (is(trial, REDUCES)) {
        int end = is(trial, SCANS) ? rank + (trial->scenario.kind == SCAN) : trial->ranks;
        fill_reduction(trial, end, at(trial, recv->after, 0), trial->own_count);
        return;
    }
    for (int from = 0; from < trial->ranks; from++)
        if (sends(trial, from))
            fill_block(trial, from, rank, block_at(trial, recv, recv->after, from),
                       block_count(trial, from, rank));
}

/* Only rank 0's initial value counts, and some ranks do without the total. */
static void prepare_scan(struct trial *trial)
{
    size_t count = trial->scenario.count;
    if (trial->scenario.has_initial) {
        allocate_images(trial, &trial->initial, count);
        fill_block(trial, INITIAL_VALUE - trial->rank, 0, at(trial, trial->initial.before, 0),
                   count);
        copy_images(trial, &trial->initial);
    }
    if (hash(trial, trial->rank, 1) % 2) {
        allocate_images(trial, &trial->total, count);
        copy_images(trial, &trial->total);
        fill_reduction(trial, trial->ranks, at(trial, trial->total.after, 0), count);
    }
}

/* Whether the data to send lies in the receive buffer. */
static bool sends_in_place(const struct trial *trial)
{
    if (trial->scenario.kind == BCAST)
        return true;
    return trial->scenario.in_place && !is(trial, FROM_ROOT) && receives(trial, trial->rank);
}

static void prepare_send(struct trial *trial)
{
    if (is(trial, SENDS_MANY))
        lay_out_blocks(trial, &trial->send, true);
    else
        allocate_images(trial, &trial->send, trial->own_count);
    fill_outgoing(trial, &trial->send);
    copy_images(trial, &trial->send);
}

/* A rank that receives nothing still passes a buffer, which must not change. */
static void prepare_recv(struct trial *trial)
{
    struct buffer *recv = &trial->recv;
    bool holds_input = sends_in_place(trial) && sends(trial, trial->rank);
    if (is(trial, RECEIVES_MANY) && receives(trial, trial->rank))
        lay_out_blocks(trial, recv, false);
    else if (is(trial, SENDS_MANY) && holds_input)
        lay_out_blocks(trial, recv, true);
    else
        allocate_images(trial, recv, trial->own_count);
    if (holds_input)
        fill_outgoing(trial, recv);
    copy_images(trial, recv);
    if (receives(trial, trial->rank))
        fill_incoming(trial, recv);
}

void trial_prepare(struct trial *trial, convene_comm *comm, struct scenario scenario)
{
    int rank = convene_rank(comm);
    *trial = (struct trial){scenario, comm, rank, .ranks = convene_size(comm)};
    trial->own_count = block_count(trial, rank, rank);

    if (sends(trial, rank) && !sends_in_place(trial))
        prepare_send(trial);
    bool keeps_own_block = scenario.in_place && is(trial, FROM_ROOT) && trial->send.live;
    if (!keeps_own_block)
        prepare_recv(trial);
    if (is(trial, SCANS))
        prepare_scan(trial);
    trial->send_argument =
        sends_in_place(trial) ? CONVENE_IN_PLACE : at(trial, trial->send.live, 0);
    trial->recv_argument = keeps_own_block ? CONVENE_IN_PLACE : at(trial, trial->recv.live, 0);
}

/* Calls */

#define CALL(name, ...)                                                                       \
    (trial->scenario.nonblocking ? convene_i##name(trial->comm, __VA_ARGS__, &trial->request) \
                                 : convene_##name(trial->comm, __VA_ARGS__))

int trial_start(struct trial *trial)
{
    const struct buffer *out = &trial->send, *in = &trial->recv;
    void *send = trial->send_argument, *recv = trial->recv_argument;
    void *initial = at(trial, trial->initial.live, 0), *total = at(trial, trial->total.live, 0);
    size_t count = trial->scenario.count;
    convene_type type = trial->scenario.element->type;
    convene_op op = op_handle(trial->scenario.element, trial->scenario.op);
    int root = trial->scenario.root;
    switch (trial->scenario.kind) {
    case BCAST:
        return CALL(bcast, recv, count, type, root);
    case GATHER:
        return CALL(gather, send, recv, count, type, root);
    case GATHERV:
        return CALL(gatherv, send, trial->own_count, recv, in->counts, in->offsets, type, root);
    case SCATTER:
        return CALL(scatter, send, recv, count, type, root);
    case SCATTERV:
        return CALL(scatterv, send, out->counts, out->offsets, recv, trial->own_count, type, root);
    case ALLGATHER:
        return CALL(allgather, send, recv, count, type);
    case ALLGATHERV:
        return CALL(allgatherv, send, trial->own_count, recv, in->counts, in->offsets, type);
    case ALLTOALL:
        return CALL(alltoall, send, recv, count, type);
    case ALLTOALLV:
        return CALL(alltoallv, send, out->counts, out->offsets, recv, in->counts, in->offsets,
                    type);
    case REDUCE:
        return CALL(reduce, send, recv, count, type, op, root);
    case ALLREDUCE:
        return CALL(allreduce, send, recv, count, type, op);
    case REDUCE_SCATTER:
        return CALL(reduce_scatter, send, recv, count, type, op);
    case REDUCE_SCATTERV:
        return CALL(reduce_scatterv, send, recv, out->counts ? out->counts : in->counts, type, op);
    case SCAN:
        return CALL(scan, send, recv, count, type, op, initial, total);
    default:
        return CALL(exscan, send, recv, count, type, op, initial, total);
    }
}

int trial_call(struct trial *trial)
{
    int error = trial_start(trial);
    return error ? error : convene_wait(&trial->request, NULL);
}

/* Checks */

static void check_and_free(const struct trial *trial, struct buffer *buffer, const char *name,
                           int error)
{
    if (!buffer->live)
        return;
    const struct scenario *s = &trial->scenario;
    size_t length = buffer->count + 2;
    size_t wrong =
        first_difference(s->element, buffer->live, error ? buffer->before : buffer->after, length);
    EXPECT_THAT(wrong == length,
                "%s[%zd] is wrong after %s%s%s of %zu %s, op %d, root %d, seed %" PRIu64 ": %s",
                name, (ssize_t)wrong - 1, s->in_place ? "in-place " : "", s->nonblocking ? "I" : "",
                kinds[s->kind].name, s->count, s->element->name, s->op, s->root, s->seed,
                convene_error_name(error));
    free(buffer->live);
    free(buffer->counts);
}

/* An in-place reduce-scatter promises nothing about the input that lies past its result. */
static void accept_leftovers(const struct trial *trial, const struct buffer *recv)
{
    memcpy(at(trial, recv->after, trial->own_count), at(trial, recv->live, trial->own_count),
           (recv->count - trial->own_count) * trial->scenario.element->size);
}

void trial_finish(struct trial *trial, int error)
{
    if (is(trial, REDUCES) && trial->recv.counts)
        accept_leftovers(trial, &trial->recv);
    check_and_free(trial, &trial->send, "send", error);
    check_and_free(trial, &trial->recv, "recv", error);
    check_and_free(trial, &trial->initial, "initial", error);
    check_and_free(trial, &trial->total, "total", error);
}

int trial_run(convene_comm *comm, struct scenario scenario)
{
    struct trial trial;
    trial_prepare(&trial, comm, scenario);
    int error = trial_call(&trial);
    trial_finish(&trial, error);
    return error;
}
