/* Mistakes with messages, collectives and handles. */
#include <pthread.h>
#include <unistd.h>

#include "check/program.h"

/* Deadlock, and ranks that have gone */

PROGRAM(deadlock_ignores_the_error_handler, FAILS, "ranks 0-2: waiting in MPI_Sendrecv",
        "rank 0 -> 1 -> 2 -> 0", "count 1 of MPI_INT from rank 1 with tag 2", "but for its tag")
{
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Sendrecv(data, 1, MPI_INT, PREVIOUS, 1, data + 1, 1, MPI_INT, NEXT, 2, WORLD,
                 MPI_STATUS_IGNORE);
}

PROGRAM(deadlock_in_a_request_of_two_halves, FAILS, "waiting in MPI_Wait", "MPI_Isendrecv")
{
    MPI_Request request;
    MPI_Isendrecv(data, 1, MPI_INT, NEXT, 1, data + 1, 1, MPI_INT, NEXT, 2, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

PROGRAM(deadlock_in_detaching_a_buffer, FAILS, "waiting in MPI_Buffer_detach",
        "so receive before it")
{
    enum { LARGE = 1 << 16, ROOM = LARGE + MPI_BSEND_OVERHEAD };
    static char message[LARGE], rooms[RANKS][ROOM];
    MPI_Buffer_attach(rooms[rank], ROOM);
    MPI_Bsend(message, LARGE, MPI_CHAR, NEXT, 0, WORLD);
    MPI_Buffer_detach(&(void *){NULL}, data);
}

PROGRAM(deadlock_between_locks, FAILS, "ranks 0-2: waiting in MPI_Win_lock", "locks in one order")
{
    MPI_Win win;
    MPI_Win_create(data, sizeof *data, 1, MPI_INFO_NULL, WORLD, &win);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, win);
    MPI_Barrier(WORLD);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, NEXT, 0, win);
}

PROGRAM(bcast_on_the_root_alone, FAILS, "bcast with count 1 of MPI_INT, root 0",
        "reached MPI_Finalize")
{
    if (rank == 0)
        MPI_Bcast(data, 1, MPI_INT, 0, WORLD);
}

PROGRAM(bcast_taken_for_a_send, FAILS, "a send or receive cannot stand in")
{
    if (rank == 0)
        MPI_Bcast(data, 1, MPI_INT, 0, WORLD);
    else
        MPI_Recv(data, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
}

PROGRAM(receives_from_every_rank_and_itself, FAILS, "rank 0 -> 0", "a rank waits for itself")
{
    for (int source = 0; rank == 0 && source < RANKS; source++)
        MPI_Recv(data, 1, MPI_INT, source, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Send(data, 1, MPI_INT, 0, 0, WORLD);
}

PROGRAM(sends_before_receives, FAILS_STRICT, "rank 0 -> 1 -> 2 -> 0",
        "only while messages are buffered")
{
    MPI_Send(data, 1, MPI_INT, NEXT, 0, WORLD);
    MPI_Recv(data, 1, MPI_INT, PREVIOUS, 0, WORLD, MPI_STATUS_IGNORE);
}

PROGRAM(root_leaves_a_bcast_early, FAILS_STRICT, "leaves the collective early")
{
    if (rank == 1)
        MPI_Recv(data, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Bcast(data, 1, MPI_INT, 0, WORLD);
    if (rank == 0)
        MPI_Send(data, 1, MPI_INT, 1, 0, WORLD);
}

/* Threads */

static void *send_late(void *rank)
{
    usleep(20000);
    MPI_Send(NULL, 0, MPI_INT, (*(int *)rank + 1) % RANKS, 0, WORLD);
    return NULL;
}

static void *end_late(void *arg)
{
    usleep(20000);
    return arg;
}

static pthread_t start_thread(void *(*run)(void *), void *arg)
{
    pthread_t thread;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &(int){0});
    ck_assert(pthread_create(&thread, NULL, run, arg) == 0);
    return thread;
}

PROGRAM(another_thread_may_still_send, PASSES, NULL)
{
    pthread_t thread = start_thread(send_late, &rank);
    MPI_Recv(NULL, 0, MPI_INT, PREVIOUS, 0, WORLD, MPI_STATUS_IGNORE);
    pthread_join(thread, NULL);
}

PROGRAM(the_other_thread_ends_without_sending, FAILS, "ranks 0-2: waiting in MPI_Recv")
{
    pthread_detach(start_thread(end_late, NULL));
    MPI_Recv(NULL, 0, MPI_INT, PREVIOUS, 0, WORLD, MPI_STATUS_IGNORE);
}

/* Disagreement */

PROGRAM(counts_differ, FAILS, "ranks 0-1 called allreduce with count 1 of MPI_INT",
        "rank 2 called allreduce with count 2")
{
    MPI_Allreduce(MPI_IN_PLACE, data, 1 + rank / 2, MPI_INT, MPI_SUM, WORLD);
}

PROGRAM(gather_given_the_total, FAILS, "sends count 2 of", "expects count 6 of", "per rank")
{
    MPI_Gather(data, 2, MPI_INT, data + 2, 2 * RANKS, MPI_INT, 0, WORLD);
}

PROGRAM(reduce_in_place_on_every_rank, FAILS, "only the root (rank 0) may pass MPI_IN_PLACE")
{
    MPI_Reduce(MPI_IN_PLACE, data, 1, MPI_INT, MPI_SUM, 0, WORLD);
}

PROGRAM(dup_against_split, FAILS, "which function makes")
{
    MPI_Comm comm;
    rank == 0 ? MPI_Comm_dup(WORLD, &comm) : MPI_Comm_split(WORLD, 0, 0, &comm);
}

PROGRAM(grids_differ, FAILS, "ranks disagree on the grid")
{
    MPI_Comm comm;
    MPI_Cart_create(WORLD, 1, (int[]){RANKS}, (int[]){rank == 1}, 0, &comm);
}

PROGRAM(groups_differ, FAILS, "ranks disagree on the group")
{
    MPI_Comm comm;
    MPI_Group all, pair;
    MPI_Comm_group(WORLD, &all);
    MPI_Group_incl(all, 2, (int[]){rank, NEXT}, &pair);
    MPI_Comm_create(WORLD, pair, &comm);
}

PROGRAM(blocking_against_nonblocking, FAILS, "rank 0 called nonblocking barrier")
{
    MPI_Request request = MPI_REQUEST_NULL;
    rank == 0 ? MPI_Ibarrier(WORLD, &request) : MPI_Barrier(WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void pass_on(int rank, int *data, int count, MPI_Datatype type)
{
    if (rank == 0)
        MPI_Send(data, 2, MPI_INT, 1, 5, WORLD);
    if (rank == 1)
        MPI_Recv(data, count, type, 0, 5, WORLD, MPI_STATUS_IGNORE);
}

PROGRAM(truncated, FAILS, "MPI_ERR_TRUNCATE", "rank 0 sent 8 bytes with tag 5", "room for only 4")
{
    pass_on(rank, data, 1, MPI_INT);
}

PROGRAM(integers_received_as_floats, FAILS, "of MPI_INT", "as MPI_FLOAT")
{
    pass_on(rank, data, 2, MPI_FLOAT);
}

PROGRAM(integers_received_as_bytes, FAILS_STRICT, "of MPI_INT", "as MPI_BYTE")
{
    pass_on(rank, data, 8, MPI_BYTE);
}

PROGRAM(integers_received_as_packed, PASSES, NULL)
{
    pass_on(rank, data, 8, MPI_PACKED);
}

PROGRAM(types_that_are_alike_only_here, FAILS_STRICT, "MPI_INT32_T")
{
    MPI_Bcast(data, 1, rank ? MPI_INT : MPI_INT32_T, 0, WORLD);
}

/* Buffers */

/* Two receives into every other integer, the second starting at `offset`, and a change at `spot`.
 */
static void receive_strided(int rank, int *data, int offset, int spot)
{
    MPI_Datatype strided;
    MPI_Request requests[2];
    MPI_Type_vector(3, 1, 2, MPI_INT, &strided);
    MPI_Type_commit(&strided);
    MPI_Irecv(data, 1, strided, PREVIOUS, 0, WORLD, &requests[0]);
    MPI_Irecv(data + offset, 1, strided, PREVIOUS, 0, WORLD, &requests[1]);
    MPI_Type_free(&strided);
    data[spot] = 1;
    for (int i = 0; i < 2; i++)
        MPI_Send(data + 12, 3, MPI_INT, NEXT, 0, WORLD);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

PROGRAM(strided_receives_interleave, PASSES, NULL)
{
    receive_strided(rank, data, 3, 1);
}

PROGRAM(strided_receives_overlap, FAILS_STRICT, "overlaps one that MPI_Irecv")
{
    receive_strided(rank, data, 4, 1);
}

PROGRAM(strided_receive_is_written, FAILS_STRICT, "given to MPI_Irecv", "before MPI_Waitall")
{
    receive_strided(rank, data, 3, 7);
}

PROGRAM(send_buffer_is_rewritten, FAILS_STRICT, "given to MPI_Isend", "before MPI_Wait")
{
    MPI_Request request;
    MPI_Isend(data, 1, MPI_INT, NEXT, 0, WORLD, &request);
    MPI_Recv(data + 1, 1, MPI_INT, PREVIOUS, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Barrier(WORLD);
    data[0] = 1;
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

PROGRAM(result_of_a_pending_collective_is_written, FAILS_STRICT, "given to MPI_Iallreduce")
{
    MPI_Request request = MPI_REQUEST_NULL;
    for (int first = 0; first < RANKS; first++) { /* before the collective can write */
        if (rank == first) {
            MPI_Iallreduce(data, data + 1, 1, MPI_INT, MPI_SUM, WORLD, &request);
            data[1] += rank == 0;
        }
        MPI_Sendrecv(NULL, 0, MPI_INT, NEXT, 0, NULL, 0, MPI_INT, PREVIOUS, 0, WORLD,
                     MPI_STATUS_IGNORE);
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void send_ready(int rank, bool is_ready)
{
    MPI_Request requests[2];
    for (int step = 0; step < 2; step++) {
        if (step == is_ready)
            MPI_Irsend(NULL, 0, MPI_INT, NEXT, 0, WORLD, &requests[0]);
        else
            MPI_Irecv(NULL, 0, MPI_INT, PREVIOUS, 0, WORLD, &requests[1]);
        MPI_Barrier(WORLD);
    }
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

PROGRAM(ready_send_comes_first, FAILS_STRICT, "MPI_Irsend", "began before this receive")
{
    send_ready(rank, false);
}

PROGRAM(ready_send_comes_second, PASSES, NULL)
{
    send_ready(rank, true);
    send_ready(rank, true);
}

PROGRAM(a_freed_send_gives_its_buffer_back, PASSES, NULL)
{
    MPI_Request request;
    MPI_Isend(data, 1, MPI_INT, NEXT, 0, WORLD, &request);
    MPI_Request_free(&request);
    MPI_Recv(data + 1, 1, MPI_INT, PREVIOUS, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Barrier(WORLD);
    MPI_Bcast(data, 1, MPI_INT, 0, WORLD);
}

PROGRAM(sendrecv_with_one_buffer, FAILS_STRICT, "MPI_Sendrecv_replace")
{
    MPI_Sendrecv(data, 1, MPI_INT, NEXT, 0, data, 1, MPI_INT, PREVIOUS, 0, WORLD,
                 MPI_STATUS_IGNORE);
}

/* Leftovers */

PROGRAM(request_never_completed, WARNS, "ranks 0-2: the request from MPI_Irecv", "with tag 8")
{
    MPI_Request request;
    MPI_Irecv(NULL, 0, MPI_INT, PREVIOUS, 8, WORLD, &request);
}

PROGRAM(receive_is_freed_instead, FAILS_STRICT, "the receive from MPI_Irecv", "still active")
{
    MPI_Request request;
    MPI_Irecv(data, 1, MPI_INT, PREVIOUS, 8, WORLD, &request);
    MPI_Request_free(&request);
}

PROGRAM(receive_is_cancelled_and_freed, PASSES, NULL)
{
    MPI_Request request;
    MPI_Irecv(data, 1, MPI_INT, PREVIOUS, 8, WORLD, &request);
    MPI_Cancel(&request);
    MPI_Request_free(&request);
}

PROGRAM(handles_never_freed, FAILS_STRICT, "the communicator from MPI_Comm_dup",
        "the datatype from MPI_Type_contiguous")
{
    MPI_Comm comm;
    MPI_Datatype type;
    MPI_Comm_dup(WORLD, &comm);
    MPI_Type_contiguous(2, MPI_INT, &type);
}

// NOLINTNEXTLINE(readability-non-const-parameter): MPI_Comm_errhandler_function
static void ignore_error(MPI_Comm *comm, int *code, ...)
{
    (void)comm, (void)code;
}

PROGRAM(freed_handles_are_still_in_use, PASSES, NULL)
{
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(ignore_error, &handler);
    MPI_Comm_set_errhandler(WORLD, handler);
    MPI_Errhandler_free(&handler);

    int key;
    MPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, MPI_TYPE_NULL_DELETE_FN, &key, NULL);
    MPI_Type_set_attr(MPI_INT, key, data);
    MPI_Type_free_keyval(&key);

    MPI_Datatype type;
    MPI_Request request;
    MPI_Type_contiguous(2, MPI_INT, &type);
    MPI_Type_commit(&type);
    MPI_Issend(data, 1, type, NEXT, 0, WORLD, &request);
    MPI_Request_free(&request);
    MPI_Type_free(&type);
    MPI_Barrier(WORLD);
    MPI_Recv(data + 2, 2, MPI_INT, PREVIOUS, 0, WORLD, MPI_STATUS_IGNORE);
}

PROGRAM(message_never_received, FAILS_STRICT, "the message from MPI_Bsend", "never received")
{
    MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
    MPI_Bsend(data, 1, MPI_INT, NEXT, 0, WORLD);
}
