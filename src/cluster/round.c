#include "cluster/round.h"

#include "cluster/ending.h"
#include "coll/engine.h"

/* The table of rounds */

static struct round **slot_for(const struct span *span, uint64_t number)
{
    return &span->rounds[number & (span->capacity - 1)];
}

static bool grow_table(struct span *span)
{
    size_t capacity = max_size(4, 2 * span->capacity);
    struct round **rounds = calloc(capacity, sizeof(struct round *));
    if (!rounds)
        return false;
    for (size_t i = 0; i < span->capacity; i++)
        if (span->rounds[i])
            rounds[span->rounds[i]->number & (capacity - 1)] = span->rounds[i];
    free(span->rounds);
    span->rounds = rounds;
    span->capacity = capacity;
    return true;
}

static struct round *round_allocate(struct process *process, size_t room)
{
    struct round *round = process->spare_round;
    if (round && round->room >= room) {
        process->spare_round = NULL;
    } else if ((round = malloc(room))) {
        round->room = room;
    }
    return round;
}

static struct round *round_create(struct span *span, uint64_t number)
{
    size_t seats = (size_t)span_party(span, span->place).count, places = (size_t)span->places;
    struct round *round =
        round_allocate(span->process, sizeof *round + (seats + places + (size_t)span->team->size) *
                                                          sizeof(void *));
    if (!round)
        return NULL;
    memset(round, 0, offsetof(struct round, packets));
    round->span = span;
    round->number = number;
    round->distance = 1;
    list_init(&round->packets);
    round->calls = (void *)(round + 1);
    round->manifests = (void *)(round->calls + seats);
    round->inputs = (void *)(round->manifests + places);
    return round;
}

static void round_free(struct round *round)
{
    struct process *process = round->span->process;
    if (round->own)
        packet_release(process, round->own);
    packets_release(process, &round->packets);
    if (unlikely(round->fault.message))
        free(round->fault.message);
    if (process->spare_round)
        free(process->spare_round);
    process->spare_round = round;
}

/* Whether a round that has not met never will. */
static bool is_doomed(const struct span *span, uint64_t number)
{
    return number > flag_read(&span->team->last_round) || span->process->is_broken;
}

static COLD int fail_as_doomed(const struct span *span)
{
    return span->process->is_broken ? fault_raise(span->process->breakage)
                                    : team_closure_error(span->team);
}

/* Made if need be. NULL if it is doomed. */
static struct round *round_numbered(struct span *span, uint64_t number)
{
    if (unlikely(is_doomed(span, number)))
        return NULL;
    do {
        if (!span->capacity)
            continue;
        struct round **slot = slot_for(span, number);
        if (!*slot && !(*slot = round_create(span, number)))
            break;
        if ((*slot)->number == number)
            return *slot;
    } while (grow_table(span));
    process_break(span->process, fail(CONVENE_ERR_NO_MEMORY, "no memory for a collective call"));
    return NULL;
}

void rounds_destroy(struct span *span)
{
    for (size_t i = 0; i < span->capacity; i++)
        if (span->rounds[i])
            round_free(span->rounds[i]);
    free(span->rounds);
}

/* The meeting, which is Bruck's allgather. In the step at each distance, a power of two, a place
 * passes the manifests that it has to the place that far before it. */

static int place_after(const struct span *span, int place, int distance)
{
    return place + distance - (place + distance >= span->places ? span->places : 0);
}

static int manifests_in_step(const struct span *span, int distance)
{
    return distance < span->places - distance ? distance : span->places - distance;
}

static int process_back_by(const struct span *span, int distance)
{
    return span->processes[place_after(span, span->place, span->places - distance)];
}

static void send_back_by(struct round *round, int distance, struct packet *packet)
{
    struct process *process = round->span->process;
    packet_send(process, process_back_by(round->span, distance), packet);
    round->sent = packets_mark(process);
}

/* A long packet may move only while its sender is in MPI, so the members stay until it has. */
static bool manifests_have_left(const struct round *round)
{
    const struct span *span = round->span;
    for (int distance = 1; distance < span->places; distance *= 2)
        if (!packets_have_left(span->process, process_back_by(span, distance), round->sent))
            return false;
    return true;
}

static void pass_manifests_on(struct round *round, int distance)
{
    const struct span *span = round->span;
    int count = manifests_in_step(span, distance);
    struct header header = round_header(round, distance, 0);
    for (int i = 0; i < count; i++)
        header.bytes += round->manifests[place_after(span, span->place, i)]->bytes;
    struct packet *packet = packet_create(span->process, header);
    if (!packet)
        return;
    char *to = packet->payload;
    for (int i = 0; i < count; i++) {
        const struct manifest *manifest = round->manifests[place_after(span, span->place, i)];
        to = mempcpy(to, manifest, manifest->bytes);
    }
    send_back_by(round, distance, packet);
}

void round_hear(struct span *span, const struct packet *packet)
{
    struct round *round = round_numbered(span, packet->header.serial);
    struct packet *kept = round ? packet_copy(span->process, packet) : NULL;
    if (!kept)
        return;
    list_append(&round->packets, &kept->link);
    int distance = packet->header.value, first = place_after(span, span->place, distance);
    const char *next = kept->payload;
    for (int i = 0; i < manifests_in_step(span, distance); i++) {
        const struct manifest *manifest = (const void *)next;
        round->manifests[place_after(span, first, i)] = manifest;
        next += manifest->bytes;
    }
    round->heard |= (unsigned)distance;
    if (flag_read(&round->phase) == PHASE_MEETING) /* the listener may be in another team */
        team_wake(span->team);
}

/* The phases */

static void enter_phase(struct round *round, enum phase phase)
{
    if (process_is_shared(round->span->process)) {
        flag_raise(&round->phase, phase);
        team_wake(round->span->team);
    } else { /* Partner: none, as this thread is the only member here. */
        atomic_store_explicit(&round->phase, phase, memory_order_relaxed);
    }
}

static void launch(struct round *round)
{
    manifest_write(round);
    if (round->span->process->is_broken)
        return;
    round->span->launched = round->number;
    round->own->holders++;
    send_back_by(round, 1, round->own);
    if (unlikely(round->heard)) /* this member may not stay to see it through */
        enter_phase(round, PHASE_MEETING);
    else /* Partner: the lock, which round_hear() holds when it wakes the members. */
        atomic_store_explicit(&round->phase, PHASE_MEETING, memory_order_relaxed);
}

static void conclude(struct round *round, int error)
{
    struct span *span = round->span;
    round->fault = (struct fault){error, error ? error_take() : NULL};
    if (round->has_plan)
        plan_destroy(&round->plan);
    *slot_for(span, round->number) = NULL;
    span->attended--;
    enter_phase(round, PHASE_OVER);
    span_retire_if_idle(span);
}

static bool all_have_parcels(const struct round *round)
{
    for (int place = 0; place < round->span->places; place++)
        if (!round->manifests[place]->has_parcels)
            return false;
    return true;
}

static void end_meeting(struct round *round)
{
    const struct engine *engine = round->calls[0]->engine;
    int error = manifests_judge(round);
    if (error) {
        conclude(round, error);
    } else if ((round->has_parcels = all_have_parcels(round))) {
        parcels_find(round);
        conclude(round, engine == &split_engine ? split_form_teams(round) : CONVENE_OK);
    } else {
        (engine == &fold_engine ? plan_fold : plan_exchange)(round);
        enter_phase(round, PHASE_MOVING);
    }
}

static bool meet(struct round *round)
{
    unsigned was = round->distance, places = (unsigned)round->span->places;
    while (round->heard & round->distance)
        if ((round->distance *= 2) < places)
            pass_manifests_on(round, (int)round->distance);
    if (round->distance < places || !manifests_have_left(round))
        return round->distance != was;
    end_meeting(round);
    return true;
}

static bool advance_round(struct round *round, struct collective *worker)
{
    struct span *span = round->span;
    struct process *process = span->process;
    uint64_t phase = flag_read(&round->phase);
    if (phase < PHASE_MOVING && unlikely(is_doomed(span, round->number))) {
        conclude(round, fail_as_doomed(span));
        return true;
    }
    bool advanced = phase == PHASE_MEETING && meet(round);
    if (flag_read(&round->phase) != PHASE_MOVING)
        return advanced;
    advanced |= plan_advance(process, &round->plan, worker);
    if (!plan_is_over(&round->plan))
        return advanced;
    conclude(round, process->is_broken ? fail_as_doomed(span) : CONVENE_OK);
    return true;
}

/* A member's part. Its `scratch` points at the round. */

/* A member that refused the call keeps its own error. */
static void finish(struct collective *collective, int error)
{
    if (collective->error)
        error = error_restore(collective->error, collective->operation.message);
    operation_finish(&collective->operation, error);
}

static void leave(struct round *round, struct collective *collective)
{
    int error = round->fault.error ? fault_raise(round->fault) : CONVENE_OK;
    if (!error && round->has_parcels)
        parcels_deliver(round, collective);
    /* Partner: itself. Every member's reading precedes the freeing. */
    if (round->attendants == 1 || atomic_fetch_sub(&round->attendants, 1) == 1) {
        struct process *process = round->span->process;
        process_lock(process);
        round_free(round);
        process_unlock(process);
    }
    list_remove(&collective->link);
    finish(collective, error);
}

/* A round ends no sooner than those before it could, so only the oldest needs attention. */
static bool advance_member(struct task *task)
{
    struct convene_comm *comm = container_of(task, struct convene_comm, task);
    struct collective *collective = container_of(comm->pending.next, struct collective, link);
    struct round *round = collective->scratch;
    struct process *process = round->span->process;
    uint64_t phase = flag_read(&round->phase);
    bool advanced = false;
    if (phase != PHASE_OVER &&
        (phase != PHASE_GATHERING || unlikely(is_doomed(round->span, round->number)))) {
        if (process_try_lock(process)) {
            advanced = advance_round(round, collective);
            process_unlock(process);
        } else {
            rank_wake(comm->rank); /* it must not sleep on a look that it has not had */
        }
    }
    if (flag_read(&round->phase) != PHASE_OVER)
        return advanced;
    leave(round, collective);
    if (list_is_empty(&comm->pending))
        list_remove(&task->link);
    return true;
}

static struct round *attend(struct span *span, struct collective *collective, uint64_t balance)
{
    struct round *round = round_numbered(span, collective->round);
    if (!round)
        return NULL;
    round->calls[span->seat_of[comm_of(collective)->index]] = collective;
    round->balance += balance;
    int attendants = round->attendants + 1;
    /* Partner: the raising of PHASE_OVER, before which nobody leaves. */
    atomic_store_explicit(&round->attendants, attendants, memory_order_relaxed);
    span->attended += attendants == 1;
    if (attendants == span_party(span, span->place).count)
        launch(round);
    return round;
}

/* The communicator's task does the work. */
static void step(struct operation *operation)
{
    (void)operation;
}

void round_start(struct convene_comm *comm, struct collective *collective)
{
    static const struct operation_kind across = {OPERATION_COLLECTIVE, .step = step};
    operation_begin(&collective->operation, &across, comm, -1);
    collective->round = ++comm->started;
    collective->error = call_sign(collective);
    if (unlikely(collective->error))
        collective->operation.message = error_take();
    uint64_t balance = collective->error ? 0 : call_balance(collective);

    struct span *span = comm->team->span;
    process_lock(span->process);
    struct round *round = attend(span, collective, balance);
    process_unlock(span->process);
    if (unlikely(!round)) {
        finish(collective, fail_as_doomed(span));
        return;
    }
    collective->scratch = round;
    if (list_is_empty(&comm->pending)) {
        comm->task.advance = advance_member;
        list_append(&comm->rank->tasks, &comm->task.link);
    }
    list_append(&comm->pending, &collective->link);
}
