/* What a trace says, against what the program did. */
#include <convene/logp.h>
#include <string.h>

#include "trace/files.h"
#include "trace/timeline.h"

enum { MESSAGES = 60, LARGEST = 100000 };

/* Every rank goes through one list of messages, sorted by sender as a trace's is. */
struct script {
    int ranks;
    struct line {
        int from, to, tag;
        size_t bytes;
    } lines[MESSAGES];
};

static struct script script_from(uint64_t seed)
{
    struct script script = {.ranks = 2 + (int)(test_random(&seed) % (MOST_RANKS - 1))};
    for (int i = 0; i < MESSAGES; i++) {
        struct line *line = &script.lines[i];
        line->from = i * script.ranks / MESSAGES;
        line->to = (int)(test_random(&seed) % (unsigned)script.ranks);
        line->tag = (int)(test_random(&seed) % 3);
        line->bytes = test_random(&seed) % (i % 5 ? 64 : LARGEST);
    }
    return script;
}

static int follow(convene_comm *comm, void *arg)
{
    static const char sent[LARGEST];
    const struct line *lines = ((const struct script *)arg)->lines;
    char *received = test_allocate(LARGEST, 1);
    convene_request *sends[MESSAGES];
    size_t count = 0;
    for (const struct line *line = lines; line < lines + MESSAGES; line++)
        if (line->from == convene_rank(comm))
            EXPECT_OK(convene_isend(comm, sent, line->bytes, CONVENE_BYTE, line->to, line->tag,
                                    &sends[count++]));
    for (const struct line *line = lines; line < lines + MESSAGES; line++)
        if (line->to == convene_rank(comm))
            EXPECT_OK(
                convene_recv(comm, received, LARGEST, CONVENE_BYTE, line->from, line->tag, NULL));
    EXPECT_OK(convene_waitall(count, sends, NULL));
    free(received);
    return 0;
}

START_TEST(the_page_and_the_graph_have_every_message)
{
    struct script script = script_from((uint64_t)_i);
    convene_options options = {.trace = "t.html", .traffic = "t.graph", .seeded = _i % 3 == 1};
    if (_i % 3 == 2)
        options.logp = (convene_logp){5, 1, 2, 0.01};
    EXPECT_OK(convene_run_with(script.ranks, &options, follow, &script));

    const json_t *page = read_page("t.html"), *messages = json_object_get(page, "messages");
    EXPECT(json_integer_value(json_object_get(page, "format")) == 1);
    EXPECT(json_array_size(messages) == MESSAGES && !json_object_get(page, "failure"));
    long long bytes[MOST_RANKS][MOST_RANKS] = {0};
    for (size_t i = 0; i < MESSAGES; i++) {
        const json_t *row = json_array_get(messages, i);
        struct line line = script.lines[i];
        EXPECT(cell(row, MESSAGE_FROM) == line.from && cell(row, MESSAGE_TO) == line.to);
        EXPECT(cell(row, MESSAGE_TAG) == line.tag &&
               cell(row, MESSAGE_BYTES) == (double)line.bytes);
        EXPECT(cell(row, MESSAGE_SENT) <= cell(row, MESSAGE_RECEIVED));
        bytes[line.from][line.to] += (long long)line.bytes;
    }
    struct graph graph = read_graph("t.graph", script.ranks);
    for (int a = 0; a < script.ranks; a++)
        for (int b = 0; b < a; b++)
            EXPECT(graph.edges[a][b] == bytes[a][b] + bytes[b][a]);
}
END_TEST

static double member(const json_t *event, const char *key)
{
    EXPECT(json_is_number(json_object_get(event, key)));
    return json_number_value(json_object_get(event, key));
}

/* Perfetto drops an arrow whose end lies in no slice. */
static bool lies_in_a_slice(const json_t *events, const json_t *flow)
{
    for (size_t i = 0; i < json_array_size(events); i++) {
        const json_t *slice = json_array_get(events, i);
        if (*text_of(slice, "ph") == 'X' && member(slice, "tid") == member(flow, "tid") &&
            member(slice, "ts") <= member(flow, "ts") &&
            member(flow, "ts") <= member(slice, "ts") + member(slice, "dur") + 1e-6)
            return true;
    }
    return false;
}

START_TEST(the_perfetto_file_has_every_message)
{
    struct script script = script_from((uint64_t)_i);
    EXPECT_OK(
        convene_run_with(script.ranks, &(convene_options){.trace = "T.JSON"}, follow, &script));
    const json_t *file = read_json("T.JSON"), *events = json_object_get(file, "traceEvents");
    EXPECT(member(json_object_get(file, "otherData"), "format") == 1);
    int ends = 0;
    for (size_t i = 0; i < json_array_size(events); i++) {
        const json_t *event = json_array_get(events, i);
        char phase = *text_of(event, "ph");
        if (phase != 's' && phase != 'f')
            continue;
        struct line line = script.lines[(int)member(event, "id") - 1];
        EXPECT(member(event, "pid") == 1 + (phase == 's' ? line.from : line.to));
        EXPECT(lies_in_a_slice(events, event));
        ends++;
    }
    EXPECT(ends == 2 * MESSAGES);
}
END_TEST

static int send_one(convene_comm *comm, void *arg)
{
    return convene_rank(comm) ? convene_recv(comm, arg, 0, CONVENE_BYTE, 0, 0, NULL)
                              : convene_send(comm, arg, 0, CONVENE_BYTE, 1, 0);
}

/* Perfetto would round a network that is given in seconds to nothing. */
START_TEST(perfetto_gets_virtual_time_in_a_unit_that_it_can_show)
{
    double unit = (double[]){1e-9, 1e-6, 1, 1e18}[_i];
    convene_options options = {.trace = "t.json", .logp = {.latency = 7 * unit}};
    EXPECT_OK(convene_run_with(2, &options, send_one, NULL));
    const json_t *events = json_object_get(read_json("t.json"), "traceEvents");
    double arrival = 0;
    for (size_t i = 0; i < json_array_size(events); i++)
        if (*text_of(json_array_get(events, i), "ph") == 'f')
            arrival = member(json_array_get(events, i), "ts");
    EXPECT(arrival > 6.99 && arrival < 7); /* inside the receive, which ends at 7 */
}
END_TEST

/* Rank 1 is late for rank 0's receive, rank 2 for the barrier, and rank 0 for rank 2's send. */
static int dawdle(convene_comm *comm, void *arg)
{
    static char large[2][LARGEST];
    int rank = convene_rank(comm);
    EXPECT_OK(convene_wait_until(comm, 100 * rank));
    if (rank == 0)
        EXPECT_OK(convene_recv(comm, arg, 0, CONVENE_BYTE, CONVENE_ANY_SOURCE, 0, NULL));
    if (rank == 1)
        EXPECT_OK(convene_send(comm, arg, 0, CONVENE_BYTE, 0, 0));
    EXPECT_OK(convene_barrier(comm));
    EXPECT_OK(convene_wait_until(comm, rank == 0 ? 1000 : 600));
    if (rank == 2)
        EXPECT_OK(convene_send(comm, large[0], LARGEST, CONVENE_BYTE, 0, 0));
    return rank == 0 ? convene_recv(comm, large[1], LARGEST, CONVENE_BYTE, 2, 0, NULL) : 0;
}

static void expect_wait(const json_t *page, int rank, const char *name, int awaited, double time)
{
    const json_t *call = find_call(page, rank, name);
    EXPECT_THAT(cell(call, CALL_AWAITED) == awaited && cell(call, CALL_WAITED) == time,
                "%s on rank %d waited %g for %g", name, rank, cell(call, CALL_WAITED),
                cell(call, CALL_AWAITED));
}

START_TEST(a_wait_names_the_rank_that_was_late)
{
    convene_options options = {.trace = "t.html", .logp = {5, 1, 1, 0}, .strict = true};
    EXPECT_OK(convene_run_with(3, &options, dawdle, NULL));
    const json_t *page = read_page("t.html");
    expect_wait(page, 0, "convene_recv", 1, 106);
    expect_wait(page, 1, "convene_send", -1, 0);
    expect_wait(page, 0, "convene_barrier", 2, 200 - 107);
    expect_wait(page, 2, "convene_barrier", -1, 0);
    expect_wait(page, 2, "convene_send", 0, 400);
}
END_TEST

static int talk_at_length(convene_comm *comm, void *rounds)
{
    char byte = 0;
    for (int i = 0; convene_rank(comm) == 0 && i < *(int *)rounds; i++) {
        EXPECT_OK(convene_send(comm, &byte, 1, CONVENE_BYTE, 0, 0));
        EXPECT_OK(convene_recv(comm, &byte, 1, CONVENE_BYTE, 0, 0, NULL));
    }
    return convene_barrier(comm);
}

/* One busy rank may use all the room. */
START_TEST(a_full_record_keeps_the_beginning_the_end_and_the_sums)
{
    size_t room = POOL_BYTES / (sizeof(struct traced_call) + sizeof(struct event));
    int rounds = (int)room;
    EXPECT_OK(convene_run_with(4, &(convene_options){.trace = "t.html"}, talk_at_length, &rounds));
    const json_t *page = read_page("t.html");
    const json_t *gap = json_array_get(json_object_get(page, "gaps"), 0);
    size_t calls = json_array_size(json_object_get(page, "calls"));
    EXPECT(calls > room - 1000 && calls < room + 1000);
    EXPECT((double)calls + member(gap, "calls") == 2 * rounds + 4 * 2);
    EXPECT(cell(find_call(page, 0, "convene_barrier"), CALL_BEGIN) >= member(gap, "to"));
    EXPECT(cell(json_array_get(json_object_get(page, "traffic"), 0), 2) == rounds);
}
END_TEST

static int poll_in_vain(convene_comm *comm, void *polls)
{
    bool found;
    for (int i = 0; i < *(int *)polls; i++)
        EXPECT_OK(convene_iprobe(comm, 0, 0, &found, NULL));
    return 0;
}

/* How often the loop is interrupted is up to the machine. Only then may a new row begin. */
START_TEST(the_turns_of_a_polling_loop_are_one_call)
{
    enum { SHORTEST_INTERRUPTION = 500 }; /* nanoseconds */
    int polls = 5000;
    EXPECT_OK(convene_run_with(1, &(convene_options){.trace = "t.html"}, poll_in_vain, &polls));
    const json_t *calls = json_object_get(read_page("t.html"), "calls");
    double times = 0;
    for (size_t i = 0; i + 1 < json_array_size(calls); i++) { /* the last is the rank's return */
        const json_t *call = json_array_get(calls, i);
        times += cell(call, CALL_TIMES);
        EXPECT(i == 0 || cell(call, CALL_BEGIN) - cell(json_array_get(calls, i - 1), CALL_END) >
                             SHORTEST_INTERRUPTION);
    }
    EXPECT(times == polls);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("trace contents");
    TCase *tests = add_case_with_folder(suite, "contents");
    tcase_add_loop_test(tests, the_page_and_the_graph_have_every_message, 0, 12);
    tcase_add_loop_test(tests, the_perfetto_file_has_every_message, 0, 3);
    tcase_add_loop_test(tests, perfetto_gets_virtual_time_in_a_unit_that_it_can_show, 0, 4);
    tcase_add_test(tests, a_wait_names_the_rank_that_was_late);
    tcase_add_test(tests, the_turns_of_a_polling_loop_are_one_call);
    tcase_add_test(tests, a_full_record_keeps_the_beginning_the_end_and_the_sums);
    return suite;
}
