/* Communicators made from others. */
#include <limits.h>
#include <stdlib.h>

#include "native/trial.h"

enum { MOST_RANKS = 16 };

static int translated(const convene_comm *from, int rank, const convene_comm *to)
{
    int result;
    EXPECT_OK(convene_translate(from, rank, to, &result));
    return result;
}

struct choices {
    int ranks, colours[MOST_RANKS], keys[MOST_RANKS];
};

static int place_of(const struct choices *choices, int rank)
{
    int place = 0;
    for (int other = 0; other < choices->ranks; other++) {
        int key = choices->keys[other], own = choices->keys[rank];
        place += choices->colours[other] == choices->colours[rank] &&
                 (key < own || (key == own && other < rank));
    }
    return place;
}

static void check_part(convene_comm *comm, convene_comm *part, const struct choices *choices)
{
    int rank = convene_rank(comm), members = 0, order[MOST_RANKS];
    EXPECT(convene_rank(part) == place_of(choices, rank) && convene_parent(part) == comm);
    EXPECT_OK(convene_allgather_value(part, rank, order));
    for (int other = 0; other < choices->ranks; other++) {
        bool inside = choices->colours[other] == choices->colours[rank];
        int place = place_of(choices, other);
        members += inside;
        EXPECT(translated(comm, other, part) == (inside ? place : CONVENE_UNDEFINED));
        EXPECT(!inside || (order[place] == other && translated(part, place, comm) == other));
    }
    EXPECT(convene_size(part) == members);
}

RANKS_TEST(split_orders_by_key_and_then_rank, _i == 0 ? MOST_RANKS : _i)
{
    static const int colours[] = {0, 5, INT_MAX, CONVENE_UNDEFINED};
    static const int keys[] = {INT_MIN, -1, 0, INT_MAX};
    uint64_t random = (uint64_t)size;
    for (int round = 0; round < 20; round++) {
        struct choices choices = {.ranks = size};
        for (int i = 0; i < size; i++) {
            choices.colours[i] = colours[test_random(&random) % 4];
            choices.keys[i] = keys[test_random(&random) % 4];
        }
        convene_comm *part = comm;
        EXPECT_OK(convene_split(comm, choices.colours[rank], choices.keys[rank], &part));
        if (choices.colours[rank] == CONVENE_UNDEFINED)
            EXPECT(part == NULL);
        else
            check_part(comm, part, &choices);
        EXPECT_OK(convene_comm_free(part));
    }
}

/* Nothing is freed here: a body's return does that. */
RANKS_TEST(halving_ends_in_single_ranks, 11)
{
    EXPECT(convene_parent(comm) == NULL);
    for (convene_comm *whole = comm, *half; size > 1; whole = half) {
        int lower = (size + 1) / 2;
        size = rank < lower ? lower : size - lower;
        rank = rank < lower ? rank : rank - lower;
        EXPECT_OK(convene_halve(whole, &half));
        EXPECT(convene_size(half) == size && convene_rank(half) == rank);
        EXPECT(convene_parent(half) == whole && translated(half, rank, comm) == convene_rank(comm));
        EXPECT_OK(trial_run(half, plain_scenario(ALLTOALL, 3)));
    }
}

RANKS_TEST(rows_and_columns_work_at_once, 6)
{
    convene_comm *row, *column;
    EXPECT_OK(convene_split(comm, rank / 3, 0, &row));
    EXPECT_OK(convene_split(comm, rank % 3, 0, &column));
    for (enum kind kind = 0; kind < KINDS; kind++) {
        EXPECT_OK(trial_run(row, plain_scenario(kind, 2)));
        EXPECT_OK(trial_run(column, plain_scenario(kind, 3000)));
    }
    for (int i = 0; i < 3; i++)
        EXPECT(translated(row, i, column) == (i == rank % 3 ? rank / 3 : CONVENE_UNDEFINED));
}

RANKS_TEST(child_outlives_its_parent, 3)
{
    convene_comm *parent, *child;
    EXPECT_OK(convene_dup(comm, &parent));
    EXPECT_OK(convene_dup(parent, &child));
    EXPECT_OK(convene_comm_free(parent));
    EXPECT(convene_parent(child) == NULL && convene_rank(child) == rank);
    EXPECT_OK(trial_run(child, plain_scenario(ALLREDUCE, 1)));
}

RANKS_TEST(freeing_right_after_a_call_disturbs_nobody, 4)
{
    for (int round = 0; round < 100; round++) {
        convene_comm *copy;
        EXPECT_OK(convene_dup(comm, &copy));
        EXPECT_OK(round % 2 ? convene_barrier(copy)
                            : trial_run(copy, plain_scenario(ALLGATHER, (size_t)round * 10)));
        EXPECT_OK(convene_comm_free(copy));
    }
}

/* The first loop keeps them, and the second frees them. */
RANKS_TEST(communicators_are_limited_only_by_memory, 2)
{
    convene_comm *copy;
    for (int i = 0; i < 100000; i++) {
        EXPECT_OK(convene_dup(comm, &copy));
        if (_i)
            EXPECT_OK(convene_comm_free(copy));
    }
    EXPECT_OK(convene_dup(comm, &copy));
    EXPECT_OK(trial_run(copy, plain_scenario(ALLREDUCE, 1)));
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("split");
    TCase *tests = add_case(suite, "communicators");
    tcase_add_loop_test(tests, split_orders_by_key_and_then_rank, 0, 6);
    tcase_add_test(tests, halving_ends_in_single_ranks);
    tcase_add_test(tests, rows_and_columns_work_at_once);
    tcase_add_test(tests, child_outlives_its_parent);
    tcase_add_test(tests, freeing_right_after_a_call_disturbs_nobody);
    tcase_add_loop_test(add_slow_case(suite, "many"), communicators_are_limited_only_by_memory, 0,
                        2);
    return suite;
}
