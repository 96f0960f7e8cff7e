/* Deaths and recovery in the native API. */
#include <convene/corrected.h>
#include <convene/faults.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "support/ranks.h"

enum { RANKS = 4, LONG_BLOCK = 3000 };

/* Fails the test unless it succeeded or a fault explains it. */
static bool succeeds(int error)
{
    if (error != CONVENE_ERR_RANK_FAILED && error != CONVENE_ERR_REVOKED)
        EXPECT_OK(error);
    return error == CONVENE_OK;
}

/* Says whether every call succeeded. */
static bool use_team(convene_comm *comm)
{
    int32_t rank = convene_rank(comm), size = convene_size(comm), last = size - 1;
    int32_t own[LONG_BLOCK], got[LONG_BLOCK] = {0};
    for (int i = 0; i < LONG_BLOCK; i++)
        own[i] = rank + i;
    convene_request *request;
    const void *view;
    if (!succeeds(
            convene_iallreduce(comm, own, got, LONG_BLOCK, CONVENE_INT32, CONVENE_MAX, &request)) ||
        !succeeds(convene_wait(&request, NULL)))
        return false;
    EXPECT(got[LONG_BLOCK - 1] == last + LONG_BLOCK - 1);
    if (!succeeds(convene_sendrecv(comm, own, LONG_BLOCK, last - rank, got, LONG_BLOCK, last - rank,
                                   CONVENE_INT32, 0, NULL)))
        return false;
    EXPECT(got[1] == last - rank + 1);
    int32_t lent = 17;
    if (!succeeds(convene_borrow(comm, &lent, 1, CONVENE_INT32, last, &view)))
        return false;
    EXPECT(*(const int32_t *)view == lent);
    bool is_back = succeeds(convene_give_back(comm, view));
    *(volatile int32_t *)&lent = 0; /* nobody may be reading it, even after an error */
    return is_back;
}

static int recover(convene_comm *comm, void *finishers)
{
    void *lost_with_the_rank = test_allocate(1, 100);
    EXPECT_OK(convene_get_failed(comm, NULL, &(int){0})); /* which is not counted */
    for (;;) {
        int is_done = use_team(comm);
        if (!is_done)
            EXPECT_OK(convene_revoke(comm));
        if (succeeds(convene_agree(comm, &is_done)) && is_done)
            break;
        EXPECT_OK(convene_shrink(comm, &comm));
    }
    EXPECT(convene_size(comm) >= RANKS - 1);
    *(_Atomic int *)finishers += 1;
    free(lost_with_the_rank);
    return 0;
}

START_TEST(survivors_recover_from_a_death_at_every_call)
{
    enum { SEEDS = 6, CALLS = 7 };
    _Atomic int finishers = 0;
    convene_options options = {.kill_each = true, .explore = SEEDS, .strict = _i};
    EXPECT_OK(convene_run_with(RANKS, &options, recover, &finishers));
    EXPECT(finishers == SEEDS * RANKS * (CALLS * (RANKS - 1) + RANKS));
}
END_TEST

static int give_up(convene_comm *comm, void *arg)
{
    (void)arg;
    return convene_barrier(comm) ? 0 : convene_barrier(comm);
}

START_TEST(a_failure_says_how_to_replay_its_death)
{
    convene_options options = {.kill_each = true, .seed = 5};
    EXPECT_ERROR(convene_run_with(2, &options, give_up, NULL), CONVENE_ERR_RANK_FAILED,
                 "CONVENE_SEED=5 CONVENE_KILL=0@2");
}
END_TEST

static int hear_from_anybody(convene_comm *comm, void *arg)
{
    (void)arg;
    int rank = convene_rank(comm), dead[RANKS], count, flags = 0;
    EXPECT(rank != 3);
    EXPECT(convene_get_failed(comm, dead, &count) == CONVENE_OK && count >= 1 && dead[0] == 3);
    if (rank == 2) {
        convene_die(comm);
        EXPECT_THAT(false, "a dead rank goes on");
    }
    convene_request *request = NULL;
    EXPECT_ERROR(convene_agree(comm, &flags), CONVENE_ERR_RANK_FAILED, "has died");
    if (rank == 0) {
        EXPECT_OK(convene_irecv(comm, NULL, 0, CONVENE_BYTE, CONVENE_ANY_SOURCE, 0, &request));
        EXPECT_ERROR(convene_wait(&request, NULL), CONVENE_ERR_FAILURE_PENDING, "rank 3 has died");
        EXPECT(convene_ack_failed(comm, 1, &count) == CONVENE_OK && count == 1);
        EXPECT_ERROR(convene_wait(&request, NULL), CONVENE_ERR_FAILURE_PENDING, "rank 2 has died");
    }
    EXPECT_OK(convene_ack_failed(comm, RANKS, NULL));
    EXPECT_OK(convene_agree(comm, &flags));
    EXPECT_OK(convene_bsend(comm, NULL, 0, CONVENE_BYTE, 2, 0));
    return rank == 0 ? convene_wait(&request, NULL)
                     : convene_send(comm, NULL, 0, CONVENE_BYTE, 0, 0);
}

START_TEST(ranks_are_dead_from_the_start_or_die_by_themselves)
{
    convene_options options = {.dead = (bool[RANKS]){[3] = true}, .explore = 10 * (uint64_t)_i};
    EXPECT_OK(convene_run_with(RANKS, &options, hear_from_anybody, NULL));
}
END_TEST

static void *join_and_die(void *team)
{
    convene_comm *comm;
    convene_request *request;
    EXPECT_OK(convene_team_join(team, 1, &comm));
    EXPECT_OK(convene_irecv(comm, NULL, 0, CONVENE_BYTE, 0, 0, &request));
    EXPECT_ERROR(convene_barrier(comm), CONVENE_ERR_RANK_FAILED, "this rank has died");
    EXPECT_ERROR(convene_wait(&request, NULL), CONVENE_ERR_RANK_FAILED, "this rank has died");
    EXPECT_ERROR(convene_send(comm, NULL, 0, CONVENE_BYTE, 0, 0), CONVENE_ERR_RANK_FAILED, "");
    EXPECT_ERROR(convene_agree(comm, &(int){0}), CONVENE_ERR_RANK_FAILED, "");
    EXPECT_OK(convene_comm_free(comm));
    return NULL;
}

START_TEST(a_callers_own_thread_gets_errors_instead)
{
    convene_team *team;
    convene_comm *comm, *alone;
    pthread_t thread;
    setenv("CONVENE_KILL", " 1@2, 2@0\r", true);
    EXPECT_OK(convene_team_create(3, &team));
    EXPECT_OK(convene_team_join(team, 0, &comm));
    ck_assert_int_eq(pthread_create(&thread, NULL, join_and_die, team), 0);
    EXPECT_OK(convene_shrink(comm, &alone));
    ck_assert_int_eq(convene_size(alone), 1);
    pthread_join(thread, NULL);
    convene_comm_free(alone);
    convene_comm_free(comm);
    convene_team_free(team);
    unsetenv("CONVENE_KILL");
}
END_TEST

RANKS_TEST(mistakes_are_named, 2)
{
    convene_comm *smaller;
    EXPECT_ERROR(rank ? convene_shrink(comm, &smaller) : convene_agree(comm, &rank),
                 CONVENE_ERR_MISMATCH, "whether to agree or to shrink");
    EXPECT_ERROR(convene_ack_failed(comm, -1, NULL), CONVENE_ERR_ARGUMENT, "negative");
    EXPECT_ERROR(convene_rank(comm) ? convene_agree(comm, &rank)
                                    : convene_recv(comm, NULL, 0, CONVENE_BYTE, 1, 0, NULL),
                 CONVENE_ERR_DEADLOCK, "the other live ranks");
    if (convene_rank(comm) == 1)
        EXPECT_ERROR(convene_shrink(comm, &smaller), CONVENE_ERR_RANK_LEFT, "rank 0 has finished");
}

START_TEST(bad_lists_are_refused)
{
    static const char *const lists[] = {
        "", "1", "1@", "@1", "1@-2", "-1@2", "1@2x", "1@2@3", "1@99999999999999999999"};
    convene_options options = {0};
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++)
        EXPECT_ERROR(convene_options_set(&options, "kill", lists[i]), CONVENE_ERR_ARGUMENT,
                     "RANK@CALL");
    EXPECT_OK(convene_options_set(&options, "kill", "0@1"));
    EXPECT_OK(convene_options_set(&options, "kill", "2@1"));
    EXPECT_ERROR(convene_run_with(2, &options, give_up, NULL), CONVENE_ERR_ARGUMENT,
                 "names rank 2, but the ranks are 0 to 1");
}
END_TEST

/* With correction every live rank gets the data. Without, those below rank 1 get an error, though
 * the others are waiting for them by then, and one of them is the next root. */
static int broadcast_twice(convene_comm *comm, void *arg)
{
    const convene_bcast_plan *plan = arg;
    int32_t rank = convene_rank(comm), value = rank, flags = 1;
    bool is_missed = plan->correction == CONVENE_CORRECTION_NONE && rank % 2 == 1;
    EXPECT_ERROR(convene_corrected_bcast(comm, &value, 1, CONVENE_INT32, 0, plan, NULL),
                 is_missed ? CONVENE_ERR_RANK_FAILED : CONVENE_OK,
                 is_missed ? "did not reach" : "");
    EXPECT(value == (is_missed ? rank : 0));
    value = rank;
    EXPECT_OK(convene_corrected_bcast(comm, &value, 1, CONVENE_INT32, 3, NULL, NULL));
    EXPECT(value == 3);
    EXPECT_ERROR(convene_agree(comm, &flags), CONVENE_ERR_RANK_FAILED, "rank 1 has died");
    return 0;
}

START_TEST(a_corrected_broadcast_passes_killed_ranks)
{
    convene_bcast_plan plan = {.correction =
                                   _i % 2 ? CONVENE_CORRECTION_NONE : CONVENE_CORRECTION_CHECKED};
    convene_options options = {.kill = "1@1", .explore = _i / 2 ? 20 : 0};
    EXPECT_OK(convene_run_with(8, &options, broadcast_twice, &plan));
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("native faults");
    TCase *tests = add_case(suite, "faults");
    tcase_add_loop_test(tests, survivors_recover_from_a_death_at_every_call, 0, 2);
    tcase_add_test(tests, a_failure_says_how_to_replay_its_death);
    tcase_add_loop_test(tests, ranks_are_dead_from_the_start_or_die_by_themselves, 0, 2);
    tcase_add_test(tests, a_callers_own_thread_gets_errors_instead);
    tcase_add_test(tests, mistakes_are_named);
    tcase_add_test(tests, bad_lists_are_refused);
    tcase_add_loop_test(tests, a_corrected_broadcast_passes_killed_ranks, 0, 4);
    return suite;
}
