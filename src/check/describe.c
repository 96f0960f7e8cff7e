#include "check/describe.h"

#include "check/roster.h"
#include "coll/agreement.h"
#include "os/source.h"

void describe_call(FILE *text, struct call call)
{
    fprintf(text, "%s%s", call.name, source_of(call.site));
}

/* " on the communicator from MPI_Comm_split at ring.c:9", or nothing for the job's own. */
static void describe_comm(FILE *text, const struct convene_comm *comm)
{
    if (comm->team == comm->team->job->world)
        return;
    if (!comm->origin.site) {
        fputs(" on MPI_COMM_SELF", text);
        return;
    }
    fputs(" on the communicator from ", text);
    describe_call(text, comm->origin);
}

/* The number that the program gave and, if that is another, the one that reports go by. */
static void describe_peer(FILE *text, const struct convene_comm *comm, int member, int tag)
{
    if (member < 0)
        fputs("any rank", text);
    else
        fprintf(text, "rank %d", member - comm->peers.first);
    if (member >= 0 && id_of(comm, member) != member - comm->peers.first)
        fprintf(text, " (rank %d of the job)", id_of(comm, member));
    if (tag == CONVENE_ANY_TAG)
        fputs(" with any tag", text);
    else
        fprintf(text, " with tag %d", tag);
    describe_comm(text, comm);
}

static void describe_view(FILE *text, struct view view)
{
    const struct layout *layout = view.layout;
    fprintf(text, "count %zu of %s", view.count,
            layout->term_count ? "a derived type"
                               : signature_name(layout_exact_signature(layout, layout->signature)));
}

bool collective_misses(const struct collective *collective, int member)
{
    const struct convene_comm *comm = collective->operation.comm;
    return member != comm->index && !has_posted(comm->team, member, collective->round);
}

static void describe_collective(FILE *text, const struct collective *collective)
{
    const struct convene_comm *comm = collective->operation.comm;
    signature_print(text, &collective->signature);
    describe_comm(text, comm);
    struct roster missing = {0};
    bool is_waiting = !collective->operation.done &&
                      !(comm->rank->job->strict && collective->phase == ROUND_UNPOSTED);
    for (int member = 0; is_waiting && member < comm->size; member++)
        if (collective_misses(collective, member))
            roster_add(&missing, id_of(comm, member));
    if (missing.count) {
        fputs(", which ", text);
        roster_print(text, &missing);
        fputs(missing.count == 1 ? " has not called" : " have not called", text);
    }
}

const struct match_key *operation_pattern(const struct operation *operation)
{
    if (operation->kind->type == OPERATION_RECEIVE)
        return &receive_of(operation)->entry.key;
    if (operation->kind->type == OPERATION_PROBE)
        return &container_of(operation, struct probe, operation)->pattern;
    return NULL;
}

void describe_operation(FILE *text, const struct operation *operation)
{
    const struct convene_comm *comm = operation->comm;
    switch (operation->kind->type) {
    case OPERATION_SEND:
        fputs("sending ", text);
        describe_view(text, send_of(operation)->data);
        fputs(" to ", text);
        describe_peer(text, comm, operation->peer, send_of(operation)->to.tag);
        break;
    case OPERATION_RECEIVE:
        fputs("receiving ", text);
        describe_view(text, receive_of(operation)->buffer);
        fputs(" from ", text);
        describe_peer(text, comm, operation->peer, operation_pattern(operation)->tag);
        break;
    case OPERATION_PROBE:
        fputs("looking for a message from ", text);
        describe_peer(text, comm, operation->peer, operation_pattern(operation)->tag);
        break;
    case OPERATION_COLLECTIVE:
        describe_collective(text, collective_of(operation));
        break;
    case OPERATION_VOTE:
        fputs("waiting for the other live ranks to make the same call", text);
        describe_comm(text, comm);
        break;
    case OPERATION_MUSTER:
        fputs("waiting for the other ranks to make the same call, with the same group and tag",
              text);
        describe_comm(text, comm);
        break;
    case OPERATION_OTHER:
        fputs("waiting for a request", text);
        break;
    }
}

const struct convene_comm *comm_of_message(const struct rank *rank, const struct message *message)
{
    list_for_each (link, &rank->comms) {
        const struct convene_comm *comm = container_of(link, struct convene_comm, link);
        if (message->entry.key.context - comm->team->context < TEAM_LANES)
            return comm;
    }
    return NULL;
}

void describe_message(FILE *text, const struct rank *rank, const struct message *message)
{
    const struct convene_comm *comm = comm_of_message(rank, message);
    struct match_key key = message->entry.key;
    fprintf(text, "%zu bytes from ", message->bytes);
    if (comm)
        describe_peer(text, comm, key.source, key.tag);
    else
        fprintf(text, "rank %d with tag %d on a freed communicator", key.source, key.tag);
    if (message->transfer) {
        fputs(", sent by ", text);
        describe_call(text, message->transfer->origin);
    }
}

int operation_needs(const struct operation *operation)
{
    const struct convene_comm *comm = operation->comm;
    if (operation->kind->type != OPERATION_COLLECTIVE)
        return operation->peer >= 0 ? id_of(comm, operation->peer) : -1;
    for (int member = 0; member < comm->size; member++)
        if (collective_misses(collective_of(operation), member))
            return id_of(comm, member);
    return -1;
}
