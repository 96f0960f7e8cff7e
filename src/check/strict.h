/* The instrument of a strict job: it lends each operation its buffers. The engines see to the rest,
 * by holding sends back and keeping ranks together in collectives. */
#ifndef CONVENE_CHECK_STRICT_H
#define CONVENE_CHECK_STRICT_H

#include "check/claim.h"
#include "check/order.h"

struct strict_rank {
    struct list ledger; /* see check/loan.h */
    struct claims claims;
    _Atomic uint64_t horizon; /* see check/order.h */

    /* Left by the present call, for its end. */
    char *refusal; /* of an operation, unless the program hears of it first */
    struct claim *unsealed;
};

struct strict {
    struct instrument instrument;
    struct order order;
    _Atomic bool has_ready_sends;
    int size;
    struct strict_rank ranks[];
};

/* Sets job->strict, if the job's options ask for it. */
int strict_attach(struct job *job);

static inline struct strict_rank *strict_of(const struct rank *rank)
{
    return &rank->job->strict->ranks[rank->id];
}

/* As loan_begin() for the rank's present call, but the buffers must be free of claims too. */
int strict_lend(struct rank *rank, struct usage usage, struct loan **loan);

#endif
