/* Whether the ranks in a round made the same call, and the words for it if not. */
#ifndef CONVENE_COLL_AGREEMENT_H
#define CONVENE_COLL_AGREEMENT_H

#include <stdio.h>

#include "coll/engine.h"

static inline bool same_call(const struct signature *a, const struct signature *b)
{
    return a->bytes == b->bytes && a->root == b->root && a->op == b->op && a->kind == b->kind &&
           a->traits == b->traits && !(a->traits & TRAIT_REFUSED) &&
           signatures_agree(a->type, b->type);
}

/* For a round that all have posted. Every member that asks gets the same answer. The slot of member
 * `self`, which may be -1, is known to hold `own`. */
static inline bool all_agree(struct ring *ring, int members, uint64_t round, int self,
                             const struct signature *own)
{
    const struct signature *model = self == 0 ? own : &ring_slot(ring, 0, round)->signature;
    if (unlikely(model->traits & TRAIT_REFUSED))
        return false;
    for (int member = 1; member < members; member++) {
        const struct signature *signature =
            member == self ? own : &ring_slot(ring, member, round)->signature;
        if (unlikely(!same_call(model, signature)))
            return false;
        if (model->type == SIGNATURE_ANY)
            model = signature;
    }
    return true;
}

/* Says how the members that have posted the round differ, and returns the error. */
COLD int fail_disagreement(const struct team *team, uint64_t round);

/* What two calls disagree on, as in "the root", or NULL. */
const char *signature_difference(const struct signature *a, const struct signature *b);

/* Writes a call as in "bcast with count 4 of INT32, root 0". */
void signature_print(FILE *text, const struct signature *signature);

bool has_posted(const struct team *team, int member, uint64_t round);

/* In an intercommunicator, where signatures leave the root out. */
int check_roots_between_groups(const struct collective *collective);

/* Checks a round that every member has left, in case all left too early to see a disagreement. */
int audit_round(struct team *team, uint64_t round);

/* Checks the last rounds of a team whose members have all departed, and that all made them. */
int audit_team(struct team *team);

#endif
