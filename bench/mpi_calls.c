/* Times the forms of a call that driver.c leaves out: in place, on a part of the ranks, persistent,
 * along a topology, many at a time and behind a long queue. See mpi_cell.h. */
#include "mpi_cell.h"

enum { WINDOW = 64, STRAY_TAG = 1, LONG_QUEUE = 100000 };
static const int sizes[] = {8, 1024, 65536};

struct trial {
    int rank, ranks, bytes;
    MPI_Comm ring, half;
    int ends[2];
    void *send, *recv;
    MPI_Request requests[WINDOW];
    MPI_Status statuses[WINDOW];
    int request_count;
};

static int doubles_of(const struct trial *t)
{
    return t->bytes / (int)sizeof(double);
}

static void *block_of(const struct trial *t, void *buffer, int index)
{
    return (char *)buffer + (ptrdiff_t)index * t->bytes;
}

/* Communicators */

static void split(void *trial)
{
    const struct trial *t = trial;
    MPI_Comm part;
    MPI_Comm_split(MPI_COMM_WORLD, t->rank % 2, -t->rank, &part);
    MPI_Comm_free(&part);
}

static void duplicate_and_use(void *trial)
{
    (void)trial;
    MPI_Comm copy;
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    MPI_Barrier(copy);
    MPI_Comm_free(&copy);
}

static void allreduce_in_halves(void *trial)
{
    const struct trial *t = trial;
    MPI_Allreduce(t->send, t->recv, doubles_of(t), MPI_DOUBLE, MPI_SUM, t->half);
}

/* In place */

static void allreduce_in_place(void *trial)
{
    const struct trial *t = trial;
    MPI_Allreduce(MPI_IN_PLACE, t->recv, doubles_of(t), MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

static void allgather_in_place(void *trial)
{
    const struct trial *t = trial;
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_BYTE, t->recv, t->bytes, MPI_BYTE, MPI_COMM_WORLD);
}

static void alltoall_in_place(void *trial)
{
    const struct trial *t = trial;
    MPI_Alltoall(MPI_IN_PLACE, 0, MPI_BYTE, t->recv, t->bytes, MPI_BYTE, MPI_COMM_WORLD);
}

/* Halos */

static void halo_by_neighbours(void *trial)
{
    const struct trial *t = trial;
    MPI_Neighbor_alltoall(t->send, t->bytes, MPI_BYTE, t->recv, t->bytes, MPI_BYTE, t->ring);
}

static void halo_by_messages(void *trial)
{
    struct trial *t = trial;
    for (int i = 0; i < 2; i++)
        MPI_Irecv(block_of(t, t->recv, i), t->bytes, MPI_BYTE, t->ends[i], !i, t->ring,
                  &t->requests[i]);
    for (int i = 0; i < 2; i++)
        MPI_Isend(block_of(t, t->send, i), t->bytes, MPI_BYTE, t->ends[i], i, t->ring,
                  &t->requests[2 + i]);
    MPI_Waitall(4, t->requests, t->statuses);
}

/* Persistent requests */

static void plan_allreduce(void *trial)
{
    struct trial *t = trial;
    t->request_count = 1;
    MPI_Allreduce_init(t->send, t->recv, doubles_of(t), MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD,
                       MPI_INFO_NULL, t->requests);
}

static void plan_shift(void *trial)
{
    struct trial *t = trial;
    t->request_count = 2;
    MPI_Recv_init(t->recv, t->bytes, MPI_BYTE, t->ends[0], 0, t->ring, &t->requests[0]);
    MPI_Send_init(t->send, t->bytes, MPI_BYTE, t->ends[1], 0, t->ring, &t->requests[1]);
}

static void run_plan(void *trial)
{
    struct trial *t = trial;
    MPI_Startall(t->request_count, t->requests);
    MPI_Waitall(t->request_count, t->requests, t->statuses);
}

static void free_plan(void *trial)
{
    struct trial *t = trial;
    for (int i = 0; i < t->request_count; i++)
        MPI_Request_free(&t->requests[i]);
}

/* Messages */

/* Each even rank sends WINDOW messages to the next, which acknowledges them together. */
static void send_window(void *trial)
{
    struct trial *t = trial;
    int peer = t->rank ^ 1;
    if (peer == t->ranks)
        return;
    for (int i = 0; i < WINDOW; i++)
        if (t->rank < peer)
            MPI_Isend(t->send, t->bytes, MPI_BYTE, peer, 0, t->ring, &t->requests[i]);
        else
            MPI_Irecv(block_of(t, t->recv, i), t->bytes, MPI_BYTE, peer, 0, t->ring,
                      &t->requests[i]);
    MPI_Waitall(WINDOW, t->requests, t->statuses);
    if (t->rank < peer)
        MPI_Recv(NULL, 0, MPI_BYTE, peer, 0, t->ring, t->statuses);
    else
        MPI_Send(NULL, 0, MPI_BYTE, peer, 0, t->ring);
}

static void shift(void *trial)
{
    struct trial *t = trial;
    MPI_Sendrecv(t->send, 8, MPI_BYTE, t->ends[1], 0, t->recv, 8, MPI_BYTE, t->ends[0], 0, t->ring,
                 t->statuses);
}

/* Here the size is how many other messages wait at each rank. */
static void time_matching(struct trial *t, int waiting)
{
    for (int i = 0; i < waiting; i++)
        MPI_Send(NULL, 0, MPI_BYTE, t->ends[1], STRAY_TAG, t->ring);
    time_cell((struct cell){"matching", waiting, shift, .trial = t});
    for (int i = 0; i < waiting; i++)
        MPI_Recv(NULL, 0, MPI_BYTE, t->ends[0], STRAY_TAG, t->ring, t->statuses);
}

static const struct cell sized_cells[] = {
    {"allreduce_halves", .step = allreduce_in_halves},
    {"allreduce_in_place", .step = allreduce_in_place},
    {"allgather_in_place", .step = allgather_in_place},
    {"alltoall_in_place", .step = alltoall_in_place},
    {"allreduce_persistent", .step = run_plan, .open = plan_allreduce, .close = free_plan},
    {"shift_persistent", .step = run_plan, .open = plan_shift, .close = free_plan},
    {"halo_neighbours", .step = halo_by_neighbours},
    {"halo_messages", .step = halo_by_messages},
    {"window_of_64", .step = send_window},
};

int main(int argc, char **argv)
{
    struct trial trial;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &trial.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &trial.ranks);
    MPI_Cart_create(MPI_COMM_WORLD, 1, &trial.ranks, &(int){1}, 0, &trial.ring);
    MPI_Cart_shift(trial.ring, 0, 1, &trial.ends[0], &trial.ends[1]);
    MPI_Comm_split(MPI_COMM_WORLD, trial.ranks > 2 && trial.rank % 2, 0, &trial.half);

    time_cell((struct cell){"split", 0, split, .trial = &trial});
    time_cell((struct cell){"dup_barrier", 0, duplicate_and_use, .trial = &trial});
    for (size_t size = 0; size < sizeof sizes / sizeof *sizes; size++) {
        trial.bytes = sizes[size];
        trial.send = allocate(2, (size_t)trial.bytes);
        trial.recv = allocate((size_t)trial.ranks + WINDOW, (size_t)trial.bytes);
        memset(trial.send, 1, 2 * (size_t)trial.bytes); /* fresh pages would all be one page */
        for (size_t i = 0; i < sizeof sized_cells / sizeof *sized_cells; i++) {
            struct cell cell = sized_cells[i];
            cell.size = trial.bytes;
            cell.trial = &trial;
            time_cell(cell);
        }
        if (size == 0) {
            time_matching(&trial, 0);
            time_matching(&trial, LONG_QUEUE);
        }
        free(trial.send);
        free(trial.recv);
    }
    MPI_Comm_free(&trial.half);
    MPI_Comm_free(&trial.ring);
    return MPI_Finalize();
}
