/* Making and finding spans, and closing their teams in every process.
 *
 * A round completes nowhere until every process has launched it. A team closes only after a round
 * that some process will never pass, so all take the same view of each round, however late they
 * hear of the closing. */
#include "cluster/span.h"

#include <search.h>

#include "cluster/message.h"
#include "cluster/round.h"

static int compare_contexts(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static struct span *span_allocate(size_t members, size_t most_places)
{
    struct span *span = calloc(1, sizeof *span + (3 * members + 2 * most_places + 1) * sizeof(int));
    if (!span)
        return NULL;
    span->place_of = (int *)(span + 1);
    span->seated = span->place_of + members;
    span->seat_of = span->seated + members;
    span->processes = span->seat_of + members;
    span->starts = span->processes + most_places;
    return span;
}

/* `places` has a zero for each process, and gets one more than its place. */
static void seat_members(struct span *span, int *places)
{
    const struct team *team = span->team;
    for (int member = 0; member < team->size; member++) {
        int home = span->process->homes[team->members[member].rank->id];
        if (!places[home]) {
            span->processes[span->places] = home;
            places[home] = ++span->places;
        }
        span->place_of[member] = places[home] - 1;
        span->seat_of[member] = span->starts[places[home]]++;
    }
    for (int place = 0; place < span->places; place++)
        span->starts[place + 1] += span->starts[place];
    for (int member = 0; member < team->size; member++)
        span->seated[span->starts[span->place_of[member]] + span->seat_of[member]] = member;
    span->place = places[process_index(span->process)] - 1;
}

static bool has_remote_members(const struct team *team)
{
    for (int member = 0; member < team->size; member++)
        if (team->members[member].rank->is_remote)
            return true;
    return false;
}

static void hear(struct span *span, const struct packet *packet)
{
    struct header header = packet->header;
    if (header.kind == PACKET_MANIFESTS) {
        round_hear(span, packet);
    } else if (header.kind == PACKET_INTERRUPTION) {
        team_close_after(span->team, header.serial, fail(header.value, "%s", packet->payload));
        team_wake(span->team);
    } else {
        struct convene_comm *stand_in = &span->team->comms[header.value];
        stand_in->started = header.serial;
        comm_depart(stand_in);
        span->departed++;
        span_retire_if_idle(span);
    }
}

static void hear_early_packets(struct span *span)
{
    list_for_each (link, &span->process->early) {
        struct packet *packet = container_of(link, struct packet, link);
        if (packet->header.context != span->context)
            continue;
        hear(span, packet);
        list_remove(link);
        packet_release(span->process, packet);
    }
}

bool span_attach(struct process *process, struct team *team, uint64_t context)
{
    if (!has_remote_members(team))
        return true;
    size_t members = (size_t)team->size, processes = (size_t)process->transport->processes;
    struct span *span = team->span = span_allocate(members, min_size(members, processes));
    int *places = span ? calloc(processes, sizeof *places) : NULL;
    if (!places)
        return false;
    span->context = team->context = context;
    span->process = process;
    span->team = team;
    seat_members(span, places);
    free(places);
    if (!tsearch(span, &process->spans, compare_contexts))
        return false;
    /* The span holds one reference for all the stand-ins. */
    team->references -= team->size - span_party(span, span->place).count - 1;
    hear_early_packets(span);
    return true;
}

static void retire(void *retired)
{
    struct span *span = retired;
    rounds_destroy(span);
    team_release(span->team);
}

void span_retire_if_idle(struct span *span)
{
    if (span->departed < span->team->size || span->attended)
        return;
    tdelete(span, &span->process->spans, compare_contexts);
    retire(span);
}

void spans_destroy(struct process *process)
{
    tdestroy(process->spans, retire);
    packets_release(process, &process->early);
}

void span_hear(struct process *process, const struct packet *packet)
{
    struct span **found = tfind(&packet->header.context, &process->spans, compare_contexts);
    struct packet *copy;
    if (likely(found))
        hear(*found, packet);
    else if ((copy = packet_copy(process, packet)))
        list_append(&process->early, &copy->link);
}

static void tell_other_places(const struct span *span, struct header header, const void *payload)
{
    header.context = span->context;
    for (int place = 0; place < span->places; place++)
        if (place != span->place)
            packet_send_copy(span->process, span->processes[place], header, payload);
}

void span_depart(struct convene_comm *comm)
{
    struct span *span = comm->team->span;
    struct process *process = span->process;
    process_lock(process);
    for (int place = 0; place < span->places; place++)
        messages_accept_all(process, span->processes[place]);
    tell_other_places(span, (struct header){PACKET_DEPARTURE, comm->index, .serial = comm->started},
                      NULL);
    span->departed++;
    span_retire_if_idle(span);
    process_unlock(process);
}

void span_interrupt(struct team *team, int error)
{
    struct span *span = team->span;
    const char *message = convene_error_message();
    process_lock(span->process);
    team_close_after(team, span->launched, error);
    char *kept = error_take(); /* from a failure to send */
    tell_other_places(span,
                      (struct header){PACKET_INTERRUPTION, error, .serial = span->launched,
                                      .bytes = strlen(message) + 1},
                      message);
    process_unlock(span->process);
    error_restore(error, kept);
    team_wake(team);
}
