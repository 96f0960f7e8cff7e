/* Times derived datatypes and one-sided operations on two ranks. See mpi_cell.h. */
#include <stdint.h>

#include "mpi_cell.h"

enum { MOST_DOUBLES = 1 << 17, ROOM = 3 * MOST_DOUBLES };
static const int counts[] = {1, 128, 8192, MOST_DOUBLES};

/* How the doubles lie: in a row, one in two, eight in sixteen, or with uneven gaps. */
enum shape { SINGLE, ROW, VECTOR, BLOCKS, INDEXED };

struct trial {
    const struct operation *operation;
    int rank;
    double *send, *recv, *exposed;
    int count;
    MPI_Datatype type;
    MPI_Win win;
    MPI_Group other;
};

struct operation {
    const char *name;
    void (*step)(const struct trial *trial);
    enum shape shape;
    int is_flushed; /* rank 0 alone steps, under a lock, and flushes after each */
};

static void round_trip(const struct trial *t)
{
    if (t->rank == 0)
        MPI_Send(t->send, t->count, t->type, 1, 0, MPI_COMM_WORLD);
    MPI_Recv(t->recv, t->count, t->type, !t->rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (t->rank == 1)
        MPI_Send(t->send, t->count, t->type, 0, 0, MPI_COMM_WORLD);
}

static void pack_and_unpack(const struct trial *t)
{
    int room = ROOM * sizeof(double), packed = 0, unpacked = 0;
    MPI_Pack(t->send, t->count, t->type, t->recv, room, &packed, MPI_COMM_WORLD);
    MPI_Unpack(t->recv, packed, &unpacked, t->send, t->count, t->type, MPI_COMM_WORLD);
}

static void put(const struct trial *t)
{
    MPI_Put(t->send, t->count, t->type, !t->rank, 0, t->count, t->type, t->win);
}

static void get(const struct trial *t)
{
    MPI_Get(t->recv, t->count, t->type, 1, 0, t->count, t->type, t->win);
}

static void accumulate(const struct trial *t)
{
    MPI_Accumulate(t->send, t->count, t->type, 1, 0, t->count, t->type, MPI_SUM, t->win);
}

static void fetch_and_add(const struct trial *t)
{
    static int64_t one = 1, before;
    MPI_Fetch_and_op(&one, &before, MPI_INT64_T, 1, 0, MPI_SUM, t->win);
}

static void compare_and_swap(const struct trial *t)
{
    static int64_t one = 1, zero = 0, before;
    MPI_Compare_and_swap(&one, &zero, &before, MPI_INT64_T, 1, 0, t->win);
}

static void put_with_lock(const struct trial *t)
{
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, !t->rank, 0, t->win);
    put(t);
    MPI_Win_unlock(!t->rank, t->win);
}

static void put_with_fences(const struct trial *t)
{
    MPI_Win_fence(MPI_MODE_NOPRECEDE, t->win);
    put(t);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, t->win);
}

/* The target then reads each cache line, as a program would. */
static void put_and_read(const struct trial *t)
{
    put_with_fences(t);
    for (int i = 0; i < t->count; i += 8)
        (void)((volatile double *)t->exposed)[i];
}

static void put_with_post(const struct trial *t)
{
    MPI_Win_post(t->other, 0, t->win);
    MPI_Win_start(t->other, 0, t->win);
    put(t);
    MPI_Win_complete(t->win);
    MPI_Win_wait(t->win);
}

/* Both ranks draw from one counter. */
static void contend(const struct trial *t)
{
    MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, t->win);
    fetch_and_add(t);
    MPI_Win_unlock(1, t->win);
}

static const struct operation operations[] = {
    {"send_vector", round_trip, VECTOR, 0},
    {"send_blocks", round_trip, BLOCKS, 0},
    {"send_indexed", round_trip, INDEXED, 0},
    {"pack_vector", pack_and_unpack, VECTOR, 0},
    {"pack_indexed", pack_and_unpack, INDEXED, 0},
    {"put", put, ROW, 1},
    {"put_vector", put, VECTOR, 1},
    {"get", get, ROW, 1},
    {"accumulate", accumulate, ROW, 1},
    {"accumulate_vector", accumulate, VECTOR, 1},
    {"fetch_and_op", fetch_and_add, SINGLE, 1},
    {"compare_and_swap", compare_and_swap, SINGLE, 1},
    {"put_lock", put_with_lock, SINGLE, 0},
    {"put_fence", put_with_fences, SINGLE, 0},
    {"put_read", put_and_read, ROW, 0},
    {"put_post", put_with_post, SINGLE, 0},
    {"shared_counter", contend, SINGLE, 0},
};

static MPI_Datatype type_with_gaps(enum shape shape, int doubles)
{
    MPI_Datatype type;
    if (shape == INDEXED) {
        int *places = allocate((size_t)doubles, sizeof *places);
        for (unsigned i = 1; i < (unsigned)doubles; i++)
            places[i] = places[i - 1] + 1 + (int)(i * i * 2654435761U >> 16) % 3;
        MPI_Type_create_indexed_block(doubles, 1, places, MPI_DOUBLE, &type);
        free(places);
    } else {
        int block = shape == BLOCKS ? 8 : 1;
        MPI_Type_vector(doubles / block, block, 2 * block, MPI_DOUBLE, &type);
    }
    MPI_Type_commit(&type);
    return type;
}

static void step_together(void *trial)
{
    const struct trial *t = trial;
    t->operation->step(t);
}

static void lock(void *trial)
{
    MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, ((const struct trial *)trial)->win);
}

static void step_and_flush(void *trial)
{
    const struct trial *t = trial;
    if (t->rank == 0) {
        t->operation->step(t);
        MPI_Win_flush(1, t->win);
    }
}

static void unlock(void *trial)
{
    MPI_Win_unlock(1, ((const struct trial *)trial)->win);
}

static void time_operation(struct trial trial, int doubles)
{
    enum shape shape = trial.operation->shape;
    int has_gaps = shape != SINGLE && shape != ROW;
    if (doubles == 1 ? has_gaps : shape == SINGLE)
        return;
    trial.count = has_gaps ? 1 : doubles;
    trial.type = has_gaps ? type_with_gaps(shape, doubles) : MPI_DOUBLE;
    struct cell cell = {trial.operation->name, doubles * (long)sizeof(double), step_together,
                        .trial = &trial};
    if (trial.operation->is_flushed)
        cell = (struct cell){cell.name, cell.size, step_and_flush, &trial, lock, unlock};
    time_cell(cell);
    if (has_gaps)
        MPI_Type_free(&trial.type);
}

int main(int argc, char **argv)
{
    struct trial trial = {0};
    int ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &trial.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (ranks != 2)
        give_up("this one takes two ranks");

    MPI_Group world;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_excl(world, 1, &trial.rank, &trial.other);
    MPI_Win_allocate(ROOM * sizeof(double), sizeof(double), MPI_INFO_NULL, MPI_COMM_WORLD,
                     &trial.exposed, &trial.win);
    trial.send = allocate(ROOM, sizeof(double));
    trial.recv = allocate(ROOM, sizeof(double));
    for (int i = 0; i < ROOM; i++)
        trial.send[i] = trial.recv[i] = trial.exposed[i] = i;

    for (size_t i = 0; i < sizeof operations / sizeof *operations; i++) {
        trial.operation = &operations[i];
        for (size_t size = 0; size < sizeof counts / sizeof *counts; size++)
            time_operation(trial, counts[size]);
    }

    free(trial.send);
    free(trial.recv);
    MPI_Win_free(&trial.win);
    MPI_Group_free(&trial.other);
    MPI_Group_free(&world);
    MPI_Finalize();
    return EXIT_SUCCESS;
}
