/* The traffic graph: what collectives count as, loads, and sums beyond METIS's integers. */
#include "trace/traffic.h"

#include "job/job.h"
#include "os/clock.h"
#include "os/replace.h"
#include "trace/files.h"

enum { RANKS = 4, ROOT = 1, COUNT = 100, BLOCK = COUNT * sizeof(int32_t) };

enum kind { BCAST, GATHER, SCATTER, REDUCE, ALLGATHER, ALLTOALL, ALLREDUCE, SCAN, PAIRS, KINDS };

static int call(convene_comm *comm, void *kind)
{
    int32_t send[RANKS * COUNT] = {0}, recv[RANKS * COUNT];
    convene_type type = CONVENE_INT32;
    switch (*(enum kind *)kind) {
    case BCAST:
        return convene_bcast(comm, send, COUNT, type, ROOT);
    case GATHER:
        return convene_gather(comm, send, recv, COUNT, type, ROOT);
    case SCATTER:
        return convene_scatter(comm, send, recv, COUNT, type, ROOT);
    case REDUCE:
        return convene_reduce(comm, send, recv, COUNT, type, CONVENE_SUM, ROOT);
    case ALLGATHER:
        return convene_allgather(comm, CONVENE_IN_PLACE, send, COUNT, type);
    case ALLTOALL:
        return convene_alltoall(comm, send, recv, COUNT, type);
    case ALLREDUCE:
        return convene_allreduce(comm, send, recv, COUNT, type, CONVENE_SUM);
    case SCAN:
        return convene_scan(comm, send, recv, COUNT, type, CONVENE_SUM, NULL, NULL);
    default:
        EXPECT_OK(convene_split(comm, convene_rank(comm) % 2, 0, &comm));
        return convene_alltoall(comm, send, recv, COUNT, type);
    }
}

/* Both ways, for b < a. */
static long long expected(enum kind kind, int a, int b)
{
    if (kind <= REDUCE)
        return a == ROOT || b == ROOT ? BLOCK : 0;
    if (kind == SCAN)
        return a == b + 1 ? BLOCK : 0;
    if (kind == ALLREDUCE)
        return 2 * 2 * BLOCK / RANKS;
    return kind != PAIRS || a == b + 2 ? 2 * BLOCK : 0;
}

START_TEST(a_collective_counts_as_the_data_that_ranks_have_for_each_other)
{
    enum kind kind = (enum kind)_i;
    EXPECT_OK(convene_run_with(RANKS, &(convene_options){.traffic = "g"}, call, &kind));
    struct graph graph = read_graph("g", RANKS);
    for (int a = 0; a < RANKS; a++)
        for (int b = 0; b < a; b++)
            EXPECT_THAT(graph.edges[a][b] == expected(kind, a, b), "%lld between %d and %d",
                        graph.edges[a][b], a, b);
}
END_TEST

START_TEST(an_algorithm_counts_as_its_messages)
{
    convene_options options = {.traffic = "g", .algorithm = "allreduce=ring"};
    EXPECT_OK(convene_run_with(RANKS, &options, call, &(enum kind){ALLREDUCE}));
    struct graph graph = read_graph("g", RANKS);
    for (int a = 0; a < RANKS; a++)
        for (int b = 0; b < a; b++)
            EXPECT(graph.edges[a][b] == ((a - b) % 2 ? 2 * (RANKS - 1) * BLOCK / RANKS : 0));
}
END_TEST

/* Processor time does not depend on what else the machine does. */
static int work_on_rank_1(convene_comm *comm, void *microseconds)
{
    int64_t end = clock_read(CLOCK_THREAD_CPUTIME_ID) + 1000 * *(int64_t *)microseconds;
    while (convene_rank(comm) == 1 && clock_read(CLOCK_THREAD_CPUTIME_ID) < end)
        continue;
    return convene_barrier(comm);
}

START_TEST(load_is_the_work_outside_calls)
{
    int64_t work = 50000;
    EXPECT_OK(convene_run_with(2, &(convene_options){.traffic = "g"}, work_on_rank_1, &work));
    struct graph graph = read_graph("g", 2);
    EXPECT(graph.loads[1] >= work && graph.loads[0] < graph.loads[1]);
}
END_TEST

START_TEST(large_sums_are_scaled_and_small_ones_survive)
{
    struct job *job;
    struct traffic *traffic;
    EXPECT_OK(job_create((struct job_settings){.ranks = 3}, &job));
    EXPECT_OK(traffic_attach(job, false, &traffic));
    traffic->meters[0].to[1] = traffic->meters[2].load = 0x1p50;
    traffic->meters[2].to[1] = 1;
    EXPECT_OK(replace_file("g", graph_print, traffic));
    job_release(job);
    struct graph graph = read_graph("g", 3);
    EXPECT(llabs(graph.edges[0][1] * graph.byte_unit - (1LL << 50)) <= graph.byte_unit / 2);
    EXPECT(graph.edges[1][2] == 1 && graph.edges[0][2] == 0 && graph.loads[2] > 100000000);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("traffic");
    TCase *tests = add_case_with_folder(suite, "traffic");
    tcase_add_loop_test(tests, a_collective_counts_as_the_data_that_ranks_have_for_each_other, 0,
                        KINDS);
    tcase_add_test(tests, an_algorithm_counts_as_its_messages);
    tcase_add_test(tests, load_is_the_work_outside_calls);
    tcase_add_test(tests, large_sums_are_scaled_and_small_ones_survive);
    return suite;
}
