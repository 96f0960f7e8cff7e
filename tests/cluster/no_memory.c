/* Fails each allocation of one process in turn. Every run must end, alike in all processes, with
 * no leak, and with the right result if it succeeds. It links the library's own objects. */
#include <mpi.h>

#include <convene/cluster.h>
#include <stdio.h>
#include <stdlib.h>

#include "support/shortage.h"

enum { THREADS = 2, LARGE = 20000, WRONG_RESULT = 99 };

static int use_everything(convene_comm *world, void *unused)
{
    (void)unused;
    static int buffers[THREADS][2][LARGE];
    int *own = buffers[convene_rank(world) % THREADS][0], *got = own + LARGE;
    convene_comm *comm;
    int error = convene_split(world, 0, convene_rank(world) % THREADS, &comm);
    if (error)
        return error;
    int rank = convene_rank(comm), size = convene_size(comm), before = (rank + size - 1) % size;
    for (size_t count = 1; count <= LARGE; count *= LARGE) {
        own[count - 1] = rank;
        got[count - 1] = -1;
        error = convene_sendrecv(comm, own, count, (rank + 1) % size, got, count, before,
                                 CONVENE_INT32, 0, NULL);
        if (error || got[count - 1] != before)
            return error ? error : WRONG_RESULT;
        error = convene_reduce(comm, own, got, count, CONVENE_INT32, CONVENE_SUM, 0);
        if (error || (rank == 0 && got[count - 1] != size * (size - 1) / 2))
            return error ? error : WRONG_RESULT;
    }
    return 0;
}

static int run(void *unused)
{
    return convene_cluster_run(THREADS, use_everything, unused);
}

int main(void)
{
    int level, process, refusals = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &process);
    bool has_struck = true;
    for (long attempt = 1; has_struck; attempt++) {
        struct shortage shortage = {.attempt = process == 1 ? attempt : 0};
        struct shortage_outcome outcome = shortage_run(shortage, run, NULL);
        int status = outcome.result, most[3];
        int own[] = {process == 1 && outcome.has_struck, status, -status};
        MPI_Allreduce(own, most, 3, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
        has_struck = most[0];
        bool is_refused =
            has_struck && (status == CONVENE_ERR_NO_MEMORY || status == CONVENE_ERR_NO_THREADS);
        refusals += is_refused;
        if (most[1] != -most[2] || (status && !is_refused) || outcome.leaked_blocks) {
            fprintf(stderr, "at attempt %ld, process %d got %d and leaked %ld blocks\n", attempt,
                    process, status, outcome.leaked_blocks);
            return EXIT_FAILURE;
        }
    }
    MPI_Finalize();
    return refusals > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
