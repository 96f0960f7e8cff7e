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

/* To and from one other process. Each has its own outbox, so that a process which is not listening
 * holds up only those who send to it. */
struct line {
    struct list link; /* in `busy_lines`, unless the outbox is empty */
    struct list outbox;
    _Atomic size_t outbox_bytes; /* read as a hint without the lock, so relaxed */
    bool is_watched;             /* by a rank that waits for a packet to leave */
    struct assembly assembly;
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

/* These lie at the end of the packet's room. */
static struct flight *flight_of(struct packet *packet, int fragment)
{
    return (struct flight *)(void *)((char *)packet + packet->room) - 1 - fragment;
}

int packets_open(struct process *process)
{
    const struct transport *transport = process->transport;
    process->inbox = malloc(sizeof *process->inbox + FRAGMENT_BYTES);
    process->lines = calloc((size_t)transport->processes, sizeof *process->lines);
    for (int i = 0; process->lines && i < transport->processes; i++)
        list_init(&process->lines[i].outbox);
    if (process->inbox)
        list_init(&process->inbox->link); /* holds the long packet that was last received */
    if (!process->inbox || !process->lines)
        return fail(CONVENE_ERR_NO_MEMORY, "no memory to listen to other processes");
    int error = transport->open_listener(transport, wire_of(process->inbox), FRAGMENT_BYTES,
                                         PACKET_TAG, &process->listener);
    process->has_listener = !error;
    return error;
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
    int from, error = landed ? CONVENE_OK : transport->cancel(&process->listener);
    while (!error && !landed)
        error = transport->test(&process->listener, &landed, &from);
    if (process->has_listener && !error)
        transport->close_listener(&process->listener);
    for (int i = 0; process->lines && i < transport->processes; i++)
        free(process->lines[i].assembly.packet);
    free(process->lines);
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
    size_t room = sizeof(struct packet) + round_up(header.bytes, sizeof(struct flight)) +
                  fragments_of(header) * sizeof(struct flight);
    struct packet *packet = packet_allocate(process, room);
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
        int from, error = process->transport->test(flight_of(packet, packet->unlanded - 1), &landed,
                                                   &from);
        if (unlikely(error))
            process_break(process, error);
        else if (!landed)
            return false;
    }
    return true;
}

/* Only the lock's holder writes it, which spares an atomic addition. */
static void set_outbox_bytes(struct line *line, size_t bytes)
{
    atomic_store_explicit(&line->outbox_bytes, bytes, memory_order_relaxed);
}

static bool is_backed_up(const struct line *line)
{
    return line->outbox_bytes > MOST_OUTBOX_BYTES;
}

bool packets_are_backed_up(const struct process *process, int to)
{
    return is_backed_up(&process->lines[to]);
}

static struct packet *oldest(const struct line *line)
{
    return container_of(line->outbox.next, struct packet, link);
}

bool packets_have_left(struct process *process, int to, uint64_t mark)
{
    struct line *line = &process->lines[to];
    if (list_is_empty(&line->outbox) || oldest(line)->mark > mark)
        return true;
    line->is_watched = true;
    return false;
}

static bool reap(struct process *process, struct line *line)
{
    bool reaped = false, was_backed_up = is_backed_up(line);
    while (!list_is_empty(&line->outbox)) {
        struct packet *packet = oldest(line);
        if (!has_left(process, packet))
            break;
        list_remove(&packet->link);
        set_outbox_bytes(line, line->outbox_bytes - wire_bytes(packet->header));
        packet_release(process, packet);
        reaped = true;
    }
    if (list_is_empty(&line->outbox))
        list_remove(&line->link);
    if (unlikely(was_backed_up && !is_backed_up(line)) || unlikely(reaped && line->is_watched)) {
        line->is_watched = false;
        line->outbox_bytes += 0; /* partner: bell_arm(); orders the store before the ring */
        team_wake(process->job->world);
    }
    return reaped;
}

bool packets_reap(struct process *process)
{
    bool reaped = false;
    list_for_each (link, &process->busy_lines)
        reaped |= reap(process, container_of(link, struct line, link));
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
    packet->mark = packets_mark(process);
    packet->unlanded = 0;
    for (size_t at = 0; at < bytes && !error; at += FRAGMENT_BYTES) {
        error =
            transport->send(transport, wire_of(packet) + at, min_size(bytes - at, FRAGMENT_BYTES),
                            to, PACKET_TAG, flight_of(packet, packet->unlanded));
        packet->unlanded += !error;
    }
    struct line *line = &process->lines[to];
    if (list_is_empty(&line->outbox))
        list_append(&process->busy_lines, &line->link);
    list_append(&line->outbox, &packet->link);
    set_outbox_bytes(line, line->outbox_bytes + bytes);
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
    int error = process->is_listening ? CONVENE_OK : transport->listen(&process->listener);
    bool landed = false;
    if (likely(!error))
        error = transport->test(&process->listener, &landed, &process->inbox->peer);
    process->is_listening = !error && !landed;
    if (unlikely(error))
        process_break(process, error);
    return !error && landed;
}

const struct packet *packet_receive(struct process *process)
{
    struct packet *inbox = process->inbox;
    if (unlikely(!list_is_empty(&inbox->link)))
        packets_release(process, &inbox->link);
    while (has_arrived(process)) {
        struct assembly *assembly = &process->lines[inbox->peer].assembly;
        bool is_whole = !assembly->missing && fragments_of(inbox->header) == 1;
        const struct packet *packet = likely(is_whole) ? inbox : assemble(process, assembly);
        if (packet) {
            count(process, packet, -1);
            return packet;
        }
    }
    return NULL;
}
