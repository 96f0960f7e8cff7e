/* Requests. Each kind is a structure that begins with a struct mpi_request. All have one size, so
 * that a rank reuses them from a single list. */
#ifndef CONVENE_MPI_REQUEST_H
#define CONVENE_MPI_REQUEST_H

#include "coll/collective.h"
#include "mpi/comm.h"
#include "mpi/datatype/datatype.h"

struct request_kind {
    /* For a persistent request: starts it, and sets its `operation`. */
    int (*start)(struct mpi_rank *self, struct mpi_request *request);
    /* Once the operation is done: fills the status, which may be MPI_STATUS_IGNORE, and returns the
     * error. A program that only peeks has it called again. */
    int (*outcome)(struct mpi_rank *self, struct mpi_request *request, MPI_Status *status);
    /* Frees what is particular to the kind. May be NULL. */
    void (*destroy)(struct mpi_request *request);
    bool is_send;        /* MPI_Finalize delivers it */
    bool is_collective;  /* it cannot be cancelled, nor freed until known to be done */
    bool is_generalized; /* the program completes it */
};

struct mpi_request {
    const struct request_kind *kind;
    struct operation *operation; /* NULL while it is inactive */
    struct mpi_comm *comm;
    const struct datatype *types[2]; /* kept alive; NULL where there are fewer */
    bool is_persistent;
    bool is_known_done; /* a peek has told the program so, and it is still active */
    union {
        struct list link; /* among the orphans */
        struct mpi_request *next_spare;
    };
};

/* A collective's is the largest. */
enum { REQUEST_BYTES = sizeof(struct collective) + 5 * (size_t)CACHE_LINE };
#define FITS_REQUEST(type) _Static_assert(sizeof(type) <= REQUEST_BYTES, "raise REQUEST_BYTES")

extern const struct handle_kind mpi_request_kind;

/* An inactive request without a handle, or NULL with a message for MPI_ERR_NO_MEM. */
static ALWAYS_INLINE struct mpi_request *
mpi_request_allocate(struct mpi_rank *self, const struct request_kind *kind, struct mpi_comm *comm)
{
    struct mpi_request *request = self->spare_requests;
    if (likely(request)) {
        self->spare_requests = request->next_spare;
    } else if (!(request = allocate_lines(REQUEST_BYTES))) {
        convene_set_error(MPI_ERR_NO_MEM, "no memory for a request");
        return NULL;
    }
    request->kind = kind;
    request->operation = NULL;
    request->comm = comm;
    request->types[0] = request->types[1] = NULL;
    request->is_persistent = request->is_known_done = false;
    mpi_comm_retain(comm);
    return request;
}

/* Frees an inactive request, once its handle is gone. */
static ALWAYS_INLINE void mpi_request_recycle(struct mpi_rank *self, struct mpi_request *request)
{
    if (request->kind->destroy)
        request->kind->destroy(request);
    for (int i = 0; i < 2 && unlikely(request->types[i]); i++)
        datatype_release(request->types[i]);
    mpi_comm_release(self, request->comm);
    request->next_spare = self->spare_requests;
    self->spare_requests = request;
}

/* An inactive request with a handle. The caller must go on to fill in the rest, without fail. */
static ALWAYS_INLINE int mpi_request_create(struct mpi_rank *self, const struct request_kind *kind,
                                            struct mpi_comm *comm, MPI_Request *request,
                                            struct mpi_request **made)
{
    TRY(need(request));
    /* With room for the handle first, nothing has to be undone. */
    if (unlikely(self->handles.first_free == self->handles.size))
        TRY(handle_table_grow(&self->handles));
    if (unlikely(!(*made = mpi_request_allocate(self, kind, comm))))
        return MPI_ERR_NO_MEM;
    *request = handle_create(&self->handles, &mpi_request_kind, *made);
    return MPI_SUCCESS;
}

/* Keeps a datatype alive for as long as the request. NULL is ignored. */
static inline void mpi_request_keep(struct mpi_request *request, const struct datatype *type)
{
    if (type && unlikely(!datatype_is_predefined(type))) {
        datatype_retain(type);
        request->types[request->types[0] != NULL] = type;
    }
}

/* MPI_REQUEST_NULL is an error here. */
static ALWAYS_INLINE int mpi_request_find(struct mpi_rank *self, MPI_Request handle,
                                          struct mpi_request **request)
{
    *request = handle_object(&self->handles, &mpi_request_kind, handle);
    if (likely(*request))
        return MPI_SUCCESS;
    handle_explain(&self->handles, &mpi_request_kind, handle);
    return MPI_ERR_REQUEST;
}

/* The `outcome` of an operation that receives no message. */
int mpi_request_plain_outcome(struct mpi_rank *self, struct mpi_request *request,
                              MPI_Status *status);

/* An operation that has nothing to do. */
static inline void operation_skip(struct operation *operation, struct convene_comm *comm)
{
    *operation =
        (struct operation){.comm = comm, .peer = -1, .done = true, .origin = comm->rank->call};
}

/* Hands the program a request that is complete already. */
int mpi_request_completed(struct mpi_rank *self, MPI_Request *request);

/* Lets an active request that has no handle go on by itself. */
void mpi_request_orphan(struct mpi_rank *self, struct mpi_request *request);

/* Frees an orphan if it is done, or never can be, and says whether it did. */
bool mpi_orphan_reap(struct mpi_rank *self, struct mpi_request *request);

/* Waits for the sends and receives among the orphans of a communicator. */
void mpi_orphans_await(struct mpi_rank *self, const struct mpi_comm *comm);

/* For a rank that leaves: cancels what is pending, apart from sends if it `delivers_sends`. */
void mpi_requests_withdraw(struct mpi_rank *self, bool delivers_sends);

/* Then: waits for the messages that were not cancelled, and frees the orphans. */
void mpi_requests_drain(struct mpi_rank *self);

void mpi_requests_free_spares(struct mpi_rank *self);

/* Generalized requests call the program where the others do not. */

int generalized_cancel(struct mpi_rank *self, struct mpi_request *request);

/* The program is done with the request: frees it now if it is complete, or else when it is. */
int generalized_free(struct mpi_rank *self, struct mpi_request *request);

#endif
