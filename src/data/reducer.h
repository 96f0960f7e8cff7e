/* An operator bound to a type: a built-in kernel or a user's function. */
#ifndef CONVENE_DATA_REDUCER_H
#define CONVENE_DATA_REDUCER_H

#include "data/kernels.h"
#include "data/view.h"

struct reducer {
    reduction_kernel *kernel; /* a built-in operator, on a dense layout; or NULL for a user's */
    /* A user's operator: updates `target` from `other`, `count` elements of the call's layout. */
    void (*update)(void *target, const void *other, size_t count, void *context);
    void *context;
    uint32_t identity;    /* what ranks compare: the builtin_operator, or OPERATOR_END and above */
    bool commutes;        /* a user's operator that was declared commutative */
    bool target_is_right; /* MPI's functions overwrite their right operand, native ones the left */
};

/* Its kernel is NULL if the operator does not apply to the type. */
static inline struct reducer builtin_reducer(convene_type type, enum builtin_operator op)
{
    return (struct reducer){.kernel = reduction_kernels[best_isa][type][op], .identity = op};
}

/* Sets out = left op right, where all three have the count and layout of `out`. A user's operator
 * needs `out` apart from the operand that it does not overwrite. */
static ALWAYS_INLINE void reducer_apply(const struct reducer *reducer, struct view out,
                                        const void *left, const void *right)
{
    if (likely(reducer->kernel)) {
        reducer->kernel(out.base, left, right, out.count);
        return;
    }
    struct view target = out;
    target.base = (char *)(reducer->target_is_right ? right : left);
    if (target.base != out.base)
        view_copy(out, target, 0, view_bytes(out));
    reducer->update(out.base, reducer->target_is_right ? left : right, out.count, reducer->context);
}

#endif
