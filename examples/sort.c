/* Sample sort: ranks agree on splitters, trade keys, and each ends up with one sorted range.
 *
 *     cc sort.c -o sort $(pkg-config --cflags --libs convene)
 *     ./sort [RANKS]
 */
#include <convene.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { KEYS_PER_RANK = 250000, SAMPLES_PER_RANK = 64, MOST_RANKS = 64 };

struct keys {
    uint32_t *values;
    size_t count;
};

/* Returning is all that a failed rank need do: those who wait for it get an error. */
#define TRY(call)           \
    do {                    \
        int error = (call); \
        if (error)          \
            return error;   \
    } while (0)

static int compare_keys(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

static void sort_keys(struct keys keys)
{
    qsort(keys.values, keys.count, sizeof *keys.values, compare_keys);
}

/* Squaring crowds the keys towards zero, so equal ranges would not be equal shares. */
static void make_keys(struct keys keys, int rank)
{
    uint64_t state = (uint64_t)rank;
    for (size_t i = 0; i < keys.count; i++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        keys.values[i] = (uint32_t)((state >> 32) * (state >> 32) >> 32);
    }
}

/* Counts how many of this rank's sorted keys belong to each rank. */
static int divide(convene_comm *comm, struct keys keys, size_t *counts)
{
    size_t ranks = (size_t)convene_size(comm), owner = 0;
    uint32_t own[SAMPLES_PER_RANK], samples[MOST_RANKS * SAMPLES_PER_RANK];
    for (size_t i = 0; i < SAMPLES_PER_RANK; i++)
        own[i] = keys.values[i * keys.count / SAMPLES_PER_RANK];
    TRY(convene_allgather(comm, own, samples, SAMPLES_PER_RANK, CONVENE_UINT32));
    sort_keys((struct keys){samples, ranks * SAMPLES_PER_RANK});

    for (size_t i = 0; i < keys.count; i++) {
        while (owner + 1 < ranks && keys.values[i] >= samples[(owner + 1) * SAMPLES_PER_RANK])
            owner++;
        counts[owner]++;
    }
    return CONVENE_OK;
}

/* Sends each key to its owner. The caller frees `owned`. */
static int trade(convene_comm *comm, struct keys keys, struct keys *owned)
{
    size_t sent[MOST_RANKS] = {0}, sent_at[MOST_RANKS + 1] = {0};
    size_t received[MOST_RANKS], received_at[MOST_RANKS + 1] = {0};
    TRY(divide(comm, keys, sent));
    TRY(convene_alltoall(comm, sent, received, 1, CONVENE_TYPE_AT(sent)));
    for (int rank = 0; rank < convene_size(comm); rank++) {
        sent_at[rank + 1] = sent_at[rank] + sent[rank];
        received_at[rank + 1] = received_at[rank] + received[rank];
    }
    owned->count = received_at[convene_size(comm)];
    owned->values = calloc(owned->count + 1, sizeof *owned->values);
    if (!owned->values)
        return CONVENE_ERR_NO_MEMORY;
    return convene_alltoallv(comm, keys.values, sent, sent_at, owned->values, received, received_at,
                             CONVENE_UINT32);
}

/* Checks the order across ranks, and has them print in turn. */
static int report(convene_comm *comm, struct keys owned)
{
    size_t first, total, found;
    uint32_t previous = 0;
    bool sorted;
    TRY(convene_exscan(comm, &owned.count, &first, 1, CONVENE_TYPE_AT(&first), CONVENE_SUM,
                       &(size_t){0}, &total));
    TRY(convene_predecessors(comm, owned.values, owned.count, &previous, 1, CONVENE_UINT32,
                             &found));
    TRY(convene_allreduce_value(comm, !owned.count || previous <= owned.values[0], &sorted,
                                CONVENE_LAND));

    for (int turn = 0; turn < convene_size(comm); turn++) {
        if (turn == convene_rank(comm) && owned.count)
            printf("rank %2d holds %6zu keys from place %8zu: %10" PRIu32 " to %10" PRIu32 "\n",
                   turn, owned.count, first, owned.values[0], owned.values[owned.count - 1]);
        TRY(convene_barrier(comm));
    }
    if (!sorted || total != (size_t)convene_size(comm) * KEYS_PER_RANK)
        return -1;
    if (convene_rank(comm) == 0)
        printf("%zu keys are in order\n", total);
    return CONVENE_OK;
}

static int sample_sort(convene_comm *comm, void *arg)
{
    (void)arg;
    struct keys keys = {malloc(KEYS_PER_RANK * sizeof(uint32_t)), KEYS_PER_RANK}, owned = {0};
    if (!keys.values)
        return CONVENE_ERR_NO_MEMORY;
    make_keys(keys, convene_rank(comm));
    sort_keys(keys);
    int error = trade(comm, keys, &owned);
    if (!error) {
        sort_keys(owned);
        error = report(comm, owned);
    }
    free(keys.values);
    free(owned.values);
    return error;
}

int main(int argc, char **argv)
{
    int ranks = argc > 1 ? atoi(argv[1]) : 4;
    if (ranks < 1 || ranks > MOST_RANKS) {
        fprintf(stderr, "usage: sort [RANKS], with 1 to %d ranks\n", MOST_RANKS);
        return 2;
    }
    int error = convene_run(ranks, sample_sort, NULL);
    if (error)
        fprintf(stderr, "sort: %s\n",
                error < 0 ? "the keys are not in order" : convene_error_message());
    return error != 0;
}
