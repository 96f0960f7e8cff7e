/* convene: collectives and messages for the threads of one process.
 *
 * Calls return CONVENE_OK or an error code, and convene_error_message() says what happened. The
 * library never prints, exits or aborts. A rank's communicators and requests belong to one thread
 * at a time. */
#ifndef CONVENE_H
#define CONVENE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Errors */

enum {
    CONVENE_OK,
    CONVENE_ERR_ARGUMENT,    /* an argument is wrong, on this rank or on one it called with */
    CONVENE_ERR_MISMATCH,    /* ranks disagree on a call, root, type, operator or count */
    CONVENE_ERR_TRUNCATED,   /* a message is longer than its receive buffer */
    CONVENE_ERR_RANK_LEFT,   /* a rank that the call needs has returned or freed the communicator */
    CONVENE_ERR_NO_MEMORY,   /* an allocation failed */
    CONVENE_ERR_NO_THREADS,  /* a thread could not be started */
    CONVENE_ERR_DEADLOCK,    /* every rank waits for another */
    CONVENE_ERR_RANK_FAILED, /* a rank that the call needs was killed */
    CONVENE_ERR_REVOKED,     /* the communicator was revoked */
    CONVENE_ERR_TRANSPORT,   /* the MPI between processes reported an error */
    CONVENE_ERR_MISUSE,      /* in a strict job: a buffer is misused, or work is left over */
    CONVENE_ERR_FILE,        /* a trace or traffic file cannot be written */
    CONVENE_ERR_FAILURE_PENDING, /* a receive is still pending; see convene_ack_failed() */
};

/* Explains the calling thread's latest error. The text lasts until its next one. */
const char *convene_error_message(void);

/* A fixed phrase for an error code. */
const char *convene_error_name(int code);

/* For libraries built on convene: sets the calling thread's message, and returns `code`. */
int convene_set_error(int code, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Types */

typedef uint64_t convene_type;
enum {
    CONVENE_BYTE = 1, /* raw bytes: agrees with any type of the same total size */
    CONVENE_BOOL,
    CONVENE_INT8,
    CONVENE_INT16,
    CONVENE_INT32,
    CONVENE_INT64,
    CONVENE_UINT8,
    CONVENE_UINT16,
    CONVENE_UINT32,
    CONVENE_UINT64,
    CONVENE_FLOAT,
    CONVENE_DOUBLE,
    CONVENE_LONG_DOUBLE,
    CONVENE_FLOAT_COMPLEX,
    CONVENE_DOUBLE_COMPLEX,
    CONVENE_LONG_DOUBLE_COMPLEX,
    /* For CONVENE_MINLOC and CONVENE_MAXLOC: each is a CONVENE_PAIR of the value's type. */
    CONVENE_INT16_INT,
    CONVENE_INT32_INT,
    CONVENE_INT64_INT,
    CONVENE_FLOAT_INT,
    CONVENE_DOUBLE_INT,
    CONVENE_LONG_DOUBLE_INT,
    /* The same, but the index has the value's type, as in Fortran. */
    CONVENE_FLOAT_FLOAT,
    CONVENE_DOUBLE_DOUBLE,
};

/* A value and where it came from, as in `CONVENE_PAIR(double) best = {error, rank};`. */
#define CONVENE_PAIR(value_type) \
    struct {                     \
        value_type value;        \
        int index;               \
    }

/* Elements of `size` bytes, such as a struct. Only a user operator can reduce them. */
#define CONVENE_SIZED(size) ((convene_type)(size) << 8)

/* The bytes of one element, or 0 if `type` is not a type. */
size_t convene_type_size(convene_type type);

/* Operators */

/* A user operator, passed by its address. `combine` sets left[i] = left[i] op right[i], where
 * `left` comes from lower ranks; it need be neither commutative nor associative. Any rank's thread
 * may be given any part of the work, with that rank's `context`. */
typedef struct convene_operator {
    void (*combine)(void *left, const void *right, size_t count, void *context);
    void *context;
} convene_operator;

typedef const convene_operator *convene_op;
#define CONVENE_SUM ((convene_op)1) /* integers wrap, signed ones too */
#define CONVENE_PROD ((convene_op)2)
#define CONVENE_MIN ((convene_op)3) /* NaN if any rank holds one; so is CONVENE_MAX */
#define CONVENE_MAX ((convene_op)4)
#define CONVENE_LAND ((convene_op)5) /* logical */
#define CONVENE_LOR ((convene_op)6)
#define CONVENE_LXOR ((convene_op)7)
#define CONVENE_BAND ((convene_op)8) /* bitwise */
#define CONVENE_BOR ((convene_op)9)
#define CONVENE_BXOR ((convene_op)10)
#define CONVENE_MINLOC ((convene_op)11) /* the lowest index among ties; so is CONVENE_MAXLOC */
#define CONVENE_MAXLOC ((convene_op)12)

/* Sets left[i] = left[i] op right[i] on this thread alone, as a reduction would. */
int convene_combine(void *left, const void *right, size_t count, convene_type type, convene_op op);

/* Options
 *
 * All but `seeded` and `dead` have a variable in the environment (CONVENE_STRICT for `strict`) and
 * a flag of convene-run. Zero is the default for all. */

/* A network, in any one unit of time. */
typedef struct convene_logp {
    double latency;  /* L: from the end of a send to the message's arrival */
    double overhead; /* o: how long a rank is busy sending a message, and receiving one */
    double gap;      /* g: the least time between the starts of a rank's sends, or its receives */
    double per_byte; /* G: what each byte of a message adds to its latency and its gap */
} convene_logp;

typedef struct convene_options {
    /* Shows what only works by luck: sends wait for their receives, and misused buffers and leaks
     * are errors. */
    bool strict;
    /* Runs one rank at a time, and takes every free choice from `seed`. Any seed but 0 implies
     * `seeded`. */
    bool seeded;
    uint64_t seed;
    /* Runs the job with this many seeds, counting from `seed` or else 1, until one fails. */
    uint64_t explore;
    /* Algorithms for blocking collectives, as in "allreduce=ring,bcast=kary:3". Setting it from
     * text adds to the list, where the last choice counts. See <convene/algorithm.h>. */
    char algorithm[512];
    /* Runs on a virtual clock, and implies `seeded`. As text: "L,o,g" or "L,o,g,G". See
     * <convene/logp.h>. */
    convene_logp logp;
    /* Writes every rank's calls and messages to this file when the job ends, however it ends: a
     * page if the name ends in .html, or a trace for Perfetto if in .json. */
    char trace[1024];
    /* Likewise writes the ranks' loads and the bytes between them, as a METIS graph. */
    char traffic[1024];
    /* Deaths, as in "1@3,2@0": rank 1 dies as its third communication call begins, and rank 2 is
     * dead before the start. Setting it from text adds to the list. See <convene/faults.h>. */
    char kill[512];
    /* For each seed that is explored, runs the job once for every call of every rank, with that
     * rank killed there. As text: "kill-each". */
    bool kill_each;
    /* NULL, or whether each rank is dead before the start. It has no text. */
    const bool *dead;
} convene_options;

/* Sets every option from the environment, or to its default. */
int convene_options_init(convene_options *options);

/* Sets one option from text, as in `convene_options_set(&options, "seed", "7")`. */
int convene_options_set(convene_options *options, const char *name, const char *value);

/* Teams */

typedef struct convene_team convene_team;
typedef struct convene_comm convene_comm; /* one rank's handle on a team */

enum { CONVENE_MAX_RANKS = 1 << 20 };

/* Runs `body` on `ranks` new threads and waits for them. Returns 0, or the value of the first body
 * to fail, or an error code if no body could start. A rank's communicators and requests are freed
 * when its body returns. */
int convene_run(int ranks, int (*body)(convene_comm *comm, void *arg), void *arg);

/* The same with `options`. NULL takes them from the environment, as convene_run() does. */
int convene_run_with(int ranks, const convene_options *options,
                     int (*body)(convene_comm *comm, void *arg), void *arg);

/* A team for threads that the caller already has. Each joins once, without waiting for the others,
 * and leaves by freeing its communicators or by ending; then another thread must free them. The
 * team may be freed while ranks still use it; ranks that have not joined by then count as having
 * left. */
int convene_team_create(int ranks, convene_team **team);
int convene_team_join(convene_team *team, int rank, convene_comm **comm);
int convene_team_free(convene_team *team);

/* Does not wait. Pending requests still complete, and NULL is ignored. */
int convene_comm_free(convene_comm *comm);

/* Both give -1 for NULL. */
int convene_rank(const convene_comm *comm);
int convene_size(const convene_comm *comm);

enum { CONVENE_UNDEFINED = -32766 };

/* Collective. Ranks of one `colour` (not negative) form a team, ordered by `key` and then by rank.
 * A colour of CONVENE_UNDEFINED gives NULL. */
int convene_split(convene_comm *comm, int colour, int key, convene_comm **part);

/* Collective. The first (size + 1) / 2 ranks form one team and the rest another. */
int convene_halve(convene_comm *comm, convene_comm **half);

/* Collective. The same ranks, with calls and messages apart from those of `comm`. */
int convene_dup(convene_comm *comm, convene_comm **copy);

/* The communicator that `comm` was made from, or NULL if there is none or it has been freed. */
convene_comm *convene_parent(const convene_comm *comm);

/* The number in `to` of the thread that is `rank` in `from`, or CONVENE_UNDEFINED. */
int convene_translate(const convene_comm *from, int rank, const convene_comm *to, int *translated);

/* Collectives
 *
 * No rank returns before every rank has entered. If ranks disagree, or one passes a bad argument,
 * all get an error (CONVENE_ERR_TRUNCATED for a block that is too long), no buffer changes and the
 * communicator stays usable. `count` is the elements in one rank's block. A buffer that only the
 * root uses is ignored elsewhere. */

/* As `send`: this rank's data already lies in `recv`, in its own block if there are several. For
 * gather and reduce only the root may pass it. A scatter's root passes it as `recv` instead. For
 * alltoall, all ranks or none do. */
#define CONVENE_IN_PLACE ((void *)1)

/* docs/native.md has a table of what each leaves where. */
int convene_barrier(convene_comm *comm);
int convene_bcast(convene_comm *comm, void *buffer, size_t count, convene_type type, int root);
int convene_gather(convene_comm *comm, const void *send, void *recv, size_t count,
                   convene_type type, int root);
int convene_scatter(convene_comm *comm, const void *send, void *recv, size_t count,
                    convene_type type, int root);
int convene_allgather(convene_comm *comm, const void *send, void *recv, size_t count,
                      convene_type type);
int convene_alltoall(convene_comm *comm, const void *send, void *recv, size_t count,
                     convene_type type);

/* Rank r's block has counts[r] elements and starts offsets[r] elements into the buffer. */
int convene_gatherv(convene_comm *comm, const void *send, size_t count, void *recv,
                    const size_t *counts, const size_t *offsets, convene_type type, int root);
int convene_scatterv(convene_comm *comm, const void *send, const size_t *counts,
                     const size_t *offsets, void *recv, size_t count, convene_type type, int root);
int convene_allgatherv(convene_comm *comm, const void *send, size_t count, void *recv,
                       const size_t *counts, const size_t *offsets, convene_type type);
int convene_alltoallv(convene_comm *comm, const void *send, const size_t *send_counts,
                      const size_t *send_offsets, void *recv, const size_t *recv_counts,
                      const size_t *recv_offsets, convene_type type);

/* A reduction has the bits of a serial loop over ranks 0, 1, 2... */
int convene_reduce(convene_comm *comm, const void *send, void *recv, size_t count,
                   convene_type type, convene_op op, int root);
int convene_allreduce(convene_comm *comm, const void *send, void *recv, size_t count,
                      convene_type type, convene_op op);

/* Reduces one block per rank, lying end to end in `send`, and gives rank r block r. In place, the
 * blocks lie in `recv` and the result replaces its start. */
int convene_reduce_scatter(convene_comm *comm, const void *send, void *recv, size_t count,
                           convene_type type, convene_op op);
int convene_reduce_scatterv(convene_comm *comm, const void *send, void *recv, const size_t *counts,
                            convene_type type, convene_op op);

/* Rank r gets the reduction of `initial` and ranks 0 to r (scan) or 0 to r - 1 (exscan). All ranks
 * pass an `initial`, of which rank 0's counts, or all pass NULL; then an exscan leaves rank 0's
 * `recv` as it is. `total`, unless NULL, gets the reduction of `initial` and every rank. */
int convene_scan(convene_comm *comm, const void *send, void *recv, size_t count, convene_type type,
                 convene_op op, const void *initial, void *total);
int convene_exscan(convene_comm *comm, const void *send, void *recv, size_t count,
                   convene_type type, convene_op op, const void *initial, void *total);

/* Of all ranks' `items` in rank order, puts the `wanted` ones just before this rank's own into
 * `before`, in order. `*found` is less than `wanted` if the lower ranks together hold too few. */
int convene_predecessors(convene_comm *comm, const void *items, size_t count, void *before,
                         size_t wanted, convene_type type, size_t *found);

/* A broadcast without the copy: `*view` points at the root's `buffer`. Nobody may change the
 * elements until convene_give_back(), which is collective too, has returned. */
int convene_borrow(convene_comm *comm, const void *buffer, size_t count, convene_type type,
                   int root, const void **view);
int convene_give_back(convene_comm *comm, const void *view);

/* Messages
 *
 * Tags are not negative. Messages from one rank to another, itself included, arrive in order. A
 * send of more than CONVENE_BUFFERED_BYTES to another rank waits for its receive. In a strict or
 * seeded job any convene_send() may wait. */

enum { CONVENE_ANY_SOURCE = -1, CONVENE_ANY_TAG = -2, CONVENE_BUFFERED_BYTES = 8192 };

/* Describes a received message. Wherever one is asked for, NULL will do. */
typedef struct convene_status {
    int source;
    int tag;
    size_t bytes;
    bool cancelled;
} convene_status;

/* A send returns once its buffer may be reused. A receive's `count` is the most that it takes. */
int convene_send(convene_comm *comm, const void *buffer, size_t count, convene_type type, int to,
                 int tag);
int convene_recv(convene_comm *comm, void *buffer, size_t count, convene_type type, int from,
                 int tag, convene_status *status);

/* A send that copies the message, however long, and so never waits for its receive. If the receiver
 * has gone, the message vanishes. */
int convene_bsend(convene_comm *comm, const void *buffer, size_t count, convene_type type, int to,
                  int tag);

/* A send and a receive at once, so that ranks in a ring do not wait for each other. */
int convene_sendrecv(convene_comm *comm, const void *send, size_t send_count, int to, void *recv,
                     size_t recv_count, int from, convene_type type, int tag,
                     convene_status *status);

/* Describes the next matching message without receiving it; convene_iprobe() does not wait.
 * Once any rank's body has failed, it and convene_test() fail if they find nothing. */
int convene_probe(convene_comm *comm, int from, int tag, convene_status *status);
int convene_iprobe(convene_comm *comm, int from, int tag, bool *found, convene_status *status);

/* Nonblocking calls
 *
 * Buffers and arrays of counts belong to the call until its request completes, so complete it
 * before a body returns or frees them. Completing a request frees it and sets it to NULL, and a
 * NULL request is complete. A collective's errors, bad arguments included, come when it completes.
 */

typedef struct convene_request convene_request;

/* Completes a request and returns its error; convene_test() does not wait, and sets `*done`. */
int convene_wait(convene_request **request, convene_status *status);
int convene_test(convene_request **request, bool *done, convene_status *status);

/* Completes every request, and returns the first error. */
int convene_waitall(size_t count, convene_request **requests, convene_status *statuses);

/* Completes one request. `*index` is `count` if all are NULL. */
int convene_waitany(size_t count, convene_request **requests, size_t *index,
                    convene_status *status);

/* Withdraws a send or receive that has not been matched. It must still be completed, and its status
 * says whether it was cancelled. */
int convene_cancel(convene_request *request);

/* Each starts what the call without the `i` does, and returns at once. */
int convene_isend(convene_comm *comm, const void *buffer, size_t count, convene_type type, int to,
                  int tag, convene_request **request);
int convene_irecv(convene_comm *comm, void *buffer, size_t count, convene_type type, int from,
                  int tag, convene_request **request);
int convene_ibarrier(convene_comm *comm, convene_request **request);
int convene_ibcast(convene_comm *comm, void *buffer, size_t count, convene_type type, int root,
                   convene_request **request);
int convene_igather(convene_comm *comm, const void *send, void *recv, size_t count,
                    convene_type type, int root, convene_request **request);
int convene_iscatter(convene_comm *comm, const void *send, void *recv, size_t count,
                     convene_type type, int root, convene_request **request);
int convene_iallgather(convene_comm *comm, const void *send, void *recv, size_t count,
                       convene_type type, convene_request **request);
int convene_ialltoall(convene_comm *comm, const void *send, void *recv, size_t count,
                      convene_type type, convene_request **request);
int convene_igatherv(convene_comm *comm, const void *send, size_t count, void *recv,
                     const size_t *counts, const size_t *offsets, convene_type type, int root,
                     convene_request **request);
int convene_iscatterv(convene_comm *comm, const void *send, const size_t *counts,
                      const size_t *offsets, void *recv, size_t count, convene_type type, int root,
                      convene_request **request);
int convene_iallgatherv(convene_comm *comm, const void *send, size_t count, void *recv,
                        const size_t *counts, const size_t *offsets, convene_type type,
                        convene_request **request);
int convene_ialltoallv(convene_comm *comm, const void *send, const size_t *send_counts,
                       const size_t *send_offsets, void *recv, const size_t *recv_counts,
                       const size_t *recv_offsets, convene_type type, convene_request **request);
int convene_ireduce(convene_comm *comm, const void *send, void *recv, size_t count,
                    convene_type type, convene_op op, int root, convene_request **request);
int convene_iallreduce(convene_comm *comm, const void *send, void *recv, size_t count,
                       convene_type type, convene_op op, convene_request **request);
int convene_ireduce_scatter(convene_comm *comm, const void *send, void *recv, size_t count,
                            convene_type type, convene_op op, convene_request **request);
int convene_ireduce_scatterv(convene_comm *comm, const void *send, void *recv, const size_t *counts,
                             convene_type type, convene_op op, convene_request **request);
int convene_iscan(convene_comm *comm, const void *send, void *recv, size_t count, convene_type type,
                  convene_op op, const void *initial, void *total, convene_request **request);
int convene_iexscan(convene_comm *comm, const void *send, void *recv, size_t count,
                    convene_type type, convene_op op, const void *initial, void *total,
                    convene_request **request);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#include <convene/value.h>

#endif
