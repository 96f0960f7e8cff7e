/* Receives, probes, and the messages that a matched probe claims. */
#include "check/order.h"
#include "mpi/binding.h"
#include "mpi/message/message.h"

struct receiving {
    struct mpi_request request;
    struct receive receive;
    struct endpoint from;
};
FITS_REQUEST(struct receiving);

static int start(struct mpi_rank *self, struct mpi_request *request)
{
    (void)self;
    struct receiving *receiving = (struct receiving *)request;
    begin_receive(request->comm, &receiving->receive, receiving->from);
    request->operation = &receiving->receive.operation;
    return MPI_SUCCESS;
}

static int outcome(struct mpi_rank *self, struct mpi_request *request, MPI_Status *status)
{
    (void)self;
    return end_receive(request->comm, &((struct receiving *)request)->receive, status);
}

static ALWAYS_INLINE int make_request(struct mpi_rank *self, struct mpi_comm *comm,
                                      struct endpoint from, const struct form *form,
                                      struct receiving **receiving)
{
    static const struct request_kind kind = {.start = start, .outcome = outcome};
    struct mpi_request *request;
    TRY(mpi_request_create(self, &kind, comm, form->request, &request));
    mpi_request_keep(request, datatype_of_layout(from.view.layout));
    request->is_persistent = form->mode == PERSISTENT;
    *receiving = (struct receiving *)request;
    (*receiving)->from = from;
    return MPI_SUCCESS;
}

static inline int receive_in_form(struct mpi_rank *self, struct mpi_comm *comm,
                                  struct endpoint from, const struct form *form)
{
    if (form->mode != BLOCKING) {
        struct receiving *receiving;
        TRY(make_request(self, comm, from, form, &receiving));
        return form->mode == PERSISTENT ? MPI_SUCCESS : start(self, &receiving->request);
    }
    struct receive receive;
    hold_arguments(self, comm, from.view.layout);
    begin_receive(comm, &receive, from);
    operation_wait(&receive.operation);
    int error = end_receive(comm, &receive, form->status);
    release_arguments(self, comm, from.view.layout);
    return error;
}

#define RECV_PARAMETERS                                                                 \
    (void *, buf), (COUNT, count), (MPI_Datatype, datatype), (int, source), (int, tag), \
        (MPI_Comm, comm)

MPI_RECEIVE_FUNCTION(Recv, Irecv, RECV_PARAMETERS)
{
    struct mpi_comm *found;
    struct endpoint from;
    TRY(mpi_comm_find(self, comm, &found));
    TRY(mpi_buffer_view(self, buf, count, datatype_for(source, count, datatype), &from.view));
    TRY(address_from(found, source, tag, &from.address));
    return receive_in_form(self, found, from, form);
}

REQUEST_FORM(Recv_init, Recv, PERSISTENT, RECV_PARAMETERS);

/* Claimed messages */

struct claim {
    struct mpi_comm *comm;
    struct message *message;
    MPI_Message handle;
};

static void discard(struct mpi_rank *self, void *object)
{
    struct claim *claim = object;
    handle_destroy(&self->handles, claim->handle);
    mpi_comm_release(self, claim->comm);
    free(claim);
}

static const struct handle_kind message_kind = {"message", "MPI_MESSAGE_NULL", MPI_MESSAGE_NULL,
                                                MPI_ERR_REQUEST, .discard = discard};

static int receive_claimed(struct mpi_rank *self, struct claim *claim, struct view buffer,
                           MPI_Status *status)
{
    struct receive receive;
    hold_arguments(self, claim->comm, buffer.layout);
    message_receive(claim->comm->core, &receive, buffer, claim->message);
    operation_wait(&receive.operation);
    int error = end_receive(claim->comm, &receive, status);
    release_arguments(self, claim->comm, buffer.layout);
    if (error)
        mpi_blame_departing(&claim->comm->object);
    discard(self, claim);
    return error;
}

void mpi_messages_drop_claimed(struct mpi_rank *self)
{
    uint32_t cursor = 0;
    struct view nowhere = {.layout = &predefined_type(MPI_BYTE)->layout};
    for (struct claim *claim; (claim = handle_next(&self->handles, &message_kind, &cursor));)
        receive_claimed(self, claim, nowhere, MPI_STATUS_IGNORE);
}

MPI_RECEIVE_FUNCTION(Mrecv, Imrecv, (void *, buf), (COUNT, count), (MPI_Datatype, datatype),
                     (MPI_Message *, message))
{
    struct endpoint from = {.address.peer = MPI_PROC_NULL};
    TRY(need(message));
    struct claim *claim = handle_object(&self->handles, &message_kind, *message);
    if (claim)
        mpi_blame(&claim->comm->object);
    else if (*message != MPI_MESSAGE_NO_PROC)
        return handle_error(&self->handles, &message_kind, *message);
    TRY(mpi_buffer_view(self, buf, count, datatype, &from.view));

    if (!claim || form->mode == BLOCKING) {
        *message = MPI_MESSAGE_NULL;
        return claim ? receive_claimed(self, claim, from.view, form->status)
                     : receive_in_form(self, &self->comm_self, from, form);
    }
    struct receiving *receiving;
    TRY(make_request(self, claim->comm, from, form, &receiving));
    message_receive(claim->comm->core, &receiving->receive, from.view, claim->message);
    receiving->request.operation = &receiving->receive.operation;
    discard(self, claim);
    return give(message, MPI_MESSAGE_NULL);
}

MPI_CONVERSIONS(Message, MPI_Message);

/* Probes */

/* Leaves `*handle` alone if the sender has just cancelled the message. */
static int claim_message(struct mpi_rank *self, struct mpi_comm *comm, struct message *message,
                         MPI_Message *handle)
{
    void *made;
    struct claim *claim = handle_allocate(&self->handles, &message_kind, sizeof *claim, &made);
    if (!claim)
        return MPI_ERR_NO_MEM;
    if (!message_claim(comm->core, message)) {
        handle_destroy(&self->handles, made);
        free(claim);
        return MPI_SUCCESS;
    }
    *claim = (struct claim){comm, message, made};
    mpi_comm_retain(comm);
    return give(handle, made);
}

static int look_for(struct mpi_rank *self, struct mpi_comm *comm, struct address from, int *answer,
                    MPI_Message *handle, MPI_Status *status)
{
    do {
        struct message *message;
        int error = (answer ? probe_now : probe_wait)(comm->core, from, &message);
        if (answer)
            *answer = message != NULL;
        TRY(from_core(error));
        if (!message) {
            rank_polled_in_vain(self->core);
            return MPI_SUCCESS;
        }
        status_of_arrival(status, comm, message_arrival(message));
        if (unlikely(self->core->job->strict))
            order_hear(self->core);
        if (handle)
            TRY(claim_message(self, comm, message, handle));
    } while (handle && *handle == MPI_MESSAGE_NULL);
    return MPI_SUCCESS;
}

/* Without an `answer` it waits. With a `handle` it claims the message. */
static int probe(struct mpi_rank *self, int source, int tag, MPI_Comm comm, int *answer,
                 MPI_Message *handle, MPI_Status *status)
{
    struct mpi_comm *found;
    struct address from;
    TRY(mpi_comm_find(self, comm, &found));
    TRY(address_from(found, source, tag, &from));
    if (answer)
        *answer = true;
    if (handle)
        *handle = is_nobody(from) ? MPI_MESSAGE_NO_PROC : MPI_MESSAGE_NULL;
    if (is_nobody(from)) {
        status_fill(status, MPI_PROC_NULL, MPI_ANY_TAG, 0);
        return MPI_SUCCESS;
    }
    hold_arguments(self, found, NULL);
    int error = look_for(self, found, from, answer, handle, status);
    release_arguments(self, found, NULL);
    return error;
}

MPI_FUNCTION(Probe, (int, source), (int, tag), (MPI_Comm, comm), (MPI_Status *, status))
{
    return probe(self, source, tag, comm, NULL, NULL, status);
}

MPI_FUNCTION(Iprobe, (int, source), (int, tag), (MPI_Comm, comm), (int *, answer),
             (MPI_Status *, status))
{
    TRY(need(answer));
    return probe(self, source, tag, comm, answer, NULL, status);
}

MPI_FUNCTION(Mprobe, (int, source), (int, tag), (MPI_Comm, comm), (MPI_Message *, message),
             (MPI_Status *, status))
{
    TRY(need(message));
    return probe(self, source, tag, comm, NULL, message, status);
}

MPI_FUNCTION(Improbe, (int, source), (int, tag), (MPI_Comm, comm), (int *, answer),
             (MPI_Message *, message), (MPI_Status *, status))
{
    TRY(need(answer));
    TRY(need(message));
    return probe(self, source, tag, comm, answer, message, status);
}
