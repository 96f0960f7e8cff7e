/* Chosen algorithms and the virtual clock under MPI. */
#include <convene/mpi.h>
#include <stdlib.h>
#include <string.h>

#include "support/suite.h"

enum { RANKS = 5, GAP = -7 };

/* A rank's status is the line at which it failed. */
#define REQUIRE(condition)   \
    do {                     \
        if (!(condition))    \
            return __LINE__; \
    } while (0)

/* The ints 1 and 3 of four, which stand for the map x -> ax + b. */
static MPI_Datatype make_gapped_pair(void)
{
    MPI_Datatype pair, spaced;
    MPI_Type_create_indexed_block(2, 1, (const int[]){1, 3}, MPI_INT, &pair);
    MPI_Type_create_resized(pair, 0, 4 * sizeof(int), &spaced);
    MPI_Type_free(&pair);
    MPI_Type_commit(&spaced);
    return spaced;
}

static void compose(void *in, void *inout, int *count, MPI_Datatype *type)
{
    (void)type;
    int(*first)[4] = in, (*then)[4] = inout;
    for (int i = 0; i < *count; i++) {
        then[i][3] += first[i][3] * then[i][1];
        then[i][1] *= first[i][1];
    }
}

static void add(void *in, void *inout, int *count, MPI_Datatype *type)
{
    (void)type;
    for (int i = 0; i < *count; i++)
        ((int *)inout)[i] += ((int *)in)[i];
}

static int use_derived_types(void *arg)
{
    (void)arg;
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Datatype pair = make_gapped_pair();
    MPI_Op composition;
    MPI_Op_create(compose, 0, &composition);

    int maps[2][4] = {{GAP, 10, GAP, rank + 1}, {GAP, 1, GAP, rank}}, all[RANKS][2];
    MPI_Allgather(maps, 1, pair, *all, 2, MPI_INT, MPI_COMM_WORLD);
    for (int from = 0; from < RANKS; from++)
        REQUIRE(all[from][0] == 10 && all[from][1] == from + 1);

    MPI_Allreduce(MPI_IN_PLACE, maps, 2, pair, composition, MPI_COMM_WORLD);
    REQUIRE(!memcmp(maps, (int[]){GAP, 100000, GAP, 12345, GAP, 1, GAP, 10}, sizeof maps));

    static const int constant[2] = {3, 4};
    MPI_Bcast(rank ? maps : (void *)constant, rank ? 1 : 2, rank ? pair : MPI_INT, 0,
              MPI_COMM_WORLD);
    REQUIRE(rank == 0 || !memcmp(maps, (int[]){GAP, 3, GAP, 4}, sizeof *maps));

    struct {
        short value;
        int index;
    } best[2] = {{(short)(rank % 3), rank}, {(short)-rank, rank}};
    MPI_Scan(MPI_IN_PLACE, best, 2, MPI_SHORT_INT, MPI_MAXLOC, MPI_COMM_WORLD);
    REQUIRE(best[0].index == (rank < 2 ? rank : 2) && best[1].index == 0);

    MPI_Op_free(&composition);
    MPI_Type_free(&pair);
    return 0;
}

START_TEST(derived_types_and_user_operators_stay_right)
{
    setenv("CONVENE_ALGORITHM",
           "allgather=bruck,allreduce=rabenseifner,bcast=scatter-allgather,scan=hypercube", 1);
    ck_assert_int_eq(convene_mpi_run(RANKS, use_derived_types, NULL), 0);
}
END_TEST

static int use_the_ring(void *arg)
{
    (void)arg;
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    for (int commutes = 0; commutes <= 1; commutes++) {
        int sum = 1;
        MPI_Op op;
        MPI_Op_create(add, commutes, &op);
        int error = MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, op, MPI_COMM_WORLD);
        MPI_Op_free(&op);
        REQUIRE(commutes ? error == MPI_SUCCESS && sum == RANKS : error != MPI_SUCCESS && sum == 1);
    }
    return 0;
}

START_TEST(the_ring_takes_only_an_operator_that_is_declared_commutative)
{
    setenv("CONVENE_ALGORITHM", "allreduce=ring", 1);
    ck_assert_int_eq(convene_mpi_run(RANKS, use_the_ring, NULL), 0);
}
END_TEST

static int time_a_broadcast(void *expected)
{
    double start = MPI_Wtime(), longest = 0;
    MPI_Bcast(&longest, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    longest = MPI_Wtime() - start;
    MPI_Allreduce(MPI_IN_PLACE, &longest, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    REQUIRE(longest == *(const double *)expected);
    return 0;
}

START_TEST(wtime_reads_the_virtual_clock)
{
    setenv("CONVENE_ALGORITHM", "bcast=kary:3", 1);
    setenv("CONVENE_LOGP", "1,1,1", 1);
    ck_assert_int_eq(convene_mpi_run(4, time_a_broadcast, &(double){5}), 0);
    ck_assert_int_eq(convene_mpi_run(13, time_a_broadcast, &(double){10}), 0);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("algorithms under MPI");
    TCase *quick = add_case(suite, "quick");
    tcase_add_test(quick, derived_types_and_user_operators_stay_right);
    tcase_add_test(quick, the_ring_takes_only_an_operator_that_is_declared_commutative);
    tcase_add_test(quick, wtime_reads_the_virtual_clock);
    return suite;
}
