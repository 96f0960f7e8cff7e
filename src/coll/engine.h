/* What an engine supplies to the round protocol in round.c. No step of an engine waits.
 *
 * Data moves in one of two ways, chosen from the signature so that ranks who agree choose alike.
 *
 * Staged: each rank copies its little data into its slot, and collects its result from the slots of
 * others. Nobody touches another's buffers, so a rank can leave as soon as it has its result.
 *
 * Shared: each rank posts a pointer to its arguments. Once all have posted and agree, the work is
 * cut into shares that any rank can do, copying once from buffer to buffer. All leave together. */
#ifndef CONVENE_COLL_ENGINE_H
#define CONVENE_COLL_ENGINE_H

#include "coll/collective.h"

/* In a signature. */
enum {
    TRAIT_REFUSED = 1 << 0,   /* then `root` is the error, and the staged data its message */
    TRAIT_IRREGULAR = 1 << 1, /* the signature is not the whole story, so the engine checks */
    TRAIT_IN_PLACE = 1 << 2,  /* only where all ranks must agree on it */
    TRAIT_INITIAL = 1 << 3,
    TRAIT_GAPS = 1 << 4,        /* a reduction of elements that are not dense */
    TRAIT_NONBLOCKING = 1 << 5, /* under MPI, where the two forms never match */
    TRAIT_SUBSTITUTED = 1 << 6, /* an algorithm will move the data; see substitute.h */
};

/* A round stages at most this much, even if the team has room for more. */
enum { MOST_STAGED_BYTES = 16384 };

struct share {
    int index, count;
};

/* Any step but `plan` may be NULL if the engine has no use for it. */
struct engine {
    /* Fills in the signature and the choice of path. An error makes this rank refuse the call. */
    int (*plan)(struct collective *collective);

    void (*stage)(const struct collective *collective, char *to);
    void (*collect)(struct collective *collective);

    /* An irregular call may stage data as well as post its arguments, at `posting.send`. This says,
     * alike on all ranks, whether what they staged is enough to collect from. */
    bool (*staging_suffices)(const struct collective *collective);

    /* Compares all ranks' arguments in an irregular call, and may correct `work_bytes`. */
    int (*check)(struct collective *collective);
    void (*work)(struct collective *collective, struct share share);

    /* On each rank, after a round that succeeded. */
    int (*finish)(struct collective *collective);
};

extern const struct engine barrier_engine, exchange_engine, fold_engine, split_engine;
extern const struct engine *const engines[]; /* by kind */

static inline const struct convene_comm *comm_of(const struct collective *collective)
{
    return collective->operation.comm;
}

static inline struct slot *slot_of(const struct collective *collective, int member)
{
    return ring_slot(comm_of(collective)->ring, member, collective->round);
}

/* In a staged round: the `bytes` that `member` staged. */
static inline const char *staged_by(const struct collective *collective, int member, size_t bytes)
{
    return slot_data(slot_of(collective, member), bytes);
}

/* In a shared round, or for this rank itself. */
static inline const struct posting *posting_of(const struct collective *collective, int member)
{
    return member == comm_of(collective)->index ? &collective->posting
                                                : &slot_of(collective, member)->posting;
}

static inline struct collective_call *call_of(const struct collective *collective, int member)
{
    return posting_of(collective, member)->call;
}

/* The members that `member` exchanges with. */
static inline struct range peers_of(const struct convene_comm *comm, int member)
{
    struct range peers = comm->peers;
    if (likely(!comm_is_inter(comm)) || !range_has(peers, member))
        return peers;
    return (struct range){peers.first ? 0 : peers.count, comm->size - peers.count};
}

/* A rank in the root's group of an intercommunicator, but not the root. It may have given no type
 * or operator, and another rank's operator is not for it to call, so it claims no work. */
static inline bool is_bystander(const struct collective *collective)
{
    return collective->call.root == ROOT_ELSEWHERE;
}

/* In a shared round: the root, even on a rank that was not told. */
static inline int root_of(const struct collective *collective)
{
    int root = collective->call.root;
    return root != ROOT_ELSEWHERE ? root
                                  : call_of(collective, comm_of(collective)->peers.first)->root;
}

/* Where a share starts, when `total` things are cut at multiples of `unit`. */
static inline size_t share_start(struct share share, size_t total, size_t unit)
{
    if (share.index >= share.count)
        return total;
    size_t units = total / unit, count = (size_t)share.count, index = (size_t)share.index;
    return (units / count * index + min_size(index, units % count)) * unit;
}

static inline size_t share_end(struct share share, size_t total, size_t unit)
{
    return share_start((struct share){share.index + 1, share.count}, total, unit);
}

#endif
