#include "case.h"

#include <stdio.h>

enum { MOST_CASES = 256 };

struct mpi_case mpi_cases[MOST_CASES];
int mpi_case_count;

void add_mpi_case(struct mpi_case added)
{
    if (mpi_case_count == MOST_CASES)
        abort();
    mpi_cases[mpi_case_count++] = added;
}

void case_failed(const char *file, int line, const char *claim, long long got, long long wanted)
{
    fprintf(stderr, "%s:%d: rank %d of %d expected %s, but got %lld for %lld\n", file, line,
            rank_in(MPI_COMM_WORLD), size_of(MPI_COMM_WORLD), claim, got, wanted);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    abort();
}

void expect_error(const char *file, int line, int code, int wanted, const char *phrase)
{
    char text[MPI_MAX_ERROR_STRING];
    MPI_Error_string(code, text, &(int){0});
    if (code != wanted || !strstr(text, phrase))
        case_failed(file, line, text, code, wanted);
}

int class_of(int code)
{
    int error_class;
    MPI_Error_class(code, &error_class);
    return error_class;
}

int rank_in(MPI_Comm comm)
{
    int rank;
    MPI_Comm_rank(comm, &rank);
    return rank;
}

int size_of(MPI_Comm comm)
{
    int size;
    MPI_Comm_size(comm, &size);
    return size;
}

int count_of(const MPI_Status *status, MPI_Datatype datatype)
{
    int count;
    MPI_Get_count(status, datatype, &count);
    return count;
}

void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count + 1, size);
    EXPECT(memory);
    return memory;
}

MPI_Comm evens_and_odds(void)
{
    int parity = rank_in(MPI_COMM_WORLD) % 2;
    MPI_Comm half, both;
    MPI_Comm_split(MPI_COMM_WORLD, parity, 0, &half);
    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, !parity, 7, &both);
    MPI_Comm_free(&half);
    return both;
}

int random_below(uint64_t *state, int end)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (int)((*state >> 33) % (uint64_t)end);
}
