/* The virtual clock. */
#include <convene/logp.h>
#include <math.h>
#include <unistd.h>

#include "support/ranks.h"

static void run_on(const char *network, int ranks, int (*body)(convene_comm *, void *),
                   uint64_t seed)
{
    convene_options options = {.seed = seed};
    EXPECT_OK(convene_options_set(&options, "logp", network));
    EXPECT_OK(convene_run_with(ranks, &options, body, NULL));
}

#define EXPECT_TIME(comm, expected)                                                     \
    EXPECT_THAT(fabs(convene_time(comm) - (expected)) < 1e-9, "the time is %g, not %g", \
                convene_time(comm), (double)(expected))

static int send_three(convene_comm *comm, void *arg)
{
    (void)arg;
    static char buffers[2][100000];
    const convene_logp *net = convene_network(comm);
    int rank = convene_rank(comm);
    double length = sizeof *buffers * net->per_byte,
           interval = fmax(net->overhead, net->gap + length);
    for (int i = 0; i < 3; i++) {
        if (rank == 0)
            EXPECT_OK(convene_send(comm, buffers[0], sizeof *buffers, CONVENE_BYTE, 1, 0));
        else
            EXPECT_OK(convene_recv(comm, buffers[1], sizeof *buffers, CONVENE_BYTE, 0, 0, NULL));
        double sent = i * interval + net->overhead,
               received = sent + net->latency + length + net->overhead;
        /* Receives that follow without a pause all come before the program's next step. */
        if (rank == 0 || interval > net->overhead || i == 2)
            EXPECT_TIME(comm, rank == 0 ? sent : received);
    }
    return 0;
}

START_TEST(messages_take_the_time_of_the_model)
{
    static const char *const networks[] = {"6,2,4", "1,3,2", " 5e-1 , 0.1, 0.3 \r\n", "2,0,0",
                                           "6,2,4,0.001"};
    for (size_t i = 0; i < sizeof networks / sizeof *networks; i++)
        run_on(networks[i], 2, send_three, i);
}
END_TEST

/* Higher ranks compute for less time, and rank 0 looks only when all their messages are there. */
static int race(convene_comm *comm, void *arg)
{
    (void)arg;
    int rank = convene_rank(comm), size = convene_size(comm);
    EXPECT_OK(convene_wait_until(comm, 10.0 * (size - rank)));
    if (rank > 0)
        return convene_send(comm, NULL, 0, CONVENE_BYTE, 0, 0);
    for (int from = size - 1; from > 0; from--) {
        convene_status status;
        EXPECT_OK(convene_recv(comm, NULL, 0, CONVENE_BYTE, CONVENE_ANY_SOURCE, 0, &status));
        EXPECT(status.source == from);
    }
    return 0;
}

START_TEST(a_wildcard_gets_the_earliest_message_under_any_seed)
{
    for (uint64_t seed = 0; seed < 10; seed++)
        run_on("1,1,1", 5, race, seed);
}
END_TEST

static int poll_for_a_late_message(convene_comm *comm, void *arg)
{
    (void)arg;
    if (convene_rank(comm) == 0) {
        EXPECT_OK(convene_wait_until(comm, 1e6));
        return convene_send(comm, NULL, 0, CONVENE_BYTE, 1, 0);
    }
    for (bool found = false; !found;)
        EXPECT_OK(convene_iprobe(comm, 0, 0, &found, NULL));
    EXPECT_TIME(comm, 1e6 + 7);
    while (convene_time(comm) < 2e6)
        continue;
    return convene_recv(comm, NULL, 0, CONVENE_BYTE, 0, 0, NULL);
}

START_TEST(polling_lets_time_pass_and_sees_a_message_when_it_comes)
{
    run_on("5,1,1", 2, poll_for_a_late_message, 0);
}
END_TEST

/* Long enough, in polls and in seconds, to be called stuck if nothing were on its way. */
static int poll_slowly(convene_comm *comm, void *arg)
{
    bool found = false;
    for (int i = 0; convene_rank(comm) == 1 && i < 200; i++) {
        EXPECT_OK(convene_iprobe(comm, 0, 0, &found, NULL));
        if (i == 150)
            usleep(2100000);
    }
    EXPECT(!found);
    return poll_for_a_late_message(comm, arg);
}

START_TEST(real_time_does_not_make_a_poller_stuck)
{
    run_on("5,1,1", 2, poll_slowly, 0);
}
END_TEST

static int call_collectives(convene_comm *comm, void *arg)
{
    (void)arg;
    int32_t sum = 1;
    EXPECT_OK(convene_wait_until(comm, convene_rank(comm) == 5 ? 100 : 0));
    EXPECT_OK(convene_allreduce(comm, CONVENE_IN_PLACE, &sum, 1, CONVENE_INT32, CONVENE_SUM));
    EXPECT(sum == 8);
    EXPECT_TIME(comm, 100 + 3 * 7);
    EXPECT_OK(
        convene_exscan(comm, CONVENE_IN_PLACE, &sum, 1, CONVENE_INT32, CONVENE_SUM, NULL, NULL));
    EXPECT_TIME(comm, 100 + 6 * 7);
    return 0;
}

START_TEST(collectives_take_time_from_when_the_last_rank_enters)
{
    run_on("5,1,1", 8, call_collectives, 0);
}
END_TEST

static int wait_for_each_other(convene_comm *comm, void *arg)
{
    (void)arg;
    int other = 1 - convene_rank(comm);
    EXPECT_OK(convene_send(comm, NULL, 0, CONVENE_BYTE, other, 1));
    EXPECT_ERROR(convene_recv(comm, NULL, 0, CONVENE_BYTE, other, 2, NULL), CONVENE_ERR_DEADLOCK,
                 "deadlock");
    return 0;
}

START_TEST(deadlock_is_found_once_the_network_is_empty)
{
    run_on("5,1,1", 2, wait_for_each_other, 0);
}
END_TEST

RANKS_TEST(without_a_clock_time_is_real, 1)
{
    EXPECT(convene_network(comm) == NULL && convene_time(comm) > 0);
    EXPECT_ERROR(convene_wait_until(comm, 1), CONVENE_ERR_ARGUMENT, "no virtual clock");
}

START_TEST(a_bad_network_is_refused)
{
    static const char *const texts[] = {"",        "1",         "1,1",    "1,1,",
                                        "1,1,1,",  "1,1,1,1,1", "1,-1,1", "0,0,1",
                                        "1,nan,1", "inf,1,1",   "1,1,1x"};
    convene_options options = {0};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        EXPECT_ERROR(convene_options_set(&options, "logp", texts[i]), CONVENE_ERR_ARGUMENT,
                     "must be L,o,g");
    options.logp.latency = -1;
    EXPECT_ERROR(convene_run_with(2, &options, race, NULL), CONVENE_ERR_ARGUMENT,
                 "parameter is -1");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("virtual clock");
    TCase *quick = add_case(suite, "quick");
    tcase_add_test(quick, messages_take_the_time_of_the_model);
    tcase_add_test(quick, a_wildcard_gets_the_earliest_message_under_any_seed);
    tcase_add_test(quick, polling_lets_time_pass_and_sees_a_message_when_it_comes);
    tcase_add_test(quick, collectives_take_time_from_when_the_last_rank_enters);
    tcase_add_test(quick, deadlock_is_found_once_the_network_is_empty);
    tcase_add_test(quick, without_a_clock_time_is_real);
    tcase_add_test(quick, a_bad_network_is_refused);
    tcase_add_test(add_slow_case(suite, "patient"), real_time_does_not_make_a_poller_stuck);
    return suite;
}
