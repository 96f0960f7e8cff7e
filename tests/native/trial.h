/* One rank's part in one collective call: its buffers, and what they must hold afterwards.
 *
 * Every rank's data follows from the seed, so each works out its own result without the others. */
#ifndef CONVENE_TESTS_TRIAL_H
#define CONVENE_TESTS_TRIAL_H

#include "native/reference.h"
#include "support/ranks.h"

enum trait {
    FROM_ROOT = 1,
    TO_ROOT = 2,
    SENDS_MANY = 4, /* a different block to each rank */
    RECEIVES_MANY = 8,
    VARIES = 16, /* blocks differ in length */
    REDUCES = 32,
    SCANS = 64,
    ROOTED = FROM_ROOT | TO_ROOT,
};

/* X(kind, traits) */
#define FOR_EACH_KIND(X)                              \
    X(BCAST, FROM_ROOT)                               \
    X(GATHER, TO_ROOT | RECEIVES_MANY)                \
    X(GATHERV, TO_ROOT | RECEIVES_MANY | VARIES)      \
    X(SCATTER, FROM_ROOT | SENDS_MANY)                \
    X(SCATTERV, FROM_ROOT | SENDS_MANY | VARIES)      \
    X(ALLGATHER, RECEIVES_MANY)                       \
    X(ALLGATHERV, RECEIVES_MANY | VARIES)             \
    X(ALLTOALL, SENDS_MANY | RECEIVES_MANY)           \
    X(ALLTOALLV, SENDS_MANY | RECEIVES_MANY | VARIES) \
    X(REDUCE, REDUCES | TO_ROOT)                      \
    X(ALLREDUCE, REDUCES)                             \
    X(REDUCE_SCATTER, REDUCES | SENDS_MANY)           \
    X(REDUCE_SCATTERV, REDUCES | SENDS_MANY | VARIES) \
    X(SCAN, REDUCES | SCANS)                          \
    X(EXSCAN, REDUCES | SCANS)

#define KIND_ENUMERATOR(kind, traits) kind,
enum kind { FOR_EACH_KIND(KIND_ENUMERATOR) KINDS };

bool kind_is(enum kind kind, unsigned any_of_these_traits);

/* What all ranks pass, unless a test makes them disagree. */
struct scenario {
    enum kind kind;
    const struct element *element;
    enum op op;
    size_t count; /* in a block; where they vary, in the longest */
    int root;
    bool in_place, nonblocking;
    bool has_initial; /* scans only */
    uint64_t seed;
};

/* Any valid call of this kind. The caller sets the count. */
struct scenario random_scenario(enum kind kind, int ranks, uint64_t *random);

/* A blocking sum, or move, of 32-bit integers with root 0. */
struct scenario plain_scenario(enum kind kind, size_t count);

/* Each of the three images has a guard element at both ends. */
struct buffer {
    char *live, *before, *after;
    size_t count;
    size_t *counts, *offsets; /* of each rank's block, if there are many */
};

struct trial {
    struct scenario scenario;
    convene_comm *comm;
    int rank, ranks;
    struct buffer send, recv, initial, total;
    void *send_argument, *recv_argument;
    size_t own_count; /* of the block that this rank sends to itself */
    convene_request *request;
};

void trial_prepare(struct trial *trial, convene_comm *comm, struct scenario scenario);

/* Makes the call. A nonblocking one leaves a request. */
int trial_start(struct trial *trial);

/* Makes the call and completes it. */
int trial_call(struct trial *trial);

/* Checks that the buffers hold the result or, after an error, are unchanged. Then frees them. */
void trial_finish(struct trial *trial, int error);

/* All of the above. Returns the call's error. */
int trial_run(convene_comm *comm, struct scenario scenario);

#endif
