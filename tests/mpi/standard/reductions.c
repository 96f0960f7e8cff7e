/* Operators, and collective calls that other libraries have got wrong. */
#include "case.h"

MPI_CASE(small_integers_wrap_and_negative_maxima_hold, 2)
{
    uint8_t bytes[200], sums[200];
    memset(bytes, rank == 0 ? 5 : rank == 1 ? 253 : 0, sizeof bytes);
    for (int count = 1; count <= 200; count++) {
        MPI_Allreduce(bytes, sums, count, MPI_UINT8_T, MPI_SUM, WORLD);
        EXPECT(sums[0] == 2 && memcmp(sums, sums + 1, (size_t)count - 1) == 0);
    }
    double number = rank == 1 ? -1 : -3 - rank;
    MPI_Allreduce(MPI_IN_PLACE, &number, 1, MPI_DOUBLE, MPI_MAX, WORLD);
    EXPECT(number == -1);
    int64_t large = INT64_C(1) << 32, sum;
    MPI_Scan(&large, &sum, 1, MPI_INT64_T, MPI_SUM, WORLD);
    EXPECT_EQUAL(sum, large * (rank + 1));
}

MPI_CASE(pairs_lie_at_their_extent_and_ties_go_to_the_lowest, 2)
{
    struct {
        short value;
        int index;
    } pairs[100];
    for (int i = 0; i < 100; i++) {
        pairs[i].value = (short)((i + rank) % size);
        pairs[i].index = rank;
    }
    MPI_Allreduce(MPI_IN_PLACE, pairs, 100, MPI_SHORT_INT, MPI_MINLOC, WORLD);
    for (int i = 0; i < 100; i++)
        EXPECT(pairs[i].value == 0 && (i + pairs[i].index) % size == 0);

    struct {
        long double value;
        int index;
    } best = {rank > 0 ? 7 : 1, rank};
    MPI_Request request;
    MPI_Ireduce(rank == 0 ? MPI_IN_PLACE : &best, rank == 0 ? &best : NULL, 1, MPI_LONG_DOUBLE_INT,
                MPI_MAXLOC, 0, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    EXPECT(rank > 0 || (best.value == 7 && best.index == 1));
}

MPI_CASE(fortran_pairs_have_an_index_of_their_own_type, 2)
{
    float reals[2][2] = {{(float)-rank, (float)rank}, {1, (float)-rank}};
    MPI_Allreduce(MPI_IN_PLACE, reals, 2, MPI_2REAL, MPI_MINLOC, WORLD);
    float last = (float)size - 1;
    EXPECT(reals[0][0] == -last && reals[0][1] == last && reals[1][1] == -last);
    double doubles[2][2] = {{rank, rank + 0.5}, {1, -rank}};
    MPI_Allreduce(MPI_IN_PLACE, doubles, 2, MPI_2DOUBLE_PRECISION, MPI_MAXLOC, WORLD);
    EXPECT(doubles[0][0] == size - 1 && doubles[0][1] == size - 0.5 && doubles[1][1] == 1 - size);
}

MPI_CASE(a_few_doubles_are_summed_in_place_without_blocking, 3)
{
    double sums[] = {rank, 0.5};
    MPI_Request request;
    MPI_Iallreduce(MPI_IN_PLACE, sums, 2, MPI_DOUBLE, MPI_SUM, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    EXPECT(sums[0] == size * (size - 1) / 2.0 && sums[1] == size / 2.0);
}

typedef struct {
    unsigned a, b, c, d;
} matrix;

static matrix product(matrix x, matrix y)
{
    return (matrix){x.a * y.a + x.b * y.c, x.a * y.b + x.b * y.d, x.c * y.a + x.d * y.c,
                    x.c * y.b + x.d * y.d};
}

static matrix matrix_of(int rank)
{
    return (matrix){(unsigned)rank + 1, 2, 3, (unsigned)rank * 5};
}

static void multiply(void *in, void *inout, int *count, MPI_Datatype *datatype)
{
    int bytes; /* an operator may call MPI */
    MPI_Type_size(*datatype, &bytes);
    EXPECT_EQUAL(bytes, sizeof(matrix));
    for (int i = 0; i < *count; i++)
        ((matrix *)inout)[i] = product(((matrix *)in)[i], ((matrix *)inout)[i]);
}

MPI_CASE(a_user_operator_keeps_the_order_of_ranks, 1)
{
    MPI_Datatype type;
    MPI_Op op;
    MPI_Request request;
    MPI_Type_contiguous(4, MPI_UNSIGNED, &type);
    MPI_Type_commit(&type);
    MPI_Op_create(multiply, false, &op);
    matrix own = matrix_of(rank), wanted = matrix_of(0), got = matrix_of(1);
    for (int other = 1; other < size; other++)
        wanted = product(wanted, matrix_of(other));

    MPI_Reduce_local(&own, &got, 1, type, op);
    EXPECT_EQUAL(got.b, product(own, matrix_of(1)).b);
    for (int root = 0; root < size; root++) {
        MPI_Reduce(&own, &got, 1, type, op, root, WORLD);
        EXPECT(rank != root || memcmp(&got, &wanted, sizeof got) == 0);
        got = (matrix){0};
        MPI_Ireduce(&own, &got, 1, type, op, root, WORLD, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        EXPECT(rank != root || memcmp(&got, &wanted, sizeof got) == 0);
    }
    MPI_Iallreduce(MPI_IN_PLACE, &own, 1, type, op, WORLD, &request);
    MPI_Op_free(&op);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    EXPECT(memcmp(&own, &wanted, sizeof own) == 0);
    MPI_Type_free(&type);
}

/* The operator asks about its datatype, so whoever runs it must have given one. */
MPI_CASE(a_user_operator_reduces_between_groups, 2)
{
    MPI_Comm both = evens_and_odds();
    MPI_Datatype type;
    MPI_Op op;
    MPI_Type_contiguous(4, MPI_UNSIGNED, &type);
    MPI_Type_commit(&type);
    MPI_Op_create(multiply, false, &op);
    matrix own = matrix_of(rank), wanted = matrix_of(1), got;
    for (int other = 3; other < size; other += 2)
        wanted = product(wanted, matrix_of(other));
    for (int root = 0; root < size; root += 2) {
        int argument = rank % 2 ? root / 2 : rank == root ? MPI_ROOT : MPI_PROC_NULL;
        MPI_Reduce(&own, &got, 1, type, op, argument, both);
        EXPECT(rank != root || memcmp(&got, &wanted, sizeof got) == 0);
    }
    MPI_Op_free(&op);
    MPI_Type_free(&type);
    MPI_Comm_free(&both);
}

MPI_CASE(empty_collectives_take_null_buffers, 1)
{
    EXPECT_CLASS(MPI_Bcast(NULL, 0, MPI_INT, 0, WORLD), MPI_SUCCESS);
    EXPECT_CLASS(MPI_Gather(NULL, 0, MPI_INT, NULL, 0, MPI_INT, 0, WORLD), MPI_SUCCESS);
    EXPECT_CLASS(MPI_Scatter(NULL, 0, MPI_INT, NULL, 0, MPI_INT, 0, WORLD), MPI_SUCCESS);
    EXPECT_CLASS(MPI_Allgather(NULL, 0, MPI_INT, NULL, 0, MPI_INT, WORLD), MPI_SUCCESS);
    EXPECT_CLASS(MPI_Alltoall(NULL, 0, MPI_INT, NULL, 0, MPI_INT, WORLD), MPI_SUCCESS);
    EXPECT_CLASS(MPI_Reduce(NULL, NULL, 0, MPI_INT, MPI_SUM, 0, WORLD), MPI_SUCCESS);
    EXPECT_CLASS(MPI_Allreduce(NULL, NULL, 0, MPI_INT, MPI_SUM, WORLD), MPI_SUCCESS);
    EXPECT_CLASS(MPI_Scan(NULL, NULL, 0, MPI_INT, MPI_SUM, WORLD), MPI_SUCCESS);
    EXPECT_CLASS(MPI_Exscan(NULL, NULL, 0, MPI_INT, MPI_SUM, WORLD), MPI_SUCCESS);
    EXPECT_CLASS(MPI_Reduce_scatter_block(NULL, NULL, 0, MPI_INT, MPI_SUM, WORLD), MPI_SUCCESS);
}

static void gather_every_other(MPI_Comm comm, int count)
{
    int rank = rank_in(comm), size = size_of(comm);
    int *places = allocate((size_t)count, sizeof(int)),
        *send = allocate(2 * (size_t)count, sizeof(int));
    int *recv = allocate((size_t)count * (size_t)size, sizeof(int));
    for (int i = 0; i < count; i++) {
        places[i] = 2 * (count - 1 - i);
        send[places[i]] = rank * count + i;
    }
    MPI_Datatype type;
    MPI_Request request;
    MPI_Type_create_indexed_block(count, 1, places, MPI_INT, &type);
    MPI_Type_commit(&type);
    MPI_Igather(send, 1, type, recv, count, MPI_INT, 0, comm, &request);
    MPI_Type_free(&type);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    for (int i = 0; rank == 0 && i < count * size; i++)
        EXPECT_EQUAL(recv[i], i);
    free(places);
    free(send);
    free(recv);
}

MPI_CASE(a_gather_places_data_by_the_receive_type, 1)
{
    for (int count = 3; count < 10000; count *= 50) {
        gather_every_other(WORLD, count);
        gather_every_other(MPI_COMM_SELF, count);
    }
}

MPI_CASE(persistent_collectives_start_in_any_order_again_and_again, 2)
{
    int number = 0, sum, word;
    MPI_Request requests[2];
    MPI_Allreduce_init(&number, &sum, 1, MPI_INT, MPI_SUM, WORLD, MPI_INFO_NULL, &requests[0]);
    MPI_Bcast_init(&word, 1, MPI_INT, 1, WORLD, MPI_INFO_NULL, &requests[1]);
    for (int round = 0; round < 20; round++) {
        number = round;
        word = rank * round;
        MPI_Start(&requests[rank % 2]);
        MPI_Start(&requests[1 - rank % 2]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        EXPECT(sum == round * size && word == round);
    }
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
}

MPI_CASE(a_barrier_completes_under_polling_alone, 2)
{
    MPI_Request request;
    MPI_Message message;
    int found, done = false;
    MPI_Improbe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &found, &message, MPI_STATUS_IGNORE);
    EXPECT(!found);
    MPI_Ibarrier(WORLD, &request);
    while (!done) {
        MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &found, MPI_STATUS_IGNORE);
        EXPECT(!found);
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    }
}

MPI_CASE(large_count_forms_take_wide_arrays, 1)
{
    MPI_Count *counts = allocate((size_t)size, sizeof *counts);
    MPI_Aint *offsets = allocate((size_t)size, sizeof *offsets);
    int *all = allocate((size_t)size, sizeof *all);
    for (int i = 0; i < size; i++) {
        counts[i] = 1;
        offsets[i] = size - 1 - i;
    }
    MPI_Allgatherv_c(&rank, 1, MPI_INT, all, counts, offsets, MPI_INT, WORLD);
    for (int i = 0; i < size; i++)
        EXPECT_EQUAL(all[i], size - 1 - i);
    free(counts);
    free(offsets);
    free(all);
}

static void expect_filled(const char *bytes, size_t count, int with)
{
    EXPECT(bytes[0] == with && memcmp(bytes, bytes + 1, count - 1) == 0);
}

SLOW_MPI_CASE(totals_may_pass_two_gibibytes, 2)
{
    const size_t block = ((size_t)1 << 30) + 8;
    char *buffer = memset(allocate(block, (size_t)size), 'a' + rank, 2 * block);
    if (rank < 2) {
        MPI_Sendrecv_replace_c(buffer, (MPI_Count)(2 * block), MPI_CHAR, !rank, 0, !rank, 0, WORLD,
                               MPI_STATUS_IGNORE);
        expect_filled(buffer, 2 * block, 'a' + !rank);
    }
    memset(buffer, 'A' + rank, block);
    MPI_Gather(rank == 0 ? MPI_IN_PLACE : buffer, (int)block, MPI_CHAR, buffer, (int)block,
               MPI_CHAR, 0, WORLD);
    for (int i = 0; rank == 0 && i < size; i++)
        expect_filled(buffer + (size_t)i * block, block, 'A' + i);
    free(buffer);
}
