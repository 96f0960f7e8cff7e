/* Messages. Between two ranks they are received in the order of sending, so it is known which one
 * MPI_ANY_TAG will match. MPI_ANY_SOURCE and receiving out of order take a tag of their own. */
#include "step.h"

enum { COMMON_TAGS = 3, MOST_MESSAGES = MOST_OPERATIONS_IN_STEP / 2 };
_Static_assert(COMMON_TAGS + (MOST_STEPS + 1) * MOST_MESSAGES <= 32767, "every MPI has the tags");

struct message {
    int from, to; /* the ranks' numbers, each in its own group */
    bool is_sent_here, is_received_here;
    int tag, unit, cells;
    uint64_t key;
};

static int unique_tag(const struct program *program, int index)
{
    return COMMON_TAGS + program->step * MOST_MESSAGES + index;
}

static struct message agree_on_message(struct program *program, const struct communicator *comm,
                                       int index, bool needs_unique_tag)
{
    bool goes_back = agree_on(program, 2);
    bool leaves_here = !comm->is_inter || goes_back == comm->is_second_group;
    bool comes_here = !comm->is_inter || !leaves_here;
    struct size size = agree_on_size(program);
    struct message message = {.unit = size.unit, .cells = size.unit * size.scale};
    message.from = agree_on(program, leaves_here ? comm->own.size : comm->peers.size);
    message.to = agree_on(program, leaves_here ? comm->peers.size : comm->own.size);
    message.is_sent_here = leaves_here && message.from == comm->rank;
    message.is_received_here = comes_here && message.to == comm->rank;
    message.tag = agree_on(program, COMMON_TAGS + 1);
    if (needs_unique_tag || message.tag == COMMON_TAGS)
        message.tag = unique_tag(program, index);
    message.key = mix(program->key, index);
    return message;
}

static void prepare_send(struct program *program, struct operation *operation,
                         struct message message)
{
    buffer_make(&operation->send, choose_shape(program, message.unit), 1, &message.cells, false);
    buffer_fill(&operation->send, 0, message.key);
}

/* The buffer may be longer than the message. */
static void prepare_recv(struct program *program, struct operation *operation,
                         struct message message)
{
    int room = message.cells + message.unit * choose(program, 2);
    buffer_make(&operation->recv, choose_shape(program, message.unit), 1, &room, false);
    buffer_expect(&operation->recv, 0, message.cells, message.key);
    operation->envelope = (struct envelope){true, message.from, message.tag, message.cells};
}

#define ARGUMENTS(buffer) (buffer).memory, (buffer).counts[0], (buffer).shape->type

static void post_send(struct program *program, MPI_Comm comm, struct message message,
                      bool may_block)
{
    static const struct {
        __typeof__(MPI_Send) *blocking;
        __typeof__(MPI_Isend) *nonblocking, *persistent;
    } modes[] = {{MPI_Send, MPI_Isend, MPI_Send_init},
                 {MPI_Ssend, MPI_Issend, MPI_Ssend_init},
                 {MPI_Bsend, MPI_Ibsend, MPI_Bsend_init}};
    int mode = choose(program, 6), form = choose(program, FORMS);
    mode = mode < 3 ? mode : 0;
    struct operation *operation =
        operation_begin(program, form == BLOCKING && !may_block ? NONBLOCKING : (enum form)form);
    prepare_send(program, operation, message);
    if (operation->form == BLOCKING)
        modes[mode].blocking(ARGUMENTS(operation->send), message.to, message.tag, comm);
    else
        (operation->form == NONBLOCKING ? modes[mode].nonblocking : modes[mode].persistent)(
            ARGUMENTS(operation->send), message.to, message.tag, comm, operation->request);
    operation_called(program, operation, NULL);
}

enum probe { PROBE, IPROBE, MPROBE, IMPROBE, PROBES };

/* Returns a matched message, if it is that kind of probe. */
static MPI_Message probe(enum probe kind, int source, int tag, MPI_Comm comm, MPI_Status *status)
{
    MPI_Message matched = MPI_MESSAGE_NULL;
    if (kind == PROBE)
        MPI_Probe(source, tag, comm, status);
    if (kind == MPROBE)
        MPI_Mprobe(source, tag, comm, &matched, status);
    for (int is_there = false; kind == IPROBE && !is_there;)
        MPI_Iprobe(source, tag, comm, &is_there, status);
    for (int is_there = false; kind == IMPROBE && !is_there;)
        MPI_Improbe(source, tag, comm, &is_there, &matched, status);
    return matched;
}

static void receive_matched(struct program *program, struct message message, MPI_Message matched)
{
    struct operation *operation = operation_begin(program, (enum form)choose(program, PERSISTENT));
    MPI_Status status;
    prepare_recv(program, operation, message);
    if (operation->form == BLOCKING)
        MPI_Mrecv(ARGUMENTS(operation->recv), &matched, &status);
    else
        MPI_Imrecv(ARGUMENTS(operation->recv), &matched, operation->request);
    operation_called(program, operation, &status);
}

static void post_receive(struct program *program, MPI_Comm comm, struct message message,
                         bool is_in_order)
{
    int wildcard = choose(program, 3), way = choose(program, 4 * PROBES);
    int source = wildcard == 0 && message.tag >= COMMON_TAGS ? MPI_ANY_SOURCE : message.from;
    int tag = wildcard == 1 && is_in_order ? MPI_ANY_TAG : message.tag;
    MPI_Status status;
    if (way < PROBES) {
        MPI_Message matched = probe((enum probe)way, source, tag, comm, &status);
        expect_in_step(program, program->step, "a probe", count_of(&status, CELL), message.cells);
        if (matched != MPI_MESSAGE_NULL) {
            receive_matched(program, message, matched);
            return;
        }
    }
    struct operation *operation = operation_begin(program, (enum form)choose(program, FORMS));
    prepare_recv(program, operation, message);
    if (operation->form == BLOCKING)
        MPI_Recv(ARGUMENTS(operation->recv), source, tag, comm, &status);
    else
        (operation->form == NONBLOCKING ? MPI_Irecv : MPI_Recv_init)(
            ARGUMENTS(operation->recv), source, tag, comm, operation->request);
    operation_called(program, operation, &status);
}

void send_in_order(struct program *program, const struct communicator *comm)
{
    for (int i = agree_on(program, MOST_MESSAGES); i >= 0; i--) {
        struct message message = agree_on_message(program, comm, i, false);
        if (message.is_sent_here)
            post_send(program, comm->handle, message, !message.is_received_here);
        if (message.is_received_here)
            post_receive(program, comm->handle, message, true);
    }
}

void send_out_of_order(struct program *program, const struct communicator *comm)
{
    struct message messages[MOST_MESSAGES];
    for (int i = 0; i < MOST_MESSAGES; i++) {
        messages[i] = agree_on_message(program, comm, i, true);
        if (messages[i].is_sent_here)
            post_send(program, comm->handle, messages[i], false);
    }
    for (int i = MOST_MESSAGES - 1; i >= 0; i--)
        if (messages[i].is_received_here)
            post_receive(program, comm->handle, messages[i], false);
}

void shift(struct program *program, const struct communicator *comm)
{
    if (comm->is_inter)
        return;
    int size = comm->own.size, distance = agree_on(program, size);
    struct message out = agree_on_message(program, comm, 0, false), in = out;
    out.to = (comm->rank + distance) % size;
    in.from = (comm->rank + size - distance) % size;
    out.key = mix(program->key, program->id);
    in.key = mix(program->key, comm->own.ids[in.from]);

    struct operation *operation = operation_begin(program, BLOCKING);
    MPI_Status status;
    prepare_send(program, operation, out);
    if (choose(program, 3)) {
        prepare_recv(program, operation, in);
        MPI_Sendrecv(ARGUMENTS(operation->send), out.to, out.tag, ARGUMENTS(operation->recv),
                     in.from, in.tag, comm->handle, &status);
    } else {
        buffer_expect(&operation->send, 0, in.cells, in.key);
        MPI_Sendrecv_replace(ARGUMENTS(operation->send), out.to, out.tag, in.from, in.tag,
                             comm->handle, &status);
    }
    operation_called(program, operation, &status);
}

/* All send to one, which takes the messages as they come. */
void race(struct program *program, const struct communicator *comm)
{
    struct root root = agree_on_root(program, comm);
    struct message message = agree_on_message(program, comm, 0, true);
    message.to = root.argument;
    message.key = mix(program->key, program->id);
    if (root.is_leaf)
        post_send(program, comm->handle, message, !root.is_root);
    uint64_t heard = 0;
    for (int i = 0; root.is_root && i < comm->peers.size; i++) {
        MPI_Status status;
        MPI_Probe(MPI_ANY_SOURCE, message.tag, comm->handle, &status);
        message.from = status.MPI_SOURCE;
        message.key = mix(program->key, comm->peers.ids[message.from]);
        expect_in_step(program, program->step, "one each", (long long)(heard >> message.from & 1),
                       0);
        heard |= UINT64_C(1) << message.from;

        program->personal = message.key; /* so that no choice depends on who came first */
        struct operation *operation = operation_begin(program, BLOCKING);
        prepare_recv(program, operation, message);
        MPI_Recv(ARGUMENTS(operation->recv), message.from, message.tag, comm->handle, &status);
        operation_called(program, operation, &status);
    }
}

void cancel(struct program *program, const struct communicator *comm)
{
    MPI_Request request;
    MPI_Status status;
    cell unused;
    int is_cancelled;
    MPI_Irecv(&unused, 1, CELL, MPI_ANY_SOURCE, unique_tag(program, 0), comm->handle, &request);
    MPI_Cancel(&request);
    MPI_Wait(&request, &status);
    MPI_Test_cancelled(&status, &is_cancelled);
    expect_in_step(program, program->step, "a cancellation", is_cancelled, true);
    program->outcome.operations++;
}
