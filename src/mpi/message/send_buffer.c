#include "mpi/message/send_buffer.h"

#include "mpi/binding.h"

/* Made at the first attachment, and kept as long as its rank or communicator. */
struct send_buffer {
    bool is_attached;
    void *address;
    MPI_Count size;
    size_t used;
    uint64_t sent;       /* messages, ever */
    struct list waiting; /* oldest first; all are orphans */
};

struct buffered {
    struct mpi_request request;
    struct send send;
    struct snapshot copy;
    struct send_buffer *buffer;
    struct list link;
    uint64_t number;
};
FITS_REQUEST(struct buffered);

void send_buffer_free(struct send_buffer *buffer)
{
    free(buffer);
}

static bool is_attached(const struct send_buffer *buffer)
{
    return buffer && buffer->is_attached;
}

static void destroy_buffered(struct mpi_request *request)
{
    struct buffered *buffered = (struct buffered *)request;
    buffered->buffer->used -= buffered->copy.view.count;
    list_remove(&buffered->link);
    free(buffered->copy.view.base);
}

static bool has_room(const struct send_buffer *buffer, size_t bytes)
{
    return buffer->address == MPI_BUFFER_AUTOMATIC || buffer->used + bytes <= (size_t)buffer->size;
}

static int make_room(struct mpi_rank *self, struct send_buffer *buffer, size_t bytes)
{
    list_for_each (link, &buffer->waiting) {
        if (has_room(buffer, bytes))
            break;
        mpi_orphan_reap(self, &container_of(link, struct buffered, link)->request);
    }
    if (has_room(buffer, bytes))
        return MPI_SUCCESS;
    return fail(
        MPI_ERR_BUFFER,
        "a message of %zu bytes does not fit the attached buffer of %jd, where %zu are waiting",
        bytes, (intmax_t)buffer->size, buffer->used);
}

/* A large standard send to the sender itself would be copied once more, and leave its room free. */
static enum send_mode mode_for(const struct mpi_comm *comm, struct endpoint to)
{
    bool is_large = view_bytes(to.view) > CONVENE_BUFFERED_BYTES;
    return is_large && to.address.peer == comm->core->index ? SEND_SYNCHRONOUS : SEND_STANDARD;
}

int send_buffered(struct mpi_rank *self, struct mpi_comm *comm, struct endpoint to)
{
    static const struct request_kind kind = {.destroy = destroy_buffered, .is_send = true};
    if (is_nobody(to.address))
        return MPI_SUCCESS;
    struct send_buffer *buffer =
        is_attached(comm->send_buffer) ? comm->send_buffer : self->send_buffer;
    if (!is_attached(buffer))
        return fail(MPI_ERR_BUFFER, "no buffer is attached; call MPI_Buffer_attach first");
    TRY(make_room(self, buffer, view_bytes(to.view)));

    struct buffered *buffered = (struct buffered *)mpi_request_allocate(self, &kind, comm);
    if (!buffered)
        return MPI_ERR_NO_MEM;
    int error = snapshot_take(to.view, &buffered->copy);
    buffered->buffer = buffer;
    buffered->number = ++buffer->sent;
    buffer->used += buffered->copy.view.count;
    list_append(&buffer->waiting, &buffered->link);
    if (!error) {
        send_start(comm->core, &buffered->send, buffered->copy.view, to.address,
                   mode_for(comm, to));
        error = from_core(operation_result(&buffered->send.operation));
    }
    if (error) {
        mpi_request_recycle(self, &buffered->request);
        return error;
    }
    buffered->request.operation = &buffered->send.operation;
    mpi_request_orphan(self, &buffered->request);
    return MPI_SUCCESS;
}

/* Flushing */

/* Waits for the messages that a buffer held when it began. */
struct flush {
    struct mpi_request request;
    struct operation operation;
    struct mpi_rank *self;
    struct send_buffer *buffer;
    uint64_t last;
};
FITS_REQUEST(struct flush);

static void step_flush(struct operation *operation)
{
    struct flush *flush = container_of(operation, struct flush, operation);
    list_for_each (link, &flush->buffer->waiting) {
        struct buffered *buffered = container_of(link, struct buffered, link);
        if (buffered->number > flush->last)
            break;
        if (!mpi_orphan_reap(flush->self, &buffered->request))
            return;
    }
    operation_finish(operation, CONVENE_OK);
}

static void cancel_flush(struct operation *operation)
{
    operation->cancelled = true;
    operation_finish(operation, CONVENE_OK);
}

static void begin_flush(struct mpi_rank *self, struct send_buffer *buffer, struct flush *flush)
{
    static const struct operation_kind flushing = {.step = step_flush, .cancel = cancel_flush};
    if (!buffer) {
        operation_skip(&flush->operation, self->comm_self.core);
        return;
    }
    operation_begin(&flush->operation, &flushing, self->comm_self.core, -1);
    flush->self = self;
    flush->buffer = buffer;
    flush->last = buffer->sent;
}

static bool is_flushed(void *operation)
{
    return operation_test(operation);
}

static int flush_now(struct mpi_rank *self, struct send_buffer *buffer)
{
    struct flush flush;
    begin_flush(self, buffer, &flush);
    rank_wait_advising(
        self->core, (struct wait){is_flushed, &flush.operation, AWAIT_ANYBODY},
        "this call waits until the buffered messages are received, so receive before it.");
    return MPI_SUCCESS;
}

static int flush_later(struct mpi_rank *self, struct mpi_comm *comm, struct send_buffer *buffer,
                       MPI_Request *request)
{
    static const struct request_kind kind = {.outcome = mpi_request_plain_outcome};
    struct mpi_request *made;
    TRY(mpi_request_create(self, &kind, comm, request, &made));
    begin_flush(self, buffer, (struct flush *)made);
    made->operation = &((struct flush *)made)->operation;
    return MPI_SUCCESS;
}

/* Attaching */

static int attach(struct send_buffer **place, void *buffer, MPI_Count size)
{
    if (buffer == MPI_BUFFER_AUTOMATIC)
        size = 0;
    TRY(not_negative(MPI_ERR_ARG, size));
    if (!buffer && size > 0)
        return fail(MPI_ERR_BUFFER, "the buffer is NULL");
    if (is_attached(*place))
        return fail(MPI_ERR_BUFFER, "a buffer is attached already; detach it first");
    if (!*place) {
        if (!(*place = calloc(1, sizeof **place)))
            return fail_no_memory();
        list_init(&(*place)->waiting);
    }
    (*place)->is_attached = true;
    (*place)->address = buffer;
    (*place)->size = size;
    return MPI_SUCCESS;
}

/* With nothing attached it gives NULL and 0, which libraries rely on to save and restore a buffer.
 */
static int detach(struct mpi_rank *self, struct send_buffer *buffer, void *buffer_addr,
                  struct result size)
{
    TRY(need(buffer_addr));
    TRY(need(size.place));
    void *address = is_attached(buffer) ? buffer->address : NULL;
    memcpy(buffer_addr, &address, sizeof address);
    result_set(size, is_attached(buffer) ? buffer->size : 0);
    if (buffer)
        buffer->is_attached = false;
    return flush_now(self, buffer);
}

MPI_COUNTED_FUNCTION(Buffer_attach, (void *, buffer), (COUNT, size))
{
    return attach(&self->send_buffer, buffer, size);
}

MPI_COUNTED_FUNCTION(Buffer_detach, (void *, buffer_addr), (COUNT_RESULT, size))
{
    return detach(self, self->send_buffer, buffer_addr, size);
}

MPI_NULLARY_FUNCTION(Buffer_flush)
{
    return flush_now(self, self->send_buffer);
}

MPI_FUNCTION(Buffer_iflush, (MPI_Request *, request))
{
    return flush_later(self, &self->comm_self, self->send_buffer, request);
}

MPI_COUNTED_FUNCTION(Comm_attach_buffer, (MPI_Comm, comm), (void *, buffer), (COUNT, size))
{
    struct mpi_comm *found;
    TRY(mpi_comm_find(self, comm, &found));
    return attach(&found->send_buffer, buffer, size);
}

MPI_COUNTED_FUNCTION(Comm_detach_buffer, (MPI_Comm, comm), (void *, buffer_addr),
                     (COUNT_RESULT, size))
{
    struct mpi_comm *found;
    TRY(mpi_comm_find(self, comm, &found));
    return detach(self, found->send_buffer, buffer_addr, size);
}

MPI_FUNCTION(Comm_flush_buffer, (MPI_Comm, comm))
{
    struct mpi_comm *found;
    TRY(mpi_comm_find(self, comm, &found));
    return flush_now(self, found->send_buffer);
}

MPI_FUNCTION(Comm_iflush_buffer, (MPI_Comm, comm), (MPI_Request *, request))
{
    struct mpi_comm *found;
    TRY(mpi_comm_find(self, comm, &found));
    return flush_later(self, found, found->send_buffer, request);
}
