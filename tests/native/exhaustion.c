/* Each allocation and each thread creation fails in turn. The result is an error or the right
 * answer, never a hang or a leak. */
#include "native/trial.h"
#include "support/shortage.h"

enum { RANKS = 3, LARGE = 5000 };

/* Workloads. A rank returns at its first error. */

static int try_collective(convene_comm *comm, struct scenario scenario)
{
    struct trial trial;
    shortage_spare_thread(true);
    trial_prepare(&trial, comm, scenario);
    shortage_spare_thread(false);
    int error = trial_call(&trial);
    trial_finish(&trial, error);
    return error;
}

static int use_collectives(convene_comm *comm, void *arg)
{
    (void)arg;
    int error = CONVENE_OK;
    for (int i = 0; i < 3 * KINDS && !error; i++) {
        const size_t counts[] = {1, 100, LARGE};
        struct scenario scenario = plain_scenario((enum kind)(i % KINDS), counts[i / KINDS]);
        scenario.nonblocking = i % 11 == 1;
        scenario.in_place = i >= KINDS;
        error = try_collective(comm, scenario);
    }
    return error;
}

static int use_communicators(convene_comm *comm, void *arg)
{
    (void)arg;
    convene_comm *half, *copy;
    int rank = convene_rank(comm), place, previous = -1;
    size_t found;
    int error = convene_halve(comm, &half);
    if (error || (error = convene_dup(half, &copy)) ||
        (error = convene_translate(comm, rank, copy, &place)) ||
        (error = try_collective(copy, plain_scenario(ALLREDUCE, 100))) ||
        (error = convene_predecessors(comm, &rank, 1, &previous, 1, CONVENE_INT32, &found)))
        return error;
    EXPECT(place == convene_rank(copy) && previous == rank - 1);
    return CONVENE_OK;
}

/* The receive comes first, and is withdrawn if the send cannot start. */
static int shift(convene_comm *comm, int distance, size_t count)
{
    int rank = convene_rank(comm), from = (rank + RANKS - distance) % RANKS;
    int out[LARGE], in[LARGE];
    out[count - 1] = rank;
    convene_request *receive;
    int error = convene_irecv(comm, in, count, CONVENE_INT32, from, 0, &receive);
    if (error)
        return error;
    error = convene_send(comm, out, count, CONVENE_INT32, (rank + distance) % RANKS, 0);
    if (error)
        convene_cancel(receive);
    int receive_error = convene_wait(&receive, NULL);
    EXPECT(error || receive_error || in[count - 1] == from);
    return error ? error : receive_error;
}

static int use_messages(convene_comm *comm, void *arg)
{
    (void)arg;
    const size_t counts[] = {1, 1000, LARGE};
    int error = CONVENE_OK, rank = convene_rank(comm), value = -1;
    for (int i = 0; i < 3 * RANKS && !error; i++)
        error = shift(comm, i % RANKS, counts[i / RANKS]);
    for (int tag = 1; tag < 40 && !error; tag += 2)
        error = convene_send(comm, &tag, 1, CONVENE_INT32, (rank + 1) % RANKS, tag);
    for (int tag = 39; tag > 0 && !error; tag -= 2) {
        error = convene_recv(comm, &value, 1, CONVENE_INT32, (rank + RANKS - 1) % RANKS, tag, NULL);
        EXPECT(error || value == tag);
    }
    return error;
}

static int use_joined_team(convene_comm *outer, void *arg)
{
    (void)outer, (void)arg;
    convene_team *team;
    convene_comm *comm;
    int error = convene_team_create(1, &team);
    if (error)
        return error;
    error = convene_team_join(team, 0, &comm);
    EXPECT_OK(convene_team_free(team));
    if (error)
        return error;
    error = convene_barrier(comm);
    EXPECT_OK(convene_comm_free(comm));
    return error;
}

static int (*const workloads[])(convene_comm *, void *) = {use_collectives, use_communicators,
                                                           use_messages, use_joined_team};
enum { WORKLOADS = sizeof workloads / sizeof *workloads };

static int run_workload(void *index)
{
    return convene_run(RANKS, workloads[*(int *)index], NULL);
}

START_TEST(each_attempt_fails_in_turn)
{
    use_protocol((enum protocol)(_i % PROTOCOLS));
    bool lasts = _i / PROTOCOLS % 2;
    int workload = _i / PROTOCOLS / 2, memory_errors = 0, thread_errors = 0;
    for (long attempt = 1;; attempt++) {
        struct shortage_outcome outcome =
            shortage_run((struct shortage){attempt, lasts}, run_workload, &workload);
        int error = outcome.result;
        EXPECT_THAT(!outcome.leaked_blocks, "failing attempt %ld leaks %ld blocks", attempt,
                    outcome.leaked_blocks);
        if (!outcome.has_struck) {
            ck_assert_int_eq(error, CONVENE_OK);
            break;
        }
        memory_errors += error == CONVENE_ERR_NO_MEMORY;
        thread_errors += error == CONVENE_ERR_NO_THREADS;
        EXPECT_THAT(!error || error == CONVENE_ERR_NO_MEMORY || error == CONVENE_ERR_NO_THREADS,
                    "failing attempt %ld gives \"%s\"", attempt, convene_error_name(error));
    }
    ck_assert_int_gt(memory_errors, 0);
    ck_assert_int_gt(thread_errors, 0);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("exhaustion");
    tcase_add_loop_test(add_case(suite, "memory and threads"), each_attempt_fails_in_turn, 0,
                        WORKLOADS * 2 * PROTOCOLS);
    return suite;
}
