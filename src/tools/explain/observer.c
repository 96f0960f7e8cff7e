#include "tools/explain/observer.h"

#include <err.h>

/* What was there to see just before an event. */
struct glimpse {
    struct labels message, buffer;
    int round; /* of the event's message; 0 for a landing */
};

struct glimpses {
    struct glimpse *at; /* as the rank's events are numbered */
    size_t count;
};

struct observer {
    struct instrument instrument;
    struct outcome *outcome;
    struct record *record;
    struct glimpses glimpses[]; /* by rank */
};

static struct labels copy_of(const void *labels, size_t count)
{
    struct labels copy = {allocate(count, sizeof *copy.at), count};
    copy_bytes(copy.at, labels, count * sizeof *copy.at);
    return copy;
}

/* For the event that the record is about to add. */
static struct glimpse *glimpse(struct instrument *self, const struct rank *rank)
{
    struct observer *observer = container_of(self, struct observer, instrument);
    struct glimpses *glimpses = &observer->glimpses[rank->id];
    size_t event = observer->record->logs[rank->id].count;
    if (!(glimpses->at = reallocarray(glimpses->at, event + 1, sizeof *glimpses->at)))
        errx(EXIT_FAILURE, "out of memory");
    while (glimpses->count <= event)
        glimpses->at[glimpses->count++] = (struct glimpse){0};
    struct labels buffer = observer->outcome->ranks[rank->id].recv;
    if (observer->outcome->has_history)
        glimpses->at[event].buffer = copy_of(buffer.at, buffer.count);
    return &glimpses->at[event];
}

static void message_sent(struct instrument *self, const struct message_note *note,
                         const struct view *data)
{
    glimpse(self, note->sender)->message = copy_of(data->base, note->bytes / sizeof(struct label));
}

static void message_matched(struct instrument *self, const struct message_note *note)
{
    glimpse(self, note->receiver);
}

static void destroy(struct instrument *self)
{
    struct observer *observer = container_of(self, struct observer, instrument);
    for (int rank = 0; rank < observer->outcome->experiment.ranks; rank++) {
        struct glimpses glimpses = observer->glimpses[rank];
        for (size_t i = 0; i < glimpses.count; i++)
            free(glimpses.at[i].buffer.at);
        free(glimpses.at);
    }
    free(observer);
}

struct observer *observer_attach(struct job *job, struct outcome *outcome)
{
    struct observer *observer =
        allocate(1, sizeof *observer + (size_t)job->size * sizeof *observer->glimpses);
    observer->outcome = outcome;
    observer->instrument.destroy = destroy;
    if (outcome->has_contents) {
        observer->instrument.message_sent = message_sent;
        observer->instrument.message_matched = message_matched;
    }
    instrument_attach(job, &observer->instrument);
    if (record_attach(job, SIZE_MAX, &observer->record))
        errx(EXIT_FAILURE, "%s", convene_error_message());
    return observer;
}

static struct glimpse *glimpse_of(const struct observer *observer, int rank,
                                  const struct event *event)
{
    return &observer->glimpses[rank].at[event - observer->record->logs[rank].events];
}

static void list_messages(const struct observer *observer, const struct recorded_message *recorded)
{
    struct outcome *outcome = observer->outcome;
    outcome->messages = allocate(outcome->message_count, sizeof *outcome->messages);
    int nth = 0; /* of its sender's */
    for (size_t i = 0; i < outcome->message_count; i++, nth++) {
        const struct recorded_message *each = &recorded[i];
        if (i > 0 && each->from != recorded[i - 1].from)
            nth = 0;
        struct sent_message *message = &outcome->messages[i];
        *message = (struct sent_message){each->from, each->to, .bytes = each->sent->bytes,
                                         .departure = each->landed->departure,
                                         .arrival = each->landed->time};
        message->is_correction = outcome->experiment.is_corrected &&
                                 nth >= outcome->ranks[each->from].report.spread_sent;
        if (outcome->has_contents)
            message->contents = glimpse_of(observer, each->from, each->sent)->message;
        outcome->bytes += message->bytes;
        if (message->arrival > outcome->time)
            outcome->time = message->arrival;
    }
}

/* A buffer after some round is what the rank's first event of a later round found there. */
static void write_history(const struct observer *observer, const struct recorded_message *recorded)
{
    struct outcome *outcome = observer->outcome;
    for (size_t i = 0; i < outcome->message_count; i++)
        glimpse_of(observer, recorded[i].from, recorded[i].sent)->round =
            glimpse_of(observer, recorded[i].to, recorded[i].received)->round =
                outcome->messages[i].round;

    for (int id = 0; id < outcome->experiment.ranks; id++) {
        struct rank_outcome *rank = &outcome->ranks[id];
        struct glimpses glimpses = observer->glimpses[id];
        rank->history = allocate((size_t)outcome->rounds + 1, sizeof *rank->history);
        size_t next = 0;
        for (int round = 0; round <= outcome->rounds; round++) {
            while (next < glimpses.count && glimpses.at[next].round <= round)
                next++;
            struct labels buffer = next < glimpses.count ? glimpses.at[next].buffer : rank->recv;
            rank->history[round] = copy_of(buffer.at, buffer.count);
        }
    }
}

static int by_round(const void *left, const void *right)
{
    const struct sent_message *a = left, *b = right;
    return a->round != b->round ? a->round - b->round : a->from - b->from;
}

static int by_departure(const void *left, const void *right)
{
    const struct sent_message *a = left, *b = right;
    if (a->departure != b->departure)
        return a->departure < b->departure ? -1 : 1;
    return a->from != b->from ? a->from - b->from : a->round - b->round;
}

void observer_conclude(struct observer *observer)
{
    struct outcome *outcome = observer->outcome;
    bool is_corrected = outcome->experiment.is_corrected;
    for (int rank = 0; rank < outcome->experiment.ranks; rank++)
        if (observer->record->logs[rank].is_cut_short)
            errx(EXIT_FAILURE, "out of memory");
    struct recorded_message *recorded;
    if (record_messages(observer->record, &recorded, &outcome->message_count))
        errx(EXIT_FAILURE, "%s", convene_error_message());

    list_messages(observer, recorded);
    outcome->rounds = assign_rounds(observer->record, recorded, outcome->messages,
                                    outcome->message_count, is_corrected);
    if (outcome->has_history)
        write_history(observer, recorded);
    qsort(outcome->messages, outcome->message_count, sizeof *outcome->messages,
          is_corrected ? by_departure : by_round);
    free(recorded);
}
