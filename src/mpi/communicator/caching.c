/* The attributes and error handlers of communicators. */
#include <limits.h>

#include "mpi/binding.h"
#include "mpi/comm.h"
#include "mpi/error_codes.h"

/* NULL if the key is not a predefined one. */
static const int *predefined_attribute(struct mpi_rank *self, int keyval)
{
    static const int highest_tag = INT_MAX, everyone = MPI_ANY_SOURCE, nobody = MPI_PROC_NULL,
                     yes = 1, first_program = 0;
    switch (keyval) {
    case MPI_TAG_UB:
        return &highest_tag;
    case MPI_IO:
        return &everyone;
    case MPI_HOST:
        return &nobody;
    case MPI_WTIME_IS_GLOBAL:
    case MPIX_FT:
        return &yes;
    case MPI_APPNUM:
        return &first_program;
    case MPI_UNIVERSE_SIZE:
        return &self->comm_world.size;
    case MPI_LASTUSEDCODE:
        return error_codes_last_used(self);
    default:
        return NULL;
    }
}

MPI_FUNCTION(Comm_create_keyval, (MPI_Comm_copy_attr_function *, copy_fn),
             (MPI_Comm_delete_attr_function *, delete_fn), (int *, keyval), (void *, extra_state))
{
    return mpi_keyval_create(self, &mpi_comm_kind, (attribute_copier *)copy_fn,
                             (attribute_deleter *)delete_fn, keyval, extra_state);
}

MPI_FUNCTION(Comm_free_keyval, (int *, keyval))
{
    return mpi_keyval_free(self, &mpi_comm_kind, keyval);
}

MPI_FUNCTION(Comm_set_attr, (MPI_Comm, comm), (int, keyval), (void *, value))
{
    struct mpi_comm *found;
    TRY(mpi_comm_find(self, comm, &found));
    return mpi_attribute_set(self, &found->object, keyval, value);
}

MPI_FUNCTION(Comm_get_attr, (MPI_Comm, comm), (int, keyval), (void *, value), (int *, answer))
{
    struct mpi_comm *found;
    TRY(mpi_comm_find(self, comm, &found));
    const int *predefined = predefined_attribute(self, keyval);
    if (!predefined)
        return mpi_attribute_get(self, &found->object, keyval, value, answer);
    TRY(need(value));
    memcpy(value, &predefined, sizeof predefined);
    return give(answer, true);
}

MPI_FUNCTION(Comm_delete_attr, (MPI_Comm, comm), (int, keyval))
{
    struct mpi_comm *found;
    TRY(mpi_comm_find(self, comm, &found));
    return mpi_attribute_delete(self, &found->object, keyval);
}

/* MPI-1's names for the above */

MPI_FUNCTION(Keyval_create, (MPI_Copy_function *, copy_fn), (MPI_Delete_function *, delete_fn),
             (int *, keyval), (void *, extra_state))
{
    return Comm_create_keyval_body(self, copy_fn, delete_fn, keyval, extra_state);
}

MPI_FUNCTION(Keyval_free, (int *, keyval))
{
    return Comm_free_keyval_body(self, keyval);
}

MPI_FUNCTION(Attr_put, (MPI_Comm, comm), (int, keyval), (void *, value))
{
    return Comm_set_attr_body(self, comm, keyval, value);
}

MPI_FUNCTION(Attr_get, (MPI_Comm, comm), (int, keyval), (void *, value), (int *, answer))
{
    return Comm_get_attr_body(self, comm, keyval, value, answer);
}

MPI_FUNCTION(Attr_delete, (MPI_Comm, comm), (int, keyval))
{
    return Comm_delete_attr_body(self, comm, keyval);
}

/* Error handlers */

MPI_FUNCTION(Comm_create_errhandler, (MPI_Comm_errhandler_function *, function),
             (MPI_Errhandler *, errhandler))
{
    return mpi_errhandler_create(self, &mpi_comm_kind, (error_function *)function, errhandler);
}

MPI_FUNCTION(Comm_set_errhandler, (MPI_Comm, comm), (MPI_Errhandler, errhandler))
{
    struct mpi_comm *found;
    TRY(mpi_comm_find(self, comm, &found));
    return mpi_errhandler_set(self, &found->object, errhandler);
}

MPI_FUNCTION(Comm_get_errhandler, (MPI_Comm, comm), (MPI_Errhandler *, errhandler))
{
    struct mpi_comm *found;
    TRY(mpi_comm_find(self, comm, &found));
    return mpi_errhandler_get(self, &found->object, errhandler);
}

MPI_FUNCTION(Comm_call_errhandler, (MPI_Comm, comm), (int, code))
{
    struct mpi_comm *found;
    TRY(mpi_comm_find(self, comm, &found));
    return mpi_errhandler_call(self, &found->object, code);
}
