/* The rules of User-Level Failure Mitigation. */
#include <pthread.h>
#include <string.h>

#include "faults/scene.h"

SCENE(only_communication_is_counted, "1@4")
{
    int value = 0, found;
    MPI_Request request;
    EXPECT_OK(MPI_Barrier(WORLD));
    EXPECT_OK(MPI_Iprobe(0, 0, WORLD, &found, MPI_STATUS_IGNORE));
    EXPECT_OK(MPI_Reduce_local(&rank, &value, 1, MPI_INT, MPI_SUM));
    EXPECT_OK(MPI_Irecv(&value, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &request));
    EXPECT_OK(MPI_Test(&request, &found, MPI_STATUS_IGNORE));
    EXPECT_OK(MPI_Request_get_status(request, &found, MPI_STATUS_IGNORE));
    while (!found || request != MPI_REQUEST_NULL)
        MPI_Test(&request, &found, MPI_STATUS_IGNORE);
    EXPECT_OK(MPI_Bcast(&value, 1, MPI_INT, 1, WORLD));
    EXPECT_CLASS(MPI_Barrier(WORLD), MPIX_ERR_PROC_FAILED);
    EXPECT(rank != 1);
}

SCENE(messages_between_survivors_go_on, "1@2")
{
    int value = rank, found;
    if (rank == 1) {
        MPI_Bsend(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, WORLD);
        MPI_Barrier(WORLD);
    }
    EXPECT_CLASS(MPI_Recv(&value, 1, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE),
                 MPIX_ERR_PROC_FAILED);
    EXPECT_CLASS(MPI_Send(&value, 1, MPI_INT, 1, 0, WORLD), MPIX_ERR_PROC_FAILED);
    EXPECT_CLASS(MPI_Probe(1, 0, WORLD, MPI_STATUS_IGNORE), MPIX_ERR_PROC_FAILED);
    EXPECT_CLASS(MPI_Iprobe(1, 0, WORLD, &found, MPI_STATUS_IGNORE), MPIX_ERR_PROC_FAILED);
    int other = rank == 0 ? 0 : 5 - rank;
    EXPECT_OK(
        MPI_Sendrecv_replace(&value, 1, MPI_INT, other, 0, other, 0, WORLD, MPI_STATUS_IGNORE));
    EXPECT(value == other);
}

SCENE(a_test_reports_a_death_and_last_words_arrive, "")
{
    int value = 7, is_done = false, error = MPI_SUCCESS;
    char room[64 + MPI_BSEND_OVERHEAD];
    MPI_Request request;
    if (rank == 1) {
        MPI_Buffer_attach(room, sizeof room);
        MPI_Bsend(&rank, 1, MPI_INT, 0, 1, WORLD);
        MPI_Buffer_flush();
        convene_mpi_die();
    }
    if (rank == 0) {
        EXPECT_OK(MPI_Recv(&value, 1, MPI_INT, 1, 1, WORLD, MPI_STATUS_IGNORE));
        EXPECT(value == 1);
    }
    EXPECT_OK(MPI_Irecv(&value, 1, MPI_INT, 1, 0, WORLD, &request));
    while (!is_done)
        error = MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
    EXPECT_CLASS(error, MPIX_ERR_PROC_FAILED);
    EXPECT(request == MPI_REQUEST_NULL);
}

static void expect_held_up(MPI_Request *request)
{
    int index, is_done = false, error = MPI_SUCCESS;
    MPI_Status status;
    EXPECT_CLASS(MPI_Wait(request, &status), MPIX_ERR_PROC_FAILED_PENDING);
    EXPECT_CLASS(MPI_Waitany(1, request, &index, &status), MPIX_ERR_PROC_FAILED_PENDING);
    EXPECT(index == 0);
    EXPECT_CLASS(MPI_Waitall(1, request, &status), MPI_ERR_IN_STATUS);
    EXPECT_CLASS(status.MPI_ERROR, MPIX_ERR_PROC_FAILED_PENDING);
    while (!error && !is_done)
        error = MPI_Test(request, &is_done, &status);
    EXPECT(error == MPIX_ERR_PROC_FAILED_PENDING && !is_done && *request != MPI_REQUEST_NULL);
}

SCENE(any_source_waits_for_an_acknowledgement, "3@1")
{
    int value = -1;
    MPI_Request request = MPI_REQUEST_NULL;
    if (rank == 0) {
        EXPECT_CLASS(MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, MPI_STATUS_IGNORE),
                     MPIX_ERR_PROC_FAILED);
        EXPECT_OK(MPI_Irecv(&value, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, &request));
        expect_held_up(&request);
        EXPECT_OK(MPIX_Comm_failure_ack(WORLD));
    }
    meet();
    if (rank == 2)
        EXPECT_OK(MPI_Send(&rank, 1, MPI_INT, 0, 0, WORLD));
    EXPECT_OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    EXPECT(rank != 0 || value == 2);
}

/* Rank 1 sends only after rank 0 has got out of its wait. */
SCENE(a_death_ends_a_wait_for_all, "2@1")
{
    MPI_Request requests[4] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL, MPI_REQUEST_NULL,
                               MPI_REQUEST_NULL};
    MPI_Status statuses[4];
    memset(statuses, -1, sizeof statuses);
    if (rank == 0) {
        MPI_Irecv(NULL, 0, MPI_INT, 1, 0, WORLD, &requests[1]);
        MPI_Irecv(NULL, 0, MPI_INT, 2, 0, WORLD, &requests[3]);
        EXPECT_CLASS(MPI_Waitall(4, requests, statuses), MPI_ERR_IN_STATUS);
        static const int errors[] = {MPI_SUCCESS, MPI_ERR_PENDING, MPI_SUCCESS,
                                     MPIX_ERR_PROC_FAILED};
        for (int i = 0; i < 4; i++)
            EXPECT_CLASS(statuses[i].MPI_ERROR, errors[i]);
        EXPECT(requests[1] != MPI_REQUEST_NULL && requests[3] == MPI_REQUEST_NULL);
    }
    meet();
    if (rank == 1)
        EXPECT_OK(MPI_Send(NULL, 0, MPI_INT, 0, 0, WORLD));
    EXPECT_OK(MPI_Waitall(4, requests, statuses));
}

SCENE(a_held_up_receive_ends_a_wait_for_all, "2@1")
{
    MPI_Request requests[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    MPI_Status statuses[2];
    if (rank == 0) {
        MPI_Irecv(NULL, 0, MPI_INT, 1, 0, WORLD, &requests[0]);
        MPI_Irecv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 1, WORLD, &requests[1]);
        EXPECT_CLASS(MPI_Waitall(2, requests, statuses), MPI_ERR_IN_STATUS);
        EXPECT_CLASS(statuses[0].MPI_ERROR, MPI_ERR_PENDING);
        EXPECT_CLASS(statuses[1].MPI_ERROR, MPIX_ERR_PROC_FAILED_PENDING);
        MPIX_Comm_failure_ack(WORLD);
    }
    meet();
    for (int tag = 0; tag < 2 && rank == 1; tag++)
        EXPECT_OK(MPI_Send(NULL, 0, MPI_INT, 0, tag, WORLD));
    EXPECT_OK(MPI_Waitall(2, requests, statuses));
}

/* As a generalized request's query, it has more messages arrive than one look takes in. */
static int flood_mailbox(void *state, MPI_Status *status)
{
    (void)state, (void)status;
    static char room[1 << 17];
    MPI_Buffer_attach(room, sizeof room);
    for (int i = 0; i < 200; i++)
        EXPECT_OK(MPI_Bsend(NULL, 0, MPI_INT, 0, 0, MPI_COMM_SELF));
    return MPI_SUCCESS;
}

static int free_nothing(void *state)
{
    (void)state;
    return MPI_SUCCESS;
}

static int cancel_nothing(void *state, int is_complete)
{
    (void)state, (void)is_complete;
    return MPI_SUCCESS;
}

SCENE(a_test_for_all_never_takes_held_up_for_done, "2@0")
{
    MPI_Request requests[2];
    MPI_Status statuses[2];
    if (rank != 0)
        return;
    MPI_Grequest_start(flood_mailbox, free_nothing, cancel_nothing, NULL, &requests[0]);
    MPI_Grequest_complete(requests[0]);
    MPI_Irecv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, &requests[1]);
    int error = MPI_SUCCESS;
    for (int are_done = false; !are_done && !error;)
        error = MPI_Testall(2, requests, &are_done, statuses);
    EXPECT_CLASS(error, MPI_ERR_IN_STATUS);
    EXPECT_CLASS(statuses[1].MPI_ERROR, MPIX_ERR_PROC_FAILED_PENDING);
    MPI_Cancel(&requests[1]);
    EXPECT_OK(MPI_Wait(&requests[1], MPI_STATUS_IGNORE));
}

/* Rank 1 dies in its second epoch. Its neighbours stop there, and rank 3 needs only them. */
SCENE(a_death_ends_the_epochs_of_survivors, "1@8")
{
    int cell, left = (rank + RANKS - 1) % RANKS, right = (rank + 1) % RANKS, error = MPI_SUCCESS;
    MPI_Win win;
    MPI_Win_create(&cell, sizeof cell, 1, MPI_INFO_NULL, WORLD, &win);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    for (int epoch = 0; !error; epoch++) {
        EXPECT_OK(MPI_Win_post(group_of(left, left), 0, win));
        EXPECT_OK(MPI_Win_start(group_of(right, right), 0, win));
        MPI_Put(&epoch, 1, MPI_INT, right, 0, 1, MPI_INT, win);
        int failure = MPI_Win_complete(win);
        error = MPI_Win_wait(win);
        EXPECT(error || cell == epoch);
        error = error ? error : failure;
    }
    EXPECT_CLASS(error, MPIX_ERR_PROC_FAILED);
    meet();
    EXPECT_OK(MPI_Win_free(&win));
}

SCENE(groups_make_communicators_after_a_revocation, "3@0")
{
    MPI_Comm made;
    MPIX_Comm_revoke(WORLD);
    EXPECT_CLASS(MPI_Comm_create_group(WORLD, group_of(0, 2), 0, &made), MPIX_ERR_REVOKED);
    EXPECT_CLASS(
        MPI_Comm_create_from_group(group_of(0, 3), "all", MPI_INFO_NULL, MPI_ERRORS_RETURN, &made),
        MPIX_ERR_PROC_FAILED);
    EXPECT_OK(MPI_Comm_create_from_group(group_of(0, 2), "live", MPI_INFO_NULL, MPI_ERRORS_RETURN,
                                         &made));
    EXPECT_OK(MPI_Barrier(made));
    MPI_Group sides[] = {group_of(0, 1), group_of(2, 2)};
    EXPECT_OK(MPI_Intercomm_create_from_groups(sides[rank / 2], 0, sides[1 - rank / 2], 0, "both",
                                               MPI_INFO_NULL, MPI_ERRORS_RETURN, &made));
    EXPECT(listed_by(MPI_Comm_remote_group, made) == (rank < 2 ? 92 : 901));
}

SCENE(a_rank_may_die_holding_a_lock, "")
{
    int cell = rank;
    MPI_Win win;
    MPI_Win_create(&cell, sizeof cell, 1, MPI_INFO_NULL, WORLD, &win);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    if (rank == 1) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
        convene_mpi_die();
    }
    await_deaths(91);
    EXPECT_CLASS(MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win), MPIX_ERR_PROC_FAILED);
    MPI_Win_post(group_of(1, 1), 0, win);
    EXPECT_CLASS(MPI_Win_wait(win), MPIX_ERR_PROC_FAILED);
    EXPECT_OK(MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, win));
    EXPECT_CLASS(MPI_Put(&rank, 1, MPI_INT, 1, 0, 1, MPI_INT, win), MPIX_ERR_PROC_FAILED);
    EXPECT_OK(MPI_Win_unlock(1, win));
    EXPECT_OK(MPI_Win_free(&win));
}

SCENE(deaths_are_listed_and_acknowledged_in_order, "3@0")
{
    if (rank == 1)
        convene_mpi_die();
    await_deaths(931);
    int count;
    EXPECT(listed_by(MPIX_Comm_failure_get_acked, WORLD) == 9);
    EXPECT(MPIX_Comm_ack_failed(WORLD, 1, &count) == MPI_SUCCESS && count == 1);
    EXPECT(MPIX_Comm_ack_failed(WORLD, 0, &count) == MPI_SUCCESS && count == 1);
    EXPECT(listed_by(MPIX_Comm_failure_get_acked, WORLD) == 93);
    EXPECT(MPIX_Comm_ack_failed(WORLD, RANKS, &count) == MPI_SUCCESS && count == 2);
    EXPECT_CLASS(MPIX_Comm_ack_failed(WORLD, -1, &count), MPI_ERR_ARG);
    EXPECT(listed_by(MPIX_Comm_get_failed, MPI_COMM_SELF) == 9);
}

SCENE(agreement_fails_until_all_have_acknowledged, "2@1")
{
    for (int round = 0; round <= RANKS; round++) {
        int flags = ~(1 << rank);
        EXPECT_CLASS(MPIX_Comm_agree(WORLD, &flags), round < RANKS ? MPIX_ERR_PROC_FAILED : 0);
        EXPECT(flags == ~0xb && listed_by(MPIX_Comm_get_failed, WORLD) == 92);
        if (rank == round)
            MPIX_Comm_failure_ack(WORLD);
    }
}

/* Rank 3 votes in the first two, and dies waiting. */
SCENE(several_ballots_may_be_pending, "3@3")
{
    int flags = ~(1 << rank);
    MPI_Comm smaller, smallest;
    MPI_Request requests[2];
    EXPECT_OK(MPIX_Comm_iagree(WORLD, &flags, &requests[0]));
    EXPECT_OK(MPIX_Comm_ishrink(WORLD, &smaller, &requests[1]));
    EXPECT_OK(MPI_Waitall(2, requests, MPI_STATUSES_IGNORE));
    EXPECT(flags == ~0xf);
    EXPECT_OK(MPIX_Comm_shrink(smaller, &smallest));
    EXPECT(listed_by(MPI_Comm_group, smallest) == 9012);
    EXPECT_OK(MPI_Barrier(smallest));
}

SCENE(revoking_ends_all_but_agree_and_shrink, "")
{
    static const char large[1 << 16];
    int value = 0, is_revoked;
    MPI_Comm other, fresh;
    MPI_Request persistent;
    MPI_Comm_dup(WORLD, &other);
    MPI_Barrier_init(WORLD, MPI_INFO_NULL, &persistent);
    EXPECT(MPIX_Comm_is_revoked(WORLD, &is_revoked) == MPI_SUCCESS && !is_revoked);
    MPI_Barrier(other);
    int error = rank == 0   ? MPIX_Comm_revoke(WORLD) + MPIX_ERR_REVOKED
                : rank == 1 ? MPI_Recv(&value, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE)
                : rank == 2 ? MPI_Send(large, sizeof large, MPI_CHAR, 0, 0, WORLD)
                            : MPI_Barrier(WORLD);
    EXPECT_CLASS(error, MPIX_ERR_REVOKED);
    EXPECT(MPIX_Comm_is_revoked(WORLD, &is_revoked) == MPI_SUCCESS && is_revoked);
    EXPECT_CLASS(MPI_Send(&value, 1, MPI_INT, rank, 0, WORLD), MPIX_ERR_REVOKED);
    EXPECT_CLASS(MPI_Bcast(&value, 1, MPI_INT, rank, WORLD), MPIX_ERR_REVOKED);
    EXPECT_CLASS(MPI_Iprobe(0, 0, WORLD, &value, MPI_STATUS_IGNORE), MPIX_ERR_REVOKED);
    MPI_Start(&persistent);
    EXPECT_CLASS(MPI_Wait(&persistent, MPI_STATUS_IGNORE), MPIX_ERR_REVOKED);
    EXPECT_OK(MPI_Barrier(other));
    EXPECT_OK(MPIX_Comm_agree(WORLD, &value));
    EXPECT_OK(MPIX_Comm_shrink(WORLD, &fresh));
    EXPECT(listed_by(MPI_Comm_group, fresh) == 90123);
    EXPECT_OK(MPI_Barrier(fresh));
}

SCENE(an_intercommunicator_shrinks_on_both_sides, "0@3")
{
    MPI_Comm half, both, smaller;
    MPI_Comm_split(WORLD, rank / 2, 0, &half);
    EXPECT_OK(MPI_Intercomm_create(half, 0, WORLD, rank < 2 ? 2 : 0, 0, &both));
    int flags = ~(1 << rank);
    EXPECT_CLASS(MPIX_Comm_agree(both, &flags), MPIX_ERR_PROC_FAILED);
    EXPECT(flags == (rank < 2 ? ~0xc : ~0x2));
    EXPECT_OK(MPIX_Comm_shrink(both, &smaller));
    EXPECT(listed_by(MPI_Comm_remote_group, smaller) == (rank < 2 ? 923 : 91));
    EXPECT_CLASS(MPI_Barrier(half), rank < 2 ? MPIX_ERR_PROC_FAILED : MPI_SUCCESS);
}

/* Rank 3 may have left the reduction before it died, and rank 0 never comes to it. */
SCENE(a_survivor_may_skip_a_collective, "3@3")
{
    MPI_Comm other, survivors;
    MPI_Comm_dup(WORLD, &other);
    int sum;
    if (rank == 0)
        MPI_Recv(NULL, 0, MPI_INT, 3, 0, other, MPI_STATUS_IGNORE);
    else if (rank == 3)
        MPI_Ireduce(&rank, &sum, 1, MPI_INT, MPI_SUM, 1, WORLD, &(MPI_Request){0});
    else if (MPI_Reduce(&rank, &sum, 1, MPI_INT, MPI_SUM, 1, WORLD) == MPI_SUCCESS)
        EXPECT(rank != 1);
    EXPECT_OK(MPIX_Comm_shrink(WORLD, &survivors));
}

static void *wait_in_vain(void *comm)
{
    MPI_Barrier(*(MPI_Comm *)comm);
    MPI_Recv(NULL, 0, MPI_INT, 0, 9, WORLD, MPI_STATUS_IGNORE);
    ck_abort_msg("a dead rank's thread has gone on");
    return NULL;
}

static void *die(void *unused)
{
    (void)unused;
    convene_mpi_die();
}

/* One thread of rank 1 dies, while another is in a call or about to be. */
SCENE(all_threads_of_a_rank_stop, "")
{
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &(int){0});
    MPI_Comm other;
    MPI_Comm_dup(WORLD, &other);
    pthread_t thread;
    if (rank == 1) {
        pthread_attr_t detached;
        pthread_attr_init(&detached);
        pthread_attr_setdetachstate(&detached, PTHREAD_CREATE_DETACHED);
        EXPECT(pthread_create(&thread, &detached, die, NULL) == 0);
        pthread_attr_destroy(&detached);
        wait_in_vain(&other);
    }
    EXPECT_CLASS(MPI_Barrier(WORLD), MPIX_ERR_PROC_FAILED);
}

static int ignore_errors(void *arg)
{
    (void)arg;
    return MPI_Barrier(WORLD);
}

static int forget_to_revoke(void *arg)
{
    (void)arg;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Recv(NULL, 0, MPI_INT, (rank_in(WORLD) + 1) % RANKS, 0, WORLD, MPI_STATUS_IGNORE);
    meet();
    return 0;
}

START_TEST(a_death_that_is_not_handled_fails_the_job)
{
    convene_options options = {.kill = "1@1"};
    ck_assert_int_eq(convene_mpi_run_with(RANKS, &options, ignore_errors, NULL),
                     MPIX_ERR_PROC_FAILED);
    ck_assert_int_ne(convene_mpi_run_with(RANKS, &options, forget_to_revoke, NULL), 0);
    ck_assert_int_eq(
        convene_mpi_run_with(1, &(convene_options){.kill = "0@1"}, ignore_errors, NULL), 0);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("ULFM");
    TCase *tests = add_case(suite, "rules");
    tcase_add_test(tests, only_communication_is_counted);
    tcase_add_test(tests, messages_between_survivors_go_on);
    tcase_add_test(tests, a_test_reports_a_death_and_last_words_arrive);
    tcase_add_test(tests, any_source_waits_for_an_acknowledgement);
    tcase_add_test(tests, a_death_ends_a_wait_for_all);
    tcase_add_test(tests, a_held_up_receive_ends_a_wait_for_all);
    tcase_add_test(tests, a_test_for_all_never_takes_held_up_for_done);
    tcase_add_test(tests, a_death_ends_the_epochs_of_survivors);
    tcase_add_test(tests, groups_make_communicators_after_a_revocation);
    tcase_add_test(tests, a_rank_may_die_holding_a_lock);
    tcase_add_test(tests, deaths_are_listed_and_acknowledged_in_order);
    tcase_add_test(tests, agreement_fails_until_all_have_acknowledged);
    tcase_add_test(tests, several_ballots_may_be_pending);
    tcase_add_test(tests, revoking_ends_all_but_agree_and_shrink);
    tcase_add_test(tests, an_intercommunicator_shrinks_on_both_sides);
    tcase_add_test(tests, a_survivor_may_skip_a_collective);
    tcase_add_test(tests, all_threads_of_a_rank_stop);
    tcase_add_test(tests, a_death_that_is_not_handled_fails_the_job);
    return suite;
}
