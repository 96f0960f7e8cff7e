/* Collectives written on sends and receives: the textbook's, and your own.
 *
 * The run option `algorithm`, as in "allreduce=ring", makes a program's blocking calls use one. */
#ifndef CONVENE_ALGORITHM_H
#define CONVENE_ALGORITHM_H

#include <convene.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* One rank's part in a collective. The ranks are known to agree, and the arguments to be sound. */
typedef struct convene_call {
    convene_comm *comm; /* its messages never meet the program's, whatever their tags */
    int rank, size;
    int root; /* 0 where there is none */
    /* As in the native call, but always apart from each other. A bcast has only `recv`. */
    const void *send;
    void *recv;
    size_t count;
    convene_type type;
    convene_op op; /* for convene_combine(); assume that it is associative */
    int parameter; /* the K of "NAME:K" */
    struct convene_scratch_list *scratch;
} convene_call;

typedef struct convene_algorithm {
    /* "barrier", "bcast", "gather", "scatter", "allgather", "alltoall", "reduce", "allreduce" or
     * "scan" */
    const char *collective;
    const char *name; /* letters, digits, '-' and '_' */
    /* Runs on every rank, and returns CONVENE_OK or an error. */
    int (*run)(const convene_call *call);
    int parameter;   /* the default K, above 0; or 0 if it takes none */
    bool reorders;   /* it combines out of rank order, so only a commutative operator may use it */
    bool cuts_block; /* it sends a block in pieces, so it is best shown on many elements */
} convene_algorithm;

/* Lets this process's later runs choose `algorithm`, which must stay in place. */
int convene_algorithm_register(const convene_algorithm *algorithm);

/* The textbook's algorithms and then the registered ones, in turn; NULL past the last. */
const convene_algorithm *convene_algorithm_at(size_t index);

/* Compares `algorithm` with the built-in collective on 1 to `most_ranks` ranks, over roots, counts,
 * types and operators, under so many seeded `schedules`; ten try every combination of those. It
 * need not be registered. An error's message gives the first case that failed, and what went wrong.
 */
int convene_algorithm_check(const convene_algorithm *algorithm, int most_ranks, int schedules);

/* Room for `count` elements, which lasts until the algorithm returns. Without memory it gives NULL
 * and sets the message for CONVENE_ERR_NO_MEMORY. */
void *convene_scratch(const convene_call *call, size_t count);

/* The address of element `index` of a buffer. */
void *convene_element(const convene_call *call, const void *buffer, size_t index);

/* Copies `count` elements. The two ranges may overlap. */
void convene_copy(const convene_call *call, void *to, const void *from, size_t count);

/* Returns from the calling function if `call` fails. */
#define CONVENE_TRY(call)            \
    do {                             \
        int convene_error_ = (call); \
        if (convene_error_)          \
            return convene_error_;   \
    } while (0)

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
