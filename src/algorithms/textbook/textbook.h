/* The textbook's algorithms, and the few steps that several of them share.
 *
 * They use the public API alone. In their comments P is the number of ranks and log is to base 2.
 * In one round a rank can send one message and receive one. */
#ifndef CONVENE_ALGORITHMS_TEXTBOOK_H
#define CONVENE_ALGORITHMS_TEXTBOOK_H

#include <convene/algorithm.h>

/* A collective's first algorithm is the one that a virtual clock uses unless told otherwise, so it
 * must keep the order of operands. */
/* clang-format off */
#define FOR_EACH_TEXTBOOK_ALGORITHM(X)                                        \
    X(barrier_dissemination) X(barrier_central)                               \
    X(bcast_binomial) X(bcast_linear) X(bcast_kary) X(bcast_lame)             \
    X(bcast_optimal) X(bcast_chain) X(bcast_scatter_allgather)                \
    X(gather_binomial) X(gather_linear)                                       \
    X(scatter_binomial) X(scatter_linear)                                     \
    X(allgather_bruck) X(allgather_ring) X(allgather_recursive_doubling)      \
    X(alltoall_pairwise) X(alltoall_bruck)                                    \
    X(reduce_binomial) X(reduce_linear)                                       \
    X(allreduce_recursive_doubling) X(allreduce_reduce_bcast)                 \
    X(allreduce_ring) X(allreduce_rabenseifner)                               \
    X(scan_doubling) X(scan_linear) X(scan_hypercube)
/* clang-format on */

#define DECLARE_ALGORITHM(name) extern const convene_algorithm name;
FOR_EACH_TEXTBOOK_ALGORITHM(DECLARE_ALGORITHM)

/* Messages between two ranks arrive in order, so one tag is enough. */
enum { TAG = 0 };

/* Rings */

/* The rank that is `steps` after `rank`, or before it if they are negative. */
static inline int around(const convene_call *call, int rank, int steps)
{
    return (rank + steps % call->size + call->size) % call->size;
}

/* A rank's number when the root is counted as 0. around(call, call->root, number) undoes it. */
static inline int number_from_root(const convene_call *call)
{
    return around(call, call->rank, -call->root);
}

/* Blocks and pieces */

static inline size_t blocks(const convene_call *call, int count)
{
    return (size_t)count * call->count;
}

static inline void *block(const convene_call *call, const void *buffer, int index)
{
    return convene_element(call, buffer, blocks(call, index));
}

/* Some consecutive elements of `call->recv`. */
struct piece {
    void *start;
    size_t count;
};

/* Pieces `first` to `end` - 1, when `total` elements are cut into `parts` nearly equal ones. */
struct piece pieces(const convene_call *call, size_t total, int parts, int first, int end);

/* Rank r starts with piece r + `shift` of the `total` elements in `call->recv`; all end with all.
 * See allgather_ring.c. */
int pass_pieces_around(const convene_call *call, size_t total, int shift);

/* Combines this rank's elements with those from `peer`, the lower rank's on the left. The result
 * is in `mine`, and `theirs` is spoilt. */
int combine_in_order(const convene_call *call, void *mine, void *theirs, size_t count, int peer);

/* Binomial trees that keep rank order, for any root */

/* The ranks whose numbers differ only below some bit. One of them, the leader, acts for all. */
struct group {
    int first, count; /* cut off at the last rank, so possibly empty */
    int leader;       /* the root if it is among them, and otherwise the first */
};

/* The group of `width` ranks, a power of two, that `rank` is or would be in. */
struct group group_of(const convene_call *call, int rank, int width);

/* The width of the two groups into which all the ranks first split; 0 if there is one rank. */
int half_width(const convene_call *call);

/* The widest group that this rank leads. */
struct group group_led(const convene_call *call);

/* 3-2 elimination, which leaves a power of two of ranks; see elimination.c */

struct survivors {
    int count;
    int self;        /* this rank's number among them, or that of the one that stands in for it */
    bool eliminated; /* rank - 1 stands in for it */
    bool stands_in;  /* for rank + 1 */
};

struct survivors survivors_of(const convene_call *call);

/* The rank of a survivor, and the size for one past the last. */
int survivor_rank(const convene_call *call, int survivor);

/* An allreduce in which only the survivors run `reduce`, on `call->recv`, with a spare vector. */
int allreduce_by_survivors(const convene_call *call,
                           int (*reduce)(const convene_call *, struct survivors, void *spare));

#endif
