/* Reduction operators. */
#ifndef CONVENE_MPI_OP_H
#define CONVENE_MPI_OP_H

#include "data/reducer.h"
#include "mpi/datatype/datatype.h"
#include "mpi/rank.h"

/* OPERATOR_NONE for anything but a predefined operator that reduces. */
static inline enum builtin_operator mpi_builtin_operator(MPI_Op op)
{
    static const uint8_t by_handle[] = {
        [0x01] = OPERATOR_SUM,  [0x02] = OPERATOR_MIN,    [0x03] = OPERATOR_MAX,
        [0x04] = OPERATOR_PROD, [0x08] = OPERATOR_BAND,   [0x09] = OPERATOR_BOR,
        [0x0a] = OPERATOR_BXOR, [0x10] = OPERATOR_LAND,   [0x11] = OPERATOR_LOR,
        [0x12] = OPERATOR_LXOR, [0x18] = OPERATOR_MINLOC, [0x19] = OPERATOR_MAXLOC,
    };
    uintptr_t index = (uintptr_t)op - (uintptr_t)MPI_OP_NULL;
    return index < array_length(by_handle) ? by_handle[index] : OPERATOR_NONE;
}

/* A user's operator, bound to a datatype. */
struct user_operator {
    MPI_User_function *function; /* or NULL if it takes large counts */
    MPI_User_function_c *large_function;
    MPI_Datatype datatype;
    ptrdiff_t extent;
};

int mpi_user_reducer(struct mpi_rank *self, MPI_Op op, const struct datatype *type,
                     struct reducer *reducer, struct user_operator *user);

/* Binds an operator to a type, and gives the layout that it reduces. The reducer of a user's
 * operator points at `user`. */
static ALWAYS_INLINE int mpi_reducer_find(struct mpi_rank *self, MPI_Op op,
                                          const struct datatype *type, struct reducer *reducer,
                                          struct user_operator *user, const struct layout **layout)
{
    enum builtin_operator builtin = mpi_builtin_operator(op);
    if (likely(datatype_allows(type, builtin))) {
        reducer->kernel = builtin_reducer(type->basic, builtin).kernel;
        if (!reducer->kernel) /* MPI allows only operators that there is a kernel for */
            __builtin_unreachable();
        reducer->update = NULL;
        reducer->identity = builtin;
        reducer->commutes = reducer->target_is_right = false;
        *layout = &basic_layouts[type->basic];
        return MPI_SUCCESS;
    }
    *layout = &type->layout;
    return mpi_user_reducer(self, op, type, reducer, user);
}

#endif
