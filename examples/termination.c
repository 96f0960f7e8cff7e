/* Termination detection by counting, with a race in it. docs/tutorial.md finds and mends it.
 *
 * Workers pass tasks on to each other. Rank 0 counts those that are open, and stops everybody when
 * none is. Run it on three ranks or more. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { TASKS = 4, COORDINATOR = 0 };
enum { TAG_TASK, TAG_COUNT, TAG_STOP };

static int coordinate(int ranks)
{
    int tasks_left = TASKS, open = 1, finished = 0, change;
    MPI_Send(&tasks_left, 1, MPI_INT, 1, TAG_TASK, MPI_COMM_WORLD);
    while (open > 0) {
        MPI_Recv(&change, 1, MPI_INT, MPI_ANY_SOURCE, TAG_COUNT, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        open += change;
        finished += change < 0;
    }
    if (finished != TASKS) {
        fprintf(stderr, "stopped after %d of %d tasks\n", finished, TASKS);
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    }
    for (int worker = 1; worker < ranks; worker++)
        MPI_Send(NULL, 0, MPI_INT, worker, TAG_STOP, MPI_COMM_WORLD);
    return finished;
}

static void work(int next_worker)
{
    const int opened = +1, closed = -1;
    for (;;) {
        int tasks_left;
        MPI_Status status;
        MPI_Recv(&tasks_left, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
        if (status.MPI_TAG == TAG_STOP)
            return;
        if (--tasks_left > 0) {
            MPI_Send(&opened, 1, MPI_INT, COORDINATOR, TAG_COUNT, MPI_COMM_WORLD);
            MPI_Send(&tasks_left, 1, MPI_INT, next_worker, TAG_TASK, MPI_COMM_WORLD);
        }
        MPI_Send(&closed, 1, MPI_INT, COORDINATOR, TAG_COUNT, MPI_COMM_WORLD);
    }
}

int main(int argc, char **argv)
{
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (ranks < 3) {
        fputs("termination: needs at least 3 ranks\n", stderr);
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    }
    if (rank == COORDINATOR)
        printf("%d tasks done\n", coordinate(ranks));
    else
        work(rank % (ranks - 1) + 1);
    MPI_Finalize();
    return EXIT_SUCCESS;
}
