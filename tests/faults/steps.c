#include "faults/steps.h"

#define WORLD MPI_COMM_WORLD

enum { ROOT = 1, UNTOUCHED = -1 };

/* It lies on the stack, so that the sanitizers would see a dead rank's being used. */
struct step {
    int rank, size, count;
    bool is_nonblocking, has_failed;
    int send[MOST_RANKS * LONG_BLOCK], recv[MOST_RANKS * LONG_BLOCK];
    int counts[MOST_RANKS], offsets[MOST_RANKS];
    MPI_Request request;
};

static int element(int rank, int index)
{
    return (rank + 1) * 100000 + index;
}

static bool succeeds(struct step *s, int error)
{
    if (error != MPIX_ERR_PROC_FAILED && error != MPIX_ERR_REVOKED)
        EXPECT_OK(error);
    s->has_failed |= error != MPI_SUCCESS;
    return error == MPI_SUCCESS;
}

/* Calls MPI_Name, or MPI_Iname and MPI_Wait. */
#define EITHER(Name, Iname, ...)                                                   \
    (s->is_nonblocking ? succeeds(s, MPI_##Iname(__VA_ARGS__, &s->request)) &&     \
                             succeeds(s, MPI_Wait(&s->request, MPI_STATUS_IGNORE)) \
                       : succeeds(s, MPI_##Name(__VA_ARGS__)))

#define BLOCKS s->send, s->count, MPI_INT, s->recv, s->count, MPI_INT
#define SUMMED s->send, s->recv, s->count, MPI_INT, MPI_SUM

/* Block `block` holds the sum of block `theirs` of `ranks` ranks, from `first` on. */
static void expect_sum(const struct step *s, int block, int first, int ranks, int theirs)
{
    for (int i = 0; i < s->count; i++) {
        int sum = 0;
        for (int rank = first; rank < first + ranks; rank++)
            sum += element(rank, theirs * s->count + i);
        EXPECT(s->recv[block * s->count + i] == sum);
    }
}

static void expect_from_each(const struct step *s, int theirs)
{
    for (int rank = 0; rank < s->size; rank++)
        expect_sum(s, rank, rank, 1, theirs);
}

static int before(const struct step *s)
{
    return (s->rank + s->size - 1) % s->size;
}

static int after(const struct step *s)
{
    return (s->rank + 1) % s->size;
}

/* Collectives, each in two forms */

static void barrier(struct step *s)
{
    (void)EITHER(Barrier, Ibarrier, WORLD);
}

static void bcast(struct step *s)
{
    if (EITHER(Bcast, Ibcast, s->rank == ROOT ? s->send : s->recv, s->count, MPI_INT, ROOT,
               WORLD) &&
        s->rank != ROOT)
        expect_sum(s, 0, ROOT, 1, 0);
}

static void gather(struct step *s)
{
    if (EITHER(Gather, Igather, BLOCKS, ROOT, WORLD) && s->rank == ROOT)
        expect_from_each(s, 0);
}

static void gatherv(struct step *s)
{
    if (EITHER(Gatherv, Igatherv, s->send, s->count, MPI_INT, s->recv, s->counts, s->offsets,
               MPI_INT, ROOT, WORLD) &&
        s->rank == ROOT)
        expect_from_each(s, 0);
}

static void scatter(struct step *s)
{
    if (EITHER(Scatter, Iscatter, BLOCKS, ROOT, WORLD))
        expect_sum(s, 0, ROOT, 1, s->rank);
}

static void scatterv(struct step *s)
{
    if (EITHER(Scatterv, Iscatterv, s->send, s->counts, s->offsets, MPI_INT, s->recv, s->count,
               MPI_INT, ROOT, WORLD))
        expect_sum(s, 0, ROOT, 1, s->rank);
}

static void allgather(struct step *s)
{
    if (EITHER(Allgather, Iallgather, BLOCKS, WORLD))
        expect_from_each(s, 0);
}

static void allgatherv(struct step *s)
{
    if (EITHER(Allgatherv, Iallgatherv, s->send, s->count, MPI_INT, s->recv, s->counts, s->offsets,
               MPI_INT, WORLD))
        expect_from_each(s, 0);
}

static void alltoall(struct step *s)
{
    if (EITHER(Alltoall, Ialltoall, BLOCKS, WORLD))
        expect_from_each(s, s->rank);
}

static void alltoallv(struct step *s)
{
    if (EITHER(Alltoallv, Ialltoallv, s->send, s->counts, s->offsets, MPI_INT, s->recv, s->counts,
               s->offsets, MPI_INT, WORLD))
        expect_from_each(s, s->rank);
}

static void alltoallw(struct step *s)
{
    MPI_Datatype types[MOST_RANKS];
    for (int rank = 0; rank < s->size; rank++) {
        types[rank] = MPI_INT;
        s->offsets[rank] *= (int)sizeof(int);
    }
    if (EITHER(Alltoallw, Ialltoallw, s->send, s->counts, s->offsets, types, s->recv, s->counts,
               s->offsets, types, WORLD))
        expect_from_each(s, s->rank);
}

static void reduce(struct step *s)
{
    if (EITHER(Reduce, Ireduce, SUMMED, ROOT, WORLD) && s->rank == ROOT)
        expect_sum(s, 0, 0, s->size, 0);
}

static void allreduce(struct step *s)
{
    if (EITHER(Allreduce, Iallreduce, SUMMED, WORLD))
        expect_sum(s, 0, 0, s->size, 0);
}

static void reduce_scatter(struct step *s)
{
    if (EITHER(Reduce_scatter_block, Ireduce_scatter_block, SUMMED, WORLD))
        expect_sum(s, 0, 0, s->size, s->rank);
    if (EITHER(Reduce_scatter, Ireduce_scatter, s->send, s->recv, s->counts, MPI_INT, MPI_SUM,
               WORLD))
        expect_sum(s, 0, 0, s->size, s->rank);
}

static void scans(struct step *s)
{
    if (EITHER(Scan, Iscan, SUMMED, WORLD))
        expect_sum(s, 0, 0, s->rank + 1, 0);
    if (EITHER(Exscan, Iexscan, SUMMED, WORLD) && s->rank > 0)
        expect_sum(s, 0, 0, s->rank, 0);
}

static void neighbours(struct step *s)
{
    MPI_Comm ring;
    if (!succeeds(s, MPI_Cart_create(WORLD, 1, &s->size, &(int){true}, false, &ring)))
        return;
    if (EITHER(Neighbor_allgather, Ineighbor_allgather, BLOCKS, ring))
        expect_sum(s, 1, after(s), 1, 0);
    if (EITHER(Neighbor_alltoall, Ineighbor_alltoall, BLOCKS, ring))
        expect_sum(s, 0, before(s), 1, 1);
    MPI_Comm_free(&ring);
}

static void duplicate(struct step *s)
{
    MPI_Comm copy;
    if (!EITHER(Comm_dup, Comm_idup, WORLD, &copy))
        return;
    if (succeeds(s, MPI_Allreduce(SUMMED, copy)))
        expect_sum(s, 0, 0, s->size, 0);
    MPI_Comm_free(&copy);
}

/* The rest */

/* A rank dies with its send and receive pending. */
static void messages(struct step *s)
{
    MPI_Request receive, send;
    MPI_Irecv(s->recv, s->count, MPI_INT, before(s), 0, WORLD, &receive);
    MPI_Issend(s->send, s->count, MPI_INT, after(s), 0, WORLD, &send);
    succeeds(s, MPI_Wait(&send, MPI_STATUS_IGNORE));
    if (succeeds(s, MPI_Wait(&receive, MPI_STATUS_IGNORE)))
        expect_sum(s, 0, before(s), 1, 0);
    if (succeeds(s, MPI_Sendrecv(s->send, s->count, MPI_INT, before(s), 1, s->recv, s->count,
                                 MPI_INT, after(s), 1, WORLD, MPI_STATUS_IGNORE)))
        expect_sum(s, 0, after(s), 1, 0);
}

static void persistent(struct step *s)
{
    if (!succeeds(s, MPI_Allreduce_init(SUMMED, WORLD, MPI_INFO_NULL, &s->request)))
        return;
    MPI_Start(&s->request);
    if (succeeds(s, MPI_Wait(&s->request, MPI_STATUS_IGNORE)))
        expect_sum(s, 0, 0, s->size, 0);
    MPI_Request_free(&s->request);
}

/* Creation may succeed on some ranks only. Revoking keeps those from waiting for the others. */
static void use_if_made(struct step *s, int error, MPI_Comm *made, int first, int ranks)
{
    if (!succeeds(s, error) || *made == MPI_COMM_NULL)
        return;
    int is_revoked;
    MPI_Comm_set_errhandler(*made, MPI_ERRORS_RETURN);
    MPIX_Comm_is_revoked(WORLD, &is_revoked);
    if (is_revoked)
        MPIX_Comm_revoke(*made);
    if (succeeds(s, MPI_Allreduce(SUMMED, *made)))
        expect_sum(s, 0, first, ranks, 0);
    MPI_Comm_free(made);
}

static void group(struct step *s)
{
    MPI_Group all;
    MPI_Comm made;
    MPI_Comm_group(WORLD, &all);
    use_if_made(s, MPI_Comm_create_group(WORLD, all, 0, &made), &made, 0, s->size);
    MPI_Group_free(&all);
}

static void intercommunicator(struct step *s)
{
    MPI_Comm half, both;
    bool is_high = s->rank >= 2;
    if (!succeeds(s, MPI_Comm_split(WORLD, is_high, 0, &half)))
        return;
    use_if_made(s, MPI_Intercomm_create(half, 0, WORLD, is_high ? 0 : 2, 0, &both), &both,
                is_high ? 0 : 2, is_high ? 2 : s->size - 2);
    MPI_Comm_free(&half);
}

static void window(struct step *s)
{
    MPI_Win win;
    if (!succeeds(s,
                  MPI_Win_create(s->send, sizeof s->send, sizeof(int), MPI_INFO_NULL, WORLD, &win)))
        return;
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    if (succeeds(s, MPI_Win_lock(MPI_LOCK_EXCLUSIVE, ROOT, 0, win))) {
        bool has_got =
            succeeds(s, MPI_Get(s->recv, s->count, MPI_INT, ROOT, 0, s->count, MPI_INT, win));
        if (succeeds(s, MPI_Win_unlock(ROOT, win)) && has_got)
            expect_sum(s, 0, ROOT, 1, 0);
    }
    if (succeeds(s, MPI_Win_fence(0, win)) &&
        succeeds(s, MPI_Get(s->recv, s->count, MPI_INT, after(s), 0, s->count, MPI_INT, win)) &&
        succeeds(s, MPI_Win_fence(MPI_MODE_NOSUCCEED, win)))
        expect_sum(s, 0, after(s), 1, 0);
    EXPECT_OK(MPI_Win_free(&win));
}

bool take_step(int step, int count)
{
    static void (*const in_two_forms[])(struct step *) = {
        barrier,   bcast,          gather,   gatherv,    scatter,   scatterv,
        allgather, allgatherv,     alltoall, alltoallv,  alltoallw, reduce,
        allreduce, reduce_scatter, scans,    neighbours, duplicate};
    static void (*const others[])(struct step *) = {messages, persistent, group, intercommunicator,
                                                    window};
    enum { FORMS = 2 * sizeof in_two_forms / sizeof *in_two_forms };
    _Static_assert(STEPS == FORMS + sizeof others / sizeof *others, "STEPS counts them all");

    struct step s;
    s.rank = rank_in(WORLD);
    s.size = size_of(WORLD);
    s.count = count;
    s.is_nonblocking = step % 2;
    s.has_failed = false;
    for (int i = 0; i < s.size * count; i++) {
        s.send[i] = element(s.rank, i);
        s.recv[i] = UNTOUCHED;
    }
    for (int rank = 0; rank < s.size; rank++) {
        s.counts[rank] = count;
        s.offsets[rank] = rank * count;
    }
    (step < FORMS ? in_two_forms[step / 2] : others[step - FORMS])(&s);
    return !s.has_failed;
}
