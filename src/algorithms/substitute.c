/* Running a program's collective with the algorithm that was chosen for it.
 *
 * The ranks first agree on the call in a round of the engines. So mistakes are reported as always,
 * and since that round is a barrier, the messages of one call never meet those of the next. */
#include "coll/substitute.h"

#include "algorithms/choose.h"
#include "algorithms/packed.h"
#include "api/arguments.h"
#include "p2p/logp.h"

static struct choice choice_for(const struct convene_comm *comm, const struct collective_call *call)
{
    const struct substitutes *substitutes = comm->rank->job->substitutes;
    /* An algorithm that calls a collective gets the engines. */
    if (call->refusal || call->kind >= array_length(substitutes->choices) || comm_is_inter(comm) ||
        call->irregular || comm->lane == LANE_ALGORITHM)
        return (struct choice){NULL, 0};
    return substitutes->choices[call->kind];
}

static int check_operator(const convene_algorithm *algorithm, const struct reducer *reducer)
{
    if (!algorithm->reorders || reducer->kernel || reducer->commutes)
        return CONVENE_OK;
    return fail_argument("the algorithm %s=%s combines operands out of rank order, and this "
                         "operator is not known to be commutative; choose another algorithm",
                         algorithm->collective, algorithm->name);
}

/* Any rank may want a scan's total, which is the last rank's result. */
static int share_total(struct convene_comm *comm, const struct packed *packed)
{
    struct view total = view_of_bytes(packed->call.recv, packed->recv_bytes);
    struct collective bcast = {
        .call = {.send = {total, NULL}, .recv = {total, NULL}, COLL_BCAST, .root = comm->size - 1}};
    TRY(collective_run_on_engine(comm, &bcast));
    if (packed->original->total)
        convene_copy(&packed->call, packed->original->total, total.base, packed->call.count);
    return CONVENE_OK;
}

static int run_packed(struct convene_comm *comm, struct choice choice, struct packed *packed)
{
    packed_fill(packed, comm);
    struct call call = rank_suspend(comm->rank);
    int error = algorithm_run(choice, comm, packed->call);
    rank_resume(comm->rank, call);
    if (error)
        return fail(error, "in the algorithm %s=%s: %s", choice.algorithm->collective,
                    choice.algorithm->name, convene_error_message());
    packed_deliver(packed, comm);
    return packed->original->kind == COLL_SCAN ? share_total(comm, packed) : CONVENE_OK;
}

/* On a virtual clock, a collective that has no algorithm takes as long as a barrier. */
static int run_on_engine(struct convene_comm *comm, struct collective *collective)
{
    TRY(collective_run_on_engine(comm, collective));
    if (!comm->rank->job->clock)
        return CONVENE_OK;
    const convene_logp *network = &comm->rank->job->options.logp;
    double end = logp_read(comm->rank);
    for (int heard = 1; heard < comm->size; heard *= 2)
        end += network->latency + 2 * network->overhead;
    logp_wait_until(comm->rank, end);
    return CONVENE_OK;
}

int substitute_run(struct convene_comm *comm, struct collective *collective)
{
    struct collective_call *call = &collective->call;
    struct choice choice = choice_for(comm, call);
    if (!choice.algorithm)
        return run_on_engine(comm, collective);

    const struct collective_shape *shape = shape_of(call->kind);
    struct packed packed;
    call->refusal = packed_create(&packed, shape, comm, call);
    if (!call->refusal && shape->reduces)
        call->refusal = check_operator(choice.algorithm, &call->reducer);
    int error = collective_agree(comm, collective);
    if (!error)
        error = run_packed(comm, choice, &packed);
    free(packed.memory);
    return error;
}
