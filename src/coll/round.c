/* The protocol that every collective follows: post a slot, meet, move the data, retire the slot.
 *
 * In a small team with a processor for each rank, everyone reads everyone's slot, so one cache line
 * moves per peer, and rank r does share r of the work. In a counted team each rank adds itself to a
 * counter; the last to arrive compares the slots for all, and whichever ranks are running claim the
 * shares. That touches a linear number of lines, and needs each rank to be scheduled only once.
 *
 * A rank never reads its own slot back: on some processors a reader takes the line away with it. */
#include "coll/round.h"

#include <sched.h>

#include "coll/agreement.h"
#include "coll/lap.h"

/* Counted teams cut work into shares of at least this much, so small work is done by one rank. */
enum { SHARE_BYTES = 16384, FEWEST_SHARES = 4, MOST_SHARES = 64 };

static void finish(struct collective *collective, int error)
{
    if (unlikely(collective->scratch))
        free(collective->scratch);
    if (unlikely(collective->error))
        error = error_restore(collective->error, collective->operation.message);
    operation_finish(&collective->operation, error);
}

/* The rank will not look at this round's slots again. */
static void leave_round(struct collective *collective, int error)
{
    struct convene_comm *comm = collective->operation.comm;
    uint64_t round = collective->round;
    if (unlikely(error)) /* Partner: audit_round(). */
        atomic_store(&ring_meeting(comm->ring, round)->reported, round);
    else if (collective->engine->finish && !collective->error)
        error = collective->engine->finish(collective);
    finish(collective, error);
    lap_note_left(comm, round);
}

/* Fails the collective if the team has closed before its round. */
static void give_up_if_closed(struct collective *collective)
{
    struct team *team = comm_of(collective)->team;
    if (unlikely(collective->round > flag_read(&team->last_round)))
        finish(collective, comm_closure_error(comm_of(collective)));
}

void round_refuse(struct collective *collective, int error)
{
    collective->error = error;
    collective->operation.message = error_take();
    collective->signature = (struct signature){
        .root = error, .kind = (uint16_t)collective->call.kind, .traits = TRAIT_REFUSED};
    collective->is_staged = collective->needs_all = collective->is_awaited = true;
    collective->unheard = (struct range){0, comm_of(collective)->size};
    collective->staged_bytes = 0;
}

static COLD void stage_refusal(const struct collective *collective, struct slot *slot,
                               struct stage *stage)
{
    const char *reason = collective->operation.message;
    size_t bytes = reason ? strlen(reason) + 1 : 0;
    slot->staged = bytes && stage_resize(stage, bytes) ? memcpy(stage->data, reason, bytes) : NULL;
}

static void fill_slot(struct collective *collective, struct slot *slot, struct stage *stage)
{
    size_t bytes = collective->staged_bytes, outside = bytes > SLOT_DATA_BYTES ? bytes : 0;
    if (unlikely(stage_must_resize(stage, bytes)) && !stage_resize(stage, outside))
        round_refuse(collective,
                     fail(CONVENE_ERR_NO_MEMORY, "no memory to stage %zu bytes", bytes));

    if (unlikely(collective->signature.traits & TRAIT_REFUSED)) {
        stage_refusal(collective, slot, stage);
    } else if (!collective->is_staged) {
        if (outside) {
            collective->engine->stage(collective, stage->data);
            collective->posting.send = stage->data;
        }
        collective->posting.processor = sched_getcpu();
        slot->posting = collective->posting;
    } else if (outside) {
        collective->engine->stage(collective, stage->data);
        slot->staged = stage->data;
    } else if (bytes) {
        collective->engine->stage(collective, slot->data);
    }
    signature_assign(&slot->signature, &collective->signature);
}

/* False if the round needs its stage, and others may still be reading that. */
static bool take_stage(const struct collective *collective, struct stage *stage)
{
    size_t bytes = collective->staged_bytes;
    if (bytes <= SLOT_DATA_BYTES && !stage_must_resize(stage, bytes) &&
        likely(!(collective->signature.traits & TRAIT_REFUSED)))
        return true;
    const struct convene_comm *comm = comm_of(collective);
    if (comm->ring->length > RING_STAGES && !stage_is_free(comm->ring, stage))
        return false;
    stage->round = collective->round;
    return true;
}

/* Posts the round if it is its turn and the ring has room. */
static bool try_post(struct collective *collective)
{
    struct convene_comm *comm = collective->operation.comm;
    uint64_t round = collective->round;
    if (unlikely(!comm->ring || !may_post(comm, round) ||
                 !take_stage(collective, stage_of(comm, round))))
        return false;

    struct slot *slot = slot_of(collective, comm->index);
    fill_slot(collective, slot, stage_of(comm, round));
    *ring_site(comm->ring, comm->index, round) = collective->operation.origin.site;
    flag_raise(&slot->stamp, stamp_begun(round));
    comm->posted = round;
    collective->phase = ROUND_POSTED;
    if (!comm->team->counted || collective->is_awaited)
        team_wake(comm->team);
    if (comm->team->counted) /* Partner: itself. The last to arrive acquires every slot. */
        collective->arrived_last =
            atomic_fetch_add(&ring_meeting(comm->ring, round)->arrived, 1) == comm->size - 1;
    else
        prepare_next_stage(comm, collective->staged_bytes);
    lap_note_posted(comm, round);
    return true;
}

/* Takes the members whose slots have reached `stamp` off the front of `unheard`. */
static bool sources_have_reached(struct collective *collective, uint64_t stamp)
{
    struct range *sources = &collective->unheard;
    for (; sources->count > 0; sources->first++, sources->count--)
        if (sources->first != comm_of(collective)->index &&
            !flag_reached(&slot_of(collective, sources->first)->stamp, stamp))
            return false;
    return true;
}

static void collect_and_leave(struct collective *collective)
{
    /* A rank that has left no longer owns its buffers. */
    if (collective->engine->collect &&
        likely(!atomic_load_explicit(&comm_of(collective)->rank->left, memory_order_relaxed)))
        collective->engine->collect(collective);
    leave_round(collective, CONVENE_OK);
}

static int judge_signatures(const struct collective *collective)
{
    const struct convene_comm *comm = comm_of(collective);
    if (likely(all_agree(comm->ring, comm->size, collective->round, comm->index,
                         &collective->signature)))
        return CONVENE_OK;
    return fail_disagreement(comm->team, collective->round);
}

static int judge_arguments(struct collective *collective)
{
    if (likely(!(collective->signature.traits & TRAIT_IRREGULAR)))
        return CONVENE_OK;
    int error = check_roots_between_groups(collective);
    return error ? error : collective->engine->check(collective);
}

/* A rank that needs only some of the others compares itself with just those. */
static void step_leaving_early(struct collective *collective)
{
    struct convene_comm *comm = collective->operation.comm;
    if (!sources_have_reached(collective, stamp_begun(collective->round)))
        return;
    for (int i = 0; i < collective->sources.count; i++) {
        const struct slot *slot = slot_of(collective, collective->sources.first + i);
        if (unlikely(!same_call(&collective->signature, &slot->signature))) {
            leave_round(collective, fail_disagreement(comm->team, collective->round));
            return;
        }
    }
    lap_note_unverified(comm, collective->round);
    collect_and_leave(collective);
}

static void step_reading_all(struct collective *collective)
{
    const struct convene_comm *comm = comm_of(collective);
    uint64_t round = collective->round;
    if (collective->phase == ROUND_POSTED) {
        if (!sources_have_reached(collective, stamp_begun(round)) ||
            !may_go_ahead(comm, collective->round))
            return;
        int error = judge_signatures(collective);
        if (unlikely(error)) {
            leave_round(collective, error);
            return;
        }
        if (collective->is_staged ||
            (collective->staged_bytes && collective->engine->staging_suffices(collective))) {
            collect_and_leave(collective);
            return;
        }
        /* Even after an error, others may still be reading this rank's arguments. */
        collective->error = judge_arguments(collective);
        if (likely(!collective->error))
            collective->engine->work(collective, (struct share){comm->index, comm->size});
        else
            collective->operation.message = error_take();
        flag_raise(&slot_of(collective, comm->index)->stamp, stamp_finished(round));
        team_wake(comm->team);
        collective->phase = ROUND_WORKING;
        collective->unheard = (struct range){0, comm->size};
    }
    if (sources_have_reached(collective, stamp_finished(round)))
        leave_round(collective, CONVENE_OK);
}

/* A multiple of the team's size where that fits, so that every rank is home to as many. */
static int count_shares(const struct collective *collective)
{
    int size = comm_of(collective)->size;
    int shares = (int)min_size(collective->work_bytes / SHARE_BYTES, MOST_SHARES);
    if (shares < FEWEST_SHARES)
        return 1;
    return shares > size ? shares - shares % size : shares;
}

/* The last to arrive judges the round for all, and does the work if there is little of it. */
static void open_meeting(struct collective *collective, struct meeting *meeting)
{
    const struct convene_comm *comm = comm_of(collective);
    int error = judge_signatures(collective);
    if (!error)
        error = judge_arguments(collective);
    if (unlikely(error || meeting->error)) {
        free(meeting->message);
        meeting->message = error ? error_take() : NULL;
        meeting->error = error;
    }

    int shares = error || collective->is_staged ? 0 : count_shares(collective);
    if (shares == 1 && likely(!is_bystander(collective))) {
        collective->engine->work(collective, (struct share){0, 1});
        shares = 0;
    } else if (shares) {
        meeting->shares = shares;
    }

    /* Published by the flag that follows. */
    atomic_store_explicit(&meeting->arrived, 0, memory_order_relaxed);
    atomic_store_explicit(&meeting->unclaimed, shares ? UINT64_MAX >> (MOST_SHARES - shares) : 0,
                          memory_order_relaxed);
    atomic_store_explicit(&meeting->shares_finished, 0, memory_order_relaxed);
    flag_raise(&meeting->stamp,
               shares ? stamp_begun(collective->round) : stamp_finished(collective->round));
    team_wake(comm->team);
    collective->arrived_last = false;
}

/* The shares whose home rank last ran on this processor. Doing those first finds that rank's data
 * in cache, and leaves each share's output where the same call will write it next time. */
static uint64_t nearby_shares(const struct collective *collective, int shares)
{
    int size = comm_of(collective)->size, processor = sched_getcpu();
    uint64_t nearby = 0;
    for (int share = 0; share < shares; share++) {
        int home = shares < size ? share * size / shares : share % size;
        nearby |= (uint64_t)(posting_of(collective, home)->processor == processor) << share;
    }
    return nearby;
}

static void claim_shares(struct collective *collective, struct meeting *meeting)
{
    /* Relaxed, because a claim only has to be unique. */
    uint64_t unclaimed = atomic_load_explicit(&meeting->unclaimed, memory_order_relaxed);
    uint64_t nearby = unclaimed ? nearby_shares(collective, meeting->shares) : 0;
    while (unclaimed) {
        struct share share = {unclaimed & nearby ? __builtin_ctzll(unclaimed & nearby)
                                                 : MOST_SHARES - 1 - __builtin_clzll(unclaimed),
                              meeting->shares};
        uint64_t bit = UINT64_C(1) << share.index;
        unclaimed = atomic_fetch_and_explicit(&meeting->unclaimed, ~bit, memory_order_relaxed);
        if (!(unclaimed & bit))
            continue;
        unclaimed &= ~bit;
        collective->engine->work(collective, share);
        /* Partner: itself. The last to finish acquires all the work. */
        if (atomic_fetch_add(&meeting->shares_finished, 1) == share.count - 1) {
            flag_raise(&meeting->stamp, stamp_finished(collective->round));
            team_wake(comm_of(collective)->team);
        }
    }
}

static void step_counted(struct collective *collective, struct meeting *meeting)
{
    uint64_t round = collective->round;
    if (collective->phase == ROUND_POSTED && flag_read(&meeting->stamp) == stamp_begun(round)) {
        collective->phase = ROUND_WORKING;
        if (likely(!is_bystander(collective)))
            claim_shares(collective, meeting);
    }
    if (!flag_reached(&meeting->stamp, stamp_finished(round)))
        return;
    if (unlikely(meeting->error))
        leave_round(collective, error_restore(meeting->error,
                                              meeting->message ? strdup(meeting->message) : NULL));
    else if (collective->is_staged)
        collect_and_leave(collective);
    else
        leave_round(collective, CONVENE_OK);
}

static void step_posted(struct collective *collective)
{
    const struct convene_comm *comm = comm_of(collective);
    struct meeting *meeting = ring_meeting(comm->ring, collective->round);
    if (collective->arrived_last) {
        if (!may_go_ahead(comm, collective->round))
            return;
        open_meeting(collective, meeting);
    }
    if (!collective->needs_all)
        step_leaving_early(collective);
    else if (comm->team->counted)
        step_counted(collective, meeting);
    else
        step_reading_all(collective);
}

void round_step(struct operation *operation)
{
    struct collective *collective = container_of(operation, struct collective, operation);
    if (collective->phase != ROUND_UNPOSTED || try_post(collective))
        step_posted(collective);
    if (!operation->done)
        give_up_if_closed(collective);
}

/* Most rounds between ranks with a processor each are over within a few looks. Taking those here,
 * at one flag, notices the end sooner than a wait, which has other things to look at. */
static void linger(struct collective *collective)
{
    uint64_t stamp = stamp_begun(collective->round);
    for (int looks = 0; looks < EAGER_LOOKS && !sources_have_reached(collective, stamp); looks++)
        continue;
}

FLAT void round_step_eagerly(struct collective *collective)
{
    if (try_post(collective)) {
        if (!comm_of(collective)->team->counted)
            linger(collective);
        step_posted(collective);
    }
}
