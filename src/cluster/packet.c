/* One receive is always waiting for a packet. One that is too long for it comes in fragments. */
#include "cluster/packet.h"

#include "cluster/ending.h"
#include "data/copy.h"

enum { FRAGMENT_BYTES = 32768, MOST_OUTBOX_BYTES = 4 << 20 };

/* A long packet on its way in. */
struct assembly {
    struct packet *packet;
    size_t bytes, missing;
};

static size_t wire_bytes(struct header header)
{
    return offsetof(struct packet, payload) - offsetof(struct packet, header) + header.bytes;
}

static char *wire_of(struct packet *packet)
{
    return (char *)packet + offsetof(struct packet, header);
}

static size_t fragments_of(struct header header)
{
    return (wire_bytes(header) + FRAGMENT_BYTES - 1) / FRAGMENT_BYTES;
}

/* One for each fragment, behind the payload. */
static struct flight *flights_of(struct packet *packet)
{
    return (void *)(packet->payload + round_up(packet->header.bytes, sizeof(struct flight)));
}

bool packets_open(struct process *process)
{
    process->inbox = malloc(sizeof *process->inbox + FRAGMENT_BYTES);
    process->assemblies =
        calloc((size_t)process->transport->processes, sizeof *process->assemblies);
    if (process->inbox)
        list_init(&process->inbox->link); /* holds the long packet that was last received */
    return process->inbox && process->assemblies;
}

/* A few are kept, because malloc() is slow for all but the shortest. */
void packet_release(struct process *process, struct packet *packet)
{
    if (--packet->holders > 0)
        return;
    if (process->spare_count < MOST_SPARE_PACKETS && packet->room <= FRAGMENT_BYTES)
        process->spares[process->spare_count++] = packet;
    else
        free(packet);
}

void packets_release(struct process *process, struct list *packets)
{
    list_for_each (link, packets)
        packet_release(process, container_of(link, struct packet, link));
    list_init(packets);
}

void packets_close(struct process *process)
{
    const struct transport *transport = process->transport;
    bool landed = !process->is_listening;
    int from, error = landed ? CONVENE_OK : transport->cancel(&process->listening);
    while (!error && !landed)
        error = transport->test(&process->listening, &landed, &from);
    for (int i = 0; process->assemblies && i < transport->processes; i++)
        free(process->assemblies[i].packet);
    free(process->assemblies);
    if (process->inbox)
        packets_release(process, &process->inbox->link);
    free(process->inbox);
    while (process->spare_count)
        free(process->spares[--process->spare_count]);
}

static struct packet *packet_allocate(struct process *process, size_t room)
{
    struct packet *packet = process->spare_count ? process->spares[--process->spare_count] : NULL;
    if (packet && packet->room >= room)
        return packet;
    free(packet);
    packet = malloc(room);
    if (packet)
        packet->room = room;
    return packet;
}

struct packet *packet_create(struct process *process, struct header header)
{
    size_t flight_bytes = (fragments_of(header) + 1) * sizeof(struct flight);
    struct packet *packet = packet_allocate(process, sizeof *packet + header.bytes + flight_bytes);
    if (unlikely(!packet)) {
        process_break(process, fail(CONVENE_ERR_NO_MEMORY,
                                    "no memory to pass %zu bytes between processes", header.bytes));
        return NULL;
    }
    packet->holders = 1;
    packet->header = header;
    return packet;
}

struct packet *packet_copy(struct process *process, const struct packet *packet)
{
    struct packet *copy = packet_create(process, packet->header);
    if (copy) {
        copy->peer = packet->peer;
        copy_bytes(copy->payload, packet->payload, packet->header.bytes);
    }
    return copy;
}

static bool has_left(struct process *process, struct packet *packet)
{
    for (; packet->unlanded; packet->unlanded--) {
        bool landed;
        int from, error = process->transport->test(&flights_of(packet)[packet->unlanded - 1],
                                                   &landed, &from);
        if (unlikely(error))
            process_break(process, error);
        else if (!landed)
            return false;
    }
    return true;
}

/* Only the lock's holder writes it, which spares an atomic addition. */
static void set_outbox_bytes(struct process *process, size_t bytes)
{
    atomic_store_explicit(&process->outbox_bytes, bytes, memory_order_relaxed);
}

bool packets_are_backed_up(const struct process *process)
{
    return process->outbox_bytes > MOST_OUTBOX_BYTES;
}

bool packets_reap(struct process *process)
{
    bool reaped = false, were_backed_up = packets_are_backed_up(process);
    while (!list_is_empty(&process->outbox)) {
        struct packet *packet = container_of(process->outbox.next, struct packet, link);
        if (!has_left(process, packet))
            break;
        list_remove(&packet->link);
        set_outbox_bytes(process, process->outbox_bytes - wire_bytes(packet->header));
        packet_release(process, packet);
        reaped = true;
    }
    if (unlikely(were_backed_up) && !packets_are_backed_up(process)) {
        process->outbox_bytes += 0; /* partner: bell_arm(); orders the store before the ring */
        team_wake(process->job->world);
    }
    return reaped;
}

static void count(struct process *process, const struct packet *packet, int on_the_way)
{
    if (likely(packet->header.kind < PACKET_INQUIRY)) {
        process->tally.on_the_way += on_the_way;
        process->tally.stirrings++;
    }
}

bool packet_send(struct process *process, int to, struct packet *packet)
{
    const struct transport *transport = process->transport;
    size_t bytes = wire_bytes(packet->header);
    int error = CONVENE_OK;
    count(process, packet, 1);
    packet->unlanded = 0;
    for (size_t at = 0; at < bytes && !error; at += FRAGMENT_BYTES) {
        error =
            transport->send(transport, wire_of(packet) + at, min_size(bytes - at, FRAGMENT_BYTES),
                            to, PACKET_TAG, &flights_of(packet)[packet->unlanded]);
        packet->unlanded += !error;
    }
    list_append(&process->outbox, &packet->link);
    set_outbox_bytes(process, process->outbox_bytes + bytes);
    if (unlikely(error))
        process_break(process, error);
    return !error;
}

static bool send_copy_once(struct process *process, int to, struct header header,
                           const void *payload)
{
    struct packet *packet;
    while (unlikely(!(packet = packet_create(process, header))))
        process_abort_if_overdue(process);
    if (payload)
        copy_bytes(packet->payload, payload, header.bytes);
    return packet_send(process, to, packet);
}

void packet_send_copy(struct process *process, int to, struct header header, const void *payload)
{
    if (unlikely(!send_copy_once(process, to, header, payload)) && fragments_of(header) == 1)
        send_copy_once(process, to, header, payload);
}

void packet_send_to_all(struct process *process, struct header header, const void *payload)
{
    for (int to = 0; to < process->transport->processes; to++)
        if (to != process_index(process))
            packet_send_copy(process, to, header, payload);
}

/* Gives the packet once the fragment in the inbox completes it. Without memory for it, its
 * fragments are only counted off. */
static const struct packet *assemble(struct process *process, struct assembly *assembly)
{
    struct packet *inbox = process->inbox;
    if (!assembly->missing) {
        assembly->packet = packet_create(process, inbox->header);
        assembly->bytes = 0;
        assembly->missing = wire_bytes(inbox->header);
    }
    struct packet *packet = assembly->packet;
    size_t bytes = min_size(assembly->missing, FRAGMENT_BYTES);
    if (packet)
        memcpy(wire_of(packet) + assembly->bytes, wire_of(inbox), bytes);
    assembly->bytes += bytes;
    assembly->missing -= bytes;
    if (assembly->missing || !packet)
        return NULL;
    assembly->packet = NULL;
    packet->peer = inbox->peer;
    list_append(&inbox->link, &packet->link);
    return packet;
}

/* Says whether the inbox has been filled. Listening again waits until now, when there is time. */
static bool has_arrived(struct process *process)
{
    const struct transport *transport = process->transport;
    int error = process->is_listening
                    ? CONVENE_OK
                    : transport->receive(transport, wire_of(process->inbox), FRAGMENT_BYTES,
                                         ANY_PROCESS, PACKET_TAG, &process->listening);
    bool landed = false;
    if (likely(!error))
        error = transport->test(&process->listening, &landed, &process->inbox->peer);
    process->is_listening = !error && !landed;
    if (unlikely(error))
        process_break(process, error);
    return !error && landed;
}

const struct packet *packet_receive(struct process *process)
{
    struct packet *inbox = process->inbox;
    packets_release(process, &inbox->link);
    while (has_arrived(process)) {
        struct assembly *assembly = &process->assemblies[inbox->peer];
        bool is_whole = !assembly->missing && fragments_of(inbox->header) == 1;
        const struct packet *packet = likely(is_whole) ? inbox : assemble(process, assembly);
        if (packet) {
            count(process, packet, -1);
            return packet;
        }
    }
    return NULL;
}
