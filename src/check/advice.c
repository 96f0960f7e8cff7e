#include "check/advice.h"

#include "p2p/mailbox.h"

/* Keeps the time for a long queue constant. */
enum { MOST_MESSAGES_SEARCHED = 256 };

static bool waits_for_itself(const struct operation *operation)
{
    return operation->peer == operation->comm->index;
}

/* The one thing that keeps a message from a pattern, or NULL. */
static const char *only_difference(const struct operation *operation, struct match_key pattern,
                                   const struct message *message)
{
    struct match_key key = message->entry.key;
    bool has_tag = pattern.tag == CONVENE_ANY_TAG || pattern.tag == key.tag;
    bool has_source = pattern.source == CONVENE_ANY_SOURCE || pattern.source == key.source;
    if (waits_for_itself(operation) && !has_source) /* others' messages are beside the point */
        return NULL;
    if (key.context == pattern.context)
        return has_tag == has_source ? NULL : has_tag ? "source" : "tag";
    const struct convene_comm *comm = comm_of_message(operation->comm->rank, message);
    bool has_sender = comm && (operation->peer < 0 ||
                               id_of(comm, key.source) == id_of(operation->comm, operation->peer));
    return has_tag && has_sender && key.context % TEAM_LANES == 0 ? "communicator" : NULL;
}

bool advise_on_near_miss(FILE *text, const struct operation *operation)
{
    const struct match_key *pattern = operation_pattern(operation);
    const struct rank *rank = operation->comm->rank;
    int searched = 0;
    list_for_each (link, &rank->mailbox->messages.in_order) {
        if (!pattern || searched++ == MOST_MESSAGES_SEARCHED)
            break;
        const struct message *message = container_of(link, struct message, entry.in_order);
        const char *difference = only_difference(operation, *pattern, message);
        if (difference) {
            fprintf(text, "\n  rank %d has not received: ", rank->id);
            describe_message(text, rank, message);
            fprintf(text,
                    "\n  likely fix: rank %d's call would match that message but for its %s. Make "
                    "the two agree, or receive that message first.",
                    rank->id, difference);
            return true;
        }
    }
    return false;
}

static bool may_leave_early(const struct collective *collective)
{
    return collective->operation.comm->rank->job->end && collective->is_staged &&
           collective->sources.count < collective->operation.comm->size;
}

void knot_add(struct knot *knot, const struct operation *operation)
{
    enum operation_type type = operation->kind->type;
    knot->with_itself |= waits_for_itself(operation);
    knot->sends |= type == OPERATION_SEND;
    knot->held_back_sends |= type == OPERATION_SEND && send_of(operation)->is_held_back;
    knot->receives |= type == OPERATION_RECEIVE || type == OPERATION_PROBE;
    knot->collectives |= type == OPERATION_COLLECTIVE;
    knot->leavable_collectives |=
        type == OPERATION_COLLECTIVE && may_leave_early(collective_of(operation));
}

static const char *fix_for(struct knot knot, bool is_cycle)
{
    if (knot.fix)
        return knot.fix;
    if (knot.with_itself)
        return "a rank waits for itself. Leave it out of its own loop over the ranks, or start one "
               "side first with isend or irecv.";
    if (knot.collectives && (knot.sends || knot.receives))
        return "every rank of a communicator must call each of its collectives; a send or receive "
               "cannot stand in. Finish other messages before the collective, or start them after "
               "it, on both ranks.";
    if (knot.collectives)
        return "every rank of a communicator must call the same collectives, in the same order. "
               "Look for one inside a test of the rank.";
    if (!is_cycle || (knot.sends && knot.receives))
        return "give each send a receive with the same communicator, tag and pair of ranks, and "
               "each receive a send.";
    if (knot.sends)
        return "each rank sends before it receives. Use sendrecv, start the receives first with "
               "irecv, or have one rank receive first.";
    return "each rank receives before it sends. Use sendrecv, or have one rank send first.";
}

void advise_on_knot(FILE *text, struct knot knot, bool is_cycle)
{
    if (knot.held_back_sends && is_cycle)
        fputs("\n  This works only while messages are buffered. A send may wait for its receive, "
              "and a large one will.",
              text);
    if (knot.leavable_collectives && is_cycle)
        fputs("\n  This works only if a rank leaves the collective early. Any collective may wait "
              "for all ranks.",
              text);
    if (knot.sends || knot.receives || knot.collectives || knot.fix)
        fprintf(text, "\n  likely fix: %s", fix_for(knot, is_cycle));
}
