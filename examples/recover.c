/* Counts the primes below a limit, and gets the right answer although ranks die.
 *
 *     convene-cc recover.c -o recover
 *     convene-run -n 4 --kill 2@5 ./recover
 *     convene-run -n 4 --explore 10 --kill-each ./recover
 *
 * The work is cut into stages. A stage counts only once all agree that it went well. Otherwise the
 * survivors form a new communicator, and share that stage out again. */
#include <mpi.h>

#include <mpi-ext.h>
#include <stdbool.h>
#include <stdio.h>

enum { LIMIT = 10000, PRIMES_BELOW_LIMIT = 1229, STAGE = 2000 };

static bool is_prime(int number)
{
    for (int divisor = 2; divisor * divisor <= number; divisor++)
        if (number % divisor == 0)
            return false;
    return number >= 2;
}

static int count_stage(MPI_Comm comm, int first, int *primes)
{
    int rank, size, own = 0;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    for (int number = first + rank; number < first + STAGE; number += size)
        own += is_prime(number);
    return MPI_Allreduce(&own, primes, 1, MPI_INT, MPI_SUM, comm);
}

/* A call can fail on some ranks and succeed on others, so no rank may decide this alone. */
static bool went_well(MPI_Comm comm, int error)
{
    if (error)
        MPIX_Comm_revoke(comm); /* releases any rank that is waiting for this one */
    int is_good = !error;
    return MPIX_Comm_agree(comm, &is_good) == MPI_SUCCESS && is_good;
}

static void drop_the_dead(MPI_Comm *comm)
{
    MPI_Comm survivors;
    MPIX_Comm_shrink(*comm, &survivors);
    if (*comm != MPI_COMM_WORLD)
        MPI_Comm_free(comm);
    *comm = survivors;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm comm = MPI_COMM_WORLD;
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);

    int total = 0;
    for (int first = 0; first < LIMIT; first += STAGE) {
        int primes;
        while (!went_well(comm, count_stage(comm, first, &primes)))
            drop_the_dead(&comm);
        total += primes;
    }

    int rank, size;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    if (rank == 0)
        printf("%d primes below %d, with %d ranks left\n", total, LIMIT, size);
    if (comm != MPI_COMM_WORLD)
        MPI_Comm_free(&comm);
    MPI_Finalize();
    return total != PRIMES_BELOW_LIMIT;
}
