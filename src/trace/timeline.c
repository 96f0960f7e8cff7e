#include "trace/timeline.h"

#include <sched.h>

#include "check/describe.h"
#include "os/clock.h"

/* Idle calls from one place that follow each other within this many nanoseconds are one loop. */
enum { POLL_GAP = 2000 };

/* Ranks share the limit, and draw on it this many events at a time. */
enum { GRANT = 64 };

/* A thread that a signal has stopped in a hook never finishes it. */
#define CLOSING_PATIENCE INT64_C(3000000000)

static struct timeline *timeline_of(struct instrument *instrument)
{
    return container_of(instrument, struct timeline, instrument);
}

/* NULL once it is closed. The rank's threads already take turns, so only closing competes. */
static struct track *take_track(struct instrument *self, const struct rank *rank)
{
    struct track *track = &timeline_of(self)->tracks[rank->id];
    enum track_state open = TRACK_OPEN;
    return atomic_compare_exchange_strong(&track->state, &open, TRACK_BUSY) ? track : NULL;
}

static void let_go(struct track *track)
{
    /* Partner: timeline_close(). */
    atomic_store_explicit(&track->state, TRACK_OPEN, memory_order_release);
}

/* Calls */

static struct strand *own_strand(const struct track *track)
{
    pthread_t self = pthread_self();
    for (size_t i = 0; i < track->strand_count; i++)
        if (track->strands[i].innermost && pthread_equal(track->strands[i].thread, self))
            return &track->strands[i];
    return NULL;
}

static struct strand *free_strand(struct track *track)
{
    size_t i = 0;
    while (i < track->strand_count && track->strands[i].innermost)
        i++;
    if (i == track->strand_capacity) {
        void *grown =
            log_grow(track->strands, sizeof *track->strands, &track->strand_capacity, UINT16_MAX);
        if (!grown)
            return NULL;
        track->strands = grown;
    }
    track->strand_count = max_size(track->strand_count, i + 1);
    track->strands[i] = (struct strand){pthread_self(), 0};
    return &track->strands[i];
}

static COLD void cut(struct track *track)
{
    track->is_cut = true;
    track->last = calloc(LAST_CALLS, sizeof *track->last);
}

/* Whether the track may keep one more event. */
static bool spend(struct timeline *timeline, struct track *track)
{
    if (!track->is_cut && track->allowance-- == 0) {
        track->allowance = GRANT - 1;
        /* Relaxed: it only counts. */
        if (atomic_fetch_add_explicit(&timeline->events_granted, GRANT, memory_order_relaxed) >=
            MOST_TRACED_EVENTS)
            cut(track);
    }
    return !track->is_cut;
}

static struct traced_call *add_call(struct timeline *timeline, struct track *track)
{
    if (spend(timeline, track) && track->first_count == track->first_capacity) {
        void *grown =
            log_grow(track->first, sizeof *track->first, &track->first_capacity, SIZE_MAX);
        if (grown)
            track->first = grown;
        else
            cut(track);
    }
    track->first_count += !track->is_cut;
    return track_call(track, ++track->count);
}

static void begin_call(struct timeline *timeline, struct track *track, struct call public)
{
    struct strand *strand = own_strand(track);
    if (!strand && !(strand = free_strand(track)))
        return;
    struct traced_call *call = add_call(timeline, track);
    double now = record_now(timeline->record);
    if (track->start < 0)
        track->start = now;
    if (call)
        *call = (struct traced_call){.call = public,
                                     .begin = now,
                                     .outer = strand->innermost,
                                     .strand = (uint16_t)(strand - track->strands),
                                     .is_open = true,
                                     .receiver = -1};
    strand->innermost = track->count;
}

/* Folds the newest call into the one before, if the two are turns of one polling loop. */
static void fold_poll(struct track *track, const struct record *record, int id)
{
    const struct event_log *log = &record->logs[id];
    struct traced_call *call = track_call(track, track->count);
    struct traced_call *before = track_call(track, track->count - 1);
    if (call->has_operation || track->is_cut || !before || before->has_operation ||
        before->is_open || before->call.site != call->call.site ||
        before->call.name != call->call.name || before->outer != call->outer ||
        before->strand != call->strand || before->repeats == UINT32_MAX ||
        call->begin - before->end > (record->job->clock ? 0 : POLL_GAP) ||
        (log->count && log->events[log->count - 1].call == track->count))
        return;
    before->end = call->end;
    before->repeats++;
    track->allowance++;
    track->count = --track->first_count;
}

static void end_call(struct track *track, const struct record *record, int id)
{
    struct strand *strand = own_strand(track);
    if (!strand)
        return;
    uint64_t number = strand->innermost;
    struct traced_call *call = track_call(track, number);
    strand->innermost = call ? call->outer : 0;
    if (!call)
        return;
    call->end = record_now(record);
    call->is_open = false;
    if (number == track->count)
        fold_poll(track, record, id);
}

static void rank_starts(struct instrument *self, struct rank *rank)
{
    struct track *track = take_track(self, rank);
    if (track) {
        track->start = record_now(timeline_of(self)->record);
        free_strand(track); /* so that the thread is known even before its first call */
        let_go(track);
    }
}

static void call_begins(struct instrument *self, struct rank *rank)
{
    struct track *track = take_track(self, rank);
    if (track) {
        begin_call(timeline_of(self), track, rank->call);
        let_go(track);
    }
}

static void call_ends(struct instrument *self, struct rank *rank)
{
    struct track *track = take_track(self, rank);
    if (track) {
        end_call(track, timeline_of(self)->record, rank->id);
        let_go(track);
    }
}

/* Operations */

static void note_arguments(struct traced_call *call, const struct operation *operation)
{
    const struct convene_comm *comm = operation->comm;
    call->has_operation = true;
    call->operation = operation;
    call->type = (uint8_t)operation->kind->type;
    call->is_on_world = comm->team == comm->rank->job->world;
    call->context = comm->team->context;
    call->comm_site = comm->origin.site;
    call->peer = operation->peer >= 0 ? id_of(comm, operation->peer) : -1;
    if (operation->kind->type == OPERATION_SEND) {
        call->tag = send_of(operation)->to.tag;
        call->bytes = view_bytes(send_of(operation)->data);
    } else if (operation->kind->type == OPERATION_RECEIVE) {
        call->tag = receive_of(operation)->entry.key.tag;
        call->bytes = view_bytes(receive_of(operation)->buffer);
    } else if (operation->kind->type == OPERATION_COLLECTIVE) {
        call->round = (uint32_t)collective_of(operation)->round;
        call->bytes = collective_of(operation)->signature.bytes;
    }
}

/* What a receive got says more than what it asked for. */
static void note_arrival(struct traced_call *call, const struct convene_comm *comm,
                         const struct arrival *arrival)
{
    call->peer = id_of(comm, arrival->source);
    call->tag = arrival->tag;
    call->bytes = arrival->bytes;
}

static void note_operation(struct traced_call *call, const struct operation *operation, bool ends)
{
    bool fails = ends && operation->error && !call->has_failed;
    call->has_others |= call->has_operation && call->operation != operation;
    if (!call->has_operation || fails)
        note_arguments(call, operation);
    call->has_failed |= fails;
    if (ends && operation->kind->type == OPERATION_SEND && send_of(operation)->transfer)
        call->receiver = id_of(operation->comm, operation->peer);
    if (ends && operation->kind->type == OPERATION_RECEIVE && call->operation == operation &&
        !operation->error && !operation->cancelled)
        note_arrival(call, operation->comm, &receive_of(operation)->arrival);
    if (operation->kind->type == OPERATION_COLLECTIVE &&
        call->context == operation->comm->team->context &&
        call->round == (uint32_t)collective_of(operation)->round) {
        call->joins_round |= !ends;
        call->ends_round |= ends;
    }
}

static int operation_event(struct instrument *self, struct operation *operation,
                           enum operation_event event)
{
    bool matters = event == OPERATION_BEGINS || event == OPERATION_ENDS;
    struct track *track = matters ? take_track(self, operation->comm->rank) : NULL;
    if (!track)
        return CONVENE_OK;
    const struct strand *strand = own_strand(track);
    struct traced_call *call = strand ? track_call(track, strand->innermost) : NULL;
    if (call)
        note_operation(call, operation, event == OPERATION_ENDS);
    let_go(track);
    return CONVENE_OK;
}

/* Messages and names */

static void note_message(struct instrument *self, const struct rank *rank, enum event_kind kind,
                         const struct message_note *note)
{
    struct track *track = take_track(self, rank);
    if (!track)
        return;
    const struct strand *strand = own_strand(track);
    struct timeline *timeline = timeline_of(self);
    struct event *event =
        spend(timeline, track) ? record_append(timeline->record, kind, note) : NULL;
    if (event)
        event->call = strand ? (uint32_t)strand->innermost : 0;
    else if (!track->is_cut)
        cut(track);
    track->dropped_messages += !event;
    let_go(track);
}

static void message_sent(struct instrument *self, const struct message_note *note,
                         const struct view *data)
{
    (void)data;
    note_message(self, note->sender, EVENT_SENT, note);
}

static void message_matched(struct instrument *self, const struct message_note *note)
{
    note_message(self, note->receiver, EVENT_RECEIVED, note);
}

/* Without room, the communicator goes by the place where it was made. */
static void add_name(struct track *track, uint64_t context, const char *name)
{
    if (track->name_count == track->name_capacity) {
        void *grown = log_grow(track->names, sizeof *track->names, &track->name_capacity, SIZE_MAX);
        if (!grown)
            return;
        track->names = grown;
    }
    char *text = strdup(name);
    if (text)
        track->names[track->name_count++] = (struct comm_name){context, text};
}

static void comm_named(struct instrument *self, const struct convene_comm *comm, const char *name)
{
    struct track *track = take_track(self, comm->rank);
    if (track) {
        if (spend(timeline_of(self), track))
            add_name(track, comm->team->context, name);
        let_go(track);
    }
}

/* Its life */

static void destroy(struct instrument *self)
{
    struct timeline *timeline = timeline_of(self);
    for (int id = 0; id < timeline->record->job->size; id++) {
        struct track *track = &timeline->tracks[id];
        for (size_t i = 0; i < track->name_count; i++)
            free(track->names[i].text);
        free(track->names);
        free(track->strands);
        free(track->first);
        free(track->last);
    }
    record_free(timeline->record);
    free(timeline);
}

int timeline_attach(struct job *job, struct timeline **attached)
{
    size_t ranks = (size_t)job->size;
    struct record *record = record_create(job, SIZE_MAX);
    struct timeline *timeline = *attached =
        record ? allocate_zeroed_lines(sizeof *timeline + ranks * sizeof *timeline->tracks) : NULL;
    if (!timeline) {
        record_free(record);
        return fail(CONVENE_ERR_NO_MEMORY, "no memory to trace %d ranks", job->size);
    }
    timeline->record = record;
    for (size_t id = 0; id < ranks; id++)
        timeline->tracks[id].start = -1;
    timeline->instrument = (struct instrument){.rank_starts = rank_starts,
                                               .call_begins = call_begins,
                                               .call_ends = call_ends,
                                               .message_sent = message_sent,
                                               .message_matched = message_matched,
                                               .operation_event = operation_event,
                                               .comm_named = comm_named,
                                               .destroy = destroy};
    instrument_attach(job, &timeline->instrument);
    return CONVENE_OK;
}

void timeline_close(struct timeline *timeline)
{
    if (timeline->is_closed)
        return;
    int64_t deadline = clock_now() + CLOSING_PATIENCE;
    for (int id = 0; id < timeline->record->job->size; id++) {
        struct track *track = &timeline->tracks[id];
        /* Partner: let_go(). */
        for (enum track_state open = TRACK_OPEN;
             !atomic_compare_exchange_strong(&track->state, &open, TRACK_CLOSED) &&
             clock_now() < deadline;
             open = TRACK_OPEN)
            sched_yield();
    }
    timeline->end = record_now(timeline->record);
    timeline->is_closed = true;
}

double timeline_now(const struct timeline *timeline)
{
    return timeline->is_closed ? timeline->end : record_now(timeline->record);
}

int timeline_rank_of(const struct timeline *timeline, pthread_t thread)
{
    for (int id = 0; id < timeline->record->job->size; id++)
        for (size_t i = 0; i < timeline->tracks[id].strand_count; i++)
            if (pthread_equal(timeline->tracks[id].strands[i].thread, thread))
                return id;
    return -1;
}
