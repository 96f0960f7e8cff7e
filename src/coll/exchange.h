/* The exchange engine: bcast, gather, scatter, allgather, alltoall and the neighbour forms. They
 * differ only in who sends to whom, and in whether a buffer has one block or one for each peer. */
#ifndef CONVENE_COLL_EXCHANGE_H
#define CONVENE_COLL_EXCHANGE_H

#include "coll/engine.h"

struct pattern {
    bool from_root, to_root;
    bool sends_many, receives_many;
    bool sparse; /* along the call's `neighbours` */
};

static const struct pattern patterns[] = {
    [COLL_BCAST] = {.from_root = true},
    [COLL_GATHER] = {.to_root = true, .receives_many = true},
    [COLL_SCATTER] = {.from_root = true, .sends_many = true},
    [COLL_ALLGATHER] = {.receives_many = true},
    [COLL_ALLTOALL] = {.sends_many = true, .receives_many = true},
    [COLL_NEIGHBOR_ALLGATHER] = {.receives_many = true, .sparse = true},
    [COLL_NEIGHBOR_ALLTOALL] = {.sends_many = true, .receives_many = true, .sparse = true},
};

/* Whether a block goes from `sender` to `receiver`, in a pattern that is not sparse. */
static inline bool pattern_joins(const struct pattern *pattern, int root, int sender, int receiver)
{
    return (!pattern->from_root || sender == root) && (!pattern->to_root || receiver == root);
}

static ALWAYS_INLINE struct view block_of(const struct blocks *blocks, bool has_many, int index)
{
    return has_many ? blocks_at(blocks, index) : blocks->view;
}

static ALWAYS_INLINE uint32_t whole_signature(struct view view)
{
    return view_signature(view, view_bytes(view));
}

/* True of a rank's block for itself in a call that is in place. */
static ALWAYS_INLINE bool same_place(struct view a, struct view b)
{
    return a.base == b.base && a.layout == b.layout;
}

static ALWAYS_INLINE bool blocks_agree(struct view sent, struct view received)
{
    return view_bytes(sent) == view_bytes(received) &&
           signatures_agree(whole_signature(sent), whole_signature(received));
}

COLD int fail_blocks_differ(const struct collective *collective, int sender, struct view sent,
                            int receiver, struct view received);

/* The shared path, in exchange_shared.c. */
int exchange_check(struct collective *collective);
void exchange_work(struct collective *collective, struct share share);

/* The short cut for small v and w forms, in exchange_parcel.c. The size is 0 if it does not apply.
 */
size_t parcel_size(const struct collective *collective);
void parcel_pack(const struct collective *collective, char *to);
bool parcels_suffice(const struct collective *collective);
void parcels_unpack(const struct collective *collective);

#endif
