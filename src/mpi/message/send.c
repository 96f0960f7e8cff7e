/* Sends, in every mode and form. */
#include "mpi/binding.h"
#include "mpi/message/send_buffer.h"

/* A ready send is a standard one. */
enum mode { STANDARD, SYNCHRONOUS, BUFFERED };

struct sending {
    struct mpi_request request;
    struct send send;
    struct endpoint to;
    enum mode mode;
};
FITS_REQUEST(struct sending);

void explain_peer(const struct mpi_comm *comm, const char *role, int rank)
{
    convene_set_error(MPI_ERR_RANK, "the %s is %d%s, but the %s has ranks 0 to %d", role, rank,
                      rank == MPI_ANY_SOURCE ? " (MPI_ANY_SOURCE)" : "",
                      mpi_comm_is_inter(comm) ? "remote group" : "communicator",
                      comm->peers.count - 1);
}

static enum send_mode core_mode(enum mode mode)
{
    return mode == SYNCHRONOUS ? SEND_SYNCHRONOUS : SEND_STANDARD;
}

static int start(struct mpi_rank *self, struct mpi_request *request)
{
    struct sending *sending = (struct sending *)request;
    if (sending->mode == BUFFERED) {
        TRY(send_buffered(self, request->comm, sending->to));
        operation_skip(&sending->send.operation, request->comm->core);
    } else {
        begin_send(request->comm, &sending->send, sending->to, core_mode(sending->mode));
    }
    /* Told only at its completion, the loss would let later messages take this one's receive. */
    if (unlikely(sending->send.operation.error == CONVENE_ERR_NO_MEMORY))
        return from_core(operation_result(&sending->send.operation));
    request->operation = &sending->send.operation;
    return MPI_SUCCESS;
}

static int make_request(struct mpi_rank *self, struct mpi_comm *comm, struct endpoint to,
                        enum mode mode, const struct form *form)
{
    static const struct request_kind kind = {start, mpi_request_plain_outcome, .is_send = true};
    if (mode == BUFFERED && form->mode == NONBLOCKING) {
        TRY(give(form->request, MPI_REQUEST_NULL));
        TRY(send_buffered(self, comm, to));
        return mpi_request_completed(self, form->request);
    }
    struct mpi_request *request;
    TRY(mpi_request_create(self, &kind, comm, form->request, &request));
    mpi_request_keep(request, datatype_of_layout(to.view.layout));
    ((struct sending *)request)->to = to;
    ((struct sending *)request)->mode = mode;
    request->is_persistent = form->mode == PERSISTENT;
    int error = request->is_persistent ? MPI_SUCCESS : start(self, request);
    if (unlikely(error)) {
        handle_destroy(&self->handles, *form->request);
        mpi_request_recycle(self, request);
        *form->request = MPI_REQUEST_NULL;
    }
    return error;
}

static inline int send_in_mode(struct mpi_rank *self, const void *buf, MPI_Count count,
                               MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
                               enum mode mode, const struct form *form)
{
    struct mpi_comm *found;
    struct endpoint to;
    TRY(mpi_comm_find(self, comm, &found));
    TRY(mpi_buffer_view(self, buf, count, datatype_for(dest, count, datatype), &to.view));
    TRY(address_to(found, dest, tag, &to.address));
    if (form->mode != BLOCKING)
        return make_request(self, found, to, mode, form);
    if (mode == BUFFERED)
        return send_buffered(self, found, to);
    if (unlikely(is_nobody(to.address)))
        return MPI_SUCCESS;
    hold_arguments(self, found, to.view.layout);
    int error = send_run(found->core, to.view, to.address, core_mode(mode));
    release_arguments(self, found, to.view.layout);
    return from_core(error);
}

#define SEND(name, nonblocking, mode)                                                      \
    MPI_SEND_FUNCTION(name, nonblocking, (const void *, buf), (COUNT, count),              \
                      (MPI_Datatype, datatype), (int, dest), (int, tag), (MPI_Comm, comm)) \
    {                                                                                      \
        return send_in_mode(self, buf, count, datatype, dest, tag, comm, mode, form);      \
    }

SEND(Send, Isend, STANDARD)
SEND(Rsend, Irsend, STANDARD)
SEND(Ssend, Issend, SYNCHRONOUS)
SEND(Bsend, Ibsend, BUFFERED)
