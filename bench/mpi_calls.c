/* Times making communicators, a halo by neighbour collective and by messages, and matching in a
 * long queue, in standard MPI. Any MPI builds it: mpicc -O3 mpi_calls.c. It prints the operation,
 * ranks, a size and microseconds, between tabs. */
#include <mpi.h>
#include <stdio.h>

#include "measure.h"

enum { MOST_DOUBLES = 8192, STRAY_TAG = 1 };
static const double seconds_per_cell = 0.05;

struct trial {
    void (*step)(struct trial *trial);
    int rank, ranks, size;
    MPI_Comm ring;
    int ends[2];
    double send[2][MOST_DOUBLES], recv[2][MOST_DOUBLES];
};

static void split(struct trial *t)
{
    MPI_Comm part;
    MPI_Comm_split(MPI_COMM_WORLD, t->rank % 2, -t->rank, &part);
    MPI_Comm_free(&part);
}

static void duplicate_and_use(struct trial *t)
{
    (void)t;
    MPI_Comm copy;
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    MPI_Barrier(copy);
    MPI_Comm_free(&copy);
}

static void halo_by_neighbours(struct trial *t)
{
    MPI_Neighbor_alltoall(t->send, t->size, MPI_BYTE, t->recv, t->size, MPI_BYTE, t->ring);
}

static void halo_by_messages(struct trial *t)
{
    MPI_Request requests[4];
    for (int i = 0; i < 2; i++)
        MPI_Irecv(t->recv[i], t->size, MPI_BYTE, t->ends[i], !i, t->ring, &requests[i]);
    for (int i = 0; i < 2; i++)
        MPI_Isend(t->send[i], t->size, MPI_BYTE, t->ends[i], i, t->ring, &requests[2 + i]);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
}

static void shift(struct trial *t)
{
    MPI_Sendrecv(t->send[0], 1, MPI_DOUBLE, t->ends[1], 0, t->recv[0], 1, MPI_DOUBLE, t->ends[0], 0,
                 t->ring, MPI_STATUS_IGNORE);
}

static struct timing run_batch(void *subject, long calls)
{
    struct trial *trial = subject;
    MPI_Barrier(MPI_COMM_WORLD);
    double start = now();
    for (long i = 0; i < calls; i++)
        trial->step(trial);
    double seconds = now() - start;
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return (struct timing){seconds, seconds};
}

static void measure(struct trial *trial, const char *name, void (*step)(struct trial *), int size)
{
    trial->step = step;
    trial->size = size;
    double microseconds = median_microseconds(run_batch, trial, seconds_per_cell);
    if (trial->rank == 0)
        printf("%s\t%d\t%d\t%.4g\n", name, trial->ranks, size, microseconds);
}

/* Here the size is how many other messages wait at each rank. */
static void measure_matching(struct trial *t, int waiting)
{
    for (int i = 0; i < waiting; i++)
        MPI_Send(NULL, 0, MPI_BYTE, t->ends[1], STRAY_TAG, t->ring);
    measure(t, "matching", shift, waiting);
    for (int i = 0; i < waiting; i++)
        MPI_Recv(NULL, 0, MPI_BYTE, t->ends[0], STRAY_TAG, t->ring, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    static struct trial trial;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &trial.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &trial.ranks);
    MPI_Cart_create(MPI_COMM_WORLD, 1, &trial.ranks, &(int){1}, 0, &trial.ring);
    MPI_Cart_shift(trial.ring, 0, 1, &trial.ends[0], &trial.ends[1]);

    measure(&trial, "split", split, 0);
    measure(&trial, "dup_barrier", duplicate_and_use, 0);
    static const int sizes[] = {8, 1024, sizeof trial.send[0]};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        measure(&trial, "halo_neighbours", halo_by_neighbours, sizes[i]);
        measure(&trial, "halo_messages", halo_by_messages, sizes[i]);
    }
    measure_matching(&trial, 0);
    measure_matching(&trial, 100000);
    MPI_Comm_free(&trial.ring);
    return MPI_Finalize();
}
