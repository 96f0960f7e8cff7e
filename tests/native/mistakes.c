/* Bad arguments and ranks that disagree: all get an error, no buffer changes, and the communicator
 * stays usable. */
#include <string.h>

#include "native/trial.h"

/* Elements: in a slot, staged, and read where they lie. */
static const size_t counts[] = {1, 100, 5000};
enum { COUNTS = sizeof counts / sizeof *counts };

enum difference {
    KIND,
    ROOT,
    TYPE,
    OPERATOR,
    COUNT,
    LENGTH_CLASS,
    PLACEMENT,
    INITIAL,
    DIFFERENCES
};

/* Says whether the scenario can differ in that way. */
static bool make_different(struct scenario *scenario, enum difference difference)
{
    enum kind kind = scenario->kind;
    switch (difference) {
    case KIND:
        scenario->kind = (kind + 2) % KINDS;
        return true;
    case ROOT:
        scenario->root = 1;
        return kind_is(kind, ROOTED);
    case TYPE:
        scenario->element = element_of(CONVENE_FLOAT);
        return !kind_is(kind, VARIES);
    case OPERATOR:
        scenario->op = scenario->count > 1 ? MAX : USER;
        return kind_is(kind, REDUCES);
    case COUNT:
        scenario->count++;
        return !kind_is(kind, VARIES);
    case LENGTH_CLASS:
        scenario->count = scenario->count > 1 ? 0 : 5000;
        return !kind_is(kind, VARIES);
    case PLACEMENT:
        scenario->in_place = true;
        return kind == ALLTOALL;
    default:
        scenario->has_initial = true;
        return kind_is(kind, SCANS);
    }
}

static void expect_usable(convene_comm *comm)
{
    EXPECT_OK(trial_run(comm, plain_scenario(ALLREDUCE, 3)));
}

RANKS_TEST(any_difference_fails_on_every_rank, _i)
{
    int turn = 0;
    for (int i = 0; i < KINDS * COUNTS; i++) {
        for (enum difference difference = 0; difference < DIFFERENCES; difference++) {
            struct scenario usual = plain_scenario((enum kind)(i / COUNTS), counts[i % COUNTS]);
            usual.nonblocking = (turn + rank) % 3 == 0;
            struct scenario odd = usual;
            if (make_different(&odd, difference))
                EXPECT_ERROR(trial_run(comm, rank == turn++ % size ? odd : usual),
                             CONVENE_ERR_MISMATCH, "rank");
        }
        expect_usable(comm);
    }
}

/* Makes one rank's idea of one block differ from its peer's. */
static void resize_a_block(struct trial *trial)
{
    size_t *own = trial->send.counts ? trial->send.counts : trial->recv.counts;
    own[1] = own[1] ? own[1] - 1 : 1;
}

RANKS_TEST(variable_blocks_must_agree_in_length_and_type, 3)
{
    for (int i = 0; i < 2 * KINDS * COUNTS; i++) {
        struct scenario scenario =
            plain_scenario((enum kind)(i % KINDS), counts[i / KINDS % COUNTS]);
        bool in_type = i >= KINDS * COUNTS;
        if (!kind_is(scenario.kind, VARIES))
            continue;
        struct trial trial;
        if (in_type && rank == 0)
            scenario.element = element_of(CONVENE_FLOAT);
        trial_prepare(&trial, comm, scenario);
        if (!in_type && rank == 0)
            resize_a_block(&trial);
        int error = trial_call(&trial);
        trial_finish(&trial, error);
        EXPECT(error == CONVENE_ERR_MISMATCH || (!in_type && error == CONVENE_ERR_TRUNCATED));
    }
    expect_usable(comm);
}

RANKS_TEST(messages_name_what_differs, 2)
{
    int values[20] = {0};
    const int mismatch = CONVENE_ERR_MISMATCH;
    EXPECT_ERROR(rank ? convene_barrier(comm) : convene_bcast(comm, values, 1, CONVENE_INT32, 0),
                 mismatch, "barrier");
    EXPECT(strstr(convene_error_message(), "bcast"));
    EXPECT_ERROR(convene_bcast(comm, values, 1, CONVENE_INT32, rank), mismatch, "root");
    EXPECT_ERROR(convene_bcast(comm, values, 1, rank ? CONVENE_INT32 : CONVENE_FLOAT, 0), mismatch,
                 "FLOAT");
    EXPECT_ERROR(convene_allreduce_value(comm, 1, values, rank ? CONVENE_MIN : CONVENE_MAX),
                 mismatch, "MIN");
    EXPECT_ERROR(convene_allreduce(comm, CONVENE_IN_PLACE, values, rank ? 17 : 19, CONVENE_INT32,
                                   CONVENE_SUM),
                 mismatch, "17");
    EXPECT(strstr(convene_error_message(), "19"));
}

RANKS_TEST(bytes_agree_with_any_type_of_their_size, 3)
{
    double value = rank;
    EXPECT_OK(rank == 0 ? convene_bcast(comm, &value, sizeof value, CONVENE_BYTE, 2)
                        : convene_bcast(comm, &value, 1, CONVENE_DOUBLE, 2));
    EXPECT(value == 2);
}

RANKS_TEST(bytes_do_not_hide_two_types_that_differ, 3)
{
    int value = rank;
    const convene_type types[] = {CONVENE_BYTE, CONVENE_INT32, CONVENE_FLOAT};
    EXPECT_ERROR(convene_bcast(comm, &value, rank ? 1 : sizeof value, types[rank], 1),
                 CONVENE_ERR_MISMATCH, "FLOAT");
    EXPECT(value == rank);
}

enum fault {
    NO_BUFFER,
    NO_TYPE,
    NEGATIVE_ROOT,
    HIGH_ROOT,
    WRONG_OPERATOR,
    HUGE_COUNT,
    NO_COUNTS,
    FAULTS
};

/* Spoils the arguments of a prepared trial, and says whether its kind has such an argument. */
static bool spoil(struct trial *trial, enum fault fault)
{
    static const struct element no_type = {.name = "nothing", .type = 99, .size = sizeof(int32_t)};
    struct scenario *scenario = &trial->scenario;
    switch (fault) {
    case NO_BUFFER:
        trial->send_argument = trial->recv_argument = NULL;
        return !kind_is(scenario->kind, VARIES);
    case NO_TYPE:
        scenario->element = &no_type;
        return true;
    case NEGATIVE_ROOT:
    case HIGH_ROOT:
        scenario->root = fault == HIGH_ROOT ? trial->ranks : -1;
        return kind_is(scenario->kind, ROOTED);
    case WRONG_OPERATOR:
        scenario->op = MAXLOC;
        return kind_is(scenario->kind, REDUCES);
    case HUGE_COUNT:
        scenario->count = SIZE_MAX / 2;
        return !kind_is(scenario->kind, VARIES);
    default:
        trial->send.counts = trial->recv.counts = NULL;
        return kind_is(scenario->kind, VARIES);
    }
}

RANKS_TEST(bad_argument_on_one_rank_fails_on_all, _i)
{
    for (int i = 0; i < KINDS * FAULTS; i++) {
        struct scenario scenario = plain_scenario((enum kind)(i / FAULTS), counts[i % COUNTS]);
        scenario.root = i % size;
        scenario.nonblocking = i % 2;
        struct trial trial, spoilt;
        trial_prepare(&trial, comm, scenario);
        spoilt = trial;
        if (spoil(&spoilt, (enum fault)(i % FAULTS)))
            EXPECT_ERROR(trial_call(rank == scenario.root ? &spoilt : &trial), CONVENE_ERR_ARGUMENT,
                         "");
        trial_finish(&trial, CONVENE_ERR_ARGUMENT);
    }
    expect_usable(comm);
}

RANKS_TEST(operators_apply_only_to_their_types, 1)
{
    for (const struct element *element = elements; element < elements + ELEMENTS; element++) {
        EXPECT(convene_type_size(element->type) == element->size);
        for (enum op op = 0; op < OPS; op++)
            if (!op_applies(element, op))
                EXPECT_ERROR(
                    convene_allreduce(comm, NULL, NULL, 0, element->type, op_handle(element, op)),
                    CONVENE_ERR_ARGUMENT, "");
    }
    EXPECT(convene_type_size(0) == 0 && convene_type_size(99) == 0);
}

#define EXPECT_REFUSED(call, phrase) EXPECT_ERROR(call, CONVENE_ERR_ARGUMENT, phrase)

RANKS_TEST(collectives_refuse_misplaced_arguments, 2)
{
    int value = 7, all[2];
    convene_type type = CONVENE_INT32;
    convene_comm *part;
    EXPECT_REFUSED(convene_reduce(comm, CONVENE_IN_PLACE, &value, 1, type, CONVENE_SUM, 0), "");
    EXPECT(rank == 0 || strstr(convene_error_message(), "root"));
    EXPECT_REFUSED(convene_gather(comm, CONVENE_IN_PLACE, all, 1, type, 0), "");
    EXPECT_REFUSED(convene_scatter(comm, all, CONVENE_IN_PLACE, 1, type, 0), "");
    EXPECT_REFUSED(convene_bcast(comm, CONVENE_IN_PLACE, 1, type, 0), "");
    EXPECT_REFUSED(convene_allgather(comm, &value, CONVENE_IN_PLACE, 1, type), "");
    EXPECT_REFUSED(convene_allreduce(comm, &value, all, 1, type, NULL), "operator");
    EXPECT_REFUSED(convene_allreduce(comm, &value, all, 1, type, &(convene_operator){0}), "");
    EXPECT_REFUSED(convene_split(comm, rank - 1, 0, &part), "");
    EXPECT_REFUSED(convene_dup(comm, rank ? &part : NULL), "");
    EXPECT_REFUSED(convene_predecessors(comm, &value, 1, rank ? NULL : all, 1, type, &(size_t){0}),
                   "");
    EXPECT(value == 7);
    expect_usable(comm);
}

RANKS_TEST(local_calls_refuse_bad_arguments, 2)
{
    int value = 0;
    convene_type type = CONVENE_INT32;
    EXPECT_REFUSED(convene_send(comm, &value, 1, type, size, 0), "2");
    EXPECT_REFUSED(convene_send(comm, &value, 1, type, CONVENE_ANY_SOURCE, 0), "-1");
    EXPECT_REFUSED(convene_send(comm, &value, 1, type, 0, CONVENE_ANY_TAG), "tag");
    EXPECT_REFUSED(convene_send(comm, NULL, 1, type, 0, 0), "NULL");
    EXPECT_REFUSED(convene_send(comm, &value, SIZE_MAX, type, 0, 0), "");
    EXPECT_REFUSED(convene_recv(comm, &value, 1, 0, 0, 0, NULL), "type");
    EXPECT_REFUSED(convene_recv(comm, &value, 1, type, -5, 0, NULL), "-5");
    EXPECT_REFUSED(convene_recv(comm, &value, 1, type, 0, -5, NULL), "tag");
    EXPECT_REFUSED(convene_sendrecv(comm, &value, 1, 0, &value, 1, size, type, 0, NULL), "");
    EXPECT_REFUSED(convene_isend(comm, &value, 1, type, 0, 0, NULL), "NULL");
    EXPECT_REFUSED(convene_irecv(comm, &value, 1, type, 0, 0, NULL), "NULL");
    EXPECT_REFUSED(convene_probe(comm, size, 0, NULL), "");
    EXPECT_REFUSED(convene_iprobe(comm, 0, 0, NULL, NULL), "NULL");
    EXPECT_REFUSED(convene_translate(comm, size, comm, &value), "");
    EXPECT_REFUSED(convene_translate(comm, 0, comm, NULL), "NULL");
    EXPECT_REFUSED(convene_combine(&value, &value, 1, CONVENE_FLOAT, CONVENE_BAND), "BAND");

    bool found = true;
    EXPECT_OK(convene_barrier(comm));
    EXPECT_OK(convene_iprobe(comm, CONVENE_ANY_SOURCE, CONVENE_ANY_TAG, &found, NULL));
    EXPECT(!found);
}

START_TEST(null_handles_are_refused)
{
    int value = 0;
    convene_comm *part;
    convene_request *request = NULL;
    EXPECT(convene_rank(NULL) == -1 && convene_size(NULL) == -1 && !convene_parent(NULL));
    EXPECT_OK(convene_comm_free(NULL));
    EXPECT_OK(convene_wait(&request, NULL));
    EXPECT_REFUSED(convene_barrier(NULL), "NULL");
    EXPECT_REFUSED(convene_ibarrier(NULL, &request), "NULL");
    EXPECT_REFUSED(convene_allreduce_value(NULL, 1, &value, CONVENE_SUM), "NULL");
    EXPECT_REFUSED(convene_gather_value(NULL, 1, &value, 0), "NULL");
    EXPECT_REFUSED(convene_send(NULL, &value, 1, CONVENE_INT32, 0, 0), "NULL");
    EXPECT_REFUSED(convene_halve(NULL, &part), "NULL");
    EXPECT_REFUSED(convene_wait(NULL, NULL), "NULL");
    EXPECT_REFUSED(convene_test(&request, NULL, NULL), "NULL");
    EXPECT_REFUSED(convene_waitall(1, NULL, NULL), "NULL");
    EXPECT_REFUSED(convene_waitany(1, &request, NULL, NULL), "NULL");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("mistakes");
    TCase *tests = add_case(suite, "disagreement");
    tcase_add_loop_test(tests, any_difference_fails_on_every_rank, 2, 6);
    tcase_add_test(tests, variable_blocks_must_agree_in_length_and_type);
    tcase_add_test(tests, messages_name_what_differs);
    tcase_add_test(tests, bytes_agree_with_any_type_of_their_size);
    tcase_add_test(tests, bytes_do_not_hide_two_types_that_differ);

    tests = add_case(suite, "bad arguments");
    tcase_add_loop_test(tests, bad_argument_on_one_rank_fails_on_all, 1, 5);
    tcase_add_test(tests, operators_apply_only_to_their_types);
    tcase_add_test(tests, collectives_refuse_misplaced_arguments);
    tcase_add_test(tests, local_calls_refuse_bad_arguments);
    tcase_add_test(tests, null_handles_are_refused);
    return suite;
}
