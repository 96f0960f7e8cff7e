/* What convene does where the standard leaves it free: naming mistakes, and ending jobs. */
#include <convene/mpi.h>
#include <math.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "standard/case.h"
#include "support/suite.h"

MPI_CASE(bad_arguments_are_named, 2)
{
    int x[4] = {0}, y[4];
    MPI_Datatype loose;
    MPI_Type_contiguous(2, MPI_INT, &loose);
    EXPECT_ERROR(MPI_Send(x, -1, MPI_INT, 0, 0, WORLD), COUNT, "MPI_Send: the count is negative");
    EXPECT_ERROR(MPI_Send_c(x, INT64_MAX, MPI_INT, 0, 0, WORLD), COUNT, "more bytes than");
    EXPECT_ERROR(MPI_Send(NULL, 1, MPI_INT, 0, 0, WORLD), BUFFER, "buffer is NULL");
    EXPECT_ERROR(MPI_Send(x, 1, loose, 0, 0, WORLD), TYPE, "MPI_Type_commit");
    EXPECT_ERROR(MPI_Send(x, 1, MPI_INT, 2, 0, WORLD), RANK,
                 "is 2, but the communicator has ranks 0 to 1");
    EXPECT_ERROR(MPI_Send(x, 1, MPI_INT, 0, MPI_ANY_TAG, WORLD), TAG, "MPI_ANY_TAG");
    EXPECT_ERROR(MPI_Bsend(x, 1, MPI_INT, 0, 0, WORLD), BUFFER, "no buffer is attached");
    EXPECT_ERROR(MPI_Irecv(x, 1, MPI_INT, 0, 0, WORLD, NULL), ARG, "request is NULL");
    EXPECT_ERROR(MPI_Bcast(x, 1, MPI_INT, -1, WORLD), ROOT, "the root is -1");
    EXPECT_ERROR(MPI_Allreduce(x, x + 1, 2, MPI_INT, MPI_SUM, WORLD), BUFFER, "overlap");
    EXPECT_ERROR(MPI_Allgather(x + rank, 1, MPI_INT, x, 1, MPI_INT, WORLD), BUFFER, "MPI_IN_PLACE");
    EXPECT_ERROR(MPI_Allreduce(x, y, 1, MPI_INT, MPI_MAXLOC, WORLD), OP,
                 "MPI_MAXLOC does not apply to MPI_INT");
    EXPECT_ERROR(MPI_Reduce(MPI_IN_PLACE, y, 1, MPI_INT, MPI_SUM, !rank, WORLD), BUFFER,
                 "only the root");
    EXPECT_ERROR(MPI_Allgatherv(x, 1, MPI_INT, y, (int[]){1, -1}, x, MPI_INT, WORLD), COUNT,
                 "block 1");
    EXPECT_ERROR(MPI_Neighbor_allgather(x, 1, MPI_INT, y, 1, MPI_INT, WORLD), TOPOLOGY,
                 "no topology");
    EXPECT_ERROR(MPI_Init(NULL, NULL), OTHER, "initialised already");
}

MPI_CASE(bad_handles_are_named, 2)
{
    MPI_Comm comm, copy;
    MPI_Group group;
    MPI_Request request, stale;
    MPI_Comm_idup(WORLD, &comm, &request);
    stale = request;
    EXPECT_ERROR(MPI_Barrier(comm), COMM, "has not completed");
    EXPECT_ERROR(MPI_Request_free(&request), REQUEST, "must be completed");
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    EXPECT_ERROR(MPI_Waitall(1, &stale, MPI_STATUSES_IGNORE), REQUEST,
                 "index 0, the request has been freed");
    EXPECT(MPI_Comm_fromint(MPI_Comm_toint(comm)) == comm);

    copy = comm;
    MPI_Bcast(&copy, sizeof(MPI_Comm), MPI_BYTE, 0, WORLD);
    if (rank == 1)
        EXPECT_ERROR(MPI_Barrier(copy), COMM, "of this rank");
    copy = comm;
    MPI_Comm_free(&comm);
    MPI_Comm_group(WORLD, &group); /* takes the freed handle's slot */
    EXPECT_ERROR(MPI_Barrier(copy), COMM, "has been freed");
    EXPECT_ERROR(MPI_Barrier(comm), COMM, "is MPI_COMM_NULL");
    EXPECT_ERROR(MPI_Barrier((MPI_Comm)group), COMM, "another kind");
    EXPECT_ERROR(MPI_Barrier((MPI_Comm)&comm), COMM, "was it ever set?");
}

MPI_CASE(a_collective_is_freed_only_once_the_program_knows_it_done, 2)
{
    MPI_Request requests[3];
    MPI_Ibarrier(MPI_COMM_SELF, &requests[0]); /* done as it starts */
    MPI_Ibarrier(WORLD, &requests[1]);
    MPI_Barrier_init(WORLD, MPI_INFO_NULL, &requests[2]);
    MPI_Start(&requests[2]);
    for (int done = false; !done;)
        MPI_Request_get_status(requests[2], &done, MPI_STATUS_IGNORE);
    MPI_Wait(&requests[2], MPI_STATUS_IGNORE);
    MPI_Start(&requests[2]);
    MPI_Barrier(WORLD);
    for (int i = 0; i < 3; i++) {
        EXPECT_ERROR(MPI_Request_free(&requests[i]), REQUEST, "must be completed");
        for (int done = false; !done;)
            MPI_Request_get_status(requests[i], &done, MPI_STATUS_IGNORE);
        EXPECT_CLASS(MPI_Request_free(&requests[i]), MPI_SUCCESS);
    }
}

MPI_CASE(messages_that_do_not_fit_are_named, 2)
{
    int x[4] = {0};
    for (int tag = 5; rank == 1 && tag < 8; tag++)
        MPI_Send(x, 4, MPI_INT, 0, tag, WORLD);
    if (rank == 1)
        return;
    EXPECT_ERROR(MPI_Recv(x, 1, MPI_INT, 1, 5, WORLD, MPI_STATUS_IGNORE), TRUNCATE,
                 "rank 1 sent 16 bytes with tag 5, but rank 0's receive has room for only 4");
    EXPECT_ERROR(MPI_Recv((void *)x, 4, MPI_FLOAT, 1, 6, WORLD, MPI_STATUS_IGNORE), TYPE, "FLOAT");
    EXPECT_CLASS(MPI_Recv(x, sizeof x, MPI_BYTE, 1, 7, WORLD, MPI_STATUS_IGNORE), MPI_SUCCESS);
    EXPECT_ERROR(MPI_Recv(x, 4, MPI_INT, 1, 8, WORLD, MPI_STATUS_IGNORE), OTHER,
                 "rank 1 has finished");
}

MPI_CASE(a_peek_leaves_the_explanation_of_an_error, 1)
{
    int x[2] = {0};
    for (int is_pair = 0; is_pair < 2; is_pair++) {
        MPI_Request request;
        if (is_pair) {
            MPI_Isendrecv(x, 2, MPI_INT, 0, 0, NULL, 0, MPI_INT, 0, 0, WORLD, &request);
        } else {
            MPI_Irecv(NULL, 0, MPI_INT, 0, 0, WORLD, &request);
            MPI_Send(x, 2, MPI_INT, 0, 0, WORLD);
        }
        for (int done = false; !done;)
            MPI_Request_get_status(request, &done, MPI_STATUS_IGNORE);
        EXPECT_ERROR(MPI_Wait(&request, MPI_STATUS_IGNORE), TRUNCATE, "sent 8 bytes");
    }
}

MPI_CASE(cancelling_a_sendrecv_loses_no_message, 2)
{
    enum { LARGE = 1 << 16 };
    char *data = memset(allocate(LARGE, 1), rank, LARGE);
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Status status;
    if (rank == 0) { /* its receive is done as it starts */
        MPI_Isendrecv(data, LARGE, MPI_CHAR, 1, 0, NULL, 0, MPI_CHAR, MPI_PROC_NULL, 0, WORLD,
                      &request);
        MPI_Cancel(&request);
    }
    MPI_Barrier(WORLD);
    if (rank == 1)
        EXPECT_CLASS(MPI_Recv(data, LARGE, MPI_CHAR, 0, 0, WORLD, &status), MPI_SUCCESS);
    int cancelled;
    MPI_Wait(&request, &status);
    MPI_Test_cancelled(&status, &cancelled);
    EXPECT(!cancelled && data[LARGE - 1] == 0);
    free(data);
}

MPI_CASE(a_large_buffered_send_holds_its_room_until_received, 2)
{
    enum { LARGE = 1 << 16, ROOM = LARGE + MPI_BSEND_OVERHEAD };
    char *room = allocate(ROOM, 1), *data = allocate(LARGE, 1);
    for (int step = 0; step < size; step++) {
        int to = (rank + step) % size;
        MPI_Buffer_attach(room, ROOM);
        EXPECT_CLASS(MPI_Bsend(data, LARGE, MPI_CHAR, to, 0, WORLD), MPI_SUCCESS);
        EXPECT_ERROR(MPI_Bsend(data, LARGE, MPI_CHAR, to, 0, WORLD), BUFFER, "65536 are waiting");
        MPI_Barrier(WORLD);
        MPI_Recv(data, LARGE, MPI_CHAR, to, 0, WORLD, MPI_STATUS_IGNORE);
        MPI_Buffer_detach(&room, &(int){0});
    }
    free(room);
    free(data);
}

MPI_CASE(collectives_that_disagree_are_named, 2)
{
    int x[2] = {0}, y[4];
    MPI_Comm graph;
    EXPECT_ERROR(MPI_Allreduce(x, y, 1 + rank, MPI_INT, MPI_SUM, WORLD), NOT_SAME, "count");
    EXPECT_ERROR(MPI_Gather(x, 1, MPI_INT, y, 2, MPI_INT, 0, MPI_COMM_SELF), NOT_SAME, "count 2");
    MPI_Dist_graph_create_adjacent(WORLD, 0, x, MPI_UNWEIGHTED, 1, &(int){!rank}, MPI_UNWEIGHTED,
                                   MPI_INFO_NULL, false, &graph);
    EXPECT_ERROR(MPI_Neighbor_alltoall(x, 1, MPI_INT, y, 1, MPI_INT, graph), TOPOLOGY,
                 "how many edges");
}

static void *use_info_and_errors(void *unused)
{
    enum { OBJECTS = 100 };
    char text[MPI_MAX_ERROR_STRING];
    MPI_Info infos[OBJECTS];
    int classes[OBJECTS], number;
    for (int i = 0; i < OBJECTS; i++) {
        MPI_Info_create(&infos[i]);
        MPI_Info_set(infos[i], "key", "value");
        MPI_Add_error_class(&classes[i]);
    }
    for (int i = 0; i < OBJECTS; i++) {
        EXPECT(MPI_Info_fromint(MPI_Info_toint(infos[i])) == infos[i]);
        EXPECT(MPI_Info_get_nkeys(infos[i], &number) == MPI_SUCCESS && number == 1);
        EXPECT(MPI_Error_string(MPI_ERR_RANK, text, &number) == MPI_SUCCESS && number > 0);
        EXPECT_CLASS(MPI_Info_free(&infos[i]), MPI_SUCCESS);
        EXPECT_CLASS(MPI_Remove_error_class(classes[i]), MPI_SUCCESS);
    }
    return unused;
}

MPI_CASE(some_calls_are_open_to_any_thread_at_any_level, 1)
{
    pthread_t thread;
    MPI_Comm copy;
    MPI_Info info;
    EXPECT(pthread_create(&thread, NULL, use_info_and_errors, NULL) == 0);
    for (int i = 0; i < 100; i++) {
        EXPECT_CLASS(MPI_Comm_get_info(WORLD, &info), MPI_SUCCESS);
        EXPECT_CLASS(MPI_Comm_dup_with_info(WORLD, info, &copy), MPI_SUCCESS);
        EXPECT_ERROR(MPI_Send(NULL, 0, MPI_INT, 1, 0, copy), RANK, "the destination is 1");
    }
    use_info_and_errors(NULL);
    pthread_join(thread, NULL);
}

MPI_CASE(a_nan_wins_on_any_rank, 3)
{
    for (int holder = 0; holder < size; holder++) {
        double number = rank == holder ? NAN : (double)rank, least, most;
        MPI_Allreduce(&number, &least, 1, MPI_DOUBLE, MPI_MIN, WORLD);
        MPI_Allreduce(&number, &most, 1, MPI_DOUBLE, MPI_MAX, WORLD);
        EXPECT(isnan(least) && isnan(most));
    }
}

MPI_CASE(a_call_after_a_fork_is_an_error, 2)
{
    int status = 0;
    MPI_Barrier(WORLD); /* a sanitizer's allocator stays locked if another rank is inside it */
    pid_t child = fork();
    if (child == 0)
        _exit(MPI_Barrier(WORLD));
    EXPECT(waitpid(child, &status, 0) == child && WEXITSTATUS(status) == MPI_ERR_OTHER);
    EXPECT_CLASS(MPI_Barrier(WORLD), MPI_SUCCESS);
}

MPI_CASE(finalize_delivers_sends_and_ends_the_rest, 2)
{
    enum { LARGE = 1 << 16 };
    char *data = memset(allocate(LARGE, 1), rank, LARGE), unused;
    MPI_Request request;
    MPI_Message message;
    MPI_Irecv(&unused, 1, MPI_CHAR, !rank, 1, WORLD, &request);
    MPI_Request_free(&request);
    MPI_Issend(&rank, 1, MPI_INT, !rank, 2, WORLD, &request);
    MPI_Issend(&rank, 1, MPI_INT, !rank, 3, WORLD, &request);
    MPI_Mprobe(!rank, 3, WORLD, &message, MPI_STATUS_IGNORE);
    if (rank == 1) {
        MPI_Isend(data, LARGE, MPI_CHAR, 0, 4, WORLD, &request);
    } else {
        EXPECT_ERROR(MPI_Probe(1, 5, WORLD, MPI_STATUS_IGNORE), OTHER, "rank 1 has finished");
        EXPECT_CLASS(MPI_Recv(data, LARGE, MPI_CHAR, 1, 4, WORLD, MPI_STATUS_IGNORE), MPI_SUCCESS);
    }
    EXPECT_CLASS(MPI_Finalize(), MPI_SUCCESS);
    EXPECT_EQUAL(data[LARGE - 1], 1);
    EXPECT_ERROR(MPI_Barrier(WORLD), OTHER, "");
    free(data);
}

MPI_CASE(finalize_reports_a_call_that_only_the_root_made, 3)
{
    if (rank == 0 && MPI_Bcast(&size, 1, MPI_INT, 0, WORLD) != MPI_SUCCESS)
        return; /* the others had left already */
    int error = MPI_Finalize();
    EXPECT(rank > 0 || error != MPI_SUCCESS);
}

SLOW_MPI_CASE(only_memory_limits_communicators, 1)
{
    MPI_Comm comm = WORLD;
    for (int i = 0; i < 100000; i++)
        MPI_Comm_dup(WORLD, &comm);
    EXPECT_CLASS(MPI_Barrier(comm), MPI_SUCCESS);
}

/* In the order that makes a plain list slowest: first the messages wait, then the receives. */
SLOW_MPI_CASE(long_queues_match_by_tag, 2)
{
    enum { PENDING = 100000 };
    int *tags = allocate(PENDING, sizeof *tags);
    MPI_Request *requests = allocate(PENDING, sizeof(MPI_Request));
    for (int first = 0; first < 2; first++) {
        if (rank != first)
            MPI_Barrier(WORLD);
        for (int i = 0; i < PENDING; i++) {
            int tag = rank == 0 ? i : PENDING - 1 - i;
            tags[tag] = rank == 0 ? tag : -1;
            if (rank == 0)
                MPI_Isend(&tags[tag], 1, MPI_INT, 1, tag, WORLD, &requests[i]);
            else
                MPI_Irecv(&tags[tag], 1, MPI_INT, i % 2 ? 0 : MPI_ANY_SOURCE, tag, WORLD,
                          &requests[i]);
        }
        if (rank == first)
            MPI_Barrier(WORLD);
        EXPECT_CLASS(MPI_Waitall(PENDING, requests, MPI_STATUSES_IGNORE), MPI_SUCCESS);
        for (int tag = 0; tag < PENDING; tag++)
            EXPECT_EQUAL(tags[tag], tag);
    }
    free(tags);
    free(requests);
}

static int run_with_errors_returned(void *arg)
{
    const struct mpi_case *mpi_case = arg;
    int finalized;
    MPI_Init(NULL, NULL);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    mpi_case->run(rank_in(WORLD), size_of(WORLD));
    MPI_Finalized(&finalized);
    if (!finalized)
        MPI_Finalize();
    return 0;
}

START_TEST(mistake)
{
    ck_assert_int_eq(
        convene_mpi_run(mpi_cases[_i].fewest_ranks, run_with_errors_returned, &mpi_cases[_i]), 0);
}
END_TEST

/* Rank 1 fails in one of three ways, while rank 0 waits and, if the failure is fatal, rank 2 polls.
 */
static int fail_in_way(void *arg)
{
    int way = *(int *)arg, rank = rank_in(WORLD), found = false;
    if (rank == 1 && way == 0)
        return 42;
    if (rank == 1 && way == 1)
        MPI_Abort(WORLD, 42);
    if (rank == 1)
        MPI_Barrier(MPI_COMM_NULL);
    while (rank == 2 && way > 0 && !found)
        MPI_Iprobe(1, 0, WORLD, &found, MPI_STATUS_IGNORE);
    return MPI_Barrier(WORLD);
}

static int add_ranks(void *arg)
{
    int sum = rank_in(WORLD);
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, WORLD);
    return sum != *(int *)arg;
}

START_TEST(a_failure_ends_the_job_and_not_the_process)
{
    ck_assert_int_eq(convene_mpi_run(3, fail_in_way, &_i), _i < 2 ? 42 : MPI_ERR_COMM);
    ck_assert_int_eq(convene_mpi_run(4, add_ranks, &(int){6}), 0);
    ck_assert_int_eq(convene_mpi_run(0, add_ranks, NULL), MPI_ERR_ARG);
}
END_TEST

/* Rank 1 fails with a send that it cannot withdraw, and that rank 0 is in no hurry to receive. */
static int fail_with_a_claimed_send(void *error)
{
    static const int sent = 7;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    if (rank_in(WORLD) == 1) {
        MPI_Issend(&sent, 1, MPI_INT, 0, 0, WORLD, &(MPI_Request){0});
        MPI_Barrier(WORLD);
        return 42;
    }
    MPI_Mprobe(1, 0, WORLD, &(MPI_Message){0}, MPI_STATUS_IGNORE);
    MPI_Barrier(WORLD);
    *(int *)error = MPI_Probe(1, 1, WORLD, MPI_STATUS_IGNORE);
    return 0;
}

START_TEST(a_claimed_send_does_not_hide_that_its_rank_has_gone)
{
    int error = MPI_SUCCESS;
    ck_assert_int_eq(convene_mpi_run(2, fail_with_a_claimed_send, &error), 42);
    ck_assert_int_eq(error, MPI_ERR_OTHER);
}
END_TEST

/* The copy is made before MPI_COMM_WORLD's errors are returned. */
static int err_on_an_earlier_copy(void *arg)
{
    int way = *(int *)arg;
    MPI_Comm copy;
    if (way == 1)
        MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_dup(WORLD, &copy);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    if (way == 2)
        MPI_Send(NULL, 0, MPI_INT, 7, 0, copy);
    else
        EXPECT_CLASS(MPI_Comm_size(copy, NULL), MPI_ERR_ARG);
    return 0;
}

START_TEST(only_bad_arguments_pass_an_unset_handler)
{
    const int outcomes[] = {MPI_SUCCESS, MPI_ERR_ARG, MPI_ERR_RANK};
    ck_assert_int_eq(convene_mpi_run(1, err_on_an_earlier_copy, &_i), outcomes[_i]);
}
END_TEST

START_TEST(a_call_before_init_is_fatal)
{
    MPI_Barrier(WORLD);
}
END_TEST

START_TEST(a_thread_outside_any_job_is_a_world_of_one)
{
    MPI_Init(NULL, NULL);
    ck_assert_int_eq(convene_mpi_run(3, add_ranks, &(int){3}), 0);
    ck_assert_int_eq(size_of(WORLD), 1);
    ck_assert_int_eq(MPI_Finalize(), MPI_SUCCESS);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("MPI mistakes");
    for (int i = 0; i < mpi_case_count; i++) {
        TCase *tests = add_case(suite, mpi_cases[i].name);
        if (mpi_cases[i].is_slow) /* enough to run only once */
            tcase_set_tags(tests, "unseeded");
        tcase_add_loop_test(tests, mistake, i, i + 1);
    }
    TCase *jobs = add_case(suite, "jobs");
    tcase_add_loop_test(jobs, a_failure_ends_the_job_and_not_the_process, 0, 3);
    tcase_add_test(jobs, a_claimed_send_does_not_hide_that_its_rank_has_gone);
    tcase_add_loop_test(jobs, only_bad_arguments_pass_an_unset_handler, 0, 3);
    tcase_add_exit_test(jobs, a_call_before_init_is_fatal, MPI_ERR_OTHER);
    tcase_add_test(jobs, a_thread_outside_any_job_is_a_world_of_one);
    return suite;
}
