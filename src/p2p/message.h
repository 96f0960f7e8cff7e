/* Messages that live on the heap: a copy of a small one, or a transfer that stands for a large one.
 *
 * A transfer points at the sender's buffer. Once it is matched, both ends copy chunks straight into
 * the receiver's, from opposite ends so that each tends to meet the same lines every time. Until
 * then the sender may withdraw it; both hold a reference, so neither waits for the other to let go.
 */
#ifndef CONVENE_P2P_MESSAGE_H
#define CONVENE_P2P_MESSAGE_H

#include "data/view.h"
#include "p2p/match.h"
#include "team/rank.h"

struct envelope {
    struct match_key key;
    size_t bytes;
    uint32_t signature;
};

struct message {
    struct match_entry entry;
    size_t bytes;
    uint32_t signature;
    struct transfer *transfer; /* the one it is part of; NULL if its data follows it in memory */
    struct rank *held_back;    /* a sender that waits for it to leave the overflow, or NULL */
};

enum transfer_state {
    TRANSFER_OFFERED,
    TRANSFER_CLAIMED, /* by a matched probe; only a revocation can withdraw it now */
    TRANSFER_WITHDRAWN,
    TRANSFER_MATCHED,
    TRANSFER_COPYING,
    TRANSFER_DONE
};

struct transfer {
    /* All that changes hands during the copy is in this one line. */
    _Alignas(CACHE_LINE) flag state;
    _Atomic unsigned chunks_claimed, chunks_copied;
    _Atomic int references;
    struct transfer_end {
        char *base;
        const struct layout *layout;
    } from, to;
    size_t bytes; /* this and `to` are published by TRANSFER_COPYING */

    struct rank *sender, *receiver;
    struct call origin; /* of the send */
    struct message message;
};

static inline struct envelope message_envelope(const struct message *message)
{
    return (struct envelope){message->entry.key, message->bytes, message->signature};
}

static inline struct view message_data(const struct message *copy)
{
    return view_of_bytes(copy + 1, copy->bytes);
}

/* Both give NULL without memory. A transfer is taken from `*spare` if its receiver has let go. */
struct message *message_copy(struct envelope envelope, struct view data);
struct transfer *transfer_create(struct transfer **spare, struct envelope envelope,
                                 struct view data, struct rank *sender, struct rank *receiver);

/* Lets go of the sender's interest in it, by keeping it as the spare. */
void transfer_retire(struct transfer **spare, struct transfer *transfer);

/* Starts fetching a transfer's lines all at once, rather than one after another. */
static inline void transfer_prefetch(const struct transfer *transfer)
{
    prefetch_to_write(transfer);
    __builtin_prefetch(&transfer->message);
    __builtin_prefetch(&transfer->message.transfer);
}

/* Lets go of the receiver's interest in either kind. */
void message_free(struct message *message);
void transfer_release(struct transfer *transfer);

/* Of these two, whichever comes first succeeds. Matching twice is harmless. */
bool transfer_withdraw(struct transfer *transfer);
bool message_match(struct message *message);

/* The same in two steps, between which transfer_revoke() can still come first. */
bool message_begin_match(struct message *message);
bool message_end_match(struct message *message);
bool transfer_revoke(struct transfer *transfer);

/* Called by the receiver of a matched transfer. It copies until no chunk is unclaimed, but first
 * helps with its own `outgoing` one, if any: where two ranks swap, each then reads its own cache.
 */
void transfer_accept(struct transfer *transfer, struct view to, size_t bytes,
                     struct transfer *outgoing);

/* Called by the sender. If the copy is under way, it copies until no chunk is unclaimed. */
void transfer_help(struct transfer *transfer);

#endif
