#include "trace/timeline.h"

#include "check/describe.h"

/* Idle calls from one place that follow each other within this many ticks are one loop. */
enum { POLL_GAP = 5000 };

enum { MOST_NAMES = 1024 }; /* that one rank gives */

static struct timeline *timeline_of(struct instrument *instrument)
{
    return container_of(instrument, struct timeline, instrument);
}

static ALWAYS_INLINE double stamp(const struct timeline *timeline, bool is_ordered)
{
    const struct virtual_clock *clock = timeline->record->job->clock;
    return clock ? logp_now(clock) : (double)(clock_ticks(is_ordered) - timeline->first_tick);
}

static void let_go(struct track *track)
{
    /* Partner: stop_hooks(). */
    atomic_store_explicit(&track->is_in_use, false, memory_order_release);
}

/* NULL once it is closed. The rank's threads already take turns, so only closing competes. */
static ALWAYS_INLINE struct track *take_track(struct instrument *self, const struct rank *rank)
{
    struct track *track = &timeline_of(self)->tracks[rank->id];
    /* Partner: the membarrier in stop_hooks(), which spares every hook a fence. */
    atomic_store_explicit(&track->is_in_use, true, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst);
    if (likely(!atomic_load_explicit(&timeline_of(self)->is_closed, memory_order_relaxed)))
        return track;
    let_go(track);
    return NULL;
}

/* Calls */

static ALWAYS_INLINE struct strand *own_strand(const struct track *track)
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

static struct traced_call *add_call(struct timeline *timeline, struct track *track)
{
    if (!track->is_cut &&
        !ledger_append(&track->first, &timeline->pool, sizeof(struct traced_call)))
        cut(track);
    return track_call(track, ++track->count);
}

/* On a virtual clock, a rank pays what its calls still owe on the way into the next. */
static void extend_finished_calls(struct track *track, double now)
{
    for (struct traced_call *call = track_call(track, track->count); call && !call->is_open;
         call = track_call(track, call->outer))
        call->end = now;
}

static void begin_call(struct timeline *timeline, struct track *track, struct call public)
{
    struct strand *strand = own_strand(track);
    if (!strand && !(strand = free_strand(track)))
        return;
    double now = stamp(timeline, false);
    if (timeline->record->job->clock)
        extend_finished_calls(track, now);
    struct traced_call *call = add_call(timeline, track);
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

static bool has_messages(const struct track *track, uint64_t number)
{
    size_t count = track->messages.count;
    const struct event *last = count ? ledger_at(&track->messages, count - 1, sizeof *last) : NULL;
    return last && last->call == number;
}

/* Folds the newest call into the one before, if the two are turns of one polling loop. */
static void fold_poll(struct track *track, const struct traced_call *call, double gap)
{
    struct traced_call *before = track_call(track, track->count - 1);
    if (!before || before->has_operation || before->is_open || before->repeats == UINT32_MAX ||
        before->call.site != call->call.site || before->call.name != call->call.name ||
        before->outer != call->outer || before->strand != call->strand ||
        call->begin - before->end > gap || has_messages(track, track->count))
        return;
    before->end = call->end;
    before->repeats++;
    track->count = --track->first.count;
}

static void end_call(const struct timeline *timeline, struct track *track, bool is_dead)
{
    struct strand *strand = own_strand(track);
    if (!strand)
        return;
    uint64_t number = strand->innermost;
    struct traced_call *call = track_call(track, number);
    strand->innermost = call ? call->outer : 0;
    if (!call)
        return;
    call->end = stamp(timeline, false);
    call->is_open = false;
    call->is_fatal = is_dead && !track->has_died;
    track->has_died = is_dead;
    if (!is_dead && !call->has_operation && number == track->count && !track->is_cut)
        fold_poll(track, call, timeline->record->job->clock ? 0 : POLL_GAP);
}

static void rank_starts(struct instrument *self, struct rank *rank)
{
    struct track *track = take_track(self, rank);
    if (track) {
        track->start = stamp(timeline_of(self), false);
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
        end_call(timeline_of(self), track, rank->is_dead);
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
    struct timeline *timeline = timeline_of(self);
    const struct strand *strand = own_strand(track);
    struct event *event =
        track->is_cut ? NULL : ledger_append(&track->messages, &timeline->pool, sizeof *event);
    if (event)
        *event = event_of(kind, note, strand ? (uint32_t)strand->innermost : 0,
                          stamp(timeline, kind == EVENT_RECEIVED));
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
        void *grown =
            log_grow(track->names, sizeof *track->names, &track->name_capacity, MOST_NAMES);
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
        free(track->first.sheets);
        free(track->messages.sheets);
        free(track->last);
    }
    free(timeline->pool.memory);
    record_free(timeline->record);
    free(timeline);
}

int timeline_attach(struct job *job, struct timeline **attached)
{
    size_t ranks = (size_t)job->size;
    struct record *record = record_create(job);
    struct timeline *timeline = *attached =
        record ? allocate_zeroed_lines(sizeof *timeline + ranks * sizeof *timeline->tracks) : NULL;
    if (!timeline || !pool_create(&timeline->pool)) {
        free(timeline);
        record_free(record);
        return fail(CONVENE_ERR_NO_MEMORY, "no memory to trace %d ranks", job->size);
    }
    timeline->record = record;
    timeline_prepare_to_close(timeline);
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
