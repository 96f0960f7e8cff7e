/* Every collective against a serial reference, on both sides of each protocol threshold. */
#include <stdlib.h>

#include "native/trial.h"

static const int team_sizes[] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 16, 33};
enum { TEAM_SIZES = sizeof team_sizes / sizeof *team_sizes };

/* The most bytes that one block, or a block for each rank, can have before the protocol changes. */
static const struct {
    size_t bytes;
    bool for_all_ranks;
} thresholds[] = {
    {32, false},    {32, true},    /* in a slot */
    {2048, false},  {2048, true},  /* staged by a rank */
    {1024, false},                 /* the same, beside a scan's initial value */
    {8192, false},                 /* in a tile */
    {16384, false}, {16384, true}, /* staged by a team */
    {32767, true},  {65535, true}, /* in one share of an allreduce, or of a rooted call */
};

/* Each threshold is met and then passed. Then come no elements, one element, and several tiles with
 * a ragged end. */
enum { AT_THRESHOLDS = 2 * sizeof thresholds / sizeof *thresholds, LENGTHS = AT_THRESHOLDS + 3 };

enum { AT_STAGING_THRESHOLDS = 8 }; /* the first lengths */

static size_t count_for(const struct element *element, int length, int ranks)
{
    if (length == LENGTHS - 1)
        return 25000 / element->size;
    if (length >= AT_THRESHOLDS)
        return (size_t)(length - AT_THRESHOLDS);
    size_t blocks = thresholds[length / 2].for_all_ranks ? (size_t)ranks : 1;
    return thresholds[length / 2].bytes / blocks / element->size + (size_t)(length % 2);
}

static struct scenario random_at_length(enum kind kind, int length, int ranks, uint64_t *random)
{
    struct scenario scenario = random_scenario(kind, ranks, random);
    scenario.count = count_for(scenario.element, length, ranks);
    return scenario;
}

/* The quick run takes only a sample of the calls that move megabytes. */
static bool is_affordable(struct scenario scenario, int ranks)
{
    bool each_to_each =
        !kind_is(scenario.kind, ROOTED) && kind_is(scenario.kind, SENDS_MANY | RECEIVES_MANY);
    size_t blocks = (size_t)(each_to_each ? ranks * ranks : ranks);
    return scenario.seed % (1 + blocks * scenario.count * scenario.element->size / (1 << 20)) == 0;
}

RANKS_TEST(every_kind_at_every_length, team_sizes[_i])
{
    uint64_t random = (uint64_t)size;
    for (enum kind kind = 0; kind < KINDS; kind++) {
        for (int length = 0; length < LENGTHS; length++) {
            struct scenario scenario = random_at_length(kind, length, size, &random);
            if (is_affordable(scenario, size))
                EXPECT_OK(trial_run(comm, scenario));
        }
    }
}

/* Calls `visit` for each type and, in a reduction, each operator that applies to it. */
static void for_each_type_and_op(convene_comm *comm, enum kind kind,
                                 void (*visit)(convene_comm *, struct scenario, uint64_t *random))
{
    uint64_t random = kind;
    for (const struct element *element = elements; element < elements + ELEMENTS; element++)
        for (enum op op = 0; op < OPS; op++)
            if (kind_is(kind, REDUCES) ? op_applies(element, op) : op == USER)
                visit(comm, (struct scenario){.kind = kind, .element = element, .op = op}, &random);
}

/* Takes the kind, type and operator from `fixed`. */
static struct scenario vary(struct scenario fixed, int length, int ranks, uint64_t *random)
{
    struct scenario scenario = random_scenario(fixed.kind, ranks, random);
    scenario.element = fixed.element;
    scenario.op = fixed.op;
    scenario.count = count_for(fixed.element, length, ranks);
    return scenario;
}

static void try_one_variant(convene_comm *comm, struct scenario fixed, uint64_t *random)
{
    int length = (int)(test_random(random) % LENGTHS);
    EXPECT_OK(trial_run(comm, vary(fixed, length, convene_size(comm), random)));
}

static void try_all_variants(convene_comm *comm, struct scenario fixed, uint64_t *random)
{
    int ranks = convene_size(comm), roots = kind_is(fixed.kind, ROOTED) ? ranks : 1;
    int placements = fixed.kind == BCAST ? 1 : 2;
    for (int length = 0; length < LENGTHS; length++) {
        for (int variant = 0; variant < placements * roots; variant++) {
            struct scenario scenario = vary(fixed, length, ranks, random);
            scenario.root = variant % roots;
            scenario.in_place = variant >= roots;
            EXPECT_OK(trial_run(comm, scenario));
        }
    }
}

RANKS_TEST(every_type_and_operator, 3)
{
    for (enum kind kind = 0; kind < KINDS; kind++)
        for_each_type_and_op(comm, kind, try_one_variant);
}

RANKS_TEST(whole_cross_product, team_sizes[_i])
{
    for (enum kind kind = 0; kind < KINDS; kind++)
        for_each_type_and_op(comm, kind, try_all_variants);
}

enum { IN_FLIGHT = 90 }; /* three times round the ring of slots */

static void start_many(struct trial *trials, convene_comm *comm, uint64_t seed)
{
    int ranks = convene_size(comm);
    for (int i = 0; i < IN_FLIGHT; i++) {
        enum kind kind = (enum kind)(test_random(&seed) % KINDS);
        int length = (int)(test_random(&seed) % (LENGTHS - 1));
        struct scenario scenario = random_at_length(kind, length, ranks, &seed);
        scenario.nonblocking = true;
        trial_prepare(&trials[i], comm, scenario);
        EXPECT_OK(trial_start(&trials[i]));
    }
}

/* Each rank takes its own order. */
static void complete_many(struct trial *trials, int rank)
{
    for (int i = 0; i < IN_FLIGHT; i++) {
        struct trial *trial = &trials[(rank % 2 ? IN_FLIGHT - 1 - i : 7 * i + rank) % IN_FLIGHT];
        EXPECT_OK(convene_wait(&trial->request, NULL));
        EXPECT(trial->request == NULL);
        trial_finish(trial, CONVENE_OK);
    }
}

RANKS_TEST(many_in_flight_complete_in_any_order, _i)
{
    struct trial trials[IN_FLIGHT];
    start_many(trials, comm, 1);
    complete_many(trials, rank);
}

RANKS_TEST(blocking_call_behind_many_in_flight, 3)
{
    struct trial trials[IN_FLIGHT];
    start_many(trials, comm, 2);
    EXPECT_OK(trial_run(comm, plain_scenario(ALLREDUCE, 1)));
    complete_many(trials, rank);
}

/* Rank 1 starts nothing until rank 0 has started everything. Rank 0 then waits in a receive, which
 * must keep its collectives moving. */
RANKS_TEST(starting_never_waits_and_waiting_advances_everything, 2)
{
    struct trial trials[IN_FLIGHT];
    if (rank == 0) {
        start_many(trials, comm, 3);
        EXPECT_OK(convene_send(comm, NULL, 0, CONVENE_BYTE, 1, 0));
        EXPECT_OK(convene_recv(comm, NULL, 0, CONVENE_BYTE, 1, 0, NULL));
        complete_many(trials, rank);
    } else {
        EXPECT_OK(convene_recv(comm, NULL, 0, CONVENE_BYTE, 0, 0, NULL));
        start_many(trials, comm, 3);
        complete_many(trials, rank);
        EXPECT_OK(convene_send(comm, NULL, 0, CONVENE_BYTE, 0, 0));
    }
}

/* A blocking call may take an express lane, and a nonblocking one never does. */
RANKS_TEST(blocking_and_nonblocking_calls_match, _i)
{
    uint64_t shared = (uint64_t)size, own = (uint64_t)rank;
    for (int i = 0; i < 40 * KINDS; i++) {
        int length = (int)(test_random(&shared) % AT_STAGING_THRESHOLDS);
        struct scenario scenario = random_at_length((enum kind)(i % KINDS), length, size, &shared);
        scenario.nonblocking = test_random(&own) % 2;
        EXPECT_OK(trial_run(comm, scenario));
    }
}

RANKS_TEST(communicators_advance_in_any_order, 4)
{
    convene_comm *comms[2] = {comm};
    struct trial trials[2][IN_FLIGHT];
    EXPECT_OK(convene_dup(comm, &comms[1]));
    for (int i = 0; i < 2; i++)
        start_many(trials[(rank + i) % 2], comms[(rank + i) % 2], (uint64_t)((rank + i) % 2));
    EXPECT_OK(convene_comm_free(comms[1]));
    for (int i = 0; i < 2; i++)
        complete_many(trials[(rank / 2 + i) % 2], rank);
}

RANKS_TEST(polling_alone_completes_a_barrier, 5)
{
    convene_request *request;
    bool done = false, found;
    EXPECT_OK(convene_ibarrier(comm, &request));
    while (!done) {
        EXPECT_OK(convene_iprobe(comm, CONVENE_ANY_SOURCE, CONVENE_ANY_TAG, &found, NULL));
        EXPECT(!found);
        EXPECT_OK(convene_test(&request, &done, NULL));
    }
    EXPECT(request == NULL);
}

RANKS_TEST(nothing_needs_no_buffers, _i)
{
    const size_t zeros[3] = {0};
    convene_type type = CONVENE_DOUBLE;
    EXPECT_OK(convene_bcast(comm, NULL, 0, type, 0));
    EXPECT_OK(convene_gather(comm, NULL, NULL, 0, type, 0));
    EXPECT_OK(convene_scatter(comm, NULL, NULL, 0, type, 0));
    EXPECT_OK(convene_allgather(comm, NULL, NULL, 0, type));
    EXPECT_OK(convene_alltoall(comm, NULL, NULL, 0, type));
    EXPECT_OK(convene_gatherv(comm, NULL, 0, NULL, zeros, zeros, type, 0));
    EXPECT_OK(convene_scatterv(comm, NULL, zeros, zeros, NULL, 0, type, 0));
    EXPECT_OK(convene_allgatherv(comm, NULL, 0, NULL, zeros, zeros, type));
    EXPECT_OK(convene_alltoallv(comm, NULL, zeros, zeros, NULL, zeros, zeros, type));
    EXPECT_OK(convene_reduce(comm, NULL, NULL, 0, type, CONVENE_SUM, 0));
    EXPECT_OK(convene_allreduce(comm, NULL, NULL, 0, type, CONVENE_SUM));
    EXPECT_OK(convene_reduce_scatter(comm, NULL, NULL, 0, type, CONVENE_SUM));
    EXPECT_OK(convene_reduce_scatterv(comm, NULL, NULL, zeros, type, CONVENE_SUM));
    EXPECT_OK(convene_scan(comm, NULL, NULL, 0, type, CONVENE_SUM, NULL, NULL));
    EXPECT_OK(convene_exscan(comm, NULL, NULL, 0, type, CONVENE_SUM, NULL, NULL));
}

RANKS_TEST(gather_of_more_than_2_gib, 2)
{
    size_t count = ((size_t)1 << 27) + 3, first = (size_t)rank * count;
    uint64_t *values = test_allocate(rank == 0 ? 2 * count : count, sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = first + i;
    EXPECT_OK(
        convene_gather(comm, rank ? values : CONVENE_IN_PLACE, values, count, CONVENE_UINT64, 0));
    for (size_t i = 0; rank == 0 && i < 2 * count; i++)
        EXPECT(values[i] == i);
    free(values);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("collectives");
    TCase *tests = add_case(suite, "against a reference");
    tcase_add_loop_test(tests, every_kind_at_every_length, 0, TEAM_SIZES);
    tcase_add_test(tests, every_type_and_operator);
    tcase_add_loop_test(tests, nothing_needs_no_buffers, 1, 4);

    tests = add_case(suite, "nonblocking");
    tcase_add_loop_test(tests, many_in_flight_complete_in_any_order, 1, 6);
    tcase_add_test(tests, blocking_call_behind_many_in_flight);
    tcase_add_test(tests, starting_never_waits_and_waiting_advances_everything);
    tcase_add_loop_test(tests, blocking_and_nonblocking_calls_match, 2, 5);
    tcase_add_test(tests, communicators_advance_in_any_order);
    tcase_add_test(tests, polling_alone_completes_a_barrier);

    tcase_add_test(add_slow_case(suite, "huge"), gather_of_more_than_2_gib);
    tcase_add_loop_test(add_slow_case(suite, "exhaustive"), whole_cross_product, 0, TEAM_SIZES);
    return suite;
}
