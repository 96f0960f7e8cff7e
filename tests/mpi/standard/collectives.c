/* Every collective in every form, on both kinds of communicator, against values worked out apart.
 */
#include "case.h"

enum { TRIALS = 12, MOST_RANKS = 64, UNTOUCHED = -1 };
enum form { BLOCKING, NONBLOCKING, PERSISTENT, FORMS };

/* The same on all ranks, apart from the rank's place. */
struct trial {
    MPI_Comm comm;
    bool is_inter, in_place;
    enum form form;
    int count;
    int rank, size, peers;
    int root; /* as this rank passes it */
    bool is_root, is_leaf;
    int root_rank; /* in its own group */
    int *send, *recv;
    int room; /* of each */
};

static void complete(MPI_Request *request, enum form form)
{
    if (form == PERSISTENT)
        MPI_Start(request);
    MPI_Wait(request, MPI_STATUS_IGNORE);
    if (form == PERSISTENT)
        MPI_Request_free(request);
}

#define CALL(t, name, nonblocking, ...)                              \
    do {                                                             \
        MPI_Request request = MPI_REQUEST_NULL;                      \
        if ((t)->form == BLOCKING)                                   \
            MPI_##name(__VA_ARGS__);                                 \
        else if ((t)->form == NONBLOCKING)                           \
            MPI_##nonblocking(__VA_ARGS__, &request);                \
        else                                                         \
            MPI_##name##_init(__VA_ARGS__, MPI_INFO_NULL, &request); \
        complete(&request, (t)->form);                               \
    } while (0)

static int value(int from, int to, int i)
{
    return from * 1000003 + to * 10007 + i;
}

static void fill(int *block, int count, int from, int to)
{
    for (int i = 0; i < count; i++)
        block[i] = value(from, to, i);
}

static void expect_block(const int *block, int count, int from, int to)
{
    for (int i = 0; i < count; i++)
        EXPECT_EQUAL(block[i], value(from, to, i));
}

static void run_trials(MPI_Comm comm, void (*check)(struct trial *t))
{
    static const int counts[] = {0, 1, 3, 9, 100, 700, 5000};
    uint64_t seed = 1;
    struct trial t = {.comm = comm, .rank = rank_in(comm), .size = size_of(comm)};
    t.is_inter = comm != MPI_COMM_WORLD;
    t.peers = t.size;
    if (t.is_inter)
        MPI_Comm_remote_size(comm, &t.peers);
    for (int i = 0; i < TRIALS; i++) {
        t.form = (enum form)(i % FORMS);
        t.in_place = !t.is_inter && i % 2;
        t.count = counts[random_below(&seed, sizeof counts / sizeof *counts)];
        int world_root = random_below(&seed, size_of(MPI_COMM_WORLD));
        t.is_root = world_root == rank_in(MPI_COMM_WORLD);
        t.is_leaf = !t.is_inter || (world_root + rank_in(MPI_COMM_WORLD)) % 2;
        t.root_rank = t.is_inter ? world_root / 2 : world_root;
        t.root = t.is_leaf ? t.root_rank : t.is_root ? MPI_ROOT : MPI_PROC_NULL;
        t.room = (t.count + 3) * t.size * (t.is_inter ? t.peers : 1);
        t.send = allocate((size_t)t.room, sizeof(int));
        t.recv = memset(allocate((size_t)t.room, sizeof(int)), UNTOUCHED,
                        ((size_t)t.room + 1) * sizeof(int));
        check(&t);
        EXPECT_EQUAL(t.recv[t.room], UNTOUCHED);
        free(t.send);
        free(t.recv);
    }
}

static void on_both_kinds(void (*check)(struct trial *t))
{
    EXPECT(size_of(MPI_COMM_WORLD) <= MOST_RANKS);
    run_trials(MPI_COMM_WORLD, check);
    if (size_of(MPI_COMM_WORLD) == 1)
        return;
    MPI_Comm inter = evens_and_odds();
    run_trials(inter, check);
    MPI_Comm_free(&inter);
}

#define COLLECTIVE_CASE(name)                  \
    static void check_##name(struct trial *t); \
    MPI_CASE(name, 1)                          \
    {                                          \
        on_both_kinds(check_##name);           \
    }                                          \
    static void check_##name(struct trial *t)

/* A block for each peer: alike and in order or, in the v forms, unlike, backwards and with gaps. */
struct blocks {
    int counts[MOST_RANKS], offsets[MOST_RANKS];
};

static struct blocks blocks_of(const struct trial *t, bool varies, int salt)
{
    struct blocks blocks = {0};
    for (int peer = 0; peer < t->peers; peer++) {
        blocks.counts[peer] = t->count + (varies ? (peer + salt) % 3 : 0);
        blocks.offsets[peer] = varies ? (t->peers - 1 - peer) * (t->count + 3) : peer * t->count;
    }
    return blocks;
}

COLLECTIVE_CASE(bcast)
{
    if (t->is_root)
        fill(t->recv, t->count, t->root_rank, 0);
    CALL(t, Barrier, Ibarrier, t->comm);
    CALL(t, Bcast, Ibcast, t->recv, t->count, MPI_INT, t->root, t->comm);
    if (t->is_leaf)
        expect_block(t->recv, t->count, t->root_rank, 0);
}

static void check_gathering(struct trial *t, bool varies, bool to_all)
{
    struct blocks b = blocks_of(t, varies, 0);
    int own = t->count + (varies ? t->rank % 3 : 0);
    bool in_place = t->in_place && (to_all || t->is_root);
    const void *send = in_place ? MPI_IN_PLACE : t->send;
    fill(in_place ? t->recv + b.offsets[t->rank] : t->send, own, t->rank, 0);
    if (to_all && varies)
        CALL(t, Allgatherv, Iallgatherv, send, own, MPI_INT, t->recv, b.counts, b.offsets, MPI_INT,
             t->comm);
    else if (to_all)
        CALL(t, Allgather, Iallgather, send, own, MPI_INT, t->recv, t->count, MPI_INT, t->comm);
    else if (varies)
        CALL(t, Gatherv, Igatherv, send, own, MPI_INT, t->recv, b.counts, b.offsets, MPI_INT,
             t->root, t->comm);
    else
        CALL(t, Gather, Igather, send, own, MPI_INT, t->recv, t->count, MPI_INT, t->root, t->comm);
    for (int peer = 0; (to_all || t->is_root) && peer < t->peers; peer++)
        expect_block(t->recv + b.offsets[peer], b.counts[peer], peer, 0);
}

COLLECTIVE_CASE(gather)
{
    check_gathering(t, false, false);
}

COLLECTIVE_CASE(gatherv)
{
    check_gathering(t, true, false);
}

COLLECTIVE_CASE(allgather)
{
    check_gathering(t, false, true);
}

COLLECTIVE_CASE(allgatherv)
{
    check_gathering(t, true, true);
}

static void check_scattering(struct trial *t, bool varies)
{
    struct blocks b = blocks_of(t, varies, 0);
    int own = t->count + (varies ? t->rank % 3 : 0);
    bool in_place = t->in_place && t->is_root;
    void *recv = in_place ? MPI_IN_PLACE : t->recv;
    for (int peer = 0; t->is_root && peer < t->peers; peer++)
        fill(t->send + b.offsets[peer], b.counts[peer], t->root_rank, peer);
    if (varies)
        CALL(t, Scatterv, Iscatterv, t->send, b.counts, b.offsets, MPI_INT, recv, own, MPI_INT,
             t->root, t->comm);
    else
        CALL(t, Scatter, Iscatter, t->send, t->count, MPI_INT, recv, own, MPI_INT, t->root,
             t->comm);
    if (t->is_leaf && !in_place)
        expect_block(t->recv, own, t->root_rank, t->rank);
}

COLLECTIVE_CASE(scatter)
{
    check_scattering(t, false);
}

COLLECTIVE_CASE(scatterv)
{
    check_scattering(t, true);
}

static void check_alltoall_form(struct trial *t, char letter)
{
    struct blocks b = blocks_of(t, letter, t->rank);
    const void *send = t->in_place ? MPI_IN_PLACE : t->send;
    MPI_Datatype types[MOST_RANKS];
    int bytes[MOST_RANKS];
    for (int peer = 0; peer < t->peers; peer++) {
        fill((t->in_place ? t->recv : t->send) + b.offsets[peer], b.counts[peer], t->rank, peer);
        types[peer] = MPI_INT;
        bytes[peer] = b.offsets[peer] * (int)sizeof(int);
    }
    if (letter == 'w')
        CALL(t, Alltoallw, Ialltoallw, send, b.counts, bytes, types, t->recv, b.counts, bytes,
             types, t->comm);
    else if (letter == 'v')
        CALL(t, Alltoallv, Ialltoallv, send, b.counts, b.offsets, MPI_INT, t->recv, b.counts,
             b.offsets, MPI_INT, t->comm);
    else if (t->in_place) /* then the send count and type are ignored */
        CALL(t, Alltoall, Ialltoall, send, -1, MPI_DATATYPE_NULL, t->recv, t->count, MPI_INT,
             t->comm);
    else
        CALL(t, Alltoall, Ialltoall, send, t->count, MPI_INT, t->recv, t->count, MPI_INT, t->comm);
    for (int peer = 0; peer < t->peers; peer++)
        expect_block(t->recv + b.offsets[peer], b.counts[peer], peer, t->rank);
}

COLLECTIVE_CASE(alltoall)
{
    check_alltoall_form(t, 0);
}

COLLECTIVE_CASE(alltoallv)
{
    check_alltoall_form(t, 'v');
}

COLLECTIVE_CASE(alltoallw)
{
    check_alltoall_form(t, 'w');
}

/* Fills a reduction's input, and returns what to pass as its send buffer. */
static const void *operand(struct trial *t, int count, bool in_place)
{
    fill(in_place ? t->recv : t->send, count, t->rank, 0);
    return in_place ? MPI_IN_PLACE : t->send;
}

static void expect_sums(const struct trial *t, int first, int count, int ranks)
{
    for (int i = 0; i < count; i++) {
        int sum = 0;
        for (int rank = 0; rank < ranks; rank++)
            sum += value(rank, 0, first + i);
        EXPECT_EQUAL(t->recv[i], sum);
    }
}

COLLECTIVE_CASE(reduce)
{
    const void *send = operand(t, t->count, t->in_place && t->is_root);
    CALL(t, Reduce, Ireduce, send, t->recv, t->count, MPI_INT, MPI_SUM, t->root, t->comm);
    if (t->is_root)
        expect_sums(t, 0, t->count, t->peers);
    else
        EXPECT_EQUAL(t->recv[0], UNTOUCHED);
}

COLLECTIVE_CASE(allreduce)
{
    const void *send = operand(t, t->count, t->in_place);
    CALL(t, Allreduce, Iallreduce, send, t->recv, t->count, MPI_INT, MPI_SUM, t->comm);
    expect_sums(t, 0, t->count, t->peers);
}

COLLECTIVE_CASE(scans)
{
    if (t->is_inter)
        return;
    const void *send = operand(t, t->count, t->in_place);
    CALL(t, Scan, Iscan, send, t->recv, t->count, MPI_INT, MPI_SUM, t->comm);
    expect_sums(t, 0, t->count, t->rank + 1);
    operand(t, t->count, t->in_place);
    CALL(t, Exscan, Iexscan, send, t->recv, t->count, MPI_INT, MPI_SUM, t->comm);
    expect_sums(t, 0, t->rank > 0 ? t->count : 0, t->rank);
}

COLLECTIVE_CASE(reduce_scatter)
{
    /* The two groups of an intercommunicator must give equal totals. */
    int block = t->count * (t->is_inter ? t->peers : 1), counts[MOST_RANKS];
    const void *send = operand(t, block * t->size, t->in_place);
    CALL(t, Reduce_scatter_block, Ireduce_scatter_block, send, t->recv, block, MPI_INT, MPI_SUM,
         t->comm);
    expect_sums(t, block * t->rank, block, t->peers);

    for (int rank = 0; rank < MOST_RANKS; rank++) /* the last takes a share from the first */
        counts[rank] = block + (rank == t->size - 1) * (block / 2) - (rank == 0) * (block / 2);
    operand(t, block * t->size, t->in_place);
    CALL(t, Reduce_scatter, Ireduce_scatter, send, t->recv, counts, MPI_INT, MPI_SUM, t->comm);
    expect_sums(t, t->rank > 0 ? block * t->rank - block / 2 : 0, counts[t->rank], t->peers);
}
