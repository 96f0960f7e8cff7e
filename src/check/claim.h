/* A claim is an access to memory that its owner has opened to other ranks. In a strict job no two
 * may conflict, unless one has ended and the rank that makes the other can have heard of that.
 *
 * Errors here are CONVENE_ERR_MISUSE. */
#ifndef CONVENE_CHECK_CLAIM_H
#define CONVENE_CHECK_CLAIM_H

#include "check/loan.h"

enum access_kind {
    ACCESS_READS,
    ACCESS_WRITES,
    ACCESS_READS_ATOMICALLY,
    ACCESS_UPDATES_ATOMICALLY
};

struct claim {
    struct list at_owner;
    struct rank *owner, *maker;
    struct call call;
    enum access_kind kind;
    uint32_t unit;        /* atomic accesses go together only if they agree on this */
    const void *exposure; /* unless NULL, the claim lasts until its owner closes this */
    struct footprint footprint;
    bool is_sealed; /* `hash` is of what the bytes held after the access */
    uint64_t hash;
    uint64_t ended; /* see check/order.h; 0 until its maker lets go */

    /* Its maker's, until that lets go. */
    struct list at_maker;
    struct loan *loan;      /* of the maker's own buffers; may be NULL */
    struct claim **request; /* what points to it from a request; may be NULL */
};

/* The claims on one rank's memory, which it owns. */
struct claims {
    pthread_mutex_t lock;
    struct list pending, ended; /* oldest first */
    int ended_count;
    int windows; /* the rank's own count; while it is 0, no other rank can make a claim */
};

void claims_init(struct claims *claims);
void claims_destroy(struct claims *claims);

/* For the maker's present call, on the first `bytes` of `data`. NULL without memory. */
struct claim *claim_create(struct rank *maker, struct rank *owner, enum access_kind kind,
                           struct view data, size_t bytes);

/* Hands it to its owner, unless it conflicts. */
int claim_stake(struct claim *claim);

/* Frees one whose access will not be made, staked or not. */
void claim_withdraw(struct claim *claim);

/* Once the access has been made. From then on nothing else may change the bytes. */
void claim_seal(struct claim *claim);

/* Says that the owner has stored to the bytes without waiting for the access, or it for the store.
 */
int claim_fail_on_store(const struct claim *claim);

/* Its maker lets go of it. Either of these fails if the bytes have changed meanwhile. */
int claim_end(struct claim *claim);
int claims_close(struct rank *owner, const void *exposure);

/* For the buffers of one of the rank's own calls, which may lie in its windows. */
int claims_admit(struct rank *rank, const struct usage *usage);

#endif
