/* A send and a receive at once. */
#include "mpi/binding.h"
#include "mpi/message/message.h"

struct pair {
    struct mpi_request request; /* in the nonblocking form */
    struct operation both;
    struct send send;
    struct receive receive;
    struct snapshot copy; /* of what is sent, if the receive would overwrite it */
};
FITS_REQUEST(struct pair);

static bool is_over(struct operation *half)
{
    return operation_test(half) || operation_give_up_if_stranded(half);
}

static void step(struct operation *both)
{
    struct pair *pair = container_of(both, struct pair, both);
    bool is_sent = is_over(&pair->send.operation);
    both->done = is_over(&pair->receive.operation) && is_sent;
}

/* The status tells only of the receive, so a send that was cancelled alone would be lost unseen. */
static void cancel(struct operation *both)
{
    struct pair *pair = container_of(both, struct pair, both);
    operation_cancel(&pair->receive.operation);
    if (pair->receive.operation.cancelled)
        operation_cancel(&pair->send.operation);
}

static ALWAYS_INLINE int end_pair(const struct mpi_comm *comm, struct pair *pair,
                                  MPI_Status *status)
{
    int send_error = from_core(operation_result(&pair->send.operation));
    int receive_error = end_receive(comm, &pair->receive, status);
    return receive_error ? receive_error : send_error;
}

static int outcome(struct mpi_rank *self, struct mpi_request *request, MPI_Status *status)
{
    (void)self;
    return end_pair(request->comm, (struct pair *)request, status);
}

static void destroy(struct mpi_request *request)
{
    struct pair *pair = (struct pair *)request;
    operation_disown(&pair->send.operation);
    operation_disown(&pair->receive.operation);
    free(pair->send.operation.message);
    free(pair->receive.operation.message);
    free(pair->copy.view.base);
}

static ALWAYS_INLINE bool ends_overlap(struct endpoint to, struct endpoint from)
{
    return unlikely(views_overlap(to.view, 1, from.view, 1)) && !is_nobody(to.address) &&
           !is_nobody(from.address);
}

static ALWAYS_INLINE int begin_pair(struct mpi_comm *comm, struct pair *pair, struct endpoint to,
                                    struct endpoint from)
{
    pair->copy.view.base = NULL;
    if (ends_overlap(to, from)) {
        TRY(snapshot_take(to.view, &pair->copy));
        to.view = pair->copy.view;
    }
    /* The send goes first, as the peer is waiting for it, unless the receive is what it needs. */
    bool is_to_itself = to.address.peer == comm->core->index;
    if (!is_to_itself)
        begin_send(comm, &pair->send, to, SEND_STANDARD);
    begin_receive(comm, &pair->receive, from);
    if (is_to_itself)
        begin_send(comm, &pair->send, to, SEND_STANDARD);
    return MPI_SUCCESS;
}

static int start_pair(struct mpi_rank *self, struct mpi_comm *comm, struct endpoint to,
                      struct endpoint from, MPI_Request *handle)
{
    static const struct request_kind kind = {.outcome = outcome, .destroy = destroy};
    static const struct operation_kind paired = {.step = step, .cancel = cancel};
    struct mpi_request *request;
    TRY(mpi_request_create(self, &kind, comm, handle, &request));
    mpi_request_keep(request, datatype_of_layout(to.view.layout));
    mpi_request_keep(request, datatype_of_layout(from.view.layout));
    struct pair *pair = (struct pair *)request;
    if (begin_pair(comm, pair, to, from)) {
        pair->send.operation = pair->receive.operation = (struct operation){0};
        handle_destroy(&self->handles, *handle);
        mpi_request_recycle(self, request);
        *handle = MPI_REQUEST_NULL;
        return MPI_ERR_NO_MEM;
    }
    request->operation = &pair->both;
    operation_begin(&pair->both, &paired, comm->core,
                    from.address.peer >= 0 ? from.address.peer : to.address.peer);
    return MPI_SUCCESS;
}

static ALWAYS_INLINE int exchange(struct mpi_rank *self, struct mpi_comm *comm, struct endpoint to,
                                  struct endpoint from, const struct form *form)
{
    if (form->mode == NONBLOCKING)
        return start_pair(self, comm, to, from, form->request);
    struct pair pair;
    TRY(begin_pair(comm, &pair, to, from));
    hold_arguments(self, comm, to.view.layout);
    hold_arguments(self, comm, from.view.layout);
    operation_wait(&pair.receive.operation);
    operation_wait(&pair.send.operation);
    if (unlikely(pair.copy.view.base))
        free(pair.copy.view.base);
    int error = end_pair(comm, &pair, form->status);
    release_arguments(self, comm, from.view.layout);
    release_arguments(self, comm, to.view.layout);
    return error;
}

MPI_RECEIVE_FUNCTION(Sendrecv, Isendrecv, (const void *, sendbuf), (COUNT, sendcount),
                     (MPI_Datatype, sendtype), (int, dest), (int, sendtag), (void *, recvbuf),
                     (COUNT, recvcount), (MPI_Datatype, recvtype), (int, source), (int, recvtag),
                     (MPI_Comm, comm))
{
    struct mpi_comm *found;
    struct endpoint to, from;
    TRY(mpi_comm_find(self, comm, &found));
    TRY(buffer_view(self, "send ", sendbuf, sendcount, datatype_for(dest, sendcount, sendtype),
                    &to.view));
    TRY(address_to(found, dest, sendtag, &to.address));
    TRY(buffer_view(self, "receive ", recvbuf, recvcount, datatype_for(source, recvcount, recvtype),
                    &from.view));
    TRY(address_from(found, source, recvtag, &from.address));
    if (unlikely(self->core->job->options.strict) && ends_overlap(to, from))
        return fail(MPI_ERR_BUFFER, "the send and receive buffers overlap; to use one buffer for "
                                    "both, call MPI_Sendrecv_replace");
    return exchange(self, found, to, from, form);
}

MPI_RECEIVE_FUNCTION(Sendrecv_replace, Isendrecv_replace, (void *, buf), (COUNT, count),
                     (MPI_Datatype, datatype), (int, dest), (int, sendtag), (int, source),
                     (int, recvtag), (MPI_Comm, comm))
{
    struct mpi_comm *found;
    struct endpoint to, from;
    TRY(mpi_comm_find(self, comm, &found));
    if (dest == source)
        datatype = datatype_for(dest, count, datatype);
    TRY(mpi_buffer_view(self, buf, count, datatype, &to.view));
    from.view = to.view;
    TRY(address_to(found, dest, sendtag, &to.address));
    TRY(address_from(found, source, recvtag, &from.address));
    return exchange(self, found, to, from, form);
}
