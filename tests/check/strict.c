/* The strict checks, on the native API. */
#include "support/ranks.h"

static const convene_options strict = {.strict = true};

#define STRICT_TEST(name, code, phrase)                                              \
    static int name##_on_rank(convene_comm *comm, int rank);                         \
    static int name##_body(convene_comm *comm, void *arg)                            \
    {                                                                                \
        (void)arg;                                                                   \
        return name##_on_rank(comm, convene_rank(comm));                             \
    }                                                                                \
    START_TEST(name)                                                                 \
    {                                                                                \
        EXPECT_OK(convene_run_with(2, &(convene_options){0}, name##_body, NULL));    \
        EXPECT_ERROR(convene_run_with(2, &strict, name##_body, NULL), code, phrase); \
    }                                                                                \
    END_TEST                                                                         \
    static int name##_on_rank(convene_comm *comm, int rank)

/* Each of these passes by luck, unless the job is strict. */

STRICT_TEST(sends_before_receives, CONVENE_ERR_DEADLOCK, "only while messages are buffered")
{
    int error = convene_send(comm, &rank, 1, CONVENE_INT32, !rank, 0);
    return error ? error : convene_recv(comm, &(int){0}, 1, CONVENE_INT32, !rank, 0, NULL);
}

STRICT_TEST(send_buffer_rewritten, CONVENE_ERR_MISUSE, "the buffer given to convene_isend")
{
    char data[13] = {0};
    convene_request *request;
    if (rank == 1)
        return convene_recv(comm, data, sizeof data, CONVENE_BYTE, 0, 0, NULL);
    EXPECT_OK(convene_isend(comm, data, sizeof data, CONVENE_BYTE, 1, 0, &request));
    EXPECT_OK(convene_probe(comm, 1, 1, NULL) == CONVENE_ERR_RANK_LEFT ? CONVENE_OK : -1);
    data[12] = 1;
    return convene_wait(&request, NULL);
}

STRICT_TEST(receive_buffer_written, CONVENE_ERR_MISUSE, "freed before convene_wait")
{
    int data = 0;
    convene_request *request = NULL;
    if (rank == 1) {
        EXPECT_OK(convene_irecv(comm, &data, 1, CONVENE_INT32, 0, 0, &request));
        data = 5;
    }
    EXPECT_OK(convene_barrier(comm));
    return rank == 1 ? convene_wait(&request, NULL)
                     : convene_send(comm, &data, 1, CONVENE_INT32, 1, 0);
}

STRICT_TEST(collective_on_a_pending_buffer, CONVENE_ERR_MISUSE, "may still be writing")
{
    int data[3] = {0};
    convene_request *request;
    EXPECT_OK(convene_irecv(comm, &data[1], 2, CONVENE_INT32, !rank, 0, &request));
    int error = convene_bcast(comm, data, 2, CONVENE_INT32, 0);
    EXPECT_OK(convene_cancel(request));
    EXPECT_OK(convene_wait(&request, NULL));
    return error;
}

STRICT_TEST(request_left_over, CONVENE_ERR_MISUSE, "ranks 0-1: the request from convene_irecv")
{
    convene_request *request;
    return convene_irecv(comm, NULL, 0, CONVENE_BYTE, !rank, 0, &request);
}

STRICT_TEST(message_left_over, CONVENE_ERR_MISUSE, "never received 4 bytes from rank 1 with tag 6")
{
    return rank == 1 ? convene_bsend(comm, &rank, 1, CONVENE_INT32, 0, 6) : 0;
}

STRICT_TEST(result_written_early, CONVENE_ERR_MISUSE, "the buffer given to convene_ibcast")
{
    int data = 0;
    convene_request *request;
    if (rank == 0) /* so that nothing can arrive before the store */
        EXPECT_OK(convene_recv(comm, NULL, 0, CONVENE_BYTE, 1, 0, NULL));
    EXPECT_OK(convene_ibcast(comm, &data, 1, CONVENE_INT32, 0, &request));
    if (rank == 1) {
        data = 5;
        EXPECT_OK(convene_send(comm, NULL, 0, CONVENE_BYTE, 0, 0));
    }
    return convene_wait(&request, NULL);
}

RANKS_TEST(a_stale_request_is_refused_in_any_job, 2)
{
    for (int i = 0; i < 20; i++) {
        convene_request *request;
        EXPECT_OK(convene_ibarrier(comm, &request));
        convene_request *copy = request;
        EXPECT_OK(convene_wait(&request, NULL));
        EXPECT_ERROR(convene_wait(&copy, NULL), CONVENE_ERR_ARGUMENT, "completed already");
        EXPECT_ERROR(convene_test(&copy, &(bool){0}, NULL), CONVENE_ERR_ARGUMENT, "already");
        EXPECT_ERROR(convene_waitany(1, &copy, &(size_t){0}, NULL), CONVENE_ERR_ARGUMENT,
                     "already");
        EXPECT_ERROR(convene_cancel(copy), CONVENE_ERR_ARGUMENT, "already");
    }
}

static int share_buffers_rightly(convene_comm *comm, void *arg)
{
    (void)arg;
    int rank = convene_rank(comm), data[3] = {rank}, sum;
    convene_request *requests[5];
    for (int tag = 0; tag < 2; tag++) {
        EXPECT_OK(
            convene_irecv(comm, &data[1 + tag], 1, CONVENE_INT32, !rank, tag, &requests[tag]));
        EXPECT_OK(convene_isend(comm, data, 1, CONVENE_INT32, !rank, tag, &requests[2 + tag]));
    }
    EXPECT_OK(convene_iallreduce(comm, data, &sum, 1, CONVENE_INT32, CONVENE_SUM, &requests[4]));
    EXPECT_OK(convene_waitall(5, requests, NULL));
    EXPECT(data[1] == !rank && data[2] == !rank && sum == 1);
    return convene_allreduce(comm, CONVENE_IN_PLACE, data, 3, CONVENE_INT32, CONVENE_SUM);
}

START_TEST(a_right_program_passes_under_every_schedule)
{
    EXPECT_OK(convene_run_with(2, &(convene_options){.strict = true, .explore = 50},
                               share_buffers_rightly, NULL));
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("strict");
    TCase *tests = add_case(suite, "strict");
    tcase_add_test(tests, sends_before_receives);
    tcase_add_test(tests, send_buffer_rewritten);
    tcase_add_test(tests, receive_buffer_written);
    tcase_add_test(tests, collective_on_a_pending_buffer);
    tcase_add_test(tests, request_left_over);
    tcase_add_test(tests, message_left_over);
    tcase_add_test(tests, result_written_early);
    tcase_add_test(tests, a_stale_request_is_refused_in_any_job);
    tcase_add_test(tests, a_right_program_passes_under_every_schedule);
    return suite;
}
