/* A record of a job's messages. Each rank appends to a log of its own, so recording takes no lock.
 */
#ifndef CONVENE_TRACE_RECORD_H
#define CONVENE_TRACE_RECORD_H

#include "os/clock.h"
#include "p2p/logp.h"
#include "team/instrument.h"

enum event_kind {
    EVENT_SENT,
    EVENT_LANDED, /* on a virtual clock: it has arrived, and the rank has paid for that */
    EVENT_RECEIVED,
};

struct event {
    enum event_kind kind;
    int peer; /* as numbered in the job */
    int tag;
    uint32_t call; /* how many public calls the rank had begun */
    uint64_t context;
    size_t bytes;
    double time;      /* see record_now() */
    double departure; /* of a landed message: when its sender got round to it */
};

static inline struct event event_of(enum event_kind kind, const struct message_note *note,
                                    uint32_t call, double time)
{
    const struct rank *peer = kind == EVENT_SENT ? note->receiver : note->sender;
    return (struct event){kind, peer->id, note->tag, call, note->context, note->bytes, time, 0};
}

struct event_log {
    _Alignas(CACHE_LINE) struct event *events;
    size_t count, capacity;
    uint32_t calls;
    bool is_cut_short; /* by the limit, or for want of memory */
};

struct record {
    struct instrument instrument;
    struct job *job;
    size_t most_events; /* in each log */
    int64_t began;
    struct event_log logs[]; /* by rank */
};

/* Before any rank runs. The record belongs to the job; read it once the ranks have stopped. */
int record_attach(struct job *job, size_t most_events_per_rank, struct record **attached);

/* For an instrument that fills the logs itself. NULL without memory. */
struct record *record_create(struct job *job);
void record_free(struct record *record);

/* Virtual time, or else nanoseconds since the record began. */
static inline double record_now(const struct record *record)
{
    const struct virtual_clock *clock = record->job->clock;
    return clock ? logp_now(clock) : (double)(clock_now() - record->began);
}

/* Enlarges a full array. NULL, with nothing changed, at `most` items or without memory. */
void *log_grow(void *items, size_t item_bytes, size_t *capacity, size_t most);

/* The events of one message. Only `sent` is never NULL. */
struct recorded_message {
    int from, to;
    const struct event *sent, *landed, *received;
};

/* Pairs the events up. The array is from malloc, by sender and then in the order of sending. */
int record_messages(const struct record *record, struct recorded_message **messages, size_t *count);

#endif
