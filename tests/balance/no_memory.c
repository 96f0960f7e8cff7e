/* Fails each of the library's allocations in turn. */
#include <convene/balance.h>

#include "support/ranks.h"
#include "support/shortage.h"

#include <stdlib.h>
#include <string.h>

enum { RANKS = 3, OBJECTS = 12 };

/* The objects are empty, and only counted. */
static _Thread_local int alive;

static size_t object_size(uint64_t id, const void *object, void *context)
{
    (void)id, (void)object, (void)context;
    return 0;
}

static int pack(uint64_t id, const void *object, void *buffer, size_t size, void *context)
{
    (void)id, (void)object, (void)buffer, (void)size, (void)context;
    return 0;
}

static int unpack(uint64_t id, const void *buffer, size_t size, void **object, void *context)
{
    (void)id, (void)buffer, (void)size, (void)context;
    alive++;
    *object = &alive;
    return 0;
}

static void destroy(uint64_t id, void *object, void *context)
{
    (void)id, (void)object, (void)context;
    alive--;
}

/* Rank 0 starts with all objects, and the rank in `arg` runs out of memory. */
static void rebalance_until_it_works(convene_comm *comm, const void *arg)
{
    static const convene_packer packer = {object_size, pack, unpack, destroy, NULL};
    size_t own = convene_rank(comm) == 0 ? OBJECTS : 0;
    convene_balancer *balancer;
    EXPECT_OK(convene_balancer_create(comm, &packer, &balancer));
    for (uint64_t id = 0; id < own; id++) {
        alive++;
        EXPECT(!convene_balancer_add(balancer, id, &alive) &&
               !convene_balancer_record_traffic(balancer, id, id + 1, 1));
    }
    int failing = 1;
    for (;; failing++) {
        shortage_begin_on_thread(convene_rank(comm) == *(const int *)arg ? failing : 0);
        int error =
            convene_balancer_rebalance(balancer, &(convene_balance_options){.team_size = 2}, NULL);
        shortage_end_on_thread();
        if (!error)
            break;
        EXPECT(error == CONVENE_ERR_NO_MEMORY && convene_balancer_count(balancer) == own);
    }
    EXPECT(failing > 10);
    EXPECT(convene_balancer_count(balancer) == OBJECTS / RANKS);
    convene_balancer_free(balancer);
    EXPECT(alive == 0);
}

START_TEST(a_rebalance_fails_on_every_rank_and_moves_nothing)
{
    run_ranks(RANKS, rebalance_until_it_works, &_i);
}
END_TEST

/* Large enough to be merged, with loads that need every way of packing. */
static int read_and_place(void)
{
    enum { VERTICES = 200 };
    char text[4096], *end = text + sprintf(text, "%d %d 10\n", VERTICES, VERTICES - 1);
    for (int v = 1; v < VERTICES; v++)
        end += sprintf(end, "%d %d\n", v % 40 == 1 ? 1000 + 37 * v % 100 : 0, v + 1);
    end = stpcpy(end, "900\n");
    FILE *file = fmemopen(text, (size_t)(end - text), "r");
    convene_graph graph;
    int placement[VERTICES], error = convene_graph_read(file, &graph);
    if (!error)
        error = convene_balance_place(&graph, 2, &(convene_balance_options){.tolerance = 1e-6},
                                      NULL, NULL, placement, NULL);
    convene_graph_free(&graph);
    return fclose(file) == 0 ? error : EOF;
}

START_TEST(reading_and_placing_report_it)
{
    int failing = 0, error;
    bool none_failed;
    do {
        shortage_begin_on_thread(++failing);
        error = read_and_place();
        none_failed = shortage_end_on_thread();
    } while (error == CONVENE_ERR_NO_MEMORY && !none_failed);
    EXPECT(error == CONVENE_OK && none_failed);
    EXPECT(failing > 50);
}
END_TEST

Suite *test_suite(void)
{
    TCase *tests = tcase_create("no memory");
    tcase_add_loop_test(tests, a_rebalance_fails_on_every_rank_and_moves_nothing, 0, 2);
    tcase_add_test(tests, reading_and_placing_report_it);
    Suite *suite = suite_create("balance");
    suite_add_tcase(suite, tests);
    return suite;
}
