/* Finding the events that belong to one message. Messages with the same ends, context and tag form
 * a stream and never overtake each other, so a stream's nth receive is that of its nth send. */
#include "trace/record.h"

struct sighting {
    int from, to;
    const struct event *event;
    size_t message; /* of a send: its place in the result */
};

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_streams(const struct sighting *a, const struct sighting *b)
{
    if (a->from != b->from || a->to != b->to)
        return a->from != b->from ? COMPARE(a->from, b->from) : COMPARE(a->to, b->to);
    return a->event->context != b->event->context ? COMPARE(a->event->context, b->event->context)
                                                  : COMPARE(a->event->tag, b->event->tag);
}

/* A stream's events of one kind lie in one log, so their addresses give their order. */
static int compare_sightings(const void *left, const void *right)
{
    const struct sighting *a = left, *b = right;
    int order = compare_streams(a, b);
    if (order == 0)
        order = COMPARE(a->event->kind, b->event->kind);
    return order ? order : COMPARE(a->event, b->event);
}

/* Returns how many messages were sent. */
static size_t collect(const struct record *record, struct sighting *sightings,
                      struct recorded_message *messages)
{
    size_t sent = 0;
    for (int id = 0; id < record->job->size; id++) {
        for (size_t i = 0; i < record->logs[id].count; i++) {
            const struct event *event = &record->logs[id].events[i];
            if (event->kind == EVENT_SENT) {
                *sightings++ = (struct sighting){id, event->peer, event, sent};
                messages[sent++] = (struct recorded_message){id, event->peer, event, NULL, NULL};
            } else {
                *sightings++ = (struct sighting){event->peer, id, event, 0};
            }
        }
    }
    return sent;
}

static void pair_up(const struct sighting *sightings, size_t count,
                    struct recorded_message *messages)
{
    for (size_t i = 0, stream = 0, nth = 0; i < count; i++, nth++) {
        const struct event *event = sightings[i].event;
        if (compare_streams(&sightings[i], &sightings[stream]) != 0)
            stream = i;
        if (i == stream || event->kind != sightings[i - 1].event->kind)
            nth = 0;
        const struct sighting *send = &sightings[stream + nth];
        if (event->kind == EVENT_SENT || send->event->kind != EVENT_SENT)
            continue;
        struct recorded_message *message = &messages[send->message];
        *(event->kind == EVENT_LANDED ? &message->landed : &message->received) = event;
    }
}

int record_messages(const struct record *record, struct recorded_message **messages, size_t *count)
{
    size_t events = 0;
    for (int id = 0; id < record->job->size; id++)
        events += record->logs[id].count;
    struct sighting *sightings = calloc(events + 1, sizeof *sightings);
    *messages = sightings ? calloc(events + 1, sizeof **messages) : NULL;
    if (*messages) {
        *count = collect(record, sightings, *messages);
        qsort(sightings, events, sizeof *sightings, compare_sightings);
        pair_up(sightings, events, *messages);
    }
    free(sightings);
    return *messages ? CONVENE_OK
                     : fail(CONVENE_ERR_NO_MEMORY, "no memory to sort %zu events", events);
}
