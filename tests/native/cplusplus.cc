/* The header, and its one-value helpers, from C++. */
#include <vector>

#include "support/ranks.h"

RANKS_TEST(value_helpers_take_the_type_of_the_result, 3)
{
    unsigned char shared = static_cast<unsigned char>(rank + 200);
    EXPECT_OK(convene_bcast_value(comm, &shared, 2));
    EXPECT(shared == 202);

    std::vector<double> halves(3);
    EXPECT_OK(convene_allgather_value(comm, rank / 2.0, halves.data()));
    EXPECT((halves == std::vector<double>{0, 0.5, 1}));

    long gathered[3] = {};
    int evaluations = 0;
    EXPECT_OK(convene_gather_value(comm, rank + ++evaluations, gathered, 0));
    EXPECT(gathered[2] == (rank == 0 ? 3 : 0) && evaluations == 1);

    long double sum = 0;
    EXPECT_OK(convene_reduce_value(comm, rank, &sum, CONVENE_SUM, 1));
    EXPECT(sum == (rank == 1 ? 3 : 0));

    bool all = true;
    EXPECT_OK(convene_allreduce_value(comm, rank < 2, &all, CONVENE_LAND));
    EXPECT(!all);
}

RANKS_TEST(lambda_is_an_operator, 4)
{
    auto append_digit = [](void *left, const void *right, size_t count, void *) {
        for (size_t i = 0; i < count; i++)
            static_cast<int *>(left)[i] =
                10 * static_cast<int *>(left)[i] + static_cast<const int *>(right)[i];
    };
    const convene_operator append = {append_digit, nullptr};
    int digits = 0;
    EXPECT_OK(convene_allreduce_value(comm, rank + 1, &digits, &append));
    EXPECT(digits == 1234);
}

Suite *test_suite()
{
    Suite *suite = suite_create("C++");
    TCase *tests = add_case(suite, "values");
    tcase_add_test(tests, value_helpers_take_the_type_of_the_result);
    tcase_add_test(tests, lambda_is_an_operator);
    return suite;
}
