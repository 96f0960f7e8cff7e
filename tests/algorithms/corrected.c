/* The corrected broadcast, on free-running threads and under seeded schedules. */
#include <convene/corrected.h>
#include <stdlib.h>
#include <string.h>

#include "algorithms/scale.h"
#include "support/ranks.h"

enum { MOST_RANKS = 1000, UNTOUCHED = -1 };

struct scene {
    int size, root;
    convene_bcast_plan plan;
    convene_options options;
    bool dead[MOST_RANKS];
    convene_bcast_report reports[MOST_RANKS];
};

/* A dead rank that has not been killed returns at once. */
static int take_part(convene_comm *comm, void *arg)
{
    struct scene *scene = arg;
    int rank = convene_rank(comm);
    convene_bcast_report *report = &scene->reports[rank];
    *report = (convene_bcast_report){.from = -1};
    if (scene->dead[rank])
        return 0;
    int64_t value = rank == scene->root ? 42 : UNTOUCHED;
    int error =
        convene_corrected_bcast(comm, &value, 1, CONVENE_INT64, scene->root, &scene->plan, report);
    if (report->reached == CONVENE_NOT_REACHED)
        EXPECT(error && strstr(convene_error_message(), "did not reach") && value == UNTOUCHED);
    else
        EXPECT_THAT(!error && value == 42, "rank %d: %s", rank, convene_error_message());
    EXPECT((report->reached == CONVENE_REACHED_AS_ROOT) == (rank == scene->root));
    EXPECT(report->reached != CONVENE_REACHED_BY_CORRECTION || report->corrections_sent == 0);
    return 0;
}

/* Returns how many live ranks were missed. */
static int play(struct scene *scene)
{
    scene->options.dead = scene->root % 2 ? NULL : scene->dead;
    int error = convene_run_with(scene->size, &scene->options, take_part, scene), missed = 0;
    for (int rank = 0; rank < scene->size; rank++)
        missed += !scene->dead[rank] && scene->reports[rank].reached == CONVENE_NOT_REACHED;
    EXPECT_THAT(!error || missed > 0, "%s", convene_error_message());
    return missed;
}

static const convene_bcast_plan spreads[] = {
    {.spread = CONVENE_SPREAD_BINOMIAL},
    {.spread = CONVENE_SPREAD_KARY, .order = 3},
    {.spread = CONVENE_SPREAD_LAME, .order = 2},
    {.spread = CONVENE_SPREAD_OPTIMAL},
    {.spread = CONVENE_SPREAD_GOSSIP, .rounds = 3, .seed = 5},
};
enum { SPREADS = sizeof spreads / sizeof *spreads, TREES = SPREADS - 1 };

enum timing { FREE_RUNNING, SEEDED, SYNCHRONISED, TIMINGS };

static void set_timing(struct scene *scene, enum timing timing, uint64_t seed)
{
    scene->options = (convene_options){.seed = timing == SEEDED ? seed + 1 : 0};
    scene->plan.synchronised = timing == SYNCHRONISED;
    if (timing == SYNCHRONISED)
        scene->options.logp = (convene_logp){2, 1, 1, 0};
}

/* Bit i of `set` kills the rank that is i + 1 after the root. */
static void kill_set(struct scene *scene, unsigned set)
{
    for (int node = 0; node < scene->size; node++)
        scene->dead[(scene->root + node) % scene->size] = node > 0 && (set >> (node - 1) & 1);
}

/* Each set meets one in `stride` of the combinations of spread and timing. */
static void try_every_set(int most_ranks, unsigned stride)
{
    static struct scene scene;
    for (scene.size = 1; scene.size <= most_ranks; scene.size++) {
        for (unsigned set = 0; set < 1U << (scene.size - 1); set++)
            for (unsigned way = set % stride; way < SPREADS * TIMINGS; way += stride) {
                scene.root = (int)(set / 2 + way) % scene.size;
                scene.plan = spreads[way % SPREADS];
                set_timing(&scene, way / SPREADS, set);
                kill_set(&scene, set);
                EXPECT_THAT(play(&scene) == 0, "%d ranks, set %#x, way %u", scene.size, set, way);
            }
    }
}

START_TEST(checked_reaches_all_for_every_dead_set)
{
    try_every_set(QUICK_RANKS(10, 6), SPREADS * TIMINGS);
}
END_TEST

START_TEST(checked_reaches_all_for_every_dead_set_in_every_way)
{
    try_every_set(10, 1);
}
END_TEST

START_TEST(checked_reaches_all_of_a_thousand)
{
    static struct scene scene = {.size = QUICK_RANKS(MOST_RANKS, 100)};
    uint64_t state = (uint64_t)_i;
    scene.root = (int)(test_random(&state) % (uint64_t)scene.size);
    scene.plan = spreads[_i % SPREADS];
    set_timing(&scene, SYNCHRONISED - (unsigned)_i % TIMINGS, state);
    uint64_t percent = 1 + test_random(&state) % 30;
    for (int rank = 0; rank < scene.size; rank++)
        scene.dead[rank] = rank != scene.root && test_random(&state) % 100 < percent;
    ck_assert_int_eq(play(&scene), 0);
}
END_TEST

/* Each rank's parent, counted from the root, as a fault-free broadcast reports them. */
static void find_parents(int size, int root, convene_bcast_plan plan, int *parents)
{
    static struct scene scene;
    scene = (struct scene){.size = size, .root = root, .plan = plan};
    scene.plan.correction = CONVENE_CORRECTION_NONE;
    EXPECT(play(&scene) == 0);
    for (int node = 1; node < size; node++)
        parents[node] = (scene.reports[(root + node) % size].from - root + size) % size;
}

START_TEST(trees_have_their_shapes)
{
    static const struct {
        convene_bcast_plan plan;
        int size, parents[14];
    } trees[] = {
        {{.spread = CONVENE_SPREAD_BINOMIAL}, 8, {0, 0, 0, 1, 0, 1, 2, 3}},
        {{.spread = CONVENE_SPREAD_LAME, .order = 2}, 8, {0, 0, 0, 0, 1, 0, 1, 2}},
        {{.spread = CONVENE_SPREAD_LAME, .order = 3}, 10, {0, 0, 0, 0, 0, 1, 0, 1, 2, 0}},
        {{.spread = CONVENE_SPREAD_LAME, .order = INT32_MAX}, 4, {0}},
        {{.spread = CONVENE_SPREAD_KARY, .order = 1}, 4, {0, 0, 1, 2}},
        {{.spread = CONVENE_SPREAD_KARY}, 9, {0, 0, 0, 1, 2, 1, 2, 3, 4}},
        {{.spread = CONVENE_SPREAD_KARY, .order = 3},
         14,
         {0, 0, 0, 0, 1, 2, 3, 1, 2, 3, 1, 2, 3, 4}},
        {{.spread = CONVENE_SPREAD_KARY, .order = INT32_MAX}, 4, {0}},
        /* These are reached at 10, 14, 18, 20, 22, 24, 24. */
        {{.spread = CONVENE_SPREAD_OPTIMAL, .network = {6, 2, 4, 0}}, 8, {0, 0, 0, 0, 1, 0, 1, 2}},
    };
    for (size_t i = 0; i < sizeof trees / sizeof *trees; i++) {
        int parents[14] = {0};
        find_parents(trees[i].size, (int)i % trees[i].size, trees[i].plan, parents);
        ck_assert_mem_eq(parents, trees[i].parents, sizeof parents);
    }
}
END_TEST

/* The length of the run of ranks around `node` that the tree misses. */
static int gap_around(const bool *in_tree, int size, int node)
{
    int first = node, end = node;
    while (!in_tree[first])
        first--;
    while (end < size && !in_tree[end])
        end++;
    return end > first ? end - first - 1 : 0;
}

START_TEST(opportunistic_closes_every_gap_within_its_reach)
{
    static struct scene scene;
    uint64_t state = 1;
    for (int trial = 0; trial < 90; trial++) {
        int size = scene.size = 2 + (int)(test_random(&state) % 15), parents[16];
        scene.root = trial % size;
        scene.plan = spreads[trial % TREES];
        scene.plan.network = (convene_logp){1, 1, 1, 0};
        find_parents(size, scene.root, scene.plan, parents);
        scene.plan.correction = CONVENE_CORRECTION_OPPORTUNISTIC;
        scene.plan.neighbours = 1 + (int)(test_random(&state) % 4);
        set_timing(&scene, (unsigned)trial % TIMINGS, state);
        unsigned half = (unsigned)test_random(&state);
        kill_set(&scene, half & (unsigned)test_random(&state));
        play(&scene);

        bool in_tree[16] = {true};
        for (int node = 1; node < size; node++)
            in_tree[node] = in_tree[parents[node]] && !scene.dead[(scene.root + node) % size];
        for (int node = 1; node < size; node++) {
            int rank = (scene.root + node) % size;
            convene_reach reached = scene.reports[rank].reached;
            if (!scene.dead[rank] && gap_around(in_tree, size, node) <= scene.plan.neighbours)
                EXPECT_THAT(reached != CONVENE_NOT_REACHED, "trial %d, rank %d", trial, rank);
            if (in_tree[node])
                EXPECT_THAT(reached == CONVENE_REACHED_BY_SPREAD, "trial %d, rank %d", trial, rank);
        }
    }
}
END_TEST

START_TEST(gossip_partners_are_others_than_the_root_and_all_occur)
{
    enum { SIZE = 7, ROOT = 3, ROUNDS = 600 };
    for (int rank = 0; rank < SIZE; rank++) {
        int times[SIZE] = {0}, same_under_another_seed = 0;
        for (int round = 0; round < ROUNDS; round++) {
            int partner = convene_gossip_partner(9, SIZE, ROOT, rank, round);
            EXPECT(partner >= 0 && partner < SIZE);
            times[partner]++;
            same_under_another_seed +=
                partner == convene_gossip_partner(10, SIZE, ROOT, rank, round);
        }
        for (int partner = 0; partner < SIZE; partner++)
            EXPECT(partner == rank || partner == ROOT ? times[partner] == 0
                                                      : times[partner] > ROUNDS / 10);
        EXPECT(same_under_another_seed < ROUNDS / 3);
    }
    ck_assert_int_eq(convene_gossip_partner(9, 1, 0, 0, 0), -1);
    ck_assert_int_eq(convene_gossip_partner(9, 2, 1, 0, 0), -1);
    ck_assert_int_eq(convene_gossip_partner(9, 2, 1, 1, 0), 0);
}
END_TEST

/* Each broadcast has its own root, plan and length, some too long for a plain send to buffer. */
static int broadcast_many(convene_comm *comm, void *arg)
{
    (void)arg;
    enum { DEAD = 2, LONGEST = 3 * CONVENE_BUFFERED_BYTES };
    int rank = convene_rank(comm), size = convene_size(comm);
    if (rank == DEAD)
        return 0;
    int32_t note = rank;
    EXPECT_OK(convene_bsend(comm, &note, 1, CONVENE_INT32, rank, 0));
    for (int number = 0; number < 30; number++) {
        unsigned char data[LONGEST] = {0}, expected[LONGEST] = {0};
        size_t bytes = number % 7 == 3 ? LONGEST : (size_t)number;
        int root = (DEAD + 1 + number % (size - 1)) % size;
        memset(expected, number + 1, bytes);
        if (rank == root)
            memcpy(data, expected, bytes);
        EXPECT_OK(convene_corrected_bcast(comm, data, bytes, CONVENE_BYTE, root,
                                          &spreads[number % SPREADS], NULL));
        EXPECT(memcmp(data, expected, LONGEST) == 0);
    }
    convene_status status;
    EXPECT_OK(
        convene_recv(comm, &note, 1, CONVENE_INT32, CONVENE_ANY_SOURCE, CONVENE_ANY_TAG, &status));
    EXPECT(status.source == rank && note == rank);
    return 0;
}

START_TEST(late_messages_reach_neither_the_next_broadcast_nor_the_program)
{
    convene_options options = {.seed = (uint64_t)_i, .strict = _i == 3};
    EXPECT_OK(convene_run_with(7, &options, broadcast_many, NULL));
}
END_TEST

RANKS_TEST(mistakes_are_named, 2)
{
    int32_t data[2] = {0};
    EXPECT_ERROR(convene_corrected_bcast(comm, data, 1, CONVENE_INT32, 2, NULL, NULL),
                 CONVENE_ERR_ARGUMENT, "the root is 2");
    EXPECT_ERROR(convene_corrected_bcast(comm, NULL, 1, CONVENE_INT32, 0, NULL, NULL),
                 CONVENE_ERR_ARGUMENT, "buffer is NULL");
    EXPECT_ERROR(convene_corrected_bcast(comm, data, 1, CONVENE_INT32, 0,
                                         &(convene_bcast_plan){.order = -1}, NULL),
                 CONVENE_ERR_ARGUMENT, "order is -1");
    EXPECT_ERROR(convene_corrected_bcast(comm, data, 1, CONVENE_INT32, 0,
                                         &(convene_bcast_plan){.synchronised = true}, NULL),
                 CONVENE_ERR_ARGUMENT, "needs a virtual clock");
    for (size_t count = 0; count <= 2; count += 2)
        EXPECT_ERROR(
            convene_corrected_bcast(comm, data, rank ? count : 1, CONVENE_INT32, 0, NULL, NULL),
            rank ? CONVENE_ERR_MISMATCH : CONVENE_OK, rank ? "disagree on the count" : "");
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("corrected broadcast");
    TCase *quick = add_case(suite, "quick");
    tcase_add_test(quick, trees_have_their_shapes);
    tcase_add_test(quick, gossip_partners_are_others_than_the_root_and_all_occur);
    tcase_add_test(quick, checked_reaches_all_for_every_dead_set);
    tcase_add_test(quick, checked_reaches_all_of_a_thousand);
    tcase_add_test(quick, opportunistic_closes_every_gap_within_its_reach);
    tcase_add_loop_test(quick, late_messages_reach_neither_the_next_broadcast_nor_the_program, 0,
                        4);
    tcase_add_test(quick, mistakes_are_named);

    TCase *slow = add_slow_case(suite, "thorough");
    tcase_add_test(slow, checked_reaches_all_for_every_dead_set_in_every_way);
    tcase_add_loop_test(slow, checked_reaches_all_of_a_thousand, 1, 2 * SPREADS * TIMINGS);
    return suite;
}
