#include "check/failure.h"

#include "check/advice.h"
#include "check/roster.h"
#include "os/text.h"

static bool is_missed(const struct operation *operation, int member)
{
    const struct convene_comm *comm = operation->comm;
    if (operation->kind->type == OPERATION_COLLECTIVE)
        return collective_misses(collective_of(operation), member);
    if (operation->peer >= 0)
        return member == operation->peer;
    return member != comm->index && range_has(comm->peers, member);
}

/* Ranks that have not departed are running, so nothing more can be read of them. */
static char *whereabouts(const struct convene_comm *comm, int member)
{
    if (!comm_peers_have_gone(comm, member))
        return strdup("not there yet");
    struct text text;
    if (text_open(&text)) {
        fputs("already reached ", text.file);
        describe_call(text.file, comm->team->comms[member].departure);
    }
    return text_close(&text);
}

static void print_missed_ranks(FILE *text, const struct operation *operation)
{
    const struct convene_comm *comm = operation->comm;
    struct rank_entry *entries = malloc((size_t)comm->size * sizeof *entries);
    if (!entries)
        return;
    size_t count = 0;
    for (int member = 0; member < comm->size; member++)
        if (is_missed(operation, member))
            entries[count++] =
                (struct rank_entry){id_of(comm, member), whereabouts(comm, member), NULL};
    entries_print(text, entries, count);
    free(entries);
}

static void print_own_part(FILE *text, const struct operation *operation)
{
    fprintf(text, "\n  rank %d: ", operation->comm->rank->id);
    describe_call(text, operation->origin);
    fputs("\n    ", text);
    describe_operation(text, operation);
}

/* Whether the peer of a message has gone, after a collective call that this rank has not made. */
static bool has_peer_gone_ahead(const struct operation *operation)
{
    const struct convene_comm *comm = operation->comm;
    return operation->peer >= 0 && comm_peers_have_gone(comm, operation->peer) &&
           comm->team->comms[operation->peer].started > comm->started;
}

static void explain_departure(FILE *text, const struct operation *operation)
{
    struct knot knot = {0};
    knot_add(&knot, operation);
    print_missed_ranks(text, operation);
    if (has_peer_gone_ahead(operation)) {
        fputs("\n    on the way, it made a collective call that this rank has not", text);
        knot.collectives = true;
    }
    if (!advise_on_near_miss(text, operation))
        advise_on_knot(text, knot, false);
}

void failure_explain(const struct operation *operation)
{
    enum operation_type type = operation->kind->type;
    int error = operation->error;
    bool is_misfit = type == OPERATION_RECEIVE &&
                     (error == CONVENE_ERR_TRUNCATED || error == CONVENE_ERR_MISMATCH);
    struct text text;
    if (type == OPERATION_OTHER || type == OPERATION_VOTE || type == OPERATION_MUSTER ||
        (error != CONVENE_ERR_RANK_LEFT && !is_misfit) || !text_open(&text))
        return;
    fputs(convene_error_message(), text.file);
    print_own_part(text.file, operation);
    if (error == CONVENE_ERR_RANK_LEFT)
        explain_departure(text.file, operation);
    else if (error == CONVENE_ERR_TRUNCATED)
        fputs("\n  likely fix: receive at least as much as is sent, or probe for the size first.",
              text.file);
    else
        fputs("\n  likely fix: give both ends the type that the data has. Derived types must list "
              "the same basic types in the same order.",
              text.file);
    error_restore(error, text_close(&text));
}
