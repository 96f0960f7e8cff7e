#include "cluster/message.h"

#include "cluster/ending.h"
#include "cluster/plan.h"
#include "p2p/mailbox.h"

/* Starts the payload of a message or offer. The header's `value` is the receiver's id. */
struct label {
    struct envelope envelope;
    int sender; /* its id */
};

enum offer_state { OFFER_OPEN, OFFER_WITHDRAWING, OFFER_ACCEPTED, OFFER_WITHDRAWN, OFFER_ENDED };

/* One end's record of an offered message. */
struct offer {
    struct list link; /* in `offers` at the sender, or `deliveries` and an intake; then `hauls` */
    int peer;         /* the other process */
    uint64_t serial;
    struct plan plan;
    /* At the sender. The last two states hand it back to the rank. */
    struct send *send;
    flag state;
    /* At the receiver. */
    struct transfer *transfer;
    struct receive *receive;
    size_t bytes; /* that the receive takes */
};

/* Each poll tests every haul, and MPI searches its receives for every packet. So only some of one
 * process's matched offers are accepted at a time. */
enum { MOST_HAULS_FROM_A_PROCESS = 64 };

struct intake {
    struct list matched; /* offers that wait their turn */
    int hauls;
};

bool messages_open(struct process *process)
{
    int processes = process->transport->processes;
    process->intakes = calloc((size_t)processes, sizeof *process->intakes);
    for (int i = 0; process->intakes && i < processes; i++)
        list_init(&process->intakes[i].matched);
    return process->intakes;
}

static struct offer *offer_create(struct process *process, struct list *list, int peer,
                                  uint64_t serial)
{
    struct offer *offer = malloc(sizeof *offer);
    if (!offer) {
        process_break(process, fail(CONVENE_ERR_NO_MEMORY, "no memory for a message"));
        return NULL;
    }
    *offer = (struct offer){.peer = peer, .serial = serial};
    list_append(list, &offer->link);
    return offer;
}

/* The one that a packet is about, or NULL. It is usually the oldest. */
static struct offer *offer_find(const struct list *offers, const struct packet *packet)
{
    list_for_each (link, offers) {
        struct offer *offer = container_of(link, struct offer, link);
        if (offer->serial == packet->header.serial && offer->peer == packet->peer)
            return offer;
    }
    return NULL;
}

static void tell_peer(struct process *process, const struct offer *offer, enum packet_kind kind)
{
    packet_send_copy(process, offer->peer, (struct header){kind, .serial = offer->serial}, NULL);
}

static void start_hauling(struct process *process, struct offer *offer)
{
    list_remove(&offer->link);
    list_append(&process->hauls, &offer->link);
}

/* The sender */

static struct process *process_in(const struct operation *operation)
{
    return process_of(operation->comm->rank->job);
}

static void hand_back(struct offer *offer, enum offer_state state)
{
    struct rank *sender = offer->send->operation.comm->rank;
    list_remove(&offer->link);
    flag_raise(&offer->state, state);
    rank_wake(sender);
}

static void finish_if_handed_back(struct send *send)
{
    uint64_t state = flag_read(&send->offer->state);
    if (state < OFFER_WITHDRAWN)
        return;
    struct process *process = process_in(&send->operation);
    free(send->offer);
    send->operation.cancelled = state == OFFER_WITHDRAWN && !process->is_broken;
    operation_finish(&send->operation,
                     process->is_broken ? fault_raise(process->breakage) : CONVENE_OK);
}

static bool is_stranded(struct operation *operation)
{
    return comm_peers_have_gone(operation->comm, operation->peer);
}

/* A receiver accepts before it departs, so once it has, there is no answer to wait for. */
static void cancel(struct operation *operation)
{
    struct send *send = container_of(operation, struct send, operation);
    struct process *process = process_in(operation);
    process_lock(process);
    uint64_t state = flag_read(&send->offer->state);
    if (state < OFFER_ACCEPTED && (is_stranded(operation) || process->is_broken)) {
        hand_back(send->offer, OFFER_WITHDRAWN);
    } else if (state == OFFER_OPEN) {
        flag_raise(&send->offer->state, OFFER_WITHDRAWING);
        tell_peer(process, send->offer, PACKET_WITHDRAW);
    }
    process_unlock(process);
    finish_if_handed_back(send);
}

static void step_offered(struct operation *operation)
{
    struct send *send = container_of(operation, struct send, operation);
    if (process_in(operation)->is_broken ||
        (flag_read(&send->offer->state) == OFFER_WITHDRAWING && is_stranded(operation)))
        cancel(operation);
    else
        finish_if_handed_back(send);
}

static int receivers_home(const struct send *send)
{
    const struct operation *operation = &send->operation;
    return process_in(operation)->homes[operation->comm->team->members[send->to.peer].rank->id];
}

static void step_buffered(struct operation *operation)
{
    const struct send *send = container_of(operation, struct send, operation);
    const struct process *process = process_in(operation);
    if (unlikely(process->is_broken))
        operation_finish(operation, fault_raise(process->breakage));
    else if (!packets_are_backed_up(process, receivers_home(send)) ||
             view_bytes(send->data) > CONVENE_BUFFERED_BYTES)
        operation_finish(operation, CONVENE_OK);
}

/* The message is on its way whatever happens; only the holding back ends. */
static void cancel_buffered(struct operation *operation)
{
    operation_finish(operation, CONVENE_OK);
}

static const struct operation_kind offered = {OPERATION_SEND, step_offered, is_stranded, cancel,
                                              "receiving the message"};
static const struct operation_kind buffered = {OPERATION_SEND, step_buffered,
                                               .cancel = cancel_buffered};

static void send_labelled(struct process *process, struct send *send, uint32_t signature)
{
    const struct convene_comm *comm = send->operation.comm;
    int receiver = comm->team->members[send->to.peer].rank->id;
    size_t bytes = view_bytes(send->data), enclosed = send->offer ? 0 : bytes;
    struct packet *packet = packet_create(
        process, (struct header){send->offer ? PACKET_OFFER : PACKET_MESSAGE, receiver,
                                 .serial = send->offer ? send->offer->serial : 0,
                                 .bytes = sizeof(struct label) + enclosed});
    if (!packet)
        return;
    struct label *label = memset(packet->payload, 0, sizeof *label);
    label->envelope.key = (struct match_key){comm->team->context + (unsigned)send->to.lane,
                                             comm->index, send->to.tag};
    label->envelope.bytes = bytes;
    label->envelope.signature = signature;
    label->sender = comm->rank->id;
    copy_bytes(label + 1, send->data.base, enclosed);
    packet_send(process, process->homes[receiver], packet);
}

void message_send(struct send *send, uint32_t signature, bool is_buffered)
{
    struct operation *operation = &send->operation;
    struct process *process = process_in(operation);
    process_lock(process);
    send->offer = is_buffered ? NULL
                              : offer_create(process, &process->offers, receivers_home(send),
                                             ++process->offers_made);
    if (send->offer)
        send->offer->send = send;
    if (!process->is_broken)
        send_labelled(process, send, signature);
    packets_reap(process);
    process_unlock(process);
    operation->kind = send->offer ? &offered : &buffered;
    operation->kind->step(operation);
}

static void hear_answer(struct process *process, const struct packet *packet)
{
    struct offer *offer = offer_find(&process->offers, packet);
    if (!offer)
        return;
    if (packet->header.kind == PACKET_WITHDRAWN) {
        hand_back(offer, OFFER_WITHDRAWN);
        return;
    }
    size_t bytes;
    memcpy(&bytes, packet->payload, sizeof bytes);
    plan_send(&offer->plan, offer->send->data.base, bytes,
              (struct route){offer->peer, packet->header.value});
    flag_raise(&offer->state, OFFER_ACCEPTED);
    start_hauling(process, offer);
}

/* The receiver. A transfer's source is its offer. */

static struct transfer *stand_for_offer(struct process *process, const struct packet *packet,
                                        struct envelope envelope, struct rank *sender)
{
    struct offer *offer =
        offer_create(process, &process->deliveries, packet->peer, packet->header.serial);
    if (!offer)
        return NULL;
    offer->transfer = transfer_create(&(struct transfer *){NULL}, envelope, view_of_bytes(offer, 0),
                                      sender, &process->job->ranks[packet->header.value]);
    return offer->transfer;
}

static void post(struct process *process, const struct packet *packet)
{
    const struct label *label = (const void *)packet->payload;
    struct envelope envelope = label->envelope;
    struct rank *sender = &process->job->ranks[label->sender],
                *receiver = &process->job->ranks[packet->header.value];
    struct view data = view_of_bytes(label + 1, envelope.bytes);
    struct message *message;
    if (packet->header.kind == PACKET_OFFER) {
        struct transfer *transfer = stand_for_offer(process, packet, envelope, sender);
        message = transfer ? &transfer->message : NULL;
        if (transfer && mailbox_post(receiver->mailbox, &envelope, &data, transfer))
            return;
    } else if (envelope.bytes <= CONVENE_BUFFERED_BYTES &&
               mailbox_post(receiver->mailbox, &envelope, &data, NULL)) {
        return;
    } else {
        message = message_copy(envelope, data);
    }
    if (message)
        mailbox_overflow(receiver->mailbox, message, sender);
    else
        process_break(process, fail(CONVENE_ERR_NO_MEMORY, "no memory for a message"));
}

static void drop_delivery(struct offer *offer)
{
    if (offer->transfer)
        transfer_release(offer->transfer);
    list_remove(&offer->link);
    free(offer);
}

static void hear_withdrawal(struct process *process, const struct packet *packet)
{
    struct offer *offer = offer_find(&process->deliveries, packet);
    if (process->has_finished || !offer || !offer->transfer || !transfer_withdraw(offer->transfer))
        return;
    tell_peer(process, offer, PACKET_WITHDRAWN);
    drop_delivery(offer);
}

static void accept_oldest(struct process *process, struct intake *intake)
{
    struct offer *offer = container_of(intake->matched.next, struct offer, link);
    intake->hauls++;
    lease_take(process, &offer->plan.lease);
    plan_receive(&offer->plan, offer->receive->buffer.base, offer->bytes, offer->peer);
    plan_advance(process, &offer->plan, NULL);
    if (!process->is_broken)
        packet_send_copy(process, offer->peer,
                         (struct header){PACKET_ACCEPT, offer->plan.lease.tag,
                                         .serial = offer->serial, .bytes = sizeof offer->bytes},
                         &offer->bytes);
    start_hauling(process, offer);
}

static void accept_next(struct process *process, struct intake *intake)
{
    if (intake->hauls < MOST_HAULS_FROM_A_PROCESS && !list_is_empty(&intake->matched))
        accept_oldest(process, intake);
}

void messages_accept_all(struct process *process, int from)
{
    while (!list_is_empty(&process->intakes[from].matched))
        accept_oldest(process, &process->intakes[from]);
}

void message_accept(struct receive *receive, size_t bytes)
{
    struct process *process = process_in(&receive->operation);
    struct offer *offer = (void *)receive->transfer->from.base;
    process_lock(process);
    offer->receive = receive;
    offer->bytes = bytes;
    struct intake *intake = &process->intakes[offer->peer];
    list_remove(&offer->link);
    list_append(&intake->matched, &offer->link);
    accept_next(process, intake);
    process_unlock(process);
}

static void end_delivery(struct process *process, struct offer *offer)
{
    struct operation *operation = &offer->receive->operation;
    struct intake *intake = &process->intakes[offer->peer];
    if (process->is_broken && !operation->error) {
        operation->error = fault_raise(process->breakage);
        operation->message = error_take();
    }
    flag_raise(&offer->transfer->state, TRANSFER_DONE);
    rank_wake(offer->transfer->receiver);
    drop_delivery(offer);
    intake->hauls--;
    accept_next(process, intake);
}

/* Both ends */

void message_hear(struct process *process, const struct packet *packet)
{
    enum packet_kind kind = packet->header.kind;
    if (kind == PACKET_MESSAGE || kind == PACKET_OFFER) {
        post(process, packet);
        rank_wake(&process->job->ranks[packet->header.value]);
    } else if (kind == PACKET_WITHDRAW) {
        hear_withdrawal(process, packet);
    } else {
        hear_answer(process, packet);
    }
}

bool messages_advance(struct process *process)
{
    bool advanced = false;
    list_for_each (link, &process->hauls) {
        struct offer *offer = container_of(link, struct offer, link);
        advanced |= plan_advance(process, &offer->plan, NULL);
        if (!plan_is_over(&offer->plan))
            continue;
        plan_destroy(&offer->plan);
        if (offer->send)
            hand_back(offer, OFFER_ENDED);
        else
            end_delivery(process, offer);
        advanced = true;
    }
    return advanced;
}

void messages_destroy(struct process *process)
{
    list_for_each (link, &process->deliveries)
        drop_delivery(container_of(link, struct offer, link));
    free(process->intakes);
}
