/* A rank that leaves releases those who wait for it, and spoils nothing that it had finished. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "native/trial.h"

enum { LARGE = 5000, CALLS = 32 };

/* Long enough that the others are usually asleep. Either order must work. */
static void dawdle(void)
{
    usleep(3000);
}

/* One rank leaves a new communicator after each number of calls, once round the ring and more. */
RANKS_TEST(calls_complete_up_to_the_departure_and_fail_after_it, _i)
{
    uint64_t random = (uint64_t)size;
    for (int made = 0; made < CALLS; made++) {
        int leaver = made % size;
        char name[32];
        snprintf(name, sizeof name, "rank %d", leaver);
        convene_comm *copy;
        EXPECT_OK(convene_dup(comm, &copy));
        for (int call = 0; call < made + 2; call++) {
            struct scenario scenario =
                random_scenario((enum kind)(test_random(&random) % KINDS), size, &random);
            scenario.count = (call % 3 ? 24 : 4 * LARGE) / scenario.element->size;
            if (call < made)
                EXPECT_OK(trial_run(copy, scenario));
            else if (rank != leaver)
                EXPECT_ERROR(trial_run(copy, scenario), CONVENE_ERR_RANK_LEFT, name);
        }
        if (rank == leaver && made % 4 == 0)
            dawdle();
        EXPECT_OK(convene_comm_free(copy));
    }
}

RANKS_TEST(returning_leaves_every_communicator, 4)
{
    convene_comm *half, *copy;
    EXPECT_OK(convene_halve(comm, &half));
    if (rank == 3) {
        dawdle();
        return;
    }
    EXPECT_ERROR(convene_barrier(half), rank == 2 ? CONVENE_ERR_RANK_LEFT : CONVENE_OK, "");
    EXPECT_ERROR(convene_dup(comm, &copy), CONVENE_ERR_RANK_LEFT, "");
}

RANKS_TEST(all_calls_in_flight_fail, 3)
{
    convene_request *requests[2 * CALLS];
    int started = rank == 0 ? CALLS : 2 * CALLS;
    for (int i = 0; i < started; i++)
        EXPECT_OK(convene_ibarrier(comm, &requests[i]));
    for (int i = 0; i < started; i++)
        EXPECT_ERROR(convene_wait(&requests[i], NULL),
                     i < CALLS ? CONVENE_OK : CONVENE_ERR_RANK_LEFT, "");
}

/* Rank 0 returns with requests pending. Its buffer is static, since they may still read it. */
RANKS_TEST(abandoned_requests_hang_nobody, 2)
{
    static const int ones[LARGE] = {1};
    static _Thread_local int sums[LARGE];
    convene_request *requests[3];
    EXPECT_OK(
        convene_iallreduce(comm, ones, sums, LARGE, CONVENE_INT32, CONVENE_SUM, &requests[0]));
    if (rank == 0) {
        EXPECT_OK(convene_isend(comm, ones, LARGE, CONVENE_INT32, 1, 0, &requests[1]));
        EXPECT_OK(convene_irecv(comm, NULL, 0, CONVENE_INT32, 1, 0, &requests[2]));
        return;
    }
    int error = convene_wait(&requests[0], NULL);
    EXPECT(error == CONVENE_ERR_RANK_LEFT || (error == CONVENE_OK && sums[0] == 2));
    EXPECT_ERROR(convene_barrier(comm), CONVENE_ERR_RANK_LEFT, "rank 0");
}

enum wait { RECEIVE, RECEIVE_ANY, PROBE, LARGE_SEND, WAIT_ANY, POLL, WAITS };

static int wait_for_rank_0(convene_comm *comm, enum wait wait)
{
    int values[LARGE] = {0}, error = CONVENE_OK;
    convene_request *request;
    switch (wait) {
    case RECEIVE:
    case RECEIVE_ANY:
        return convene_recv(comm, values, 1, CONVENE_INT32,
                            wait == RECEIVE ? 0 : CONVENE_ANY_SOURCE, 0, NULL);
    case PROBE:
        return convene_probe(comm, 0, 0, NULL);
    case LARGE_SEND:
        return convene_send(comm, values, LARGE, CONVENE_INT32, 0, 0);
    case WAIT_ANY:
        EXPECT_OK(convene_irecv(comm, values, 1, CONVENE_INT32, 0, 0, &request));
        return convene_waitany(1, &request, &(size_t){0}, NULL);
    default:
        EXPECT_OK(convene_ibarrier(comm, &request));
        for (bool done = false; !done && !error;)
            error = convene_test(&request, &done, NULL);
        return error;
    }
}

/* Each wait begins before the departure in one loop, and after it in the next. */
RANKS_TEST(every_wait_is_released, 2)
{
    if (rank == _i % 2)
        dawdle();
    if (rank == 1)
        EXPECT_ERROR(wait_for_rank_0(comm, (enum wait)(_i / 2)), CONVENE_ERR_RANK_LEFT, "");
}

RANKS_TEST(messages_outlive_their_sender, 3)
{
    int value;
    if (rank == 0) {
        for (value = 0; value < 100; value++)
            EXPECT_OK(convene_bsend(comm, &value, 1, CONVENE_INT32, 1 + value % 2, 0));
        return;
    }
    EXPECT_ERROR(convene_barrier(comm), CONVENE_ERR_RANK_LEFT, "");
    for (int i = 0; rank == 1 && i < 50; i++) {
        EXPECT_OK(convene_recv(comm, &value, 1, CONVENE_INT32, 0, 0, NULL));
        EXPECT(value == 2 * i);
    }
}

RANKS_TEST(those_who_stay_can_still_send, 3)
{
    int value = rank;
    if (rank == 0)
        return;
    EXPECT_ERROR(convene_barrier(comm), CONVENE_ERR_RANK_LEFT, "rank 0");
    if (rank == 1) {
        dawdle();
        EXPECT_OK(convene_send(comm, &value, 1, CONVENE_INT32, 2, 0));
    } else {
        EXPECT_OK(convene_recv(comm, &value, 1, CONVENE_INT32, CONVENE_ANY_SOURCE, 0, NULL));
        EXPECT(value == 1);
    }
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("leaving");
    TCase *tests = add_case(suite, "departures");
    tcase_add_loop_test(tests, calls_complete_up_to_the_departure_and_fail_after_it, 2, 6);
    tcase_add_test(tests, returning_leaves_every_communicator);
    tcase_add_test(tests, all_calls_in_flight_fail);
    tcase_add_test(tests, abandoned_requests_hang_nobody);
    tcase_add_loop_test(tests, every_wait_is_released, 0, 2 * WAITS);
    tcase_add_test(tests, messages_outlive_their_sender);
    tcase_add_test(tests, those_who_stay_can_still_send);
    return suite;
}
