/* The textbook's algorithms against the engines, and the check that compares them. */
#include <convene/algorithm.h>

#include "algorithms/scale.h"
#include "support/ranks.h"

START_TEST(matches_the_engines)
{
    EXPECT_OK(convene_algorithm_check(convene_algorithm_at((size_t)_i), QUICK_RANKS(17, 6), 1));
}
END_TEST

START_TEST(matches_the_engines_in_every_combination)
{
    EXPECT_OK(convene_algorithm_check(convene_algorithm_at((size_t)_i), 17, 10));
}
END_TEST

/* A student's attempts, each with one mistake */

static int bcast_from_rank_0(const convene_call *call)
{
    return convene_bcast(call->comm, call->recv, call->count, call->type, 0);
}

static int bcast_with_a_spare_message(const convene_call *call)
{
    CONVENE_TRY(convene_bsend(call->comm, NULL, 0, CONVENE_BYTE, call->root, 5));
    return convene_bcast(call->comm, call->recv, call->count, call->type, call->root);
}

static int bcast_one_too_many(const convene_call *call)
{
    return convene_bcast(call->comm, call->recv, call->count + 1, call->type, call->root);
}

static int reduce_in_order_of_arrival(const convene_call *call)
{
    if (call->rank != call->root)
        return convene_send(call->comm, call->send, call->count, call->type, call->root, 0);
    void *theirs = convene_scratch(call, call->count);
    convene_copy(call, call->recv, call->send, call->count);
    for (int i = 1; i < call->size; i++) {
        CONVENE_TRY(
            convene_recv(call->comm, theirs, call->count, call->type, CONVENE_ANY_SOURCE, 0, NULL));
        CONVENE_TRY(convene_combine(call->recv, theirs, call->count, call->type, call->op));
    }
    return CONVENE_OK;
}

static int allgather_sending_first(const convene_call *call)
{
    for (int peer = 0; peer < call->size; peer++)
        CONVENE_TRY(convene_send(call->comm, call->send, call->count, call->type, peer, 0));
    for (int peer = 0; peer < call->size; peer++)
        CONVENE_TRY(convene_recv(call->comm,
                                 convene_element(call, call->recv, (size_t)peer * call->count),
                                 call->count, call->type, peer, 0, NULL));
    return CONVENE_OK;
}

static int barrier_with_one_neighbour(const convene_call *call)
{
    int to = (call->rank + 1) % call->size, from = (call->rank + call->size - 1) % call->size;
    return convene_sendrecv(call->comm, NULL, 0, to, NULL, 0, from, CONVENE_BYTE, 0, NULL);
}

static const struct attempt {
    const char *collective;
    int (*run)(const convene_call *call);
    int error;
    const char *phrase;
} attempts[] = {
    {"bcast", bcast_from_rank_0, CONVENE_ERR_MISMATCH, "bcast=mine fails on 2 ranks (root 1"},
    {"bcast", bcast_with_a_spare_message, CONVENE_ERR_MISMATCH, "never received a message"},
    {"bcast", bcast_one_too_many, CONVENE_ERR_MISMATCH, "wrote past the 1 elements"},
    {"reduce", reduce_in_order_of_arrival, CONVENE_ERR_MISMATCH, "non-commutative"},
    {"allgather", allgather_sending_first, CONVENE_ERR_DEADLOCK, "fails on 2 ranks"},
    {"barrier", barrier_with_one_neighbour, CONVENE_ERR_MISMATCH, "had yet to enter"},
    {"exscan", bcast_from_rank_0, CONVENE_ERR_ARGUMENT, "choose from barrier, bcast"},
    {"bcast", NULL, CONVENE_ERR_ARGUMENT, "needs a `collective`, a `name` and a `run`"},
};

START_TEST(the_check_names_a_mistake)
{
    const struct attempt *attempt = &attempts[_i];
    convene_algorithm mine = {
        .collective = attempt->collective, .name = "mine", .run = attempt->run};
    EXPECT_ERROR(convene_algorithm_check(&mine, 5, 10), attempt->error, attempt->phrase);
}
END_TEST

START_TEST(an_algorithm_that_says_it_reorders_meets_only_commutative_operators)
{
    convene_algorithm mine = {"reduce", "mine", reduce_in_order_of_arrival, .reorders = true};
    EXPECT_OK(convene_algorithm_check(&mine, 5, 2));
}
END_TEST

Suite *test_suite(void)
{
    int algorithms = 0;
    while (convene_algorithm_at((size_t)algorithms))
        algorithms++;
    Suite *suite = suite_create("textbook");
    TCase *quick = add_case(suite, "quick");
    tcase_add_loop_test(quick, matches_the_engines, 0, algorithms);
    tcase_add_loop_test(quick, the_check_names_a_mistake, 0, sizeof attempts / sizeof *attempts);
    tcase_add_test(quick, an_algorithm_that_says_it_reorders_meets_only_commutative_operators);
    tcase_add_loop_test(add_slow_case(suite, "thorough"), matches_the_engines_in_every_combination,
                        0, algorithms);
    return suite;
}
