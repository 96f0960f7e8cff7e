/* What a death or a revocation interrupts must neither hold up a rank nor confuse a later call. */
#include <pthread.h>
#include <sched.h>

#include "faults/scene.h"

/* Making communicators */

static int create_in_way(int way, MPI_Group group, MPI_Comm *made)
{
    return way ? MPI_Comm_create_from_group(group, "tag", MPI_INFO_NULL, MPI_ERRORS_RETURN, made)
               : MPI_Comm_create_group(WORLD, group, 0, made);
}

static void expect_working(MPI_Comm comm, int digits)
{
    EXPECT(listed_by(MPI_Comm_group, comm) == digits);
    EXPECT_OK(MPI_Barrier(comm));
    MPI_Comm_free(&comm);
}

SCENE(a_survivor_may_skip_a_group_with_a_dead_rank, "3@0")
{
    MPI_Comm made;
    for (int way = 0; way < 2; way++) {
        for (int skipper = 0; skipper < 3; skipper++) {
            if (rank != skipper)
                EXPECT_CLASS(create_in_way(way, group_of(0, 3), &made), MPIX_ERR_PROC_FAILED);
            EXPECT_OK(create_in_way(way, group_of(0, 2), &made));
            expect_working(made, 9012);
        }
    }
}

SCENE(a_group_that_a_survivor_skipped_can_be_made_later, "3@0")
{
    MPI_Comm made;
    for (int way = 0; way < 2; way++) {
        for (int skipper = 0; skipper < 3; skipper++) {
            if (rank != skipper)
                EXPECT_CLASS(create_in_way(way, group_of(0, 2), &made), MPIX_ERR_PROC_FAILED);
            meet();
            EXPECT_OK(create_in_way(way, group_of(0, 2), &made));
            expect_working(made, 9012);
        }
    }
}

/* The first to return dies at once, and cannot keep the others from getting their communicator. */
SCENE(a_group_is_made_on_all_its_ranks_or_none, "1@2")
{
    MPI_Comm made, smaller;
    EXPECT_OK(MPI_Comm_create_group(WORLD, group_of(0, 3), 0, &made));
    EXPECT_OK(MPIX_Comm_shrink(made, &smaller));
    expect_working(smaller, 9023);
}

static int join(int rank, MPI_Group low, MPI_Group high, MPI_Comm *made)
{
    return MPI_Intercomm_create_from_groups(rank < 2 ? low : high, 0, rank < 2 ? high : low, 0,
                                            "tag", MPI_INFO_NULL, MPI_ERRORS_RETURN, made);
}

SCENE(a_death_in_one_group_fails_both, "3@0")
{
    MPI_Comm made;
    EXPECT_CLASS(join(rank, group_of(0, 1), group_of(2, 3), &made), MPIX_ERR_PROC_FAILED);
    EXPECT_OK(join(rank, group_of(0, 1), group_of(2, 2), &made));
    EXPECT(listed_by(MPI_Comm_remote_group, made) == (rank < 2 ? 92 : 901));
}

/* Rank 1 first leads ranks 1 and 2 to a rank 0 that does not come, and then only itself. */
SCENE(leaders_that_missed_each_other_can_meet_later, "3@0")
{
    MPI_Comm pair, made;
    EXPECT_OK(MPI_Comm_create_group(WORLD, group_of(1, 2), 0, &pair));
    if (rank > 0)
        EXPECT_CLASS(MPI_Intercomm_create(pair, 0, WORLD, 0, 0, &made), MPIX_ERR_PROC_FAILED);
    meet();
    if (rank < 2) {
        EXPECT_OK(MPI_Intercomm_create(MPI_COMM_SELF, 0, WORLD, !rank, 0, &made));
        EXPECT(listed_by(MPI_Comm_remote_group, made) == 90 + !rank);
        EXPECT_OK(MPI_Barrier(made));
    }
}

/* Claimed messages */

/* Rank 0 receives nothing until the senders are out of their waits. */
SCENE(revoking_releases_the_sender_of_a_claimed_message, "")
{
    MPI_Message messages[RANKS];
    MPI_Request request;
    int value = -1;
    if (rank == 0) {
        for (int sender = 1; sender < RANKS; sender++)
            EXPECT_OK(MPI_Mprobe(sender, 0, WORLD, &messages[sender], MPI_STATUS_IGNORE));
        MPIX_Comm_revoke(WORLD);
    } else {
        EXPECT_CLASS(MPI_Ssend(&rank, 1, MPI_INT, 0, 0, WORLD), MPIX_ERR_REVOKED);
    }
    meet();
    if (rank == 0) { /* the third is left to MPI_Finalize */
        EXPECT_CLASS(MPI_Mrecv(&value, 1, MPI_INT, &messages[1], MPI_STATUS_IGNORE),
                     MPIX_ERR_REVOKED);
        EXPECT_OK(MPI_Imrecv(&value, 1, MPI_INT, &messages[2], &request));
        EXPECT_CLASS(MPI_Wait(&request, MPI_STATUS_IGNORE), MPIX_ERR_REVOKED);
        EXPECT(value == -1 && messages[1] == MPI_MESSAGE_NULL && messages[2] == MPI_MESSAGE_NULL);
    }
}

/* Whichever comes first, the receive or the revocation, both ends see the same. */
SCENE(a_claimed_message_arrives_or_fails_at_both_ends, "")
{
    MPI_Message message;
    int value = -1, error = MPI_SUCCESS;
    if (rank == 0) {
        error = MPI_Ssend(&rank, 1, MPI_INT, 1, 0, WORLD);
    } else if (rank == 1) {
        EXPECT_OK(MPI_Mprobe(0, 0, WORLD, &message, MPI_STATUS_IGNORE));
        MPI_Send(NULL, 0, MPI_INT, 2, 0, WORLD);
        error = MPI_Mrecv(&value, 1, MPI_INT, &message, MPI_STATUS_IGNORE);
        EXPECT(value == (error ? -1 : 0));
    } else if (rank == 2) {
        EXPECT_OK(MPI_Recv(NULL, 0, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE));
        MPIX_Comm_revoke(WORLD);
    }
    int successes = error ? ~(1 << rank) : ~0;
    MPIX_Comm_agree(WORLD, &successes);
    EXPECT(successes == ~0 || successes == ~3);
}

/* A rank's other threads */

static void run_detached(void *(*run)(void *), void *arg)
{
    pthread_t thread;
    EXPECT(pthread_create(&thread, NULL, run, arg) == 0);
    pthread_detach(thread);
}

/* A flush is refused until the other thread has asked for its lock. */
static void *die_once_locking(void *win)
{
    while (MPI_Win_flush_all(*(MPI_Win *)win) != MPI_SUCCESS)
        sched_yield();
    convene_mpi_die();
}

/* Rank 1 dies while it waits for rank 2 to unlock itself, which that does only afterwards. */
static void die_waiting_for_a_lock(int rank, bool locks_all)
{
    MPI_Win win;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &(int){0});
    MPI_Win_create(NULL, 0, 1, MPI_INFO_NULL, WORLD, &win);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    if (rank == 2)
        EXPECT_OK(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 2, 0, win));
    EXPECT_OK(MPI_Barrier(WORLD));
    if (rank == 1) {
        run_detached(die_once_locking, &win);
        (void)(locks_all ? MPI_Win_lock_all(0, win) : MPI_Win_lock(MPI_LOCK_SHARED, 2, 0, win));
        ck_abort_msg("a dead rank's thread has gone on");
    }
    EXPECT_CLASS(MPI_Recv(NULL, 0, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE), MPIX_ERR_PROC_FAILED);
    if (rank == 2)
        EXPECT_OK(MPI_Win_unlock(2, win));
    for (int target = 0; target < RANKS; target++) {
        EXPECT_OK(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, win));
        EXPECT_OK(MPI_Win_unlock(target, win));
    }
    EXPECT_OK(MPI_Win_free(&win));
}

SCENE(a_dead_rank_takes_no_lock, "")
{
    die_waiting_for_a_lock(rank, false);
}

SCENE(a_dead_rank_gives_up_locking_all, "")
{
    die_waiting_for_a_lock(rank, true);
}

static void *die(void *unused)
{
    (void)unused;
    convene_mpi_die();
}

/* As a query function, so the rank dies in a callback of MPI_Waitall or in the wait after it. */
static int start_dying(void *state, MPI_Status *status)
{
    (void)state, (void)status;
    run_detached(die, NULL);
    return MPI_SUCCESS;
}

static int must_not_query(void *state, MPI_Status *status)
{
    (void)state, (void)status;
    ck_abort_msg("a dead rank has called its program");
    return MPI_SUCCESS;
}

SCENE(a_death_ends_a_wait_for_a_generalized_request, "")
{
    MPI_Request requests[2];
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &(int){0});
    if (rank == 1) {
        MPI_Grequest_start(start_dying, NULL, NULL, NULL, &requests[0]);
        MPI_Grequest_start(must_not_query, NULL, NULL, NULL, &requests[1]);
        MPI_Grequest_complete(requests[0]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        ck_abort_msg("a dead rank's thread has gone on");
    }
    EXPECT_CLASS(MPI_Barrier(WORLD), MPIX_ERR_PROC_FAILED);
}

SCENE(a_death_stops_a_thread_that_polls, "")
{
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &(int){0});
    if (rank == 1) {
        run_detached(die, NULL);
        for (;;)
            MPI_Iprobe(0, 0, MPI_COMM_SELF, &(int){0}, MPI_STATUS_IGNORE);
    }
    EXPECT_CLASS(MPI_Barrier(WORLD), MPIX_ERR_PROC_FAILED);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("loose ends of faults");
    TCase *tests = add_case(suite, "scenes");
    tcase_add_test(tests, a_survivor_may_skip_a_group_with_a_dead_rank);
    tcase_add_test(tests, a_group_that_a_survivor_skipped_can_be_made_later);
    tcase_add_test(tests, a_group_is_made_on_all_its_ranks_or_none);
    tcase_add_test(tests, a_death_in_one_group_fails_both);
    tcase_add_test(tests, leaders_that_missed_each_other_can_meet_later);
    tcase_add_test(tests, revoking_releases_the_sender_of_a_claimed_message);
    tcase_add_test(tests, a_claimed_message_arrives_or_fails_at_both_ends);
    tcase_add_test(tests, a_dead_rank_takes_no_lock);
    tcase_add_test(tests, a_dead_rank_gives_up_locking_all);
    tcase_add_test(tests, a_death_ends_a_wait_for_a_generalized_request);
    tcase_add_test(tests, a_death_stops_a_thread_that_polls);
    return suite;
}
