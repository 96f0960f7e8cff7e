/* Sends, receives, probes and requests. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "native/reference.h"
#include "support/ranks.h"

enum { BUFFERED = CONVENE_BUFFERED_BYTES, LONGEST = 100000 };

static const size_t lengths[] = {0,   1,    8,    31,   32,       33,           64,
                                 200, 1024, 2048, 2049, BUFFERED, BUFFERED + 1, LONGEST};
enum { LENGTHS = sizeof lengths / sizeof *lengths };

/* With a byte to spare, which is zero. */
static char *make_message(uint64_t seed, size_t bytes)
{
    char *message = test_allocate(bytes + 1, 1);
    fill_values(element_of(CONVENE_BYTE), seed, message, bytes);
    return message;
}

static void expect_message(const char *received, uint64_t seed, size_t bytes)
{
    char *sent = make_message(seed, bytes);
    EXPECT_THAT(memcmp(received, sent, bytes + 1) == 0, "a message of %zu bytes is wrong", bytes);
    free(sent);
}

static void send_seeded(convene_comm *comm, int to, int tag, size_t bytes)
{
    char *message = make_message((uint64_t)tag, bytes);
    EXPECT_OK(convene_send(comm, message, bytes, CONVENE_BYTE, to, tag));
    free(message);
}

static void receive_seeded(convene_comm *comm, int from, int tag, size_t bytes)
{
    char *buffer = test_allocate(bytes + 1, 1);
    convene_status status;
    EXPECT_OK(convene_recv(comm, buffer, bytes + 1, CONVENE_BYTE, from, tag, &status));
    EXPECT(status.source == from && status.tag == tag && status.bytes == bytes &&
           !status.cancelled);
    expect_message(buffer, (uint64_t)tag, bytes);
    free(buffer);
}

RANKS_TEST(ping_pong_at_every_length, 2)
{
    for (int tag = 0; tag < 2 * LENGTHS; tag++)
        (rank == tag % 2 ? send_seeded : receive_seeded)(comm, 1 - rank, tag, lengths[tag / 2]);
}

RANKS_TEST(sends_to_self_never_wait, 1)
{
    for (int tag = 0; tag < LENGTHS; tag++)
        send_seeded(comm, 0, tag, lengths[tag]);
    for (int tag = LENGTHS - 1; tag >= 0; tag--)
        receive_seeded(comm, 0, tag, lengths[tag]);
}

RANKS_TEST(send_to_self_does_not_count_on_a_receive_that_is_spoken_for, 1)
{
    char first[9] = {0};
    convene_request *request;
    EXPECT_OK(convene_irecv(comm, first, 8, CONVENE_BYTE, 0, 1, &request));
    send_seeded(comm, 0, 1, 8);
    send_seeded(comm, 0, 1, LONGEST);
    EXPECT_OK(convene_wait(&request, NULL));
    expect_message(first, 1, 8);
    receive_seeded(comm, 0, 1, LONGEST);
}

/* More than the receiver lets pile up, so that the sender is held back on the way. */
RANKS_TEST(flood_arrives_in_order, 2)
{
    enum { FLOOD = 1500 };
    if (rank == 1)
        usleep(30000);
    for (int tag = 0; tag < FLOOD; tag++)
        (rank == 0 ? send_seeded : receive_seeded)(comm, 1 - rank, tag, tag % 4 ? BUFFERED : 8);
}

RANKS_TEST(buffered_sends_never_wait, 2)
{
    enum { MANY = 300 };
    for (int tag = 0; tag < MANY; tag++)
        send_seeded(comm, 1 - rank, tag, tag % 3 ? 8 : BUFFERED);
    EXPECT_OK(convene_barrier(comm));
    for (int tag = MANY - 1; tag >= 0; tag--)
        receive_seeded(comm, 1 - rank, tag, tag % 3 ? 8 : BUFFERED);
}

RANKS_TEST(ring_shifts_at_every_length, _i)
{
    int from = (rank + size - 1) % size;
    for (int i = 0; i < LENGTHS; i++) {
        char *out = make_message((uint64_t)rank, lengths[i]),
             *in = test_allocate(lengths[i] + 1, 1);
        EXPECT_OK(convene_sendrecv(comm, out, lengths[i], (rank + 1) % size, in, lengths[i], from,
                                   CONVENE_BYTE, i, NULL));
        expect_message(in, (uint64_t)from, lengths[i]);
        free(out);
        free(in);
    }
}

enum { STORM_RANKS = 5, STORM_MESSAGES = 60 };

static size_t storm_length(int from, int serial)
{
    uint64_t random = (uint64_t)from << 32 | (uint64_t)serial;
    return lengths[test_random(&random) % LENGTHS];
}

/* Takes the next message by a random mix of probes and wildcards. Its tag is its serial number. */
static void receive_from_storm(convene_comm *comm, int *next, uint64_t *random)
{
    int from = (int)(test_random(random) % STORM_RANKS);
    if (next[from] == STORM_MESSAGES || test_random(random) % 2)
        from = CONVENE_ANY_SOURCE;
    int tag = from >= 0 && test_random(random) % 2 ? next[from] : CONVENE_ANY_TAG;
    convene_status status = {.bytes = LONGEST};
    if (test_random(random) % 2) {
        EXPECT_OK(convene_probe(comm, from, tag, &status));
        from = status.source;
    }
    char *buffer = test_allocate(status.bytes + 1, 1);
    EXPECT_OK(convene_recv(comm, buffer, status.bytes, CONVENE_BYTE, from, tag, &status));
    EXPECT(from == CONVENE_ANY_SOURCE || status.source == from);
    EXPECT(status.tag == next[status.source]++);
    EXPECT(status.bytes == storm_length(status.source, status.tag));
    expect_message(buffer, (uint64_t)status.tag, status.bytes);
    free(buffer);
}

RANKS_TEST(order_holds_in_a_storm_of_all_lengths, STORM_RANKS)
{
    char *messages[STORM_MESSAGES];
    convene_request *requests[STORM_MESSAGES * STORM_RANKS];
    int next[STORM_RANKS] = {0};
    uint64_t random = (uint64_t)rank;
    for (int serial = 0; serial < STORM_MESSAGES; serial++) {
        size_t bytes = storm_length(rank, serial);
        messages[serial] = make_message((uint64_t)serial, bytes);
        for (int to = 0; to < size; to++)
            EXPECT_OK(convene_isend(comm, messages[serial], bytes, CONVENE_BYTE, to, serial,
                                    &requests[serial * size + to]));
    }
    for (int i = 0; i < STORM_MESSAGES * size; i++)
        receive_from_storm(comm, next, &random);
    EXPECT_OK(convene_waitall(sizeof requests / sizeof(convene_request *), requests, NULL));
    for (int serial = 0; serial < STORM_MESSAGES; serial++)
        free(messages[serial]);
}

RANKS_TEST(receives_match_in_the_order_they_were_posted, 2)
{
    const int sources[] = {CONVENE_ANY_SOURCE, 1 - rank, 1 - rank, CONVENE_ANY_SOURCE};
    const int tags[] = {7, CONVENE_ANY_TAG, 7, CONVENE_ANY_TAG};
    int values[4];
    convene_request *requests[4];
    convene_status statuses[4];
    for (int i = 0; i < 4; i++)
        EXPECT_OK(
            convene_irecv(comm, &values[i], 1, CONVENE_INT32, sources[i], tags[i], &requests[i]));
    for (int i = 0; i < 4; i++)
        EXPECT_OK(convene_send(comm, &i, 1, CONVENE_INT32, 1 - rank, 7));
    EXPECT_OK(convene_waitall(4, requests, statuses));
    for (int i = 0; i < 4; i++)
        EXPECT(values[i] == i && statuses[i].source == 1 - rank && statuses[i].tag == 7 &&
               !requests[i]);
}

RANKS_TEST(communicators_keep_their_messages_apart, 2)
{
    convene_comm *copy;
    bool found = true;
    EXPECT_OK(convene_dup(comm, &copy));
    send_seeded(copy, 1 - rank, 1, 8);
    EXPECT_OK(convene_probe(copy, 1 - rank, 1, NULL));
    EXPECT_OK(convene_iprobe(comm, CONVENE_ANY_SOURCE, CONVENE_ANY_TAG, &found, NULL));
    EXPECT(!found);
    EXPECT_OK(convene_barrier(comm));
    send_seeded(comm, 1 - rank, 1, 16);
    receive_seeded(comm, 1 - rank, 1, 16);
    receive_seeded(copy, 1 - rank, 1, 8);
}

RANKS_TEST(requests_outlive_their_communicator, 2)
{
    size_t bytes = lengths[_i];
    char *out = make_message(1, bytes), *in = test_allocate(bytes + 1, 1);
    convene_comm *copy;
    convene_request *requests[2];
    EXPECT_OK(convene_dup(comm, &copy));
    EXPECT_OK(convene_isend(copy, out, bytes, CONVENE_BYTE, 1 - rank, 0, &requests[0]));
    EXPECT_OK(convene_irecv(copy, in, bytes, CONVENE_BYTE, 1 - rank, 0, &requests[1]));
    EXPECT_OK(convene_comm_free(copy));
    EXPECT_OK(convene_waitall(2, requests, NULL));
    expect_message(in, 1, bytes);
    free(out);
    free(in);
}

RANKS_TEST(waitany_gives_the_one_that_is_done, 1)
{
    convene_request *requests[3] = {0};
    convene_status status;
    size_t index;
    for (int tag = 1; tag < 3; tag++)
        EXPECT_OK(convene_irecv(comm, NULL, 0, CONVENE_BYTE, 0, tag, &requests[tag]));
    for (int tag = 2; tag > 0; tag--) {
        bool done = true;
        EXPECT_OK(convene_test(&requests[tag], &done, NULL));
        EXPECT(!done);
        send_seeded(comm, 0, tag, 0);
        EXPECT_OK(convene_waitany(3, requests, &index, &status));
        EXPECT(index == (size_t)tag && status.tag == tag && !requests[tag]);
    }
    EXPECT_OK(convene_waitany(3, requests, &index, NULL));
    EXPECT(index == 3);
}

static void cancel_and_wait(convene_request *request)
{
    convene_status status;
    EXPECT_OK(convene_cancel(request));
    EXPECT_OK(convene_wait(&request, &status));
    EXPECT(status.cancelled);
}

RANKS_TEST(cancelled_calls_match_nothing, 2)
{
    char *buffer = make_message(0, LONGEST);
    convene_request *request;
    EXPECT_OK(convene_irecv(comm, buffer, LONGEST, CONVENE_BYTE, 1 - rank, 1, &request));
    cancel_and_wait(request);
    EXPECT_OK(convene_barrier(comm));
    EXPECT_OK(convene_isend(comm, buffer, LONGEST, CONVENE_BYTE, 1 - rank, 1, &request));
    cancel_and_wait(request);
    free(buffer);
    EXPECT_OK(convene_barrier(comm));
    send_seeded(comm, 1 - rank, 1, 8);
    receive_seeded(comm, 1 - rank, 1, 8);
}

RANKS_TEST(short_buffer_is_filled_and_reported, 2)
{
    for (int i = 1; i < LENGTHS; i++) {
        if (rank == 0) {
            send_seeded(comm, 1, 77, lengths[i]);
            continue;
        }
        char *buffer = test_allocate(lengths[i], 1);
        EXPECT_ERROR(convene_recv(comm, buffer, lengths[i] - 1, CONVENE_BYTE, 0, 77, NULL),
                     CONVENE_ERR_TRUNCATED, "tag 77");
        expect_message(buffer, 77, lengths[i] - 1);
        free(buffer);
    }
}

RANKS_TEST(types_must_agree_unless_one_is_bytes, 2)
{
    float value = 1;
    EXPECT_OK(convene_send(comm, &rank, 1, CONVENE_INT32, 1 - rank, 0));
    EXPECT_OK(convene_send(comm, &value, 1, CONVENE_FLOAT, 1 - rank, 0));
    EXPECT_ERROR(convene_recv(comm, &value, 1, CONVENE_FLOAT, 1 - rank, 0, NULL),
                 CONVENE_ERR_MISMATCH, "INT32");
    value = 0;
    EXPECT_OK(convene_recv(comm, &value, sizeof value, CONVENE_BYTE, 1 - rank, 0, NULL));
    EXPECT(value == 1);
}

RANKS_TEST(message_of_more_than_2_gib, 2)
{
    (rank ? send_seeded : receive_seeded)(comm, 1 - rank, 0, ((size_t)1 << 31) + 5);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("messages");
    TCase *tests = add_case(suite, "delivery");
    tcase_add_test(tests, ping_pong_at_every_length);
    tcase_add_test(tests, flood_arrives_in_order);
    tcase_add_loop_test(tests, ring_shifts_at_every_length, 1, 5);
    tcase_add_test(tests, order_holds_in_a_storm_of_all_lengths);
    tcase_add_test(tests, receives_match_in_the_order_they_were_posted);
    tcase_add_test(tests, short_buffer_is_filled_and_reported);

    tests = add_case(suite, "buffering");
    tcase_set_tags(tests, "unseeded");
    tcase_add_test(tests, sends_to_self_never_wait);
    tcase_add_test(tests, send_to_self_does_not_count_on_a_receive_that_is_spoken_for);
    tcase_add_test(tests, buffered_sends_never_wait);
    tcase_add_test(tests, communicators_keep_their_messages_apart);
    tcase_add_test(tests, types_must_agree_unless_one_is_bytes);

    tests = add_case(suite, "requests");
    tcase_add_loop_test(tests, requests_outlive_their_communicator, LENGTHS - 3, LENGTHS);
    tcase_add_test(tests, waitany_gives_the_one_that_is_done);
    tcase_add_test(tests, cancelled_calls_match_nothing);

    tcase_add_test(add_slow_case(suite, "huge"), message_of_more_than_2_gib);
    return suite;
}
