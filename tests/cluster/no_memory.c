/* Fails each allocation of one process in turn. Every run must end, alike in all processes, and
 * with the right result if it succeeds. It links the library's own objects. */
#include <mpi.h>

#include <convene/cluster.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum { THREADS = 2, LARGE = 20000, WRONG_RESULT = 99 };

/* Allocations until one fails, or negative. */
static _Atomic long countdown = -1;

// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names
#define MAY_FAIL(name, parameters, arguments)                     \
    void *__real_##name parameters;                               \
    void *__wrap_##name parameters;                               \
    void *__wrap_##name parameters                                \
    {                                                             \
        return countdown-- == 0 ? NULL : __real_##name arguments; \
    }
MAY_FAIL(malloc, (size_t bytes), (bytes))
MAY_FAIL(calloc, (size_t count, size_t size), (count, size))
MAY_FAIL(reallocarray, (void *memory, size_t count, size_t size), (memory, count, size))
MAY_FAIL(aligned_alloc, (size_t alignment, size_t bytes), (alignment, bytes))
// NOLINTEND(bugprone-reserved-identifier)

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

int main(void)
{
    int level, process, refusals = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &process);
    bool has_struck = true;
    for (long allocations = 0; has_struck; allocations++) {
        countdown = process == 1 ? allocations : -1;
        int status = convene_cluster_run(THREADS, use_everything, NULL);
        int own[] = {atomic_exchange(&countdown, -1) < 0 && process == 1, status, -status}, most[3];
        MPI_Allreduce(own, most, 3, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
        has_struck = most[0];
        refusals += status != CONVENE_OK;
        if (most[1] != -most[2] || (status && (!has_struck || status != CONVENE_ERR_NO_MEMORY))) {
            fprintf(stderr, "after %ld allocations, process %d got %d: %s\n", allocations, process,
                    status, convene_error_message());
            return EXIT_FAILURE;
        }
    }
    MPI_Finalize();
    return refusals > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
