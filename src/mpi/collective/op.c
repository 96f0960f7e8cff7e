#include "mpi/op.h"

#include <limits.h>

#include "mpi/binding.h"

struct mpi_op {
    MPI_User_function *function;
    MPI_User_function_c *large_function;
    bool commutes; /* the engines keep the order of ranks all the same */
};

static void discard(struct mpi_rank *self, void *op)
{
    (void)self;
    free(op);
}

static const struct handle_kind op_kind = {"operator", "MPI_OP_NULL", MPI_OP_NULL, MPI_ERR_OP,
                                           .discard = discard};

static bool is_one_sided(MPI_Op op)
{
    return op == MPI_REPLACE || op == MPI_NO_OP;
}

static int find(struct mpi_rank *self, MPI_Op handle, struct mpi_op **op)
{
    *op = handle_object(&self->handles, &op_kind, handle);
    return *op ? MPI_SUCCESS : handle_error(&self->handles, &op_kind, handle);
}

/* The rank stays entered, since an engine is in the middle of a step. */
static void call_user(void *target, const void *other, size_t count, void *context)
{
    const struct user_operator *user = context;
    struct mpi_thread before = mpi_thread;
    mpi_thread.in_operator = true;
    for (size_t done = 0; done < count; done += INT_MAX) {
        MPI_Datatype datatype = user->datatype;
        MPI_Count part = (MPI_Count)min_size(count - done, INT_MAX);
        ptrdiff_t offset = (ptrdiff_t)done * user->extent;
        void *in = address_at(other, offset), *inout = address_at(target, offset);
        if (user->function)
            user->function(in, inout, &(int){(int)part}, &datatype);
        else
            user->large_function(in, inout, &part, &datatype);
    }
    mpi_thread = before;
}

int mpi_user_reducer(struct mpi_rank *self, MPI_Op op, const struct datatype *type,
                     struct reducer *reducer, struct user_operator *user)
{
    enum builtin_operator builtin = mpi_builtin_operator(op);
    if (builtin)
        return fail(MPI_ERR_OP, "MPI_%s does not apply to %s", operator_name(builtin),
                    datatype_name(type));
    if (is_one_sided(op))
        return fail(MPI_ERR_OP, "MPI_REPLACE and MPI_NO_OP are only for one-sided calls");
    struct mpi_op *found;
    TRY(find(self, op, &found));
    *user = (struct user_operator){found->function, found->large_function, type->handle,
                                   type->layout.extent};
    /* Each rank may have its own copy of the function, so their addresses cannot be compared. */
    *reducer = (struct reducer){.update = call_user,
                                .context = user,
                                .identity = OPERATOR_END,
                                .commutes = found->commutes,
                                .target_is_right = true};
    return MPI_SUCCESS;
}

static int create(struct mpi_rank *self, struct mpi_op model, MPI_Op *op)
{
    if (!model.function && !model.large_function)
        return fail(MPI_ERR_ARG, "the function is NULL");
    TRY(need(op));
    void *handle;
    struct mpi_op *made = handle_allocate(&self->handles, &op_kind, sizeof *made, &handle);
    if (!made)
        return MPI_ERR_NO_MEM;
    *made = model;
    return give(op, handle);
}

MPI_FUNCTION(Op_create, (MPI_User_function *, function), (int, commute), (MPI_Op *, op))
{
    return create(self, (struct mpi_op){.function = function, .commutes = commute}, op);
}

MPI_FUNCTION(Op_create_c, (MPI_User_function_c *, function), (int, commute), (MPI_Op *, op))
{
    return create(self, (struct mpi_op){.large_function = function, .commutes = commute}, op);
}

MPI_FUNCTION(Op_commutative, (MPI_Op, op), (int *, commute))
{
    struct mpi_op *found;
    if (mpi_builtin_operator(op) || is_one_sided(op))
        return give(commute, !is_one_sided(op));
    TRY(find(self, op, &found));
    return give(commute, found->commutes);
}

MPI_FUNCTION(Op_free, (MPI_Op *, op))
{
    struct mpi_op *found;
    TRY(need(op));
    if (mpi_builtin_operator(*op) || is_one_sided(*op))
        return fail(MPI_ERR_OP, "a predefined operator cannot be freed");
    TRY(find(self, *op, &found));
    handle_destroy(&self->handles, *op);
    free(found);
    return give(op, MPI_OP_NULL);
}

MPI_CONVERSIONS(Op, MPI_Op);
