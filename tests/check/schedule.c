/* Options, the seeded scheduler and the explorer, on the native API. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support/ranks.h"

START_TEST(options_come_from_the_environment)
{
    convene_options options;
    setenv("CONVENE_STRICT", " Yes\r", true);
    setenv("CONVENE_SEED", "0", true);
    setenv("CONVENE_EXPLORE", "", true);
    EXPECT_OK(convene_options_init(&options));
    ck_assert(options.strict && options.seeded && options.seed == 0 && options.explore == 0);
    EXPECT_OK(convene_options_set(&options, "seed", "18446744073709551615"));
    ck_assert(options.seed == UINT64_MAX);
}
END_TEST

static int do_nothing(convene_comm *comm, void *arg)
{
    (void)comm, (void)arg;
    return 0;
}

START_TEST(bad_values_are_named_and_change_nothing)
{
    static const char *const values[] = {"-1", "1x", "1 2", "1e3", "", "18446744073709551616"};
    convene_options options = {.seed = 5};
    for (size_t i = 0; i < sizeof values / sizeof *values; i++)
        EXPECT_ERROR(convene_options_set(&options, "seed", values[i]), CONVENE_ERR_ARGUMENT,
                     "but must be a whole number");
    ck_assert(options.seed == 5 && !options.seeded);
    EXPECT_ERROR(convene_options_set(&options, "sede", "1"), CONVENE_ERR_ARGUMENT, "no option");
    setenv("CONVENE_STRICT", "maybe", true);
    EXPECT_ERROR(convene_run(2, do_nothing, NULL), CONVENE_ERR_ARGUMENT,
                 "CONVENE_STRICT is \"maybe\"");
}
END_TEST

/* Seeded ranks run one at a time, so they can share these without a lock. */

enum { SEEDS = 150, RANKS = 4 };

struct history {
    char text[64];
};

static void record(struct history *history, int digit)
{
    history->text[strlen(history->text)] = (char)('0' + digit);
}

typedef int recording_body(convene_comm *comm, void *history);

static struct history run_seed(int ranks, recording_body *body, uint64_t seed)
{
    struct history history = {""};
    EXPECT_OK(convene_run_with(ranks, &(convene_options){.seed = seed}, body, &history));
    return history;
}

/* Each seed must give one history. Returns how many different ones all the seeds give. */
static int count_histories(int ranks, recording_body *body)
{
    struct history seen[SEEDS];
    int count = 0;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        seen[count] = run_seed(ranks, body, seed);
        if (seed % 5 == 0)
            EXPECT(strcmp(seen[count].text, run_seed(ranks, body, seed).text) == 0);
        int first = 0;
        while (strcmp(seen[first].text, seen[count].text) != 0)
            first++;
        count += first == count;
    }
    return count;
}

static int leave_a_barrier(convene_comm *comm, void *history)
{
    int error = convene_barrier(comm);
    record(history, convene_rank(comm));
    return error;
}

START_TEST(ranks_run_in_every_order)
{
    ck_assert_int_eq(count_histories(3, leave_a_barrier), 6);
}
END_TEST

/* Rank 1 sends two messages before rank 2 sends its one, but that one may still overtake them. */
static int receive_from_anybody(convene_comm *comm, void *history)
{
    int32_t rank = convene_rank(comm), heard;
    for (int32_t value = 1; rank == 1 && value <= 2; value++)
        EXPECT_OK(convene_bsend(comm, &value, 1, CONVENE_INT32, 0, 0));
    EXPECT_OK(convene_barrier(comm));
    if (rank == 2)
        EXPECT_OK(convene_send(comm, &(int32_t){3}, 1, CONVENE_INT32, 0, 0));
    for (int i = 0; rank == 0 && i < 3; i++) {
        EXPECT_OK(convene_recv(comm, &heard, 1, CONVENE_INT32, CONVENE_ANY_SOURCE, 0, NULL));
        EXPECT(heard != 2 || strchr(history, '1'));
        record(history, heard);
    }
    return 0;
}

START_TEST(wildcards_match_any_sender_but_each_in_order)
{
    ck_assert_int_eq(count_histories(3, receive_from_anybody), 3);
}
END_TEST

static int complete_finished_requests(convene_comm *comm, void *history)
{
    convene_request *requests[3];
    size_t index;
    bool done;
    for (int i = 0; i < 3; i++)
        EXPECT_OK(convene_ibarrier(comm, &requests[i]));
    EXPECT_OK(convene_waitany(2, requests, &index, NULL));
    EXPECT_OK(convene_test(&requests[2], &done, NULL));
    record(history, (int)index);
    record(history, done);
    return 0;
}

START_TEST(waitany_and_test_give_every_answer)
{
    ck_assert_int_eq(count_histories(1, complete_finished_requests), 4);
}
END_TEST

static int send_before_receiving(convene_comm *comm, void *history)
{
    int32_t rank = convene_rank(comm), heard;
    int error = convene_send(comm, &rank, 1, CONVENE_INT32, !rank, 0);
    if (rank == 0)
        record(history, error);
    return error ? 0 : convene_recv(comm, &heard, 1, CONVENE_INT32, !rank, 0, NULL);
}

START_TEST(sends_are_buffered_or_not)
{
    ck_assert_int_eq(count_histories(2, send_before_receiving), 2);
}
END_TEST

static int poll_round_a_ring(convene_comm *comm, void *arg)
{
    (void)arg;
    int rank = convene_rank(comm), size = convene_size(comm);
    for (bool found = rank == 0; !found;)
        EXPECT_OK(convene_iprobe(comm, rank - 1, 0, &found, NULL));
    if (rank > 0)
        EXPECT_OK(convene_recv(comm, NULL, 0, CONVENE_BYTE, rank - 1, 0, NULL));
    return rank + 1 < size ? convene_send(comm, NULL, 0, CONVENE_BYTE, rank + 1, 0) : 0;
}

START_TEST(polling_starves_nobody)
{
    EXPECT_OK(convene_run_with(RANKS, &(convene_options){.explore = 50}, poll_round_a_ring, NULL));
}
END_TEST

static int poll_for_nothing(convene_comm *comm, void *arg)
{
    (void)arg;
    if (convene_rank(comm) == 1) {
        EXPECT_ERROR(convene_barrier(comm), CONVENE_ERR_DEADLOCK,
                     "rank 0: polling in convene_test");
        return 0;
    }
    convene_request *request;
    int error = convene_irecv(comm, NULL, 0, CONVENE_BYTE, 1, 9, &request);
    /* Sleeping saves the processor, but costs too: after each poll it might pass for work. */
    for (bool done = false; !done; usleep(2000))
        for (int i = 0; i < 50 && !done; i++)
            error = convene_test(&request, &done, NULL);
    EXPECT_ERROR(error, CONVENE_ERR_DEADLOCK, "from rank 1 with tag 9");
    return 0;
}

START_TEST(endless_polling_is_reported)
{
    EXPECT_OK(convene_run_with(2, &(convene_options){.seed = 1}, poll_for_nothing, NULL));
}
END_TEST

static int fail_if_backwards(convene_comm *comm, void *arg)
{
    struct history *history = arg;
    if (strlen(history->text) == RANKS)
        *history = (struct history){""};
    EXPECT_OK(leave_a_barrier(comm, history));
    return strcmp(history->text, "3210") == 0 ? 77 : 0;
}

START_TEST(exploring_stops_at_the_first_failure_and_names_its_seed)
{
    uint64_t first = 1;
    while (strcmp(run_seed(RANKS, leave_a_barrier, first).text, "3210") != 0)
        first++;
    char replay[64];
    snprintf(replay, sizeof replay, "CONVENE_SEED=%d", (int)first);
    struct history history = {""};
    EXPECT_ERROR(
        convene_run_with(RANKS, &(convene_options){.explore = 1000}, fail_if_backwards, &history),
        77, replay);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("schedules");
    TCase *tests = add_case(suite, "schedules");
    tcase_add_test(tests, options_come_from_the_environment);
    tcase_add_test(tests, bad_values_are_named_and_change_nothing);
    tcase_add_test(tests, ranks_run_in_every_order);
    tcase_add_test(tests, wildcards_match_any_sender_but_each_in_order);
    tcase_add_test(tests, waitany_and_test_give_every_answer);
    tcase_add_test(tests, sends_are_buffered_or_not);
    tcase_add_test(tests, polling_starves_nobody);
    tcase_add_test(tests, endless_polling_is_reported);
    tcase_add_test(tests, exploring_stops_at_the_first_failure_and_names_its_seed);
    return suite;
}
