#include "trace/record.h"

struct record *record_create(struct job *job)
{
    struct record *record =
        allocate_zeroed_lines(sizeof *record + (size_t)job->size * sizeof *record->logs);
    if (record) {
        record->job = job;
        record->began = clock_now();
    }
    return record;
}

void record_free(struct record *record)
{
    for (int id = 0; record && id < record->job->size; id++)
        free(record->logs[id].events);
    free(record);
}

void *log_grow(void *items, size_t item_bytes, size_t *capacity, size_t most)
{
    size_t wanted = min_size(max_size(2 * *capacity, 16), most);
    void *grown = wanted > *capacity ? reallocarray(items, wanted, item_bytes) : NULL;
    if (grown)
        *capacity = wanted;
    return grown;
}

static bool make_room(struct event_log *log, size_t most)
{
    struct event *events =
        log->is_cut_short ? NULL : log_grow(log->events, sizeof *events, &log->capacity, most);
    if (events)
        log->events = events;
    log->is_cut_short = !events;
    return events != NULL;
}

/* NULL if there is no room, then and from then on. */
static struct event *append(struct record *record, enum event_kind kind,
                            const struct message_note *note)
{
    const struct rank *rank = kind == EVENT_SENT ? note->sender : note->receiver;
    struct event_log *log = &record->logs[rank->id];
    if (log->count == log->capacity && !make_room(log, record->most_events))
        return NULL;
    struct event *event = &log->events[log->count++];
    *event = event_of(kind, note, log->calls, record_now(record));
    return event;
}

/* The record as an instrument */

static struct record *record_of(struct instrument *instrument)
{
    return container_of(instrument, struct record, instrument);
}

static void call_begins(struct instrument *self, struct rank *rank)
{
    record_of(self)->logs[rank->id].calls++;
}

static void message_sent(struct instrument *self, const struct message_note *note,
                         const struct view *data)
{
    (void)data;
    append(record_of(self), EVENT_SENT, note);
}

static void message_landed(struct instrument *self, const struct message_note *note,
                           double departure, double time)
{
    struct event *event = append(record_of(self), EVENT_LANDED, note);
    if (event) {
        event->departure = departure;
        event->time = time;
    }
}

static void message_matched(struct instrument *self, const struct message_note *note)
{
    append(record_of(self), EVENT_RECEIVED, note);
}

static void destroy(struct instrument *self)
{
    record_free(record_of(self));
}

int record_attach(struct job *job, size_t most_events_per_rank, struct record **attached)
{
    struct record *record = *attached = record_create(job);
    if (!record)
        return fail(CONVENE_ERR_NO_MEMORY, "no memory to record %d ranks", job->size);
    record->most_events = most_events_per_rank;
    record->instrument = (struct instrument){.call_begins = call_begins,
                                             .message_sent = message_sent,
                                             .message_landed = message_landed,
                                             .message_matched = message_matched,
                                             .destroy = destroy};
    instrument_attach(job, &record->instrument);
    return CONVENE_OK;
}
