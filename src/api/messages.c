/* The native sends, receives and probes. */
#include "api/request.h"

/* One end of a message, as the caller gives it. */
struct end {
    const void *buffer;
    size_t count;
    convene_type type;
    int peer, tag;
};

static struct address address_of(const convene_comm *comm, struct end end)
{
    return (struct address){end.peer, end.tag, comm->lane};
}

static int check_tag(int tag)
{
    return likely(tag >= 0) ? CONVENE_OK
                            : fail_argument("the tag is %d, but cannot be negative", tag);
}

static ALWAYS_INLINE int check_source(const convene_comm *comm, int from, int tag)
{
    if (from != CONVENE_ANY_SOURCE)
        TRY(check_rank(comm, from, "the source"));
    return tag == CONVENE_ANY_TAG ? CONVENE_OK : check_tag(tag);
}

static ALWAYS_INLINE int find_view(struct end end, struct layout *sized, struct view *view)
{
    *view = (struct view){(char *)end.buffer, NULL, end.count};
    TRY(find_layout(end.type, sized, &view->layout));
    return check_buffer(*view, 1, "buffer");
}

static ALWAYS_INLINE int check_send(const convene_comm *comm, struct end end, struct layout *sized,
                                    struct view *data)
{
    TRY(check_rank(comm, end.peer, "the destination"));
    TRY(check_tag(end.tag));
    return find_view(end, sized, data);
}

static ALWAYS_INLINE int check_receive(const convene_comm *comm, struct end end,
                                       struct layout *sized, struct view *buffer)
{
    TRY(check_source(comm, end.peer, end.tag));
    return find_view(end, sized, buffer);
}

static ALWAYS_INLINE int send_in(struct call call, convene_comm *comm, struct end end,
                                 enum send_mode mode)
{
    TRY(api_enter(comm, call));
    struct layout sized;
    struct view data;
    int error = check_send(comm, end, &sized, &data);
    return api_exit(comm->rank, error ? error : send_run(comm, data, address_of(comm, end), mode));
}

int convene_send(convene_comm *comm, const void *buffer, size_t count, convene_type type, int to,
                 int tag)
{
    return send_in(THIS_CALL, comm, (struct end){buffer, count, type, to, tag}, SEND_STANDARD);
}

int convene_bsend(convene_comm *comm, const void *buffer, size_t count, convene_type type, int to,
                  int tag)
{
    return send_in(THIS_CALL, comm, (struct end){buffer, count, type, to, tag}, SEND_BUFFERED);
}

int convene_recv(convene_comm *comm, void *buffer, size_t count, convene_type type, int from,
                 int tag, convene_status *status)
{
    TRY(api_enter(comm, THIS_CALL));
    struct end end = {buffer, count, type, from, tag};
    struct layout sized;
    struct view view;
    int error = check_receive(comm, end, &sized, &view);
    if (!error) {
        struct arrival arrival;
        error = receive_run(comm, view, address_of(comm, end), &arrival);
        status_set(status, &arrival, false);
    }
    return api_exit(comm->rank, error);
}

static int sendrecv(convene_comm *comm, struct end out, struct end in, convene_status *status)
{
    struct layout sized;
    struct view data, buffer;
    TRY(check_send(comm, out, &sized, &data));
    TRY(check_receive(comm, in, &sized, &buffer));
    TRY(check_apart(data, buffer));

    struct receive receive;
    receive_start(comm, &receive, buffer, address_of(comm, in));
    int send_error = send_run(comm, data, address_of(comm, out), SEND_STANDARD);
    char *send_message = send_error ? error_take() : NULL;
    if (send_error)
        operation_cancel(&receive.operation);
    operation_wait(&receive.operation);
    status_set(status, &receive.arrival, false);
    int error = operation_result(&receive.operation);
    return send_error ? error_restore(send_error, send_message) : error;
}

int convene_sendrecv(convene_comm *comm, const void *send, size_t send_count, int to, void *recv,
                     size_t recv_count, int from, convene_type type, int tag,
                     convene_status *status)
{
    TRY(api_enter(comm, THIS_CALL));
    return api_exit(comm->rank, sendrecv(comm, (struct end){send, send_count, type, to, tag},
                                         (struct end){recv, recv_count, type, from, tag}, status));
}

static int start(convene_comm *comm, struct end end, bool is_send, convene_request **handle)
{
    TRY(check_pointer(handle, "the request's address"));
    TRY(request_create(comm, handle));
    convene_request *request = *handle;
    struct view view;
    int error = is_send ? check_send(comm, end, &request->sized, &view)
                        : check_receive(comm, end, &request->sized, &view);
    if (error) {
        request_free(comm, handle);
    } else if (is_send) {
        request->operation = &request->send.operation;
        send_start(comm, &request->send, view, address_of(comm, end), SEND_STANDARD);
    } else {
        request->operation = &request->receive.operation;
        request->arrival = &request->receive.arrival;
        receive_start(comm, &request->receive, view, address_of(comm, end));
    }
    return error;
}

int convene_isend(convene_comm *comm, const void *buffer, size_t count, convene_type type, int to,
                  int tag, convene_request **request)
{
    TRY(api_enter(comm, THIS_CALL));
    return api_exit(comm->rank,
                    start(comm, (struct end){buffer, count, type, to, tag}, true, request));
}

int convene_irecv(convene_comm *comm, void *buffer, size_t count, convene_type type, int from,
                  int tag, convene_request **request)
{
    TRY(api_enter(comm, THIS_CALL));
    return api_exit(comm->rank,
                    start(comm, (struct end){buffer, count, type, from, tag}, false, request));
}

/* Waits unless there is a `found` to answer in. */
static int probe(convene_comm *comm, struct address from, bool *found, convene_status *status)
{
    TRY(check_source(comm, from.peer, from.tag));
    struct message *message;
    int error = (found ? probe_now : probe_wait)(comm, from, &message);
    if (found)
        *found = message != NULL;
    TRY(error);
    if (!message)
        return native_polled_in_vain(comm);
    struct arrival arrival = message_arrival(message);
    status_set(status, &arrival, false);
    return CONVENE_OK;
}

int convene_probe(convene_comm *comm, int from, int tag, convene_status *status)
{
    TRY(api_enter(comm, THIS_CALL));
    return api_exit(comm->rank, probe(comm, (struct address){from, tag, comm->lane}, NULL, status));
}

int convene_iprobe(convene_comm *comm, int from, int tag, bool *found, convene_status *status)
{
    TRY(named(__func__, check_pointer(found, "`found`")));
    TRY(api_enter(comm, THIS_CALL));
    return api_exit(comm->rank,
                    probe(comm, (struct address){from, tag, comm->lane}, found, status));
}
