#include "p2p/logp.h"
#include "p2p/mailbox.h"
#include "p2p/p2p.h"
#include "request/schedule.h"
#include "team/bridge.h"

enum { LOOKS_FOR_ROOM = 128 }; /* a few microseconds */

static struct rank *receiver_of(const struct operation *operation)
{
    return operation->comm->team->members[operation->peer].rank;
}

static void let_go(const struct operation *operation, struct transfer *transfer)
{
    struct mailbox *own = operation->comm->rank->mailbox;
    if (own->outgoing == transfer)
        own->outgoing = NULL;
    transfer_retire(&own->spare, transfer);
}

static void step(struct operation *operation)
{
    struct send *send = container_of(operation, struct send, operation);
    struct transfer *transfer = send->transfer;
    if (!transfer) {
        if (flag_reached(&receiver_of(operation)->mailbox->overflows_taken, send->backlog) ||
            comm_peers_have_gone(operation->comm, operation->peer) ||
            comm_is_barred(operation->comm))
            operation_finish(operation, CONVENE_OK);
        return;
    }
    transfer_help(transfer);
    if (flag_read(&transfer->state) == TRANSFER_DONE) {
        let_go(operation, transfer);
        operation_finish(operation, CONVENE_OK);
    } else if (team_is_troubled(operation->comm->team)) {
        operation_heed_faults(operation);
    }
}

static bool is_stranded(struct operation *operation)
{
    return comm_peers_have_gone(operation->comm, operation->peer);
}

static void cancel(struct operation *operation)
{
    struct transfer *transfer = container_of(operation, struct send, operation)->transfer;
    if (transfer && !transfer_withdraw(transfer) &&
        !(team_is_revoked(operation->comm->team) && transfer_revoke(transfer)))
        return;
    /* A buffered message is on its way whatever happens; only the holding back ends. */
    operation->cancelled = transfer != NULL;
    if (transfer)
        let_go(operation, transfer);
    operation_finish(operation, CONVENE_OK);
}

static const struct operation_kind sending = {.type = OPERATION_SEND,
                                              .step = step,
                                              .is_stranded = is_stranded,
                                              .cancel = cancel,
                                              .peer_must = "receiving the message"};

/* Every way but straight into the inbox. False without memory. */
static bool send_from_heap(struct send *send, struct envelope envelope, struct view data,
                           bool is_buffered)
{
    struct rank *sender = send->operation.comm->rank, *receiver = receiver_of(&send->operation);
    if (is_buffered) {
        struct message *copy = message_copy(envelope, data);
        if (copy)
            send->backlog = mailbox_overflow(receiver->mailbox, copy, sender);
        if (copy && (send->backlog == 0 || receiver == sender))
            operation_finish(&send->operation, CONVENE_OK);
        return copy != NULL;
    }
    send->transfer = transfer_create(&sender->mailbox->spare, envelope, data, sender, receiver);
    sender->mailbox->outgoing = send->transfer;
    if (send->transfer && !mailbox_post(receiver->mailbox, &envelope, &data, send->transfer))
        mailbox_overflow(receiver->mailbox, &send->transfer->message, sender);
    return send->transfer != NULL;
}

/* The LogP model has no handshake, so only a synchronous send waits. False without memory. */
static bool send_by_clock(struct send *send, struct envelope envelope, struct view data,
                          bool is_buffered)
{
    struct rank *sender = send->operation.comm->rank, *receiver = receiver_of(&send->operation);
    struct message *message = NULL;
    if (is_buffered)
        message = message_copy(envelope, data);
    else if ((send->transfer =
                  transfer_create(&sender->mailbox->spare, envelope, data, sender, receiver)))
        message = &send->transfer->message;
    bool is_sent = message && logp_send(sender, receiver, message);
    if (is_sent && is_buffered)
        operation_finish(&send->operation, CONVENE_OK);
    if (!is_sent && send->transfer)
        transfer_release(send->transfer);
    return is_sent;
}

static COLD void fail_to_send(struct send *send, size_t bytes)
{
    operation_finish(&send->operation,
                     fail(CONVENE_ERR_NO_MEMORY, "no memory to send %zu bytes", bytes));
}

/* Lanes beyond the first carry the library's own messages, which may count on buffering. */
static bool may_buffer(const struct job *job, struct address to)
{
    if (to.lane > 0)
        return true;
    return !job->options.strict &&
           (!job->schedule || job->clock || schedule_buffers(job->schedule));
}

/* Tells the instruments. Says whether that is the end of it: they have refused the send, or a
 * virtual clock has taken it over. */
static COLD bool send_by_detour(struct send *send, struct envelope *envelope, enum send_mode *mode)
{
    struct rank *sender = send->operation.comm->rank;
    struct view data = send->data;
    struct address to = send->to;
    if (sender->job->options.strict && to.lane == 0 && envelope->bytes > 0)
        envelope->signature = layout_exact_signature(data.layout, envelope->signature);
    send->is_held_back = *mode == SEND_STANDARD && !may_buffer(sender->job, to);
    if (send->is_held_back)
        *mode = SEND_SYNCHRONOUS;
    int error = operation_watch(&send->operation);
    if (error) {
        operation_finish(&send->operation, error);
        return true;
    }
    struct message_note note = {sender, receiver_of(&send->operation), envelope->key.context,
                                envelope->key.tag, envelope->bytes};
    instruments_call(sender->job, message_sent, &note, &data);
    if (!sender->job->clock)
        return false;
    if (!send_by_clock(send, *envelope, data, *mode != SEND_SYNCHRONOUS))
        fail_to_send(send, envelope->bytes);
    return true;
}

/* Says whether that is the end of it. A buffered send to a dead rank vanishes: at once or, on a
 * virtual clock, when it arrives. */
static COLD bool send_amid_faults(struct send *send, enum send_mode mode)
{
    const struct convene_comm *comm = send->operation.comm;
    if (operation_is_barred(&send->operation))
        operation_finish(&send->operation, fail_as_barred(comm));
    else if (!member_is_dead(comm->team, send->to.peer))
        return false;
    else if (mode != SEND_BUFFERED)
        operation_finish(&send->operation, fail_for_death(comm, send->to.peer));
    else if (!comm->rank->job->clock)
        operation_finish(&send->operation, CONVENE_OK);
    return send->operation.done;
}

/* For a rank's message to itself: whether a posted receive can get this one and no other. */
static bool is_sure_of_a_receive(struct mailbox *mailbox, struct match_key envelope)
{
    const struct match_entry *receive = match_find_receive(&mailbox->receives, envelope);
    return receive && receive->key.source != CONVENE_ANY_SOURCE && mailbox_is_drained(mailbox);
}

/* A receiver that is running makes room sooner than a message can go by way of the heap. It may be
 * sending too, so this rank reads its own mailbox meanwhile. */
static bool post_once_there_is_room(struct send *send, const struct envelope *envelope)
{
    struct rank *sender = send->operation.comm->rank;
    struct mailbox *mailbox = receiver_of(&send->operation)->mailbox;
    if (sender->job->patience != PATIENCE_SPIN || sender->takes_detour)
        return false;
    for (int look = 0; look < LOOKS_FOR_ROOM && !flag_read(&mailbox->has_overflow); look++) {
        if (!sender->mailbox->task.advance(&sender->mailbox->task))
            cpu_relax();
        if (mailbox_post(mailbox, envelope, &send->data, NULL))
            return true;
    }
    return false;
}

void send_begin(struct convene_comm *comm, struct send *send, enum send_mode mode)
{
    operation_begin(&send->operation, &sending, comm, send->to.peer);
    send->operation.is_irrevocable = send->to.lane == LANE_IRREVOCABLE;
    send->transfer = NULL;
    send->is_held_back = false;
    struct rank *receiver = receiver_of(&send->operation);
    size_t bytes = view_bytes(send->data);
    struct envelope envelope = {
        {comm->team->context + (unsigned)send->to.lane, comm->index, send->to.tag},
        bytes,
        view_signature(send->data, bytes)};
    if (team_is_troubled(comm->team) && send_amid_faults(send, mode))
        return;
    if (unlikely(comm->rank->instrumented) && send_by_detour(send, &envelope, &mode))
        return;

    bool is_small = mode != SEND_SYNCHRONOUS && bytes <= CONVENE_BUFFERED_BYTES;
    /* A rank could never get to the receive if its send to itself waited. */
    bool is_buffered = is_small || mode == SEND_BUFFERED ||
                       (mode == SEND_STANDARD && receiver == comm->rank &&
                        !is_sure_of_a_receive(receiver->mailbox, envelope.key));
    if (unlikely(receiver->is_remote)) {
        receiver->job->bridge->start_send(send, envelope.signature, is_buffered);
        return;
    }
    if (likely(is_small) &&
        (likely(mailbox_post(receiver->mailbox, &envelope, &send->data, NULL)) ||
         post_once_there_is_room(send, &envelope)))
        operation_finish(&send->operation, CONVENE_OK);
    else if (!send_from_heap(send, envelope, send->data, is_buffered))
        fail_to_send(send, bytes);
    rank_wake(receiver);
}
