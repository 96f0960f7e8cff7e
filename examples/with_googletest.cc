// Unit tests of MPI code with GoogleTest. They need no mpirun, and one that fails leaves the
// process fit for the next.
#include <convene.h>
#include <convene/mpi.h>
#include <gtest/gtest-spi.h>
#include <gtest/gtest.h>

namespace
{

using Body = void (*)(int rank, int size);

// A rank that has failed returns nonzero, which ends the job and releases those that wait for it.
int run_rank(void *body)
{
    int rank, size;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    SCOPED_TRACE(testing::Message() << "rank " << rank << " of " << size);
    (*static_cast<Body *>(body))(rank, size);
    return testing::Test::HasFailure();
}

// Tries `seeds` schedules and stops at the first that fails, whose seed goes to standard error.
int explore(int ranks, uint64_t seeds, Body body)
{
    convene_options options;
    EXPECT_EQ(convene_options_init(&options), CONVENE_OK) << convene_error_message();
    options.explore = options.explore ? options.explore : seeds;
    return convene_mpi_run_with(ranks, &options, run_rank, &body);
}

void sum_ranks(int rank, int size)
{
    int sum;
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    ASSERT_EQ(sum, size * (size - 1) / 2);
}

void give_up_on_rank_2(int rank, int /*size*/)
{
    ASSERT_NE(rank, 2) << "gave up";
    MPI_Barrier(MPI_COMM_WORLD);
}

void receive_before_sending(int rank, int size)
{
    int heard;
    MPI_Recv(&heard, 1, MPI_INT, (rank + 1) % size, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Send(&rank, 1, MPI_INT, (rank + size - 1) % size, 0, MPI_COMM_WORLD);
}

TEST(Ranks, AFailedAssertionReleasesTheOthers)
{
    EXPECT_FATAL_FAILURE_ON_ALL_THREADS(explore(4, 1, give_up_on_rank_2), "rank 2 of 4");
}

TEST(Ranks, ADeadlockFailsInsteadOfHanging)
{
    EXPECT_NE(explore(3, 1, receive_before_sending), 0);
}

TEST(Ranks, AllreduceSums)
{
    for (int ranks : {1, 2, 5})
        EXPECT_EQ(explore(ranks, 20, sum_ranks), 0);
}

} // namespace
