/* The option `algorithm`: an unmodified program's collectives, run by chosen algorithms. */
#include <convene/algorithm.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "support/ranks.h"

enum { RANKS = 6, COUNT = 5, ROOT = 4, ALL = RANKS * COUNT };

static int run_choosing(const char *choices, int (*body)(convene_comm *, void *), void *arg)
{
    convene_options options = {0};
    CONVENE_TRY(convene_options_set(&options, "algorithm", choices));
    return convene_run_with(RANKS, &options, body, arg);
}

/* Appends the right operand's decimal digits to the left's: associative, but not commutative. */
static void append_digits(void *left, const void *right, size_t count, void *context)
{
    (void)context;
    int64_t *front = left;
    const int64_t *back = right;
    for (size_t i = 0; i < count; i++) {
        for (int64_t rest = back[i]; rest > 0; rest /= 10)
            front[i] *= 10;
        front[i] += back[i];
    }
}

static const convene_operator appending = {append_digits, NULL};

enum { BCAST, GATHER, SCATTER, ALLGATHER, ALLTOALL, REDUCE, ALLREDUCE, SCAN, TOTAL, RESULTS };

struct program {
    convene_op op;
    bool in_place;
    int64_t results[RANKS][RESULTS][ALL];
};

/* Calls every collective, with a wildcard receive pending that none of them may disturb. */
static int call_everything(convene_comm *comm, void *arg)
{
    struct program *program = arg;
    int rank = convene_rank(comm);
    int64_t(*results)[ALL] = program->results[rank], input[ALL], initial[COUNT] = {9, 8, 7, 6, 5},
    note;
    for (int i = 0; i < ALL; i++)
        input[i] = 10 + (rank * 31 + i) % 89;
    for (int i = 0; i < RESULTS; i++)
        memcpy(results[i], input, sizeof input);
    const void *send = program->in_place ? CONVENE_IN_PLACE : input;
    bool root_in_place = program->in_place && rank == ROOT;
    const void *to_root = root_in_place ? CONVENE_IN_PLACE : input;
    const convene_type type = CONVENE_INT64;

    convene_request *pending;
    EXPECT_OK(convene_irecv(comm, &note, 1, type, CONVENE_ANY_SOURCE, CONVENE_ANY_TAG, &pending));
    EXPECT_OK(convene_barrier(comm));
    EXPECT_OK(convene_bcast(comm, results[BCAST], COUNT, type, ROOT));
    EXPECT_OK(convene_bcast(comm, NULL, 0, type, ROOT));
    EXPECT_OK(convene_gather(comm, to_root, results[GATHER], COUNT, type, ROOT));
    EXPECT_OK(convene_scatter(comm, input, root_in_place ? CONVENE_IN_PLACE : results[SCATTER],
                              COUNT, type, ROOT));
    EXPECT_OK(convene_allgather(comm, send, results[ALLGATHER], COUNT, type));
    EXPECT_OK(convene_alltoall(comm, send, results[ALLTOALL], COUNT, type));
    EXPECT_OK(convene_reduce(comm, to_root, results[REDUCE], COUNT, type, program->op, ROOT));
    EXPECT_OK(convene_allreduce(comm, send, results[ALLREDUCE], COUNT, type, program->op));
    EXPECT_OK(convene_allreduce(comm, NULL, NULL, 0, type, program->op));
    EXPECT_OK(convene_scan(comm, send, results[SCAN], COUNT, type, program->op, initial,
                           rank % 2 ? results[TOTAL] : NULL));
    EXPECT_OK(convene_send(comm, &input[1], 1, type, rank, 0));
    EXPECT_OK(convene_wait(&pending, NULL));
    EXPECT(note == input[1]);
    return 0;
}

START_TEST(a_program_gets_the_same_results_from_every_algorithm)
{
    const convene_algorithm *algorithm;
    for (size_t index = 0; (algorithm = convene_algorithm_at(index)); index++) {
        static struct program plain, chosen;
        plain.op = chosen.op = algorithm->reorders || _i == 2 ? CONVENE_MAX : &appending;
        plain.in_place = chosen.in_place = _i == 1;
        char choice[64];
        snprintf(choice, sizeof choice, "%s=%s", algorithm->collective, algorithm->name);
        EXPECT_OK(run_choosing("", call_everything, &plain));
        EXPECT_OK(run_choosing(choice, call_everything, &chosen));
        EXPECT_THAT(memcmp(plain.results, chosen.results, sizeof plain.results) == 0, "%s", choice);
    }
}
END_TEST

static int make_mistakes(convene_comm *comm, void *arg)
{
    (void)arg;
    int rank = convene_rank(comm);
    int64_t data[2] = {1, 1};
    EXPECT_ERROR(convene_allreduce(comm, CONVENE_IN_PLACE, data, rank == 3 ? 2 : 1, CONVENE_INT64,
                                   CONVENE_SUM),
                 CONVENE_ERR_MISMATCH, "disagree on the count");
    EXPECT_ERROR(convene_allreduce(comm, CONVENE_IN_PLACE, rank ? data : NULL, 1, CONVENE_INT64,
                                   CONVENE_SUM),
                 CONVENE_ERR_ARGUMENT, "is NULL");
    EXPECT_ERROR(
        rank ? convene_barrier(comm)
             : convene_allreduce(comm, CONVENE_IN_PLACE, data, 1, CONVENE_INT64, CONVENE_SUM),
        CONVENE_ERR_MISMATCH, "which collective to call");
    EXPECT_ERROR(convene_allreduce(comm, CONVENE_IN_PLACE, data, 1, CONVENE_INT64, &appending),
                 CONVENE_ERR_ARGUMENT, "allreduce=ring combines operands out of rank order");
    convene_request *request = NULL;
    if (rank == 2)
        EXPECT_OK(convene_iallreduce(comm, CONVENE_IN_PLACE, data, 1, CONVENE_INT64, CONVENE_SUM,
                                     &request));
    EXPECT_ERROR(
        request ? convene_wait(&request, NULL)
                : convene_allreduce(comm, CONVENE_IN_PLACE, data, 1, CONVENE_INT64, CONVENE_SUM),
        CONVENE_ERR_MISMATCH, "when it has a chosen algorithm");
    EXPECT(data[0] == 1 && data[1] == 1);
    EXPECT_OK(convene_allreduce(comm, CONVENE_IN_PLACE, data, 1, CONVENE_INT64, CONVENE_SUM));
    EXPECT(data[0] == RANKS);
    return 0;
}

START_TEST(mistakes_are_still_named_and_change_nothing)
{
    EXPECT_OK(run_choosing("allreduce=ring", make_mistakes, NULL));
}
END_TEST

static _Atomic int parameters_seen;

static int bcast_on_the_engines(const convene_call *call)
{
    parameters_seen += call->parameter;
    return convene_bcast(call->comm, call->recv, call->count, call->type, call->root);
}

static int bcast_once(convene_comm *comm, void *arg)
{
    (void)arg;
    int32_t value = convene_rank(comm);
    EXPECT_OK(convene_bcast(comm, &value, 1, CONVENE_INT32, ROOT));
    EXPECT(value == ROOT);
    return 0;
}

START_TEST(a_registered_algorithm_can_be_chosen)
{
    static const convene_algorithm mine = {"bcast", "my-own", bcast_on_the_engines, .parameter = 1},
                                   namesake = {"bcast", "Linear", .run = bcast_on_the_engines},
                                   misnamed = {"bcast", "a=b", .run = bcast_on_the_engines};
    EXPECT_OK(convene_algorithm_register(&mine));
    EXPECT_OK(convene_algorithm_register(&mine));
    EXPECT_ERROR(convene_algorithm_register(&namesake), CONVENE_ERR_ARGUMENT, "already has");
    EXPECT_ERROR(convene_algorithm_register(&misnamed), CONVENE_ERR_ARGUMENT, "must consist of");
    EXPECT_OK(run_choosing("bcast=linear, BCast = My_Own:10\r\n", bcast_once, NULL));
    EXPECT_OK(run_choosing("bcast=my-own", bcast_once, NULL));
    EXPECT(parameters_seen == 11 * RANKS);
}
END_TEST

START_TEST(a_bad_choice_is_explained)
{
    static const char *const cases[][2] = {
        {"ring", "write COLLECTIVE=NAME"},
        {"allreduce=", "write COLLECTIVE=NAME"},
        {"exscan=linear",
         "\"exscan\" is not a collective that has algorithms; choose from barrier"},
        {"bcast=ring", "bcast has no algorithm \"ring\"; choose from binomial, linear, kary[:K]"},
        {"bcast=linear:2", "takes no parameter"},
        {"bcast=kary:0", "must be a whole number from 1"},
        {"bcast=kary:", "must be a whole number from 1"},
        {"bcast=kary:99999999999", "must be a whole number from 1"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        EXPECT_ERROR(run_choosing(cases[i][0], bcast_once, NULL), CONVENE_ERR_ARGUMENT,
                     cases[i][1]);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("choice of algorithms");
    TCase *quick = add_case(suite, "quick");
    tcase_add_loop_test(quick, a_program_gets_the_same_results_from_every_algorithm, 0, 3);
    tcase_add_test(quick, mistakes_are_still_named_and_change_nothing);
    tcase_add_test(quick, a_registered_algorithm_can_be_chosen);
    tcase_add_test(quick, a_bad_choice_is_explained);
    return suite;
}
