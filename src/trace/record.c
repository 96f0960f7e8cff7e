#include "trace/record.h"

#include "os/clock.h"
#include "p2p/logp.h"

/* Recording */

static struct record *record_of(struct instrument *instrument)
{
    return container_of(instrument, struct record, instrument);
}

static bool grow(struct event_log *log, size_t most)
{
    size_t capacity = min_size(max_size(2 * log->capacity, 16), most);
    struct event *events =
        capacity > log->capacity ? reallocarray(log->events, capacity, sizeof *events) : NULL;
    if (events) {
        log->events = events;
        log->capacity = capacity;
    }
    return events != NULL;
}

/* NULL if there is no room, then and from then on. */
static struct event *append(struct record *record, enum event_kind kind,
                            const struct message_note *note)
{
    const struct rank *rank = kind == EVENT_SENT ? note->sender : note->receiver;
    const struct rank *peer = kind == EVENT_SENT ? note->receiver : note->sender;
    struct event_log *log = &record->logs[rank->id];
    if (log->count == log->capacity && (log->is_cut_short || !grow(log, record->most_events))) {
        log->is_cut_short = true;
        return NULL;
    }
    const struct virtual_clock *clock = record->job->clock;
    double time = clock ? logp_now(clock) : (double)(clock_now() - record->began) * 1e-9;
    struct event *event = &log->events[log->count++];
    *event =
        (struct event){kind, peer->id, note->tag, log->calls, note->context, note->bytes, time, 0};
    return event;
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
    struct record *record = record_of(self);
    for (int id = 0; id < record->job->size; id++)
        free(record->logs[id].events);
    free(record);
}

int record_attach(struct job *job, size_t most_events_per_rank, struct record **attached)
{
    struct record *record = *attached =
        allocate_zeroed_lines(sizeof *record + (size_t)job->size * sizeof *record->logs);
    if (!record)
        return fail(CONVENE_ERR_NO_MEMORY, "no memory to record %d ranks", job->size);
    record->instrument = (struct instrument){.call_begins = call_begins,
                                             .message_sent = message_sent,
                                             .message_landed = message_landed,
                                             .message_matched = message_matched,
                                             .destroy = destroy};
    record->job = job;
    record->most_events = most_events_per_rank;
    record->began = clock_now();
    instrument_attach(job, &record->instrument);
    return CONVENE_OK;
}
