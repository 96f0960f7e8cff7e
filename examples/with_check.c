/* Unit tests with Check: one algorithm on the native API, and one on MPI. */
#include <convene/mpi.h>

#include <convene/check.h>
#include <stdlib.h>

/* Every rank learns the largest id, by passing the best so far round a ring. */
static int elect(convene_comm *comm, int32_t id, int32_t *leader)
{
    int rank = convene_rank(comm), size = convene_size(comm), error = CONVENE_OK;
    *leader = id;
    for (int step = 1; step < size && !error; step++) {
        int32_t heard = id;
        error = convene_sendrecv(comm, leader, 1, (rank + 1) % size, &heard, 1,
                                 (rank + size - 1) % size, CONVENE_INT32, 0, NULL);
        *leader = heard > *leader ? heard : *leader;
    }
    return error;
}

CONVENE_TEST(all_elect_the_largest_id, 20, 1, 2, 5)
{
    int32_t leader;
    convene_assert_ok(elect(comm, 10 * convene_rank(comm), &leader));
    ck_assert_int_eq(leader, 10L * (convene_size(comm) - 1));
}

CONVENE_MPI_TEST(rank_0_hears_from_all_in_any_order, 20, 2, 4)
{
    int rank, size, sum = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (rank > 0) {
        MPI_Send(&rank, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
        return;
    }
    for (int i = 1, heard; i < size; i++) {
        MPI_Recv(&heard, 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        sum += heard;
    }
    ck_assert_int_eq(sum, size * (size - 1) / 2);
}

int main(void)
{
    Suite *suite = suite_create("example");
    TCase *tests = tcase_create("algorithms");
    tcase_add_test(tests, all_elect_the_largest_id);
    tcase_add_test(tests, rank_0_hears_from_all_in_any_order);
    tcase_set_timeout(tests, 120);
    suite_add_tcase(suite, tests);

    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
