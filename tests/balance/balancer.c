/* Moving objects between ranks. Every rank keeps a plain list of where each object should be. */
#include <convene/balance.h>

#include "support/ranks.h"

#include <stdlib.h>
#include <string.h>

enum { OBJECTS = 64, NO_OBJECT = OBJECTS, REFUSAL = 42 };

struct rank {
    convene_comm *comm;
    convene_balancer *balancer;
    int number, size;
    int holder[OBJECTS];
    size_t alive; /* objects made and not yet destroyed */
    uint64_t unpackable, unreadable, oversized;
};

/* Object `id` is that many bytes times 37, each of the value `id`. */
static size_t object_size(uint64_t id, const void *object, void *context)
{
    (void)object;
    return id == ((struct rank *)context)->oversized ? SIZE_MAX : 37 * id;
}

static void *make_object(struct rank *self, uint64_t id)
{
    void *object = test_allocate(37 * id + 1, 1);
    self->alive++;
    return memset(object, (int)id, 37 * id + 1);
}

static int pack(uint64_t id, const void *object, void *buffer, size_t size, void *context)
{
    memcpy(buffer, object, size);
    return id == ((struct rank *)context)->unpackable ? REFUSAL : 0;
}

static int unpack(uint64_t id, const void *buffer, size_t size, void **object, void *context)
{
    struct rank *self = context;
    if (id == self->unreadable)
        return REFUSAL;
    *object = make_object(self, id);
    EXPECT(size == 37 * id && (uintptr_t)buffer % _Alignof(max_align_t) == 0 &&
           memcmp(*object, buffer, size) == 0);
    return 0;
}

static void destroy(uint64_t id, void *object, void *context)
{
    EXPECT(*(unsigned char *)object == id);
    ((struct rank *)context)->alive--;
    free(object);
}

static bool holds(const struct rank *self, uint64_t id)
{
    return self->holder[id] == self->number;
}

static void locate_all(struct rank *self, int *holder)
{
    uint64_t ids[OBJECTS];
    for (uint64_t id = 0; id < OBJECTS; id++)
        ids[id] = id;
    EXPECT_OK(convene_balancer_locate(self->balancer, ids, OBJECTS, holder));
}

/* Each object is where the list says, and there are no others. */
static void check_holdings(struct rank *self)
{
    int located[OBJECTS];
    locate_all(self, located);
    EXPECT(memcmp(located, self->holder, sizeof located) == 0);
    size_t own = 0, wrong = 0;
    for (uint64_t id = 0; id < OBJECTS; id++) {
        const unsigned char *object = convene_balancer_find(self->balancer, id);
        wrong += holds(self, id) ? !object || *object != id : object != NULL;
        own += holds(self, id);
    }
    uint64_t id;
    for (size_t i = 0; i < own; i++)
        wrong += !convene_balancer_at(self->balancer, i, &id) || !holds(self, id);
    EXPECT(wrong == 0);
    EXPECT(convene_balancer_count(self->balancer) == own);
    EXPECT(self->alive == own);
}

typedef void scenario(struct rank *self);

/* Runs a scenario on objects that start out dealt round the ranks. */
static void play(convene_comm *comm, const void *arg)
{
    struct rank self = {.comm = comm, .number = convene_rank(comm), .size = convene_size(comm)};
    self.unpackable = self.unreadable = self.oversized = NO_OBJECT;
    convene_packer packer = {object_size, pack, unpack, destroy, &self};
    EXPECT_OK(convene_balancer_create(comm, &packer, &self.balancer));
    for (uint64_t id = 0; id < OBJECTS; id++) {
        self.holder[id] = (int)id % self.size;
        if (holds(&self, id))
            EXPECT_OK(convene_balancer_add(self.balancer, id, make_object(&self, id)));
    }
    (*(scenario *const *)arg)(&self);
    check_holdings(&self);
    convene_balancer_free(self.balancer);
    EXPECT(self.alive == 0);
}

static void run(int ranks, scenario *body)
{
    run_ranks(ranks, play, &body);
}

static void queue_shift(struct rank *self)
{
    uint64_t id;
    for (size_t i = 0; convene_balancer_at(self->balancer, i, &id); i++)
        EXPECT_OK(convene_balancer_queue_move(self->balancer, id, (self->number + 1) % self->size));
}

static void move_at_random(struct rank *self)
{
    for (uint64_t seed = 0, round = 0; round < 6; round++) {
        int next[OBJECTS];
        memcpy(next, self->holder, sizeof next);
        for (uint64_t move = 0; move < round * 16; move++) {
            uint64_t id = test_random(&seed) % OBJECTS;
            next[id] = (int)(test_random(&seed) % (uint64_t)self->size);
            if (holds(self, id))
                EXPECT_OK(convene_balancer_queue_move(self->balancer, id, next[id]));
        }
        EXPECT_OK(convene_balancer_commit(self->balancer));
        memcpy(self->holder, next, sizeof next);
        check_holdings(self);
    }
}

static void fail_to_move(struct rank *self)
{
    self->unpackable = 41;
    queue_shift(self);
    EXPECT_ERROR(convene_balancer_commit(self->balancer), REFUSAL, "rank 1: packing object 41");
    check_holdings(self);

    self->unpackable = NO_OBJECT;
    self->unreadable = 42;
    queue_shift(self);
    EXPECT_ERROR(convene_balancer_commit(self->balancer), REFUSAL, "rank 3: unpacking object 42");
    check_holdings(self);

    self->oversized = 7;
    queue_shift(self);
    EXPECT_ERROR(convene_balancer_rebalance(self->balancer, NULL, NULL), CONVENE_ERR_NO_MEMORY,
                 "bytes of object 7");
    EXPECT_OK(convene_balancer_commit(self->balancer));
}

/* Objects form a chain, whose first quarter is three times as heavy as the rest. */
static void record_chain(struct rank *self)
{
    for (uint64_t id = 0; id < OBJECTS; id++) {
        if (!holds(self, id))
            continue;
        EXPECT_OK(convene_balancer_record_time(self->balancer, id, 1));
        EXPECT_OK(convene_balancer_record_time(self->balancer, id, id < OBJECTS / 4 ? 2 : 0));
        EXPECT_OK(convene_balancer_record_traffic(self->balancer, id + 1, id, 60));
        EXPECT_OK(convene_balancer_record_traffic(self->balancer, id, id + 1, 40));
    }
}

static void rebalance_chain(struct rank *self)
{
    convene_balance_options options = {.team_size = 2};
    convene_balance_report report;
    record_chain(self);
    EXPECT_OK(convene_balancer_rebalance(self->balancer, &options, &report));
    locate_all(self, self->holder);

    double loads[OBJECTS];
    convene_edge edges[OBJECTS];
    size_t moved = 0;
    for (size_t id = 0; id < OBJECTS; id++) {
        loads[id] = id < OBJECTS / 4 ? 3 : 1;
        edges[id] = (convene_edge){id, id + 1, 100};
        moved += self->holder[id] != (int)id % self->size;
    }
    convene_balance_quality actual;
    EXPECT_OK(convene_balance_measure(&(convene_graph){OBJECTS, loads, OBJECTS - 1, edges},
                                      self->size, &options, self->holder, &actual));
    EXPECT(report.after.imbalance == actual.imbalance);
    EXPECT(report.after.team_cut == actual.team_cut);
    EXPECT(report.after.rank_cut == actual.rank_cut);
    EXPECT(report.moved == moved);
    EXPECT(report.verdict == CONVENE_BALANCE_MET);
    EXPECT(actual.rank_cut <= 300 * (self->size - 1));

    /* The same again: the records were cleared, and the placement is good enough to stay. */
    record_chain(self);
    EXPECT_OK(convene_balancer_rebalance(self->balancer, &options, &report));
    EXPECT(report.before.rank_cut == actual.rank_cut);
    EXPECT(report.moved == 0);
}

static void pin_and_queue(struct rank *self)
{
    record_chain(self);
    if (self->number < 3)
        EXPECT_OK(convene_balancer_pin(self->balancer, 20 + (uint64_t)self->number, true));
    else
        EXPECT_OK(convene_balancer_queue_move(self->balancer, 23, 1));
    EXPECT_OK(convene_balancer_rebalance(self->balancer, NULL, NULL));
    locate_all(self, self->holder);
    for (int id = 20; id < 23; id++)
        EXPECT(self->holder[id] == id - 20);
    EXPECT(self->holder[23] == 1);
}

static void carry_time_along(struct rank *self)
{
    if (self->number == 0) {
        EXPECT_OK(convene_balancer_record_time(self->balancer, 0, 1));
        EXPECT_OK(convene_balancer_queue_move(self->balancer, 0, 1));
    }
    EXPECT_OK(convene_balancer_commit(self->balancer));
    self->holder[0] = 1;
    convene_balance_report report;
    EXPECT_OK(convene_balancer_rebalance(self->balancer, NULL, &report));
    EXPECT(report.verdict == CONVENE_BALANCE_IMPOSSIBLE);
    EXPECT(report.before.imbalance == 3);

    /* With nothing recorded, objects count as equal. */
    EXPECT_OK(convene_balancer_rebalance(self->balancer, NULL, &report));
    EXPECT(report.after.imbalance == 0);
    locate_all(self, self->holder);
}

static void repeat_an_id(struct rank *self)
{
    if (self->number == 2)
        EXPECT_OK(convene_balancer_add(self->balancer, 5, make_object(self, 5)));
    EXPECT_ERROR(convene_balancer_rebalance(self->balancer, NULL, NULL), CONVENE_ERR_ARGUMENT,
                 "ranks 1 and 2 both hold an object with the id 5");
    if (self->number == 2)
        EXPECT_OK(convene_balancer_queue_move(self->balancer, 5, 1));
    EXPECT_ERROR(convene_balancer_commit(self->balancer), CONVENE_ERR_ARGUMENT, "the id 5");
    if (self->number == 2) {
        void *object;
        EXPECT_OK(convene_balancer_remove(self->balancer, 5, &object));
        destroy(5, object, self);
    }
}

static void disagree(struct rank *self)
{
    convene_balancer *balancer = self->balancer, *other;
    bool odd = self->number == 2;
    EXPECT_ERROR(odd ? convene_balancer_commit(balancer)
                     : convene_balancer_rebalance(balancer, NULL, NULL),
                 CONVENE_ERR_MISMATCH, "different calls");
    EXPECT_ERROR(convene_balancer_rebalance(balancer, &(convene_balance_options){odd, 0}, NULL),
                 CONVENE_ERR_MISMATCH, "team size");
    EXPECT_ERROR(convene_balancer_rebalance(balancer, &(convene_balance_options){0, -1}, NULL),
                 CONVENE_ERR_ARGUMENT, "tolerance is -1");
    EXPECT_ERROR(convene_balancer_locate(balancer, NULL, odd, NULL), CONVENE_ERR_ARGUMENT,
                 "rank 2");
    convene_packer packer = {object_size, pack, odd ? NULL : unpack, destroy, self};
    EXPECT_ERROR(convene_balancer_create(self->comm, &packer, &other), CONVENE_ERR_ARGUMENT,
                 "rank 2: the packer needs");
    EXPECT(!other);
}

static void misuse(struct rank *self)
{
    enum { BAD = CONVENE_ERR_ARGUMENT };
    convene_balancer *balancer = self->balancer;
    uint64_t own = (uint64_t)self->number;
    int elsewhere = self->number ^ 1, found;
    EXPECT_ERROR(convene_balancer_add(balancer, own, self), BAD, "added already");
    EXPECT_ERROR(convene_balancer_add(balancer, NO_OBJECT, NULL), BAD, "is NULL");
    EXPECT_ERROR(convene_balancer_remove(balancer, own + 1, NULL), BAD, "is not on rank");
    EXPECT_ERROR(convene_balancer_record_time(balancer, own, -1), BAD, "-1 seconds");
    EXPECT_ERROR(convene_balancer_queue_move(balancer, own, 4), BAD, "ranks are 0 to 3");
    EXPECT_ERROR(convene_balancer_commit(NULL), BAD, "balancer is NULL");
    EXPECT_OK(convene_balancer_pin(balancer, own, true));
    EXPECT_ERROR(convene_balancer_queue_move(balancer, own, elsewhere), BAD, "pinned");
    EXPECT_OK(convene_balancer_queue_move(balancer, own + 4, elsewhere));
    EXPECT_ERROR(convene_balancer_pin(balancer, own + 4, true), BAD, "queued to move");
    EXPECT_OK(convene_balancer_locate(balancer, &(uint64_t){NO_OBJECT}, 1, &found));
    EXPECT(found == CONVENE_UNDEFINED);
}

START_TEST(queued_objects_arrive_exactly_once)
{
    run(_i, move_at_random);
}
END_TEST

START_TEST(rebalancing_does_what_its_report_says)
{
    run(_i, rebalance_chain);
}
END_TEST

#define ON_FOUR_RANKS(name, body) \
    START_TEST(name)              \
    {                             \
        run(4, body);             \
    }                             \
    END_TEST

ON_FOUR_RANKS(a_failure_anywhere_moves_nothing_and_reaches_all, fail_to_move)
ON_FOUR_RANKS(rebalancing_honours_pins_and_queued_moves, pin_and_queue)
ON_FOUR_RANKS(recorded_time_moves_with_its_object, carry_time_along)
ON_FOUR_RANKS(an_id_on_two_ranks_is_named, repeat_an_id)
ON_FOUR_RANKS(a_mistake_on_one_rank_reaches_all, disagree)
ON_FOUR_RANKS(bad_arguments_are_named, misuse)

Suite *test_suite(void)
{
    TCase *tests = tcase_create("balancer");
    tcase_add_loop_test(tests, queued_objects_arrive_exactly_once, 1, 7);
    tcase_add_loop_test(tests, rebalancing_does_what_its_report_says, 1, 6);
    tcase_add_test(tests, a_failure_anywhere_moves_nothing_and_reaches_all);
    tcase_add_test(tests, rebalancing_honours_pins_and_queued_moves);
    tcase_add_test(tests, recorded_time_moves_with_its_object);
    tcase_add_test(tests, an_id_on_two_ranks_is_named);
    tcase_add_test(tests, a_mistake_on_one_rank_reaches_all);
    tcase_add_test(tests, bad_arguments_are_named);
    Suite *suite = suite_create("balance");
    suite_add_tcase(suite, tests);
    return suite;
}
