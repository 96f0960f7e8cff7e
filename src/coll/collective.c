/* Starting collectives, and keeping nonblocking ones moving. */
#include "coll/collective.h"

#include "coll/engine.h"
#include "coll/round.h"
#include "coll/substitute.h"
#include "team/bridge.h"

/* A barrier moves nothing. In the name of another call, it has ranks agree on that call's shape. */
static int plan_barrier(struct collective *collective)
{
    const struct collective_call *call = &collective->call;
    if (call->kind != COLL_BARRIER) {
        collective->signature.root = call->root;
        collective->signature.bytes = view_bytes(call->send.view);
        collective->signature.type = view_signature(call->send.view, collective->signature.bytes);
    }
    collective->is_staged = true;
    collective->sources = (struct range){0, comm_of(collective)->size};
    return CONVENE_OK;
}

const struct engine barrier_engine = {.plan = plan_barrier};

#define ENGINE_ENTRY(kind, name, engine) &engine##_engine,
const struct engine *const engines[] = {FOR_EACH_COLLECTIVE(ENGINE_ENTRY)};

static COLD void find_ring(struct convene_comm *comm)
{
    const struct rank *rank = comm->rank;
    comm->ring = ring_of(comm->team);
    comm->has_express = comm->ring && !comm->team->counted && !comm_is_inter(comm) &&
                        !rank->instrumented && !rank->job->substitutes;
    if (!comm->ring)
        team_interrupt(comm->team,
                       fail(CONVENE_ERR_NO_MEMORY,
                            "rank %d had no memory for the communicator's slots", comm->index));
}

static ALWAYS_INLINE void begin(struct convene_comm *comm, struct collective *collective,
                                const struct operation_kind *kind)
{
    const struct collective_call *call = &collective->call;

    operation_begin(&collective->operation, kind, comm, -1);
    collective->engine = engines[call->kind];
    collective->round = ++comm->started;
    collective->phase = ROUND_UNPOSTED;
    collective->is_staged = collective->is_awaited = collective->arrived_last = false;
    collective->staged_bytes = collective->work_bytes = 0;
    collective->error = CONVENE_OK;
    collective->scratch = NULL;
    collective->posting = (struct posting){.call = &collective->call};
    collective->signature = (struct signature){.kind = (uint16_t)call->kind};

    int error = call->refusal ? call->refusal : collective->engine->plan(collective);
    if (unlikely(comm->rank->instrumented) && !error)
        error = operation_watch(&collective->operation);
    if (unlikely(error)) {
        round_refuse(collective, error);
    } else if (collective->is_staged && comm->rank->job->early_leave &&
               collective->sources.count < comm->size) {
        collective->needs_all = false;
        collective->unheard.first = collective->sources.first;
        collective->unheard.count = collective->sources.count;
    } else {
        collective->needs_all = true;
        collective->unheard = (struct range){0, comm->size};
    }
    collective->is_awaited &= comm->rank->job->early_leave;
    if (unlikely(!comm->ring))
        find_ring(comm);
}

static const struct operation_kind blocking = {OPERATION_COLLECTIVE, .step = round_step};

static ALWAYS_INLINE int run_to_end(struct collective *collective)
{
    round_step_eagerly(collective);
    operation_wait(&collective->operation);
    return operation_result(&collective->operation);
}

int collective_run_on_engine(struct convene_comm *comm, struct collective *collective)
{
    begin(comm, collective, &blocking);
    return run_to_end(collective);
}

int collective_resume(struct convene_comm *comm, struct collective *collective)
{
    comm->started--;
    begin(comm, collective, &blocking);
    collective->phase = ROUND_POSTED;
    operation_wait(&collective->operation);
    return operation_result(&collective->operation);
}

int collective_run_across(struct convene_comm *comm, struct collective *collective)
{
    comm->rank->job->bridge->start_collective(comm, collective);
    operation_wait(&collective->operation);
    return operation_result(&collective->operation);
}

int collective_agree(struct convene_comm *comm, struct collective *collective)
{
    begin(comm, collective, &blocking);
    collective->signature.traits |= TRAIT_SUBSTITUTED;
    collective->engine = &barrier_engine;
    collective->is_staged = collective->needs_all = true;
    collective->staged_bytes = collective->work_bytes = 0;
    collective->sources = collective->unheard = (struct range){0, comm->size};
    return run_to_end(collective);
}

/* Says whether it got anywhere. */
static bool advance(struct collective *collective)
{
    unsigned phase = collective->phase;
    if (phase == ROUND_UNPOSTED)
        operation_note(&collective->operation, OPERATION_RESUMES);
    round_step(&collective->operation);
    if (collective->operation.done) {
        list_remove(&collective->link);
        operation_note(&collective->operation, OPERATION_RESTS);
    }
    return collective->operation.done || collective->phase != phase;
}

static void step_pending(struct operation *operation)
{
    advance(container_of(operation, struct collective, operation));
    if (list_is_empty(&operation->comm->pending))
        list_remove(&operation->comm->task.link);
}

/* Rounds are posted in order, so nothing behind an unposted one can move. */
static bool advance_all(struct task *task)
{
    struct convene_comm *comm = container_of(task, struct convene_comm, task);
    bool advanced = false;
    list_for_each (link, &comm->pending) {
        struct collective *collective = container_of(link, struct collective, link);
        if (advance(collective))
            advanced = true;
        else if (collective->phase == ROUND_UNPOSTED)
            break;
    }
    if (list_is_empty(&comm->pending))
        list_remove(&task->link);
    return advanced;
}

void collective_start(struct convene_comm *comm, struct collective *collective)
{
    static const struct operation_kind nonblocking = {OPERATION_COLLECTIVE, .step = step_pending};
    if (unlikely(comm->team->span)) {
        comm->rank->job->bridge->start_collective(comm, collective);
        return;
    }
    begin(comm, collective, &nonblocking);
    if (comm->rank->job->end)
        collective->signature.traits |= TRAIT_NONBLOCKING;
    /* A strict job starts at the rank's next wait or test, to see the buffers untouched till then.
     */
    if (unlikely(comm->rank->job->strict) && collective->call.kind != COLL_BARRIER)
        operation_note(&collective->operation, OPERATION_RESTS);
    else
        round_step(&collective->operation);
    if (collective->operation.done)
        return;
    if (list_is_empty(&comm->pending)) {
        comm->task.advance = advance_all;
        list_append(&comm->rank->tasks, &comm->task.link);
    }
    list_append(&comm->pending, &collective->link);
}
