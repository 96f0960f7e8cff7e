/* Completing requests, from one thread or several. */
#include <pthread.h>

#include "case.h"

enum { SET = 8 };

/* Completes some of the requests in one of six ways. Returns how many, or MPI_UNDEFINED. */
static int complete_in_way(int way, MPI_Request *requests, int *indices, MPI_Status *statuses)
{
    int count = 1, done = true;
    if (way == 0)
        MPI_Waitany(SET, requests, indices, statuses);
    else if (way == 1)
        MPI_Testany(SET, requests, indices, &done, statuses);
    else if (way == 2)
        MPI_Waitsome(SET, requests, &count, indices, statuses);
    else if (way == 3)
        MPI_Testsome(SET, requests, &count, indices, statuses);
    else if (way == 4)
        MPI_Request_get_status_any(SET, requests, indices, &done, statuses);
    else
        MPI_Request_get_status_some(SET, requests, &count, indices, statuses);
    if (!done || count == 0)
        return 0;
    if (count == MPI_UNDEFINED || indices[0] == MPI_UNDEFINED)
        return MPI_UNDEFINED;
    for (int i = 0; way >= 4 && i < count; i++)
        MPI_Wait(&requests[indices[i]], MPI_STATUS_IGNORE);
    return count;
}

MPI_CASE(each_request_of_a_set_completes_once, 1)
{
    uint64_t seed = (uint64_t)rank;
    for (int round = 0; round < 10; round++) {
        MPI_Request requests[SET], sends[SET];
        MPI_Status statuses[SET];
        int numbers[SET], indices[SET], seen = 0, count, done = false;
        for (int i = 0; i < SET; i++)
            MPI_Irecv(&numbers[i], 1, MPI_INT, PREVIOUS, i, WORLD, &requests[i]);
        for (int i = 0; i < SET; i++)
            MPI_Isend(&round, 1, MPI_INT, NEXT, (3 * i + round) % SET, WORLD, &sends[i]);
        while ((count = complete_in_way(random_below(&seed, 6), requests, indices, statuses)) !=
               MPI_UNDEFINED)
            for (int i = 0; i < count; i++, seen++)
                EXPECT(statuses[i].MPI_TAG == indices[i] && numbers[indices[i]] == round);
        EXPECT_EQUAL(seen, SET);
        while (!done)
            MPI_Testall(SET, sends, &done, MPI_STATUSES_IGNORE);
    }
}

/* On so many ranks convene's ring is a long one, with more slots than stages. */
MPI_CASE(a_root_that_runs_far_ahead_overwrites_nothing, 9)
{
    enum { CALLS = 300, LONGEST = 200 };
    int(*blocks)[LONGEST] = allocate(CALLS, sizeof *blocks), counts[CALLS];
    MPI_Request requests[CALLS];
    uint64_t seed = 1;
    if (rank > 0)
        MPI_Recv(NULL, 0, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
    for (int call = 0; call < CALLS; call++) {
        counts[call] = random_below(&seed, 4) ? 1 : 1 + random_below(&seed, LONGEST);
        for (int i = 0; rank == 0 && i < LONGEST; i++)
            blocks[call][i] = call * LONGEST + i;
        MPI_Ibcast(blocks[call], counts[call], MPI_INT, 0, WORLD, &requests[call]);
    }
    for (int other = 1; rank == 0 && other < size; other++)
        MPI_Send(NULL, 0, MPI_INT, other, 0, WORLD);
    for (int call = 0; call < CALLS; call++) {
        MPI_Wait(&requests[call], MPI_STATUS_IGNORE);
        for (int i = 0; i < counts[call]; i++)
            EXPECT_EQUAL(blocks[call][i], call * LONGEST + i);
    }
    free(blocks);
}

MPI_CASE(a_truncated_receive_shows_in_its_status, 1)
{
    MPI_Comm comm;
    MPI_Request requests[2];
    MPI_Status statuses[2];
    int out[2] = {1, 2}, in[3] = {0};
    MPI_Comm_dup(WORLD, &comm);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Irecv(&in[0], 1, MPI_INT, PREVIOUS, 0, comm, &requests[0]);
    MPI_Irecv(&in[1], 1, MPI_INT, PREVIOUS, 1, comm, &requests[1]);
    MPI_Barrier(WORLD);
    MPI_Send(out, 1, MPI_INT, NEXT, 0, comm);
    MPI_Send(out, 2, MPI_INT, NEXT, 1, comm);
    EXPECT_CLASS(MPI_Waitall(2, requests, statuses), MPI_ERR_IN_STATUS);
    EXPECT_CLASS(statuses[0].MPI_ERROR, MPI_SUCCESS);
    EXPECT_CLASS(statuses[1].MPI_ERROR, MPI_ERR_TRUNCATE);
    EXPECT(in[0] == 1 && in[2] == 0);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_free(&comm);
}

static int describe(void *calls, MPI_Status *status)
{
    *(int *)calls += 1;
    MPI_Status_set_cancelled(status, false);
    return MPI_Status_set_elements(status, MPI_INT, 3);
}

static int release(void *calls)
{
    *(int *)calls += 10;
    return MPI_SUCCESS;
}

static int give_up(void *calls, int is_complete)
{
    *(int *)calls += is_complete ? 1000 : 100;
    return MPI_SUCCESS;
}

MPI_CASE(a_generalized_request_calls_the_program, 1)
{
    MPI_Request request;
    MPI_Status status;
    int calls = 0, done;
    MPI_Grequest_start(describe, release, give_up, &calls, &request);
    MPI_Test(&request, &done, &status);
    MPI_Cancel(&request);
    EXPECT(!done && calls == 100);
    MPI_Grequest_complete(request);
    MPI_Wait(&request, &status);
    EXPECT(calls == 111 && count_of(&status, MPI_INT) == 3 && request == MPI_REQUEST_NULL);
}

struct worker {
    pthread_t thread;
    MPI_Comm comm;
    int tag;
};

static void *work(void *arg)
{
    const struct worker *worker = arg;
    int rank = rank_in(WORLD), size = size_of(WORLD);
    for (int round = 0; round < 20; round++) {
        MPI_Request request;
        int in, out = round + worker->tag;
        MPI_Issend(&out, 1, MPI_INT, NEXT, worker->tag, WORLD, &request);
        MPI_Recv(&in, 1, MPI_INT, PREVIOUS, worker->tag, WORLD, MPI_STATUS_IGNORE);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Allreduce(MPI_IN_PLACE, &in, 1, MPI_INT, MPI_SUM, worker->comm);
        EXPECT_EQUAL(in, out * size);
    }
    return NULL;
}

MPI_CASE(threads_of_a_rank_call_at_once, 1)
{
    struct worker workers[3];
    int level;
    MPI_Query_thread(&level);
    for (int i = 0; i < 3; i++) {
        workers[i].tag = i;
        MPI_Comm_dup(WORLD, &workers[i].comm);
        if (level == MPI_THREAD_MULTIPLE)
            EXPECT(pthread_create(&workers[i].thread, NULL, work, &workers[i]) == 0);
        else
            work(&workers[i]);
    }
    for (int i = 0; i < 3; i++) {
        if (level == MPI_THREAD_MULTIPLE)
            pthread_join(workers[i].thread, NULL);
        MPI_Comm_free(&workers[i].comm);
    }
}
