/* The receiving side: reading the mailbox, and giving each message to the oldest receive it fits.
 */
#include "p2p/logp.h"
#include "p2p/mailbox.h"
#include "p2p/overtaking.h"
#include "p2p/p2p.h"
#include "request/schedule.h"
#include "team/bridge.h"

static struct match_key pattern_of(const struct convene_comm *comm, struct address from)
{
    return (struct match_key){comm->team->context + (unsigned)from.lane, from.peer, from.tag};
}

static COLD int fail_to_fit(const struct receive *receive, struct envelope envelope,
                            uint32_t expected)
{
    const struct convene_comm *comm = receive->operation.comm;
    int sender = envelope.key.source - comm->peers.first;
    int receiver = comm_own_number(comm);
    size_t room = view_bytes(receive->buffer);
    if (envelope.bytes > room)
        return fail(
            CONVENE_ERR_TRUNCATED,
            "rank %d sent %zu bytes with tag %d, but rank %d's receive has room for only %zu "
            "bytes",
            sender, envelope.bytes, envelope.key.tag, receiver, room);
    return fail(CONVENE_ERR_MISMATCH,
                "rank %d sent %zu bytes of %s with tag %d, but rank %d receives them as %s", sender,
                envelope.bytes, signature_name(envelope.signature), envelope.key.tag, receiver,
                signature_name(expected));
}

/* Tells the instruments, and gives the signature to expect in place of `usual`. */
static COLD uint32_t admit_by_detour(struct receive *receive, struct envelope envelope,
                                     uint32_t usual)
{
    const struct convene_comm *comm = receive->operation.comm;
    struct message_note note = {comm->team->members[envelope.key.source].rank, comm->rank,
                                envelope.key.context, envelope.key.tag, envelope.bytes};
    instruments_call(comm->rank->job, message_matched, &note);
    operation_note(&receive->operation, OPERATION_MATCHES);
    bool is_exact = comm->rank->job->options.strict && envelope.key.context % TEAM_LANES == 0;
    return is_exact ? layout_exact_signature(receive->buffer.layout, usual) : usual;
}

/* Records the message in its receive, with any error. Returns how many bytes to copy. */
static ALWAYS_INLINE size_t admit(struct receive *receive, struct envelope envelope)
{
    receive->arrival = (struct arrival){envelope.key.source, envelope.key.tag, envelope.bytes};
    size_t room = view_bytes(receive->buffer);
    uint32_t expected = view_signature(receive->buffer, min_size(envelope.bytes, room));
    if (unlikely(receive->operation.comm->rank->instrumented))
        expected = admit_by_detour(receive, envelope, expected);
    if (likely(envelope.bytes <= room && signatures_agree(envelope.signature, expected)))
        return envelope.bytes;
    receive->operation.error = fail_to_fit(receive, envelope, expected);
    receive->operation.message = error_take();
    return envelope.bytes > room ? room : 0;
}

static ALWAYS_INLINE void receive_data(struct receive *receive, struct envelope envelope,
                                       struct view data)
{
    view_copy(receive->buffer, data, 0, admit(receive, envelope));
    receive->operation.done = true;
    operation_note(&receive->operation, OPERATION_FILLED);
}

static void step(struct operation *operation);

/* The message has been matched, and is in no queue. */
static void consume(struct receive *receive, struct message *message)
{
    if (!message->transfer) {
        receive_data(receive, message_envelope(message), message_data(message));
        free(message);
        return;
    }
    receive->transfer = message->transfer;
    const struct rank *rank = receive->operation.comm->rank;
    size_t bytes = admit(receive, message_envelope(message));
    if (unlikely(message->transfer->sender->is_remote))
        rank->job->bridge->accept(receive, bytes);
    else
        transfer_accept(message->transfer, receive->buffer, bytes, rank->mailbox->outgoing);
    step(&receive->operation);
}

static void deliver_message(struct mailbox *mailbox, struct message *message)
{
    struct match_entry *entry = match_find_receive(&mailbox->receives, message->entry.key);
    if (!entry) {
        match_append(&mailbox->messages, &message->entry);
    } else if (message_match(message)) {
        match_remove(&mailbox->receives, entry);
        consume(container_of(entry, struct receive, entry), message);
    } else {
        message_free(message);
    }
}

static ALWAYS_INLINE void deliver_cell(struct mailbox *mailbox, struct inbox *inbox,
                                       struct cell *cell)
{
    if (cell->bytes == CELL_HOLDS_TRANSFER) {
        transfer_prefetch(cell->transfer);
        deliver_message(mailbox, &cell->transfer->message);
        return;
    }
    struct envelope envelope = {cell->key, cell->bytes, cell->signature};
    struct view data = cell_data(inbox, cell, cell->bytes);
    struct match_entry *entry = match_find_receive(&mailbox->receives, envelope.key);
    if (entry) {
        match_remove(&mailbox->receives, entry);
        receive_data(container_of(entry, struct receive, entry), envelope, data);
        return;
    }
    struct message *copy = message_copy(envelope, data);
    if (copy)
        match_append(&mailbox->messages, &copy->entry);
    else
        mailbox->lost_message = true;
}

static bool deliver_overflow(struct mailbox *mailbox)
{
    struct list overflow;
    list_init(&overflow);
    mailbox_take_overflow(mailbox, &overflow);
    bool found = !list_is_empty(&overflow);
    list_for_each (link, &overflow)
        deliver_message(mailbox, container_of(link, struct message, entry.in_order));
    return found;
}

/* Stops when the last posted receive has its message: what follows is better left in the inbox,
 * where its own receive can copy it straight out. */
static bool read_mailbox(struct task *task)
{
    struct mailbox *mailbox = container_of(task, struct mailbox, task);
    struct inbox *inbox = atomic_load(&mailbox->inbox);
    bool had_receives = mailbox->receives.length > 0;
    int delivered = 0;
    for (struct cell *cell; inbox && (cell = inbox_peek(mailbox, inbox));) {
        deliver_cell(mailbox, inbox, cell);
        inbox_consume(mailbox, inbox, cell);
        if ((had_receives && mailbox->receives.length == 0) || ++delivered == INBOX_CELLS)
            return true;
    }
    return (unlikely(flag_read(&mailbox->has_overflow)) && deliver_overflow(mailbox)) || delivered;
}

/* In a seeded job, where messages from different senders may overtake each other. */
static bool read_mailbox_out_of_order(struct task *task)
{
    struct mailbox *mailbox = container_of(task, struct mailbox, task);
    struct list arrived;
    mailbox_take_all(mailbox, &arrived);
    bool found = !list_is_empty(&arrived);
    while (!list_is_empty(&arrived)) {
        struct match_entry *entry =
            match_any_sender(mailbox->schedule, &arrived, arrived.next, NULL);
        list_remove(&entry->in_order);
        if (unlikely(mailbox->lost_message)) /* this one must not take its receive */
            match_append(&mailbox->messages, entry);
        else
            deliver_message(mailbox, container_of(entry, struct message, entry));
    }
    return found;
}

void mailbox_open(struct rank *rank)
{
    mailbox_init(rank->mailbox);
    /* On a virtual clock, messages match in the order of their arrival. */
    rank->mailbox->schedule = logp_is_set(&rank->job->options.logp) ? NULL : rank->job->schedule;
    rank->mailbox->task.advance =
        rank->mailbox->schedule ? read_mailbox_out_of_order : read_mailbox;
    list_append(&rank->tasks, &rank->mailbox->task.link);
}

/* The oldest message that fits, discarding any that their senders have withdrawn. With `matching`
 * it can no longer be withdrawn, and is taken out of the queue. */
static ALWAYS_INLINE struct message *find_message(struct mailbox *mailbox, struct match_key pattern,
                                                  bool matching)
{
    for (struct match_entry *entry; (entry = match_find_message(&mailbox->messages, pattern));) {
        if (unlikely(mailbox->schedule) && pattern.source == CONVENE_ANY_SOURCE)
            entry = match_any_sender(mailbox->schedule, &mailbox->messages.in_order,
                                     &entry->in_order, &pattern);
        struct message *message = container_of(entry, struct message, entry);
        bool stands = matching ? message_match(message)
                               : !message->transfer ||
                                     flag_read(&message->transfer->state) != TRANSFER_WITHDRAWN;
        if (matching || !stands)
            match_remove(&mailbox->messages, entry);
        if (stands)
            return message;
        message_free(message);
    }
    return NULL;
}

/* Receives */

static COLD int fail_lost_message(void)
{
    return fail(CONVENE_ERR_NO_MEMORY, "there was no memory to keep a message for this rank");
}

static void step(struct operation *operation)
{
    struct receive *receive = container_of(operation, struct receive, operation);
    struct mailbox *mailbox = operation->comm->rank->mailbox;
    if (receive->transfer) {
        if (flag_read(&receive->transfer->state) == TRANSFER_DONE) {
            transfer_release(receive->transfer);
            operation->done = true;
            operation_note(operation, OPERATION_FILLED);
        }
    } else if (unlikely(mailbox->lost_message)) {
        match_remove(&mailbox->receives, &receive->entry);
        operation_finish(operation, fail_lost_message());
    } else if (team_is_troubled(operation->comm->team)) {
        operation_heed_faults(operation);
    }
}

/* In this order: a rank posts its last message before it departs. */
static bool is_stranded(struct operation *operation)
{
    const struct convene_comm *comm = operation->comm;
    return (comm_peers_have_gone(comm, operation->peer) ||
            (team_is_troubled(comm->team) && operation->peer < 0 &&
             comm_unacknowledged_peer(comm) >= 0)) &&
           mailbox_is_drained(comm->rank->mailbox);
}

static bool receive_is_stranded(struct operation *operation)
{
    return !container_of(operation, struct receive, operation)->transfer && is_stranded(operation);
}

static void cancel(struct operation *operation)
{
    struct receive *receive = container_of(operation, struct receive, operation);
    if (receive->transfer)
        return;
    match_remove(&operation->comm->rank->mailbox->receives, &receive->entry);
    operation->cancelled = true;
    operation_finish(operation, CONVENE_OK);
}

static const struct operation_kind receiving = {.type = OPERATION_RECEIVE,
                                                .step = step,
                                                .is_stranded = receive_is_stranded,
                                                .cancel = cancel,
                                                .peer_must = "sending the message"};

static void begin(struct convene_comm *comm, struct receive *receive, int peer)
{
    operation_begin(&receive->operation, &receiving, comm, peer);
    receive->transfer = NULL;
    receive->arrival = (struct arrival){CONVENE_ANY_SOURCE, CONVENE_ANY_TAG, 0};
}

static int watch(struct receive *receive)
{
    struct operation *operation = &receive->operation;
    if (likely(!operation->comm->rank->instrumented))
        return CONVENE_OK;
    int error = operation_watch(operation);
    /* A later receive would get this one's message. */
    operation->comm->rank->mailbox->lost_message |= error == CONVENE_ERR_NO_MEMORY;
    return error;
}

void receive_begin(struct convene_comm *comm, struct receive *receive, int peer, int tag, int lane)
{
    struct mailbox *mailbox = comm->rank->mailbox;
    begin(comm, receive, peer);
    receive->operation.is_irrevocable = lane == LANE_IRREVOCABLE;
    receive->entry.key = pattern_of(comm, (struct address){peer, tag, lane});
    struct message *message;
    int error = unlikely(mailbox->lost_message)            ? fail_lost_message()
                : operation_is_barred(&receive->operation) ? fail_as_barred(comm)
                                                           : watch(receive);
    if (unlikely(error))
        operation_finish(&receive->operation, error);
    else if ((message = find_message(mailbox, receive->entry.key, true)))
        consume(receive, message);
    else
        match_append(&mailbox->receives, &receive->entry);
}

/* Probes */

static void step_probe(struct operation *operation)
{
    struct probe *probe = container_of(operation, struct probe, operation);
    struct mailbox *mailbox = operation->comm->rank->mailbox;
    if (unlikely(mailbox->lost_message))
        operation_finish(operation, fail_lost_message());
    else if (!comm_is_barred(operation->comm) &&
             (probe->message = find_message(mailbox, probe->pattern, false)))
        operation_finish(operation, CONVENE_OK);
    else if (team_is_troubled(operation->comm->team))
        operation_heed_faults(operation);
}

static void cancel_probe(struct operation *operation)
{
    operation->cancelled = true;
    operation_finish(operation, CONVENE_OK);
}

static const struct operation_kind probing = {.type = OPERATION_PROBE,
                                              .step = step_probe,
                                              .is_stranded = is_stranded,
                                              .cancel = cancel_probe,
                                              .peer_must = "sending the message"};

static COLD int probe_amid_faults(struct convene_comm *comm, struct address from,
                                  struct message **message)
{
    struct probe probe = {.pattern = pattern_of(comm, from)};
    operation_begin(&probe.operation, &probing, comm, from.peer);
    if (!operation_test(&probe.operation) && operation_is_held_up(&probe.operation))
        operation_give_up_if_stranded(&probe.operation);
    *message = probe.message;
    return operation_result(&probe.operation);
}

int probe_now(struct convene_comm *comm, struct address from, struct message **message)
{
    rank_progress(comm->rank);
    if (team_is_troubled(comm->team))
        return probe_amid_faults(comm, from, message);
    *message = schedule_delays(comm->rank)
                   ? NULL
                   : find_message(comm->rank->mailbox, pattern_of(comm, from), false);
    return CONVENE_OK;
}

int probe_wait(struct convene_comm *comm, struct address from, struct message **message)
{
    struct probe probe = {.pattern = pattern_of(comm, from)};
    operation_begin(&probe.operation, &probing, comm, from.peer);
    operation_wait(&probe.operation);
    *message = probe.message;
    return operation_result(&probe.operation);
}

struct arrival message_arrival(const struct message *message)
{
    return (struct arrival){message->entry.key.source, message->entry.key.tag, message->bytes};
}

bool message_claim(struct convene_comm *comm, struct message *message)
{
    struct mailbox *mailbox = comm->rank->mailbox;
    if (!message_begin_match(message))
        return false;
    match_remove(&mailbox->messages, &message->entry);
    list_append(&mailbox->claimed, &message->entry.in_order);
    return true;
}

void message_receive(struct convene_comm *comm, struct receive *receive, struct view buffer,
                     struct message *message)
{
    receive->buffer = buffer;
    begin(comm, receive, message->entry.key.source);
    receive->entry.key = message->entry.key;
    list_remove(&message->entry.in_order);
    /* The sender withdraws it only after a revocation. */
    if (team_is_revoked(comm->team) || !message_end_match(message)) {
        message_free(message);
        operation_finish(&receive->operation, fail_as_barred(comm));
        return;
    }
    receive->operation.error = watch(receive);
    if (unlikely(receive->operation.error)) { /* the sender waits, so take the message as empty */
        receive->operation.message = error_take();
        receive->buffer.count = message->bytes = message->signature = 0;
    }
    consume(receive, message);
}
