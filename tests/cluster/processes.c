/* What only a job of several processes can show. Run it on three. */
#include <mpi.h>

#include <convene/cluster.h>
#include <convene/corrected.h>
#include <convene/faults.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "native/trial.h"

enum { PROCESSES = 3, LARGE = 100000, BRISK_TURNS = 24 };

static int process;

/* How many more of this process's sends succeed before MPI is given one that it must refuse. */
static _Atomic int sends_before_fault = -1;

__attribute__((visibility("default"))) int MPI_Isend(const void *buffer, int count,
                                                     MPI_Datatype type, int to, int tag,
                                                     MPI_Comm comm, MPI_Request *request)
{
    bool is_faulty = sends_before_fault >= 0 && sends_before_fault-- == 0;
    return PMPI_Isend(buffer, count, type, is_faulty ? PROCESSES : to, tag, comm, request);
}

static int try_every_kind(convene_comm *comm, void *first_rank)
{
    int rank = convene_rank(comm) - *(int *)first_rank;
    EXPECT(rank >= 0 && rank <= process);
    uint64_t random = 1;
    for (int i = 0; i < 2 * KINDS; i++) {
        struct scenario scenario = random_scenario((enum kind)(i / 2), convene_size(comm), &random);
        scenario.count = (i % 2 ? 600000 : 16) / scenario.element->size; /* several chunks */
        EXPECT_OK(trial_run(comm, scenario));
    }
    return 0;
}

START_TEST(processes_may_differ_in_threads)
{
    EXPECT_OK(
        convene_cluster_run(process + 1, try_every_kind, &(int){process * (process + 1) / 2}));
}
END_TEST

static int sum_ranks(convene_comm *comm, void *sum)
{
    int own;
    int error = convene_allreduce_value(comm, convene_rank(comm), &own, CONVENE_SUM);
    if (convene_rank(comm) % 2 == 0)
        *(int *)sum = own;
    return error;
}

START_TEST(an_applications_communicator_keeps_its_own_messages)
{
    MPI_Comm part;
    MPI_Request request;
    int sum = 0, own = 0, rank;
    MPI_Comm_split(MPI_COMM_WORLD, process == 1, 0, &part);
    MPI_Comm_rank(part, &rank);
    MPI_Irecv(&own, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, part, &request);
    EXPECT_OK(convene_cluster_run_on(part, 2, sum_ranks, &sum));
    MPI_Send(&sum, 1, MPI_INT, rank, 0, part);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    EXPECT(own == (process == 1 ? 1 : 6));
    MPI_Comm_free(&part);
}
END_TEST

/* A count that processes share behind convene's back, so that one can stay out of it meanwhile. */
static _Atomic int *progress;

static void stay_out_until(int count)
{
    while (*progress < count)
        usleep(1000);
}

/* Ranks 0 and 1 exchange more than may wait to leave, behind a message for the absent rank 2. */
static int work_beside_an_absent_rank(convene_comm *comm, void *unused)
{
    (void)unused;
    enum { BYTES = CONVENE_BUFFERED_BYTES, EXCHANGES = (5 << 20) / BYTES };
    static char out[BYTES], in[BYTES];
    int rank = convene_rank(comm);
    convene_comm *pair;
    EXPECT_OK(convene_split(comm, rank / 2, 0, &pair));
    if (rank == 2) {
        ++*progress;
        stay_out_until(PROCESSES);
        return convene_recv(comm, in, BYTES, CONVENE_BYTE, 0, 0, NULL);
    }
    stay_out_until(1);
    if (rank == 0)
        EXPECT_OK(convene_send(comm, out, BYTES, CONVENE_BYTE, 2, 0));
    for (int i = 0; i < EXCHANGES; i++)
        EXPECT_OK(
            convene_sendrecv(pair, out, BYTES, !rank, in, BYTES, !rank, CONVENE_BYTE, 0, NULL));
    EXPECT_OK(convene_barrier(pair));
    ++*progress;
    return 0;
}

/* The block travels with the meeting, and is too long for an MPI to send without a handshake. */
static int leave_after_a_broadcast(convene_comm *comm, void *unused)
{
    (void)unused;
    static char block[7000];
    EXPECT_OK(convene_bcast(comm, block, sizeof block, CONVENE_BYTE, 0));
    ++*progress;
    stay_out_until(PROCESSES);
    return 0;
}

START_TEST(a_process_that_is_elsewhere_holds_nobody_up)
{
    MPI_Aint bytes = sizeof *progress;
    MPI_Win window;
    int unit;
    MPI_Win_allocate_shared(bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &progress, &window);
    *progress = 0;
    MPI_Win_shared_query(window, 0, &bytes, &unit, &progress);
    EXPECT_OK(
        convene_cluster_run(1, _i ? leave_after_a_broadcast : work_beside_an_absent_rank, NULL));
    MPI_Win_free(&window);
}
END_TEST

START_TEST(bad_arguments_fail_in_every_process)
{
    int sum;
    const int refused = CONVENE_ERR_ARGUMENT;
    EXPECT_ERROR(convene_cluster_run(process - 1, sum_ranks, &sum), refused, "-1 threads");
    EXPECT_ERROR(convene_cluster_run(CONVENE_MAX_RANKS, sum_ranks, &sum), refused, "at most");
    EXPECT_ERROR(convene_cluster_run(2, process ? sum_ranks : NULL, &sum), refused, "NULL");
    EXPECT_ERROR(convene_cluster_run_on(MPI_COMM_NULL, 2, sum_ranks, &sum), refused, "NULL");
    const char *variables[] = {"CONVENE_SEED", "CONVENE_GRACE"};
    for (int i = 0; i < 2; i++) {
        if (process == 2)
            setenv(variables[i], i ? "soon" : "7", 1);
        EXPECT_ERROR(convene_cluster_run(2, sum_ranks, &sum), refused, variables[i]);
        unsetenv(variables[i]);
    }
}
END_TEST

/* Each rank waits for the next, so the failure runs back through every process. */
static int fail_on_last_rank(convene_comm *comm, void *unused)
{
    (void)unused;
    int next = convene_rank(comm) + 1;
    if (next == convene_size(comm))
        return convene_set_error(42, "the disk was full");
    return convene_recv(comm, NULL, 0, CONVENE_BYTE, next, 0, NULL);
}

START_TEST(every_process_learns_the_first_failure)
{
    EXPECT_ERROR(convene_cluster_run(2, fail_on_last_rank, NULL), 42,
                 "rank 5 returned 42 after the disk was full");
}
END_TEST

static int meet_a_fault(convene_comm *comm, void *turn)
{
    size_t count = *(int *)turn % 2 ? LARGE : 1;
    static const double ones[LARGE] = {1};
    static _Thread_local double sums[LARGE];
    int rank = convene_rank(comm), size = convene_size(comm), error = CONVENE_OK;
    if (rank == 2)
        sends_before_fault = *(int *)turn % BRISK_TURNS / 2;
    if (rank == 4 && *(int *)turn >= BRISK_TURNS) /* so that it may hit an answer to an inquiry */
        usleep(60000);
    while (!error) {
        error = convene_sendrecv(comm, ones, count, (rank + 1) % size, sums, count,
                                 (rank + size - 1) % size, CONVENE_DOUBLE, 0, NULL);
        if (!error)
            error = convene_allreduce(comm, ones, sums, count, CONVENE_DOUBLE, CONVENE_SUM);
    }
    if (process == 1)
        EXPECT_ERROR(error, CONVENE_ERR_TRANSPORT, "MPI_Isend failed");
    return error;
}

START_TEST(an_mpi_error_comes_back_with_its_text)
{
    EXPECT_ERROR(convene_cluster_run(2, meet_a_fault, &_i), CONVENE_ERR_TRANSPORT, "nvalid rank");
}
END_TEST

/* With a rank in each process, elements are folded where the result will be if that is safe. */
RANKS_TEST(reductions_with_a_rank_in_each_process, 2 + _i)
{
    uint64_t random = 1;
    for (enum kind kind = REDUCE; kind < KINDS; kind++) {
        for (int i = 0; i < 16; i++) {
            struct scenario scenario;
            do
                scenario = random_scenario(kind, size, &random);
            while ((scenario.op == USER) != i % 2);
            scenario.in_place = i / 2 % 2;
            scenario.root = i / 4 % 2;
            scenario.count = (i / 8 ? 70000 : 8000) / scenario.element->size; /* sliced, or not */
            EXPECT_OK(trial_run(comm, scenario));
        }
    }
}

/* More than a process accepts at a time. In the second turn, the receiver ends without waiting. */
RANKS_TEST(many_large_messages_at_once, 2)
{
    enum { MESSAGES = 200, COUNT = CONVENE_BUFFERED_BYTES / sizeof(int) + 1 };
    static int blocks[MESSAGES][COUNT];
    convene_request *requests[MESSAGES];
    for (int i = 0; i < MESSAGES; i++)
        blocks[i][COUNT - 1] = rank == 0 ? i : -1;
    for (int i = 0; rank == 0 && i < MESSAGES; i++)
        EXPECT_OK(convene_isend(comm, blocks[i], COUNT, CONVENE_INT32, 1, i, &requests[i]));
    if (rank == 1)
        EXPECT_OK(convene_probe(comm, 0, MESSAGES - 1, NULL));
    for (int i = MESSAGES - 1; rank == 1 && i >= 0; i--)
        EXPECT_OK(convene_irecv(comm, blocks[i], COUNT, CONVENE_INT32, 0, i, &requests[i]));
    if (rank == 1 && _i == 1)
        return;
    EXPECT_OK(convene_waitall(MESSAGES, requests, NULL));
    for (int i = 0; i < MESSAGES; i++)
        EXPECT(blocks[i][COUNT - 1] == i);
}

RANKS_TEST(borrowing_copies, 5)
{
    int *own = test_allocate(LARGE, sizeof *own);
    own[LARGE - 1] = rank;
    const void *views[3];
    for (int root = 0; root < 3; root++)
        EXPECT_OK(convene_borrow(comm, own, LARGE, CONVENE_INT32, root, &views[root]));
    for (int root = 0; root < 3; root++)
        EXPECT(((const int *)views[root])[LARGE - 1] == root);
    for (int root = 0; root < 2; root++) /* the last is freed with the communicator */
        EXPECT_OK(convene_give_back(comm, views[root]));
    free(own);
}

/* Bit r of `_i` says that rank r + 1 is dead. The root never is. */
RANKS_TEST(corrected_broadcasts_reach_every_live_rank, 6)
{
    if (rank > 0 && (_i >> (rank - 1) & 1))
        return;
    char *data = test_allocate(LARGE, 1);
    for (int round = 0; round < 10; round++) {
        convene_bcast_plan plan = {.spread = (convene_spread)(round % 5), .seed = (uint64_t)round};
        size_t bytes = round % 3 ? 1 : LARGE;
        memset(data, rank == 0 ? round : -1, bytes);
        EXPECT_OK(convene_corrected_bcast(comm, data, bytes, CONVENE_BYTE, 0, &plan, NULL));
        EXPECT(data[0] == round && data[bytes - 1] == round);
    }
    free(data);
}

/* In a binomial tree, 3, 5 and 7 lie below 1. */
RANKS_TEST(an_uncorrected_broadcast_tells_those_it_misses, 8)
{
    if (rank == 1)
        return;
    int value = rank;
    convene_bcast_plan plan = {.correction = CONVENE_CORRECTION_NONE};
    int error = convene_corrected_bcast(comm, &value, 1, CONVENE_INT32, 0, &plan, NULL);
    EXPECT(rank % 2 ? error && strstr(convene_error_message(), "did not reach") && value == rank
                    : !error && value == 0);
}

RANKS_TEST(a_call_without_a_request_releases_other_processes, 3)
{
    EXPECT_OK(convene_barrier(comm));
    EXPECT_ERROR(rank ? convene_barrier(comm) : convene_ibarrier(comm, NULL), CONVENE_ERR_ARGUMENT,
                 "NULL");
}

RANKS_TEST(recovery_is_refused, 3)
{
    convene_comm *survivors;
    EXPECT_ERROR(convene_die(comm), CONVENE_ERR_ARGUMENT, "one process");
    EXPECT_ERROR(convene_revoke(comm), CONVENE_ERR_ARGUMENT, "one process");
    EXPECT_ERROR(convene_shrink(comm, &survivors), CONVENE_ERR_ARGUMENT, "one process");
    EXPECT_ERROR(convene_agree(comm, &(int){0}), CONVENE_ERR_ARGUMENT, "one process");
    EXPECT_OK(convene_barrier(comm));
}

RANKS_TEST(reduction_of_more_than_2_gib, 2 + 2 * _i)
{
    size_t count = ((size_t)1 << 31) + 5;
    uint8_t *values = test_allocate(count, 1);
    memset(values, rank + 1, count);
    EXPECT_OK(convene_allreduce(comm, CONVENE_IN_PLACE, values, count, CONVENE_UINT8, CONVENE_SUM));
    EXPECT(values[0] == size * (size + 1) / 2 && memcmp(values, values + 1, count - 1) == 0);
    free(values);
}

enum knot { RECEIVES, SENDS, PROBES, TWO_TEAMS, ONE_PROCESS, ONE_ASTRAY, KNOTS };

RANKS_TEST(a_deadlock_is_found, 6)
{
    int *data = test_allocate(LARGE, sizeof *data), next = (rank + 1) % size;
    const int deadlock = CONVENE_ERR_DEADLOCK;
    convene_comm *copy, *pair;
    EXPECT_OK(convene_dup(comm, &copy));
    EXPECT_OK(convene_split(comm, rank / 2, 0, &pair));
    if (_i == RECEIVES)
        EXPECT_ERROR(convene_recv(comm, data, 1, CONVENE_INT32, next, 77, NULL), deadlock,
                     "tag 77");
    else if (_i == SENDS)
        EXPECT_ERROR(convene_send(comm, data, LARGE, CONVENE_INT32, next, 0), deadlock, "sending");
    else if (_i == PROBES)
        EXPECT_ERROR(convene_probe(comm, CONVENE_ANY_SOURCE, 0, NULL), deadlock, "looking for");
    else if (_i == TWO_TEAMS)
        EXPECT_ERROR(convene_barrier(rank % 3 ? comm : copy), deadlock, "convene_barrier");
    else if (_i == ONE_PROCESS && rank / 2 == 1) /* where the ranks have not been dealt out */
        EXPECT_ERROR(rank % 2 ? convene_barrier(pair) : convene_probe(pair, 1, 0, NULL), deadlock,
                     "deadlock");
    else if (_i == ONE_ASTRAY)
        EXPECT_ERROR(rank == 4 ? convene_probe(comm, 0, 0, NULL) : convene_barrier(comm), deadlock,
                     "deadlock");
    free(data);
}

/* A token goes round, and whoever has it dawdles for longer than an inquiry takes. */
RANKS_TEST(a_slow_rank_is_no_deadlock, 4)
{
    if (rank > 0)
        EXPECT_OK(convene_recv(comm, NULL, 0, CONVENE_BYTE, rank - 1, 0, NULL));
    usleep(50000);
    if (rank < size - 1)
        EXPECT_OK(convene_send(comm, NULL, 0, CONVENE_BYTE, rank + 1, 0));
    EXPECT_OK(convene_barrier(comm));
}

static void finalise(void)
{
    MPI_Finalize();
}

Suite *test_suite(void)
{
    int level, processes;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &process);
    MPI_Comm_size(MPI_COMM_WORLD, &processes);
    EXPECT(processes == PROCESSES && atexit(finalise) == 0);

    Suite *suite = suite_create("processes");
    TCase *tests = add_case(suite, "jobs");
    tcase_add_test(tests, processes_may_differ_in_threads);
    tcase_add_test(tests, an_applications_communicator_keeps_its_own_messages);
    tcase_add_loop_test(tests, a_process_that_is_elsewhere_holds_nobody_up, 0, 2);
    tcase_add_test(tests, bad_arguments_fail_in_every_process);
    tcase_add_test(tests, every_process_learns_the_first_failure);
    tcase_add_loop_test(tests, an_mpi_error_comes_back_with_its_text, 0, BRISK_TURNS + 8);

    tests = add_case(suite, "calls");
    tcase_add_loop_test(tests, reductions_with_a_rank_in_each_process, 0, 2);
    tcase_add_loop_test(tests, many_large_messages_at_once, 0, 2);
    tcase_add_test(tests, borrowing_copies);
    tcase_add_loop_test(tests, corrected_broadcasts_reach_every_live_rank, 0, 1 << 5);
    tcase_add_test(tests, an_uncorrected_broadcast_tells_those_it_misses);
    tcase_add_test(tests, a_call_without_a_request_releases_other_processes);
    tcase_add_test(tests, recovery_is_refused);

    tests = add_case(suite, "deadlocks");
    tcase_add_loop_test(tests, a_deadlock_is_found, 0, KNOTS);
    tcase_add_test(tests, a_slow_rank_is_no_deadlock);

    tcase_add_loop_test(add_slow_case(suite, "huge"), reduction_of_more_than_2_gib, 0, 2);
    return suite;
}
