#include "check/leftovers.h"

#include "check/describe.h"
#include "check/roster.h"
#include "os/source.h"
#include "os/text.h"
#include "p2p/mailbox.h"

enum { MOST_LEFTOVERS = 8 };

/* A rank's first few, one for each place in the source. */
struct leftovers {
    size_t count;
    const void *sites[MOST_LEFTOVERS];
    struct rank_entry entries[MOST_LEFTOVERS];
};

/* NULL if there is nothing to add to the report, or no room. */
static struct rank_entry *new_entry(struct rank *rank, const void *site)
{
    if (!rank->leftovers)
        rank->leftovers = calloc(1, sizeof *rank->leftovers);
    struct leftovers *leftovers = rank->leftovers;
    if (!leftovers || leftovers->count == MOST_LEFTOVERS)
        return NULL;
    for (size_t i = 0; site && i < leftovers->count; i++)
        if (leftovers->sites[i] == site)
            return NULL;
    leftovers->sites[leftovers->count] = site;
    leftovers->entries[leftovers->count].rank = rank->id;
    return &leftovers->entries[leftovers->count++];
}

static struct rank_entry *note(struct rank *rank, const char *noun, struct call origin,
                               const char *fate)
{
    struct rank_entry *entry = new_entry(rank, origin.site);
    if (entry && asprintf(&entry->state, "the %s from %s%s was never %s", noun, origin.name,
                          source_of(origin.site), fate) < 0)
        entry->state = NULL;
    return entry;
}

void leftover_handle(struct rank *rank, const char *noun, struct call origin)
{
    note(rank, noun, origin, "freed");
}

static void note_operation(const struct operation *operation, const char *noun, const char *fate)
{
    struct rank_entry *entry = note(operation->comm->rank, noun, operation->origin, fate);
    struct text detail;
    if (entry && operation->kind && operation->kind->type != OPERATION_OTHER &&
        text_open(&detail)) {
        describe_operation(detail.file, operation);
        entry->detail = text_close(&detail);
    }
}

void leftover_request(const struct operation *operation)
{
    note_operation(operation, "request", "completed by a wait or test");
}

void leftover_send(const struct operation *operation)
{
    if (!team_is_troubled(operation->comm->team))
        note_operation(operation, "message", "received");
}

static void note_message(struct rank *rank, const struct message *message)
{
    struct rank_entry *entry = new_entry(rank, NULL);
    if (entry && asprintf(&entry->state, "never received %zu bytes from rank %d with tag %d",
                          message->bytes, message->entry.key.source, message->entry.key.tag) < 0)
        entry->state = NULL;
}

void leftover_messages(struct job *job)
{
    if (atomic_load(&job->has_seen_faults)) /* they cut any exchange short */
        return;
    for (struct rank *rank = job->ranks; rank < job->ranks + job->size; rank++) {
        while (rank->mailbox->task.advance(&rank->mailbox->task))
            ;
        list_for_each (link, &rank->mailbox->messages.in_order) {
            const struct message *message = container_of(link, struct message, entry.in_order);
            if (!message->transfer && message->entry.key.context % TEAM_LANES == 0)
                note_message(rank, message);
        }
    }
}

/* Moves every rank's entries to `entries`, unless that is NULL, and says how many there are. */
static size_t collect(struct job *job, struct rank_entry *entries)
{
    size_t count = 0;
    for (int id = 0; id < job->size; id++) {
        struct leftovers *leftovers = job->ranks[id].leftovers;
        if (!leftovers)
            continue;
        if (entries)
            memcpy(entries + count, leftovers->entries, leftovers->count * sizeof *entries);
        count += leftovers->count;
        if (entries)
            leftovers->count = 0;
    }
    return count;
}

int leftovers_report(struct job *job)
{
    size_t count = collect(job, NULL);
    if (count == 0)
        return CONVENE_OK;
    struct text text = {0};
    struct rank_entry *entries = malloc(count * sizeof *entries);
    if (entries && text_open(&text)) {
        fputs("the job has ended with work left over", text.file);
        entries_print(text.file, entries, collect(job, entries));
    }
    free(entries);
    return error_restore(CONVENE_ERR_MISUSE, text_close(&text));
}

void leftovers_free(struct rank *rank)
{
    for (size_t i = 0; rank->leftovers && i < rank->leftovers->count; i++) {
        free(rank->leftovers->entries[i].state);
        free(rank->leftovers->entries[i].detail);
    }
    free(rank->leftovers);
}
