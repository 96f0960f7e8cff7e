/* Times calls under MPI_THREAD_MULTIPLE, from one thread a rank and from two. See mpi_cell.h. */
#include <pthread.h>
#include <stdbool.h>

#include "mpi_cell.h"

/* Threads are started for each step, so a step is many calls. */
enum { MOST_THREADS = 2, CALLS_PER_STEP = 1000 };

struct caller {
    void (*call)(const struct caller *caller);
    MPI_Comm comm;
    int rank, ranks;
};

struct trial {
    struct caller callers[MOST_THREADS];
    int threads;
};

static void allreduce(const struct caller *caller)
{
    double one = 1, sum;
    MPI_Allreduce(&one, &sum, 1, MPI_DOUBLE, MPI_SUM, caller->comm);
}

static void shift(const struct caller *caller)
{
    double out = 1, in;
    int rank = caller->rank, ranks = caller->ranks;
    MPI_Sendrecv(&out, 1, MPI_DOUBLE, (rank + 1) % ranks, 0, &in, 1, MPI_DOUBLE,
                 (rank + ranks - 1) % ranks, 0, caller->comm, MPI_STATUS_IGNORE);
}

static void *make_calls(void *subject)
{
    const struct caller *caller = subject;
    for (int i = 0; i < CALLS_PER_STEP; i++)
        caller->call(caller);
    return NULL;
}

static void call_from_all(void *trial)
{
    struct trial *t = trial;
    pthread_t other;
    bool has_other = t->threads > 1;
    if (has_other && pthread_create(&other, NULL, make_calls, &t->callers[1]) != 0)
        give_up("out of threads");
    make_calls(&t->callers[0]);
    if (has_other)
        pthread_join(other, NULL);
}

/* Here the size is the number of threads, each with a communicator of its own. */
static void time_call(const char *name, void (*call)(const struct caller *caller))
{
    struct trial trial;
    for (trial.threads = 1; trial.threads <= MOST_THREADS; trial.threads++) {
        struct caller *caller = &trial.callers[trial.threads - 1];
        caller->call = call;
        MPI_Comm_dup(MPI_COMM_WORLD, &caller->comm);
        MPI_Comm_rank(caller->comm, &caller->rank);
        MPI_Comm_size(caller->comm, &caller->ranks);
        time_cell((struct cell){name, trial.threads, call_from_all, .trial = &trial});
    }
    for (int i = 0; i < MOST_THREADS; i++)
        MPI_Comm_free(&trial.callers[i].comm);
}

int main(int argc, char **argv)
{
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    if (provided != MPI_THREAD_MULTIPLE)
        give_up("this MPI does not provide MPI_THREAD_MULTIPLE");
    time_call("1000_allreduces", allreduce);
    time_call("1000_shifts", shift);
    return MPI_Finalize();
}
