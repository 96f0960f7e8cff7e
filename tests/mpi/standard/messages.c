/* Point-to-point calls. */
#include <pthread.h>

#include "case.h"

enum { LARGE = 20000 };

static int *numbers_from(int first, int count)
{
    int *numbers = allocate((size_t)count, sizeof *numbers);
    for (int i = 0; i < count; i++)
        numbers[i] = first + i;
    return numbers;
}

static void expect_numbers(const int *numbers, int first, int count)
{
    for (int i = 0; i < count; i++)
        EXPECT_EQUAL(numbers[i], first + i);
}

typedef int blocking_send(const void *, int, MPI_Datatype, int, int, MPI_Comm);
typedef int request_send(const void *, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request *);

/* `way` counts through four modes in three forms. */
static void send_in_way(int way, const int *numbers, int count, int dest)
{
    static blocking_send *const blocking[] = {MPI_Send, MPI_Ssend, MPI_Rsend, MPI_Bsend};
    static request_send *const others[] = {MPI_Isend,      MPI_Issend,    MPI_Irsend,
                                           MPI_Ibsend,     MPI_Send_init, MPI_Ssend_init,
                                           MPI_Rsend_init, MPI_Bsend_init};
    MPI_Request request = MPI_REQUEST_NULL;
    if (way < 4)
        blocking[way](numbers, count, MPI_INT, dest, way, WORLD);
    else
        others[way - 4](numbers, count, MPI_INT, dest, way, WORLD, &request);
    if (way >= 8)
        MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (way >= 8)
        MPI_Request_free(&request);
}

MPI_CASE(every_mode_and_form_of_send_delivers, 1)
{
    int room = 3 * (LARGE * (int)sizeof(int) + MPI_BSEND_OVERHEAD), detached_room;
    void *buffer = allocate((size_t)room, 1), *detached;
    int *in = allocate(LARGE, sizeof *in);
    MPI_Buffer_attach(buffer, room);
    for (int i = 0; i < 24; i++) {
        int way = i / 2, count = i % 2 ? LARGE : way, *out = numbers_from(rank + way, count);
        MPI_Request request;
        MPI_Status status;
        MPI_Irecv(in, LARGE, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &request);
        MPI_Barrier(WORLD);
        send_in_way(way, out, count, NEXT);
        free(out);
        MPI_Wait(&request, &status);
        EXPECT(status.MPI_SOURCE == PREVIOUS && status.MPI_TAG == way);
        EXPECT_EQUAL(count_of(&status, MPI_INT), count);
        expect_numbers(in, PREVIOUS + way, count);
    }
    MPI_Buffer_detach(&detached, &detached_room);
    EXPECT(detached == buffer && detached_room == room);
    free(buffer);
    free(in);
}

MPI_CASE(buffered_sends_do_not_wait_and_flush_later, 2)
{
    MPI_Comm comm;
    MPI_Request flush;
    void *detached;
    int *numbers = numbers_from(rank, LARGE), room;
    MPI_Comm_dup(WORLD, &comm);
    MPI_Comm_attach_buffer(comm, MPI_BUFFER_AUTOMATIC, 0);
    for (int i = 0; i < 3; i++)
        MPI_Bsend(numbers, LARGE, MPI_INT, NEXT, 0, comm);
    MPI_Comm_iflush_buffer(comm, &flush);
    for (int i = 0; i < 3; i++) {
        MPI_Recv(numbers, LARGE, MPI_INT, PREVIOUS, 0, comm, MPI_STATUS_IGNORE);
        expect_numbers(numbers, PREVIOUS, LARGE);
    }
    MPI_Wait(&flush, MPI_STATUS_IGNORE);
    MPI_Comm_detach_buffer(comm, &detached, &room);
    MPI_Comm_free(&comm);
    free(numbers);
}

MPI_CASE(a_synchronous_send_waits_for_its_receive, 1)
{
    MPI_Request request;
    int done, number = -1;
    MPI_Issend(&rank, 1, MPI_INT, NEXT, 0, WORLD, &request);
    MPI_Barrier(WORLD);
    MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    EXPECT(!done);
    MPI_Barrier(WORLD);
    MPI_Recv(&number, 1, MPI_INT, PREVIOUS, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    EXPECT_EQUAL(number, PREVIOUS);
}

MPI_CASE(sendrecv_turns_a_ring, 1)
{
    for (int count = 2; count <= LARGE; count *= 100) {
        int *out = numbers_from(rank, count), *in = numbers_from(-9, count);
        MPI_Request request;
        MPI_Status status;
        MPI_Sendrecv(out, count, MPI_INT, NEXT, 1, in, count, MPI_INT, PREVIOUS, 1, WORLD, &status);
        EXPECT_EQUAL(status.MPI_SOURCE, PREVIOUS);
        expect_numbers(in, PREVIOUS, count);
        MPI_Sendrecv_replace(in, count, MPI_INT, PREVIOUS, 2, NEXT, 2, WORLD, &status);
        expect_numbers(in, rank, count);
        MPI_Isendrecv_replace(in, count, MPI_INT, PREVIOUS, 3, NEXT, 3, WORLD, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        expect_numbers(in, NEXT, count);
        free(out);
        free(in);
    }
}

MPI_CASE(nobody_is_a_valid_peer, 1)
{
    MPI_Status status;
    MPI_Message message;
    int number = 5;
    MPI_Sendrecv(&rank, 1, MPI_INT, MPI_PROC_NULL, 0, &number, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD,
                 &status);
    EXPECT(status.MPI_SOURCE == MPI_PROC_NULL && status.MPI_TAG == MPI_ANY_TAG);
    MPI_Mprobe(MPI_PROC_NULL, 0, WORLD, &message, &status);
    EXPECT(message == MPI_MESSAGE_NO_PROC);
    MPI_Mrecv(&number, 1, MPI_INT, &message, &status);
    EXPECT(message == MPI_MESSAGE_NULL && count_of(&status, MPI_INT) == 0 && number == 5);
}

MPI_CASE(a_matched_probe_hides_its_message, 1)
{
    int *out = numbers_from(rank, LARGE), *in = allocate(LARGE, sizeof *in);
    MPI_Request requests[3];
    MPI_Message first;
    MPI_Status status;
    MPI_Isend(out, LARGE, MPI_INT, NEXT, 4, WORLD, &requests[0]);
    MPI_Isend(out, 1, MPI_INT, NEXT, 4, WORLD, &requests[1]);
    MPI_Mprobe(MPI_ANY_SOURCE, 4, WORLD, &first, &status);
    EXPECT_EQUAL(count_of(&status, MPI_INT), LARGE);
    MPI_Probe(PREVIOUS, MPI_ANY_TAG, WORLD, &status);
    EXPECT(count_of(&status, MPI_INT) == 1 && count_of(&status, MPI_DOUBLE) == MPI_UNDEFINED);
    MPI_Recv(in, 1, MPI_INT, PREVIOUS, 4, WORLD, &status);
    MPI_Imrecv(in, LARGE, MPI_INT, &first, &requests[2]);
    MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
    expect_numbers(in, PREVIOUS, LARGE);
    free(out);
    free(in);
}

MPI_CASE(requests_outlive_their_communicator_datatype_and_handle, 1)
{
    int *out = numbers_from(rank, LARGE), *in = allocate(LARGE, sizeof *in);
    MPI_Comm comm;
    MPI_Datatype type;
    MPI_Request requests[2];
    MPI_Comm_dup(WORLD, &comm);
    MPI_Type_vector(LARGE / 2, 1, 2, MPI_INT, &type);
    MPI_Type_commit(&type);
    MPI_Isend(out, 1, type, NEXT, 0, comm, &requests[0]);
    MPI_Irecv(in, 1, type, PREVIOUS, 0, comm, &requests[1]);
    MPI_Comm_free(&comm);
    MPI_Type_free(&type);
    if (rank == 0)
        MPI_Request_free(&requests[0]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < LARGE; i++)
        EXPECT_EQUAL(in[i], i % 2 ? 0 : PREVIOUS + i);
    MPI_Barrier(WORLD);
    free(out);
    free(in);
}

MPI_CASE(a_cancelled_receive_may_start_again, 1)
{
    MPI_Request request;
    MPI_Status status;
    int number = -1, cancelled;
    MPI_Recv_init(&number, 1, MPI_INT, PREVIOUS, 9, WORLD, &request);
    for (int round = 0; round < 2; round++) {
        MPI_Start(&request);
        if (round == 0)
            MPI_Cancel(&request);
        else
            MPI_Send(&rank, 1, MPI_INT, NEXT, 9, WORLD);
        MPI_Wait(&request, &status);
        MPI_Test_cancelled(&status, &cancelled);
        EXPECT(cancelled == !round && number == (round ? PREVIOUS : -1));
        MPI_Barrier(WORLD);
    }
    MPI_Request_free(&request);
}

MPI_CASE(disconnecting_waits_for_a_send_that_was_freed, 2)
{
    int *numbers = numbers_from(rank, LARGE);
    MPI_Comm comm;
    MPI_Request request;
    MPI_Comm_dup(WORLD, &comm);
    if (rank == 0) {
        MPI_Isend(numbers, LARGE, MPI_INT, 1, 0, comm, &request);
        MPI_Request_free(&request);
    } else if (rank == 1) {
        MPI_Recv(numbers, LARGE, MPI_INT, 0, 0, comm, MPI_STATUS_IGNORE);
        expect_numbers(numbers, 0, LARGE);
    }
    MPI_Comm_disconnect(&comm);
    free(memset(numbers, 0, LARGE * sizeof *numbers));
}

/* Blocking calls with every other int as their datatype. */
struct listener {
    MPI_Comm comm;
    MPI_Datatype type;
    int *numbers;
    bool only_sends;
};

static void *talk_to_rank_1(void *arg)
{
    struct listener listener = *(struct listener *)arg;
    MPI_Status status;
    if (listener.only_sends) {
        MPI_Ssend(listener.numbers, 1, listener.type, 1, 0, listener.comm);
        return NULL;
    }
    MPI_Sendrecv(NULL, 0, MPI_INT, 1, 0, listener.numbers, 1, listener.type, 1, 0, listener.comm,
                 &status);
    EXPECT_EQUAL(status.MPI_SOURCE, 1);
    return NULL;
}

MPI_CASE(a_blocking_call_outlives_what_another_thread_frees, 2)
{
    int level;
    MPI_Query_thread(&level);
    for (int only_sends = 0; only_sends < 2 && level == MPI_THREAD_MULTIPLE; only_sends++) {
        int *numbers = numbers_from(rank, LARGE);
        struct listener listener = {.numbers = numbers, .only_sends = only_sends};
        pthread_t thread;
        MPI_Comm_dup(WORLD, &listener.comm);
        MPI_Type_vector(LARGE / 2, 1, 2, MPI_INT, &listener.type);
        MPI_Type_commit(&listener.type);
        MPI_Comm comm = listener.comm;
        MPI_Datatype type = listener.type;
        if (rank == 0)
            EXPECT(pthread_create(&thread, NULL, talk_to_rank_1, &listener) == 0);
        if (rank == 1)
            MPI_Probe(0, 0, comm, MPI_STATUS_IGNORE);
        MPI_Barrier(WORLD); /* so the thread is in its call */
        MPI_Type_free(&type);
        if (rank != 1)
            MPI_Comm_free(&comm);
        MPI_Barrier(WORLD);
        if (rank == 1) {
            MPI_Recv(numbers, LARGE / 2, MPI_INT, 0, 0, comm, MPI_STATUS_IGNORE);
            if (!only_sends)
                MPI_Send(numbers, LARGE / 2, MPI_INT, 0, 0, comm);
            MPI_Comm_free(&comm);
        }
        if (rank == 0)
            pthread_join(thread, NULL);
        for (int i = 0; i < LARGE / 2 && rank == only_sends; i++)
            EXPECT_EQUAL(numbers[only_sends ? i : 2 * i], only_sends ? 2 * i : 1 + i);
        free(numbers);
    }
}
