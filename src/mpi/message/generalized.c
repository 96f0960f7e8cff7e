/* Generalized requests: operations that the program carries out itself. */
#include "mpi/binding.h"
#include "mpi/request.h"
#include "mpi/status.h"

struct generalized {
    struct mpi_request request;
    struct operation operation;
    MPI_Request handle;
    MPI_Grequest_query_function *query_fn;
    MPI_Grequest_free_function *free_fn;
    MPI_Grequest_cancel_function *cancel_fn;
    void *extra_state;
    bool is_freed; /* the handle lives on for MPI_Grequest_complete */
};
FITS_REQUEST(struct generalized);

static int explain(const char *function, int error)
{
    return error ? fail(error, "a generalized request's %s function returned %d", function, error)
                 : MPI_SUCCESS;
}

static int query(struct mpi_rank *self, struct mpi_request *request, MPI_Status *status)
{
    const struct generalized *generalized = (struct generalized *)request;
    MPI_Status ignored = {0};
    TRY(from_core(operation_result(request->operation)));
    status = status == MPI_STATUS_IGNORE ? &ignored : status;
    status_fill(status, MPI_ANY_SOURCE, MPI_ANY_TAG, 0);
    struct suspended_call suspended = mpi_suspend(self);
    int error = generalized->query_fn ? generalized->query_fn(generalized->extra_state, status)
                                      : MPI_SUCCESS;
    mpi_resume(self, suspended);
    return explain("query", error);
}

int generalized_cancel(struct mpi_rank *self, struct mpi_request *request)
{
    struct generalized copy = *(struct generalized *)request;
    struct suspended_call suspended = mpi_suspend(self);
    int error =
        copy.cancel_fn ? copy.cancel_fn(copy.extra_state, copy.operation.done) : MPI_SUCCESS;
    mpi_resume(self, suspended);
    return explain("cancel", error);
}

int generalized_free(struct mpi_rank *self, struct mpi_request *request)
{
    struct generalized *generalized = (struct generalized *)request;
    generalized->is_freed = true;
    if (!generalized->operation.done)
        return MPI_SUCCESS;
    MPI_Grequest_free_function *free_fn =
        generalized->operation.error ? NULL : generalized->free_fn;
    void *extra_state = generalized->extra_state;
    handle_destroy(&self->handles, generalized->handle);
    mpi_request_recycle(self, request);
    struct suspended_call suspended = mpi_suspend(self);
    int error = free_fn ? free_fn(extra_state) : MPI_SUCCESS;
    mpi_resume(self, suspended);
    return explain("free", error);
}

/* The thread that would have completed it may be the one on which the rank has died. */
static void step(struct operation *operation)
{
    if (member_is_dead(operation->comm->team, operation->comm->index))
        operation_finish(operation, fail_as_barred(operation->comm));
}

MPI_FUNCTION(Grequest_start, (MPI_Grequest_query_function *, query_fn),
             (MPI_Grequest_free_function *, free_fn), (MPI_Grequest_cancel_function *, cancel_fn),
             (void *, extra_state), (MPI_Request *, request))
{
    static const struct request_kind kind = {.outcome = query, .is_generalized = true};
    static const struct operation_kind by_program = {.step = step};
    struct mpi_request *made;
    TRY(mpi_request_create(self, &kind, &self->comm_self, request, &made));
    struct generalized *generalized = (struct generalized *)made;
    *generalized = (struct generalized){*made,     .handle = *request, query_fn, free_fn,
                                        cancel_fn, extra_state,        false};
    made->operation = &generalized->operation;
    operation_begin(made->operation, &by_program, self->comm_self.core, -1);
    return MPI_SUCCESS;
}

MPI_FUNCTION(Grequest_complete, (MPI_Request, request))
{
    struct mpi_request *found;
    TRY(mpi_request_find(self, request, &found));
    if (!found->kind->is_generalized)
        return fail(MPI_ERR_REQUEST, "the request is not a generalized one");
    if (found->operation->done)
        return fail(MPI_ERR_REQUEST, "the request is complete already");
    operation_finish(found->operation, CONVENE_OK);
    rank_wake(self->core);
    return ((struct generalized *)found)->is_freed ? generalized_free(self, found) : MPI_SUCCESS;
}
