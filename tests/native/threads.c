/* What holds because ranks are threads of one process. */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "native/trial.h"

enum { RANKS = 4 };

static void try_every_kind(convene_comm *comm)
{
    for (enum kind kind = 0; kind < KINDS; kind++)
        EXPECT_OK(trial_run(comm, plain_scenario(kind, kind % 2 ? 2 : 3000)));
}

/* convene_run */

static int fail_on_rank_2(convene_comm *comm, void *arg)
{
    (void)arg;
    return convene_rank(comm) == 2 ? -77 : convene_barrier(comm);
}

START_TEST(run_returns_the_first_failure)
{
    ck_assert_int_eq(convene_run(RANKS, fail_on_rank_2, NULL), -77);
}
END_TEST

static int name_a_bad_root(convene_comm *comm, void *arg)
{
    return convene_bcast(comm, arg, 0, CONVENE_BYTE, 123);
}

START_TEST(run_passes_on_the_message_of_a_failure)
{
    EXPECT_ERROR(convene_run(RANKS, name_a_bad_root, NULL), CONVENE_ERR_ARGUMENT, "123");
}
END_TEST

START_TEST(run_refuses_bad_arguments)
{
    EXPECT_ERROR(convene_run(0, fail_on_rank_2, NULL), CONVENE_ERR_ARGUMENT, "0");
    EXPECT_ERROR(convene_run(-3, fail_on_rank_2, NULL), CONVENE_ERR_ARGUMENT, "-3");
    EXPECT_ERROR(convene_run(CONVENE_MAX_RANKS + 1, fail_on_rank_2, NULL), CONVENE_ERR_ARGUMENT,
                 "");
    EXPECT_ERROR(convene_run(1, NULL, NULL), CONVENE_ERR_ARGUMENT, "NULL");
}
END_TEST

static int exit_thread_on_rank_0(convene_comm *comm, void *arg)
{
    if (convene_rank(comm) == 0)
        pthread_exit(arg);
    return convene_barrier(comm);
}

START_TEST(rank_that_exits_its_thread_has_left)
{
    ck_assert_int_eq(convene_run(RANKS, exit_thread_on_rank_0, NULL), CONVENE_ERR_RANK_LEFT);
}
END_TEST

static int inner_body(convene_comm *comm, void *arg)
{
    (void)arg;
    try_every_kind(comm);
    return 0;
}

RANKS_TEST(teams_run_at_once_and_inside_each_other, 3)
{
    EXPECT_OK(convene_run(rank + 1, inner_body, NULL));
    try_every_kind(comm);
}

static int sum_and_pass_on(convene_comm *comm, void *arg)
{
    (void)arg;
    int rank = convene_rank(comm), size = convene_size(comm), sum, previous;
    convene_comm *half;
    EXPECT_OK(convene_allreduce_value(comm, rank, &sum, CONVENE_SUM));
    EXPECT(sum == size * (size - 1) / 2);
    EXPECT_OK(convene_sendrecv(comm, &rank, 1, (rank + 1) % size, &previous, 1, CONVENE_ANY_SOURCE,
                               CONVENE_INT32, 0, NULL));
    EXPECT((previous + 1) % size == rank);
    EXPECT_OK(convene_halve(comm, &half));
    return trial_run(half, plain_scenario(BCAST, 3000));
}

START_TEST(large_team)
{
    EXPECT_OK(convene_run(_i, sum_and_pass_on, NULL));
}
END_TEST

/* Shared memory */

static int count_entries(convene_comm *comm, void *entries)
{
    int rank = convene_rank(comm), calls = 0;
    for (enum kind kind = 0; kind < KINDS; kind++) {
        for (size_t count = 0; count < 3; count++) {
            if (rank == calls % RANKS)
                usleep(200);
            atomic_fetch_add((atomic_int *)entries, 1);
            EXPECT_OK(trial_run(comm, plain_scenario(kind, count)));
            EXPECT(atomic_load((atomic_int *)entries) >= ++calls * RANKS);
        }
    }
    return 0;
}

START_TEST(no_rank_returns_before_all_have_entered)
{
    use_protocol((enum protocol)_i);
    atomic_int entries = 0;
    EXPECT_OK(convene_run(RANKS, count_entries, &entries));
}
END_TEST

static int pass_plain_writes(convene_comm *comm, void *arg)
{
    int *cells = arg, rank = convene_rank(comm);
    for (int round = 0; round < 200; round++) {
        cells[rank] = round;
        EXPECT_OK(convene_barrier(comm));
        EXPECT(cells[(rank + 1) % RANKS] == round);
        EXPECT_OK(convene_barrier(comm));
    }
    return 0;
}

START_TEST(barrier_orders_plain_memory)
{
    use_protocol((enum protocol)_i);
    EXPECT_OK(convene_run(RANKS, pass_plain_writes, (int[RANKS]){0}));
}
END_TEST

RANKS_TEST(borrowing_shows_the_roots_own_buffer, RANKS)
{
    for (int root = 0; root < size; root++) {
        int own[2] = {rank, root};
        const void *view;
        EXPECT_OK(convene_borrow(comm, own, 2, CONVENE_INT32, root, &view));
        EXPECT((view == own) == (rank == root) && ((const int *)view)[0] == root);
        EXPECT_OK(convene_give_back(comm, view));
    }
}

/* Joined teams */

struct joiner {
    pthread_t thread;
    convene_team *team;
    int rank;
    bool keeps_comm; /* and so leaves by ending */
    convene_comm *comm;
};

static void *join_and_work(void *arg)
{
    struct joiner *joiner = arg;
    EXPECT_OK(convene_team_join(joiner->team, joiner->rank, &joiner->comm));
    EXPECT(convene_rank(joiner->comm) == joiner->rank);
    try_every_kind(joiner->comm);
    if (!joiner->keeps_comm)
        EXPECT_OK(convene_comm_free(joiner->comm));
    return NULL;
}

START_TEST(pthreads_join_and_leave_a_team)
{
    use_protocol((enum protocol)_i);
    convene_team *team;
    convene_comm *comm;
    struct joiner joiners[RANKS];
    EXPECT_OK(convene_team_create(RANKS, &team));
    for (int rank = 1; rank < RANKS; rank++) {
        joiners[rank] = (struct joiner){.team = team, .rank = rank, .keeps_comm = rank % 2};
        EXPECT(pthread_create(&joiners[rank].thread, NULL, join_and_work, &joiners[rank]) == 0);
    }
    EXPECT_OK(convene_team_join(team, 0, &comm));
    try_every_kind(comm);
    EXPECT_OK(convene_team_free(team));
    for (int rank = 1; rank < RANKS; rank++)
        EXPECT_ERROR(convene_recv(comm, NULL, 0, CONVENE_BYTE, rank, 0, NULL),
                     CONVENE_ERR_RANK_LEFT, "");
    EXPECT_OK(convene_comm_free(comm));
    for (int rank = 1; rank < RANKS; rank++) {
        pthread_join(joiners[rank].thread, NULL);
        if (joiners[rank].keeps_comm)
            EXPECT_OK(convene_comm_free(joiners[rank].comm));
    }
}
END_TEST

START_TEST(each_rank_joins_once_or_counts_as_having_left)
{
    convene_team *team;
    convene_comm *comm, *again;
    EXPECT_ERROR(convene_team_create(0, &team), CONVENE_ERR_ARGUMENT, "0");
    EXPECT_OK(convene_team_create(2, &team));
    EXPECT_OK(convene_team_join(team, 0, &comm));
    EXPECT_ERROR(convene_team_join(team, 0, &again), CONVENE_ERR_ARGUMENT, "rank 0");
    EXPECT_ERROR(convene_team_join(team, 2, &again), CONVENE_ERR_ARGUMENT, "2");
    EXPECT_ERROR(convene_team_join(team, 1, NULL), CONVENE_ERR_ARGUMENT, "NULL");
    EXPECT_OK(convene_team_free(team));
    EXPECT_ERROR(convene_barrier(comm), CONVENE_ERR_RANK_LEFT, "rank 1");
    EXPECT_OK(convene_comm_free(comm));
}
END_TEST

#ifdef _OPENMP
/* ThreadSanitizer cannot see OpenMP's own synchronisation, so the threads share only atomics. */
static convene_team *_Atomic openmp_team;
static atomic_int openmp_joined, openmp_finished;

START_TEST(openmp_threads_join_a_team)
{
    convene_team *team;
    EXPECT_OK(convene_team_create(RANKS, &team));
    openmp_team = team;
#pragma omp parallel num_threads(RANKS)
    {
        join_and_work(&(struct joiner){.team = openmp_team, .rank = openmp_joined++});
        openmp_finished++;
    }
    ck_assert_int_eq(openmp_finished, RANKS);
    EXPECT_OK(convene_team_free(team));
}
END_TEST
#endif

/* Long enough for ranks to pair up and part again; see sync/seating.h. */
static int rally_with_each_partner(convene_comm *comm, void *allowed)
{
    int rank = convene_rank(comm);
    for (int distance = 1; distance < RANKS; distance++) {
        int partner = rank ^ distance, count = 0;
        for (int stroke = 0; stroke < 400; stroke++, count++) {
            if (stroke % 2 == (rank < partner))
                EXPECT_OK(convene_send(comm, &count, 1, CONVENE_INT32, partner, 0));
            else
                EXPECT_OK(convene_recv(comm, &count, 1, CONVENE_INT32, partner, 0, NULL));
            EXPECT(count == stroke);
        }
    }
    cpu_set_t own;
    EXPECT(sched_getaffinity(0, sizeof own, &own) == 0 && CPU_EQUAL(&own, (cpu_set_t *)allowed));
    return 0;
}

START_TEST(ranks_that_share_processors_are_not_left_bound)
{
    cpu_set_t allowed;
    ck_assert_int_eq(sched_getaffinity(0, sizeof allowed, &allowed), 0);
    setenv("CONVENE_CPUS", "2", 1);
    EXPECT_OK(convene_run(RANKS, rally_with_each_partner, &allowed));
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("threads");
    TCase *tests = add_case(suite, "run");
    tcase_add_test(tests, run_returns_the_first_failure);
    tcase_add_test(tests, run_passes_on_the_message_of_a_failure);
    tcase_add_test(tests, run_refuses_bad_arguments);
    tcase_add_test(tests, rank_that_exits_its_thread_has_left);
    tcase_add_test(tests, teams_run_at_once_and_inside_each_other);
    tcase_add_test(tests, ranks_that_share_processors_are_not_left_bound);
    tcase_add_loop_test(tests, large_team, 130, 131);
    tcase_add_loop_test(add_slow_case(suite, "huge"), large_team, 4096, 4097);

    tests = add_case(suite, "shared memory");
    tcase_add_loop_test(tests, no_rank_returns_before_all_have_entered, 0, PROTOCOLS);
    tcase_add_loop_test(tests, barrier_orders_plain_memory, 0, PROTOCOLS);
    tcase_add_test(tests, borrowing_shows_the_roots_own_buffer);

    tests = add_case(suite, "joined");
    tcase_add_loop_test(tests, pthreads_join_and_leave_a_team, 0, PROTOCOLS);
    tcase_add_test(tests, each_rank_joins_once_or_counts_as_having_left);
#ifdef _OPENMP
    tcase_add_test(tests, openmp_threads_join_a_team);
#endif
    return suite;
}
