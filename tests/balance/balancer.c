/* Moving objects between ranks. Every rank keeps a plain list of where each object should be. */
#include <convene/balance.h>

#include "support/suite.h"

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
    void *object = malloc(37 * id + 1);
    ck_assert_ptr_nonnull(object);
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
    ck_assert(size == 37 * id && (uintptr_t)buffer % _Alignof(max_align_t) == 0 &&
              memcmp(*object, buffer, size) == 0);
    return 0;
}

static void destroy(uint64_t id, void *object, void *context)
{
    ck_assert_uint_eq(*(unsigned char *)object, id);
    ((struct rank *)context)->alive--;
    free(object);
}

static void succeed(int error)
{
    ck_assert_msg(error == CONVENE_OK, "%s", convene_error_message());
}

static void check_error(int error, int expected, const char *cause)
{
    ck_assert_int_eq(error, expected);
    ck_assert_msg(strstr(convene_error_message(), cause), "%s", convene_error_message());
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
    succeed(convene_balancer_locate(self->balancer, ids, OBJECTS, holder));
}

/* Each object is where the list says, and there are no others. */
static void check_holdings(struct rank *self)
{
    int located[OBJECTS];
    locate_all(self, located);
    ck_assert_mem_eq(located, self->holder, sizeof located);
    size_t own = 0, wrong = 0;
    for (uint64_t id = 0; id < OBJECTS; id++) {
        const unsigned char *object = convene_balancer_find(self->balancer, id);
        wrong += holds(self, id) ? !object || *object != id : object != NULL;
        own += holds(self, id);
    }
    uint64_t id;
    for (size_t i = 0; i < own; i++)
        wrong += !convene_balancer_at(self->balancer, i, &id) || !holds(self, id);
    ck_assert_uint_eq(wrong, 0);
    ck_assert_uint_eq(convene_balancer_count(self->balancer), own);
    ck_assert_uint_eq(self->alive, own);
}

typedef void scenario(struct rank *self);

/* Runs a scenario on objects that start out dealt round the ranks. */
static int play(convene_comm *comm, void *arg)
{
    struct rank self = {.comm = comm, .number = convene_rank(comm), .size = convene_size(comm)};
    self.unpackable = self.unreadable = self.oversized = NO_OBJECT;
    convene_packer packer = {object_size, pack, unpack, destroy, &self};
    succeed(convene_balancer_create(comm, &packer, &self.balancer));
    for (uint64_t id = 0; id < OBJECTS; id++) {
        self.holder[id] = (int)id % self.size;
        if (holds(&self, id))
            succeed(convene_balancer_add(self.balancer, id, make_object(&self, id)));
    }
    (*(scenario **)arg)(&self);
    check_holdings(&self);
    convene_balancer_free(self.balancer);
    ck_assert_uint_eq(self.alive, 0);
    return 0;
}

static void run(int ranks, scenario *body)
{
    ck_assert_int_eq(convene_run(ranks, play, &body), 0);
}

static void queue_shift(struct rank *self)
{
    uint64_t id;
    for (size_t i = 0; convene_balancer_at(self->balancer, i, &id); i++)
        succeed(convene_balancer_queue_move(self->balancer, id, (self->number + 1) % self->size));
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
                succeed(convene_balancer_queue_move(self->balancer, id, next[id]));
        }
        succeed(convene_balancer_commit(self->balancer));
        memcpy(self->holder, next, sizeof next);
        check_holdings(self);
    }
}

static void fail_to_move(struct rank *self)
{
    self->unpackable = 41;
    queue_shift(self);
    check_error(convene_balancer_commit(self->balancer), REFUSAL, "rank 1: packing object 41");
    check_holdings(self);

    self->unpackable = NO_OBJECT;
    self->unreadable = 42;
    queue_shift(self);
    check_error(convene_balancer_commit(self->balancer), REFUSAL, "rank 3: unpacking object 42");
    check_holdings(self);

    self->oversized = 7;
    queue_shift(self);
    check_error(convene_balancer_rebalance(self->balancer, NULL, NULL), CONVENE_ERR_NO_MEMORY,
                "bytes of object 7");
    succeed(convene_balancer_commit(self->balancer));
}

/* Objects form a chain, whose first quarter is three times as heavy as the rest. */
static void record_chain(struct rank *self)
{
    for (uint64_t id = 0; id < OBJECTS; id++) {
        if (!holds(self, id))
            continue;
        succeed(convene_balancer_record_time(self->balancer, id, 1));
        succeed(convene_balancer_record_time(self->balancer, id, id < OBJECTS / 4 ? 2 : 0));
        succeed(convene_balancer_record_traffic(self->balancer, id + 1, id, 60));
        succeed(convene_balancer_record_traffic(self->balancer, id, id + 1, 40));
    }
}

static void rebalance_chain(struct rank *self)
{
    convene_balance_options options = {.team_size = 2};
    convene_balance_report report;
    record_chain(self);
    succeed(convene_balancer_rebalance(self->balancer, &options, &report));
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
    succeed(convene_balance_measure(&(convene_graph){OBJECTS, loads, OBJECTS - 1, edges},
                                    self->size, &options, self->holder, &actual));
    ck_assert_double_eq(report.after.imbalance, actual.imbalance);
    ck_assert_double_eq(report.after.team_cut, actual.team_cut);
    ck_assert_double_eq(report.after.rank_cut, actual.rank_cut);
    ck_assert_uint_eq(report.moved, moved);
    ck_assert_int_eq(report.verdict, CONVENE_BALANCE_MET);
    ck_assert_double_le(actual.rank_cut, 300 * (self->size - 1));

    /* The same again: the records were cleared, and the placement is good enough to stay. */
    record_chain(self);
    succeed(convene_balancer_rebalance(self->balancer, &options, &report));
    ck_assert_double_eq(report.before.rank_cut, actual.rank_cut);
    ck_assert_uint_eq(report.moved, 0);
}

static void pin_and_queue(struct rank *self)
{
    record_chain(self);
    if (self->number < 3)
        succeed(convene_balancer_pin(self->balancer, 20 + (uint64_t)self->number, true));
    else
        succeed(convene_balancer_queue_move(self->balancer, 23, 1));
    succeed(convene_balancer_rebalance(self->balancer, NULL, NULL));
    locate_all(self, self->holder);
    for (int id = 20; id < 23; id++)
        ck_assert_int_eq(self->holder[id], id - 20);
    ck_assert_int_eq(self->holder[23], 1);
}

static void carry_time_along(struct rank *self)
{
    if (self->number == 0) {
        succeed(convene_balancer_record_time(self->balancer, 0, 1));
        succeed(convene_balancer_queue_move(self->balancer, 0, 1));
    }
    succeed(convene_balancer_commit(self->balancer));
    self->holder[0] = 1;
    convene_balance_report report;
    succeed(convene_balancer_rebalance(self->balancer, NULL, &report));
    ck_assert_int_eq(report.verdict, CONVENE_BALANCE_IMPOSSIBLE);
    ck_assert_double_eq(report.before.imbalance, 3);

    /* With nothing recorded, objects count as equal. */
    succeed(convene_balancer_rebalance(self->balancer, NULL, &report));
    ck_assert_double_eq(report.after.imbalance, 0);
    locate_all(self, self->holder);
}

static void repeat_an_id(struct rank *self)
{
    if (self->number == 2)
        succeed(convene_balancer_add(self->balancer, 5, make_object(self, 5)));
    check_error(convene_balancer_rebalance(self->balancer, NULL, NULL), CONVENE_ERR_ARGUMENT,
                "ranks 1 and 2 both hold an object with the id 5");
    if (self->number == 2)
        succeed(convene_balancer_queue_move(self->balancer, 5, 1));
    check_error(convene_balancer_commit(self->balancer), CONVENE_ERR_ARGUMENT, "the id 5");
    if (self->number == 2) {
        void *object;
        succeed(convene_balancer_remove(self->balancer, 5, &object));
        destroy(5, object, self);
    }
}

static void disagree(struct rank *self)
{
    convene_balancer *balancer = self->balancer, *other;
    bool odd = self->number == 2;
    check_error(odd ? convene_balancer_commit(balancer)
                    : convene_balancer_rebalance(balancer, NULL, NULL),
                CONVENE_ERR_MISMATCH, "different calls");
    check_error(convene_balancer_rebalance(balancer, &(convene_balance_options){odd, 0}, NULL),
                CONVENE_ERR_MISMATCH, "team size");
    check_error(convene_balancer_rebalance(balancer, &(convene_balance_options){0, -1}, NULL),
                CONVENE_ERR_ARGUMENT, "tolerance is -1");
    check_error(convene_balancer_locate(balancer, NULL, odd, NULL), CONVENE_ERR_ARGUMENT, "rank 2");
    convene_packer packer = {object_size, pack, odd ? NULL : unpack, destroy, self};
    check_error(convene_balancer_create(self->comm, &packer, &other), CONVENE_ERR_ARGUMENT,
                "rank 2: the packer needs");
    ck_assert_ptr_null(other);
}

static void misuse(struct rank *self)
{
    enum { BAD = CONVENE_ERR_ARGUMENT };
    convene_balancer *balancer = self->balancer;
    uint64_t own = (uint64_t)self->number;
    int elsewhere = self->number ^ 1, found;
    check_error(convene_balancer_add(balancer, own, self), BAD, "added already");
    check_error(convene_balancer_add(balancer, NO_OBJECT, NULL), BAD, "is NULL");
    check_error(convene_balancer_remove(balancer, own + 1, NULL), BAD, "is not on rank");
    check_error(convene_balancer_record_time(balancer, own, -1), BAD, "-1 seconds");
    check_error(convene_balancer_queue_move(balancer, own, 4), BAD, "ranks are 0 to 3");
    check_error(convene_balancer_commit(NULL), BAD, "balancer is NULL");
    succeed(convene_balancer_pin(balancer, own, true));
    check_error(convene_balancer_queue_move(balancer, own, elsewhere), BAD, "pinned");
    succeed(convene_balancer_queue_move(balancer, own + 4, elsewhere));
    check_error(convene_balancer_pin(balancer, own + 4, true), BAD, "queued to move");
    succeed(convene_balancer_locate(balancer, &(uint64_t){NO_OBJECT}, 1, &found));
    ck_assert_int_eq(found, CONVENE_UNDEFINED);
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
