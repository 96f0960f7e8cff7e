/* Deadlock on the native API: it is always found, never invented, and explained. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "config.h"
#include "support/ranks.h"

enum { LARGE = CONVENE_BUFFERED_BYTES + 1 };

/* Far longer than a rank waits before it sleeps. */
static void dawdle(void)
{
    usleep(20000);
}

static int receive_from(convene_comm *comm, int from, int tag)
{
    return convene_recv(comm, &(int32_t){0}, 1, CONVENE_INT32, from, tag, NULL);
}

static void says(const char *phrase)
{
    EXPECT_THAT(strstr(convene_error_message(), phrase), "\"%s\" is missing from \"%s\"", phrase,
                convene_error_message());
}

static const int ring_sizes[] = {2, 3, 33, 70};

RANKS_TEST(every_receive_of_a_ring_fails_and_the_ranks_go_on, ring_sizes[_i])
{
    for (int again = 0; again < 2; again++) {
        EXPECT_ERROR(receive_from(comm, (rank + 1) % size, 7), CONVENE_ERR_DEADLOCK,
                     "rank 1: receiving count 1 of INT32 from rank");
        says("cycle, each waiting for the next: rank 0 -> 1 -> ");
        says("each rank receives before it sends");
        EXPECT(strlen(convene_error_message()) < 2000);
    }
    EXPECT_OK(convene_barrier(comm));
}

RANKS_TEST(large_sends_are_withdrawn, 2)
{
    char *data = test_allocate(LARGE, 1);
    EXPECT_ERROR(convene_send(comm, data, LARGE, CONVENE_BYTE, !rank, 0), CONVENE_ERR_DEADLOCK,
                 "each rank sends before it receives");
    free(data);
    bool found;
    EXPECT_OK(convene_barrier(comm));
    EXPECT_OK(convene_iprobe(comm, !rank, 0, &found, NULL));
    EXPECT(!found);
}

RANKS_TEST(ranks_are_grouped_and_the_wrong_tag_is_named, 6)
{
    if (rank == 0)
        EXPECT_OK(convene_bsend(comm, &rank, 1, CONVENE_INT32, 2, 3));
    int line = __LINE__ + 1;
    int error = rank == 2 ? receive_from(comm, 0, 4) : convene_barrier(comm);
    EXPECT_ERROR(error, CONVENE_ERR_DEADLOCK, "ranks 0-1, 3-5: waiting in convene_barrier");
    says("barrier, which rank 2 has not called");
    says("rank 2 has not received: 4 bytes from rank 0 with tag 3");
    says("but for its tag");
    const char *source = strstr(convene_error_message(), "convene_barrier at ");
#ifdef HAVE_ELFUTILS_LIBDWFL_H
    if (source) /* there is none without -g */
        EXPECT(atoi(strstr(source, "deadlock.c:") + strlen("deadlock.c:")) == line);
#else
    EXPECT(line && !source);
#endif
}

RANKS_TEST(collectives_in_different_orders_name_their_communicators, 4)
{
    convene_comm *copy;
    EXPECT_OK(convene_dup(comm, &copy));
    EXPECT_ERROR(convene_barrier(rank < 2 ? comm : copy), CONVENE_ERR_DEADLOCK,
                 "on the communicator from convene_dup");
    says("in the same order");
}

RANKS_TEST(the_last_rank_to_finish_completes_the_deadlock, 3)
{
    if (rank == 2) {
        dawdle();
        return;
    }
    EXPECT_ERROR(receive_from(comm, !rank, 0), CONVENE_ERR_DEADLOCK,
                 "rank 2: finished, having reached the end of its body");
}

RANKS_TEST(a_wait_for_any_fails_one_request, 2)
{
    int32_t data[2];
    convene_request *requests[2];
    for (int tag = 0; tag < 2; tag++)
        EXPECT_OK(convene_irecv(comm, &data[tag], 1, CONVENE_INT32, !rank, tag, &requests[tag]));
    size_t index;
    EXPECT_ERROR(convene_waitany(2, requests, &index, NULL), CONVENE_ERR_DEADLOCK,
                 "or convene_irecv");
    EXPECT(index == 0 && !requests[0]);
    EXPECT_OK(convene_send(comm, &rank, 1, CONVENE_INT32, !rank, 1));
    EXPECT_OK(convene_wait(&requests[1], NULL));
    EXPECT(data[1] == !rank);
}

RANKS_TEST(a_slow_rank_is_not_accused, 4)
{
    if (rank == 3)
        dawdle();
    EXPECT_OK(convene_barrier(comm));
}

/* Ranks 0 and 2 could still hear from each other. */
static int poll_beside_a_failure(convene_comm *comm, void *arg)
{
    if (convene_rank(comm) == 1)
        return 42;
    convene_request *request = NULL;
    if (convene_rank(comm) == 2)
        EXPECT_OK(convene_irecv(comm, arg, 0, CONVENE_BYTE, CONVENE_ANY_SOURCE, 0, &request));
    int error = CONVENE_OK;
    for (bool found = false; !error && !found;)
        error = request ? convene_test(&request, &found, NULL)
                        : convene_iprobe(comm, CONVENE_ANY_SOURCE, 0, &found, NULL);
    EXPECT_ERROR(error, CONVENE_ERR_RANK_LEFT, "rank 1's body has failed");
    return error;
}

START_TEST(a_body_that_fails_releases_ranks_that_poll)
{
    EXPECT_ERROR(convene_run(3, poll_beside_a_failure, NULL), 42, "rank 1 returned 42");
}
END_TEST

RANKS_TEST(a_call_that_misses_a_rank_says_where_it_went, 2)
{
    if (rank == 0) {
        EXPECT_OK(convene_comm_free(comm));
        return;
    }
    EXPECT_ERROR(receive_from(comm, 0, 5), CONVENE_ERR_RANK_LEFT,
                 "rank 0: already reached convene_comm_free");
    says("receiving count 1 of INT32 from rank 0 with tag 5");
}

static void *join_and_receive(void *team)
{
    convene_comm *comm;
    EXPECT_OK(convene_team_join(team, 0, &comm));
    EXPECT_OK(receive_from(comm, 1, 0));
    EXPECT_ERROR(receive_from(comm, 1, 0), CONVENE_ERR_DEADLOCK, "rank 0 -> 1 -> 0");
    EXPECT_OK(convene_comm_free(comm));
    return NULL;
}

START_TEST(a_rank_that_has_yet_to_join_may_still_come)
{
    convene_team *team;
    convene_comm *comm;
    pthread_t thread;
    EXPECT_OK(convene_team_create(2, &team));
    EXPECT(pthread_create(&thread, NULL, join_and_receive, team) == 0);
    dawdle();
    EXPECT_OK(convene_team_join(team, 1, &comm));
    EXPECT_OK(convene_send(comm, &(int32_t){1}, 1, CONVENE_INT32, 0, 0));
    EXPECT_ERROR(receive_from(comm, 0, 0), CONVENE_ERR_DEADLOCK, "");
    EXPECT_OK(convene_comm_free(comm));
    pthread_join(thread, NULL);
    EXPECT_OK(convene_team_free(team));
}
END_TEST

/* Random programs of large sends and named receives, against a serial interpreter. */

enum { MOST_RANKS = 4, MESSAGES = 6 };

struct program {
    int ranks, lengths[MOST_RANKS];
    struct step {
        bool sends;
        int peer;
    } steps[MOST_RANKS][MESSAGES];
    int stops_at[MOST_RANKS];
};

static struct program random_program(uint64_t seed)
{
    struct program program = {.ranks = 2 + (int)(test_random(&seed) % (MOST_RANKS - 1))};
    uint64_t ranks = (uint64_t)program.ranks;
    for (int i = 0; i < MESSAGES; i++) {
        uint64_t from = test_random(&seed) % ranks;
        uint64_t to = (from + 1 + test_random(&seed) % (ranks - 1)) % ranks;
        program.steps[from][program.lengths[from]++] = (struct step){true, (int)to};
        program.steps[to][program.lengths[to]++] = (struct step){false, (int)from};
    }
    int rank = (int)(test_random(&seed) % ranks), last = program.lengths[rank] - 1;
    if (last > 0 && test_random(&seed) % 3) {
        struct step first = program.steps[rank][0];
        program.steps[rank][0] = program.steps[rank][last];
        program.steps[rank][last] = first;
    }
    return program;
}

static const struct step *next_step(const struct program *program, int rank)
{
    int at = program->stops_at[rank];
    return at < program->lengths[rank] ? &program->steps[rank][at] : NULL;
}

/* Says whether it deadlocks. */
static bool interpret(struct program *program)
{
    int matched = 0;
    for (int turn = 0; turn < MESSAGES * program->ranks; turn++) {
        int rank = turn % program->ranks;
        const struct step *own = next_step(program, rank);
        const struct step *other = own ? next_step(program, own->peer) : NULL;
        if (other && own->sends && !other->sends && other->peer == rank) {
            program->stops_at[own->peer]++;
            program->stops_at[rank]++;
            matched++;
        }
    }
    return matched < MESSAGES;
}

static void execute(convene_comm *comm, const void *arg)
{
    const struct program *program = arg;
    char data[LARGE] = {0};
    int rank = convene_rank(comm), at = 0, error = CONVENE_OK;
    for (; at < program->lengths[rank]; at++) {
        struct step step = program->steps[rank][at];
        if ((error = step.sends
                         ? convene_send(comm, data, LARGE, CONVENE_BYTE, step.peer, 0)
                         : convene_recv(comm, data, LARGE, CONVENE_BYTE, step.peer, 0, NULL)))
            break;
    }
    EXPECT(at == program->stops_at[rank]);
    EXPECT_ERROR(error, at < program->lengths[rank] ? CONVENE_ERR_DEADLOCK : CONVENE_OK, "");
}

START_TEST(each_rank_stops_where_the_interpreter_does)
{
    int deadlocks = 0;
    for (uint64_t seed = 0; seed < 40; seed++) {
        struct program program = random_program(seed);
        deadlocks += interpret(&program);
        run_ranks(program.ranks, execute, &program);
    }
    ck_assert(deadlocks > 5 && deadlocks < 35);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("deadlock");
    TCase *tests = add_case(suite, "deadlock");
    tcase_add_loop_test(tests, every_receive_of_a_ring_fails_and_the_ranks_go_on, 0,
                        sizeof ring_sizes / sizeof *ring_sizes);
    tcase_add_test(tests, large_sends_are_withdrawn);
    tcase_add_test(tests, ranks_are_grouped_and_the_wrong_tag_is_named);
    tcase_add_test(tests, collectives_in_different_orders_name_their_communicators);
    tcase_add_test(tests, the_last_rank_to_finish_completes_the_deadlock);
    tcase_add_test(tests, a_wait_for_any_fails_one_request);
    tcase_add_test(tests, a_slow_rank_is_not_accused);
    tcase_add_test(tests, a_body_that_fails_releases_ranks_that_poll);
    tcase_add_test(tests, a_call_that_misses_a_rank_says_where_it_went);
    tcase_add_test(tests, a_rank_that_has_yet_to_join_may_still_come);
    tcase_add_test(tests, each_rank_stops_where_the_interpreter_does);
    return suite;
}
