/* convene_corrected_bcast(): its arguments, its memory, and what earlier broadcasts left behind. */
#include <limits.h>

#include "algorithms/corrected.h"
#include "api/arguments.h"
#include "p2p/logp.h"

static int check_plan(const convene_comm *comm, const convene_bcast_plan *plan)
{
    if ((unsigned)plan->spread > CONVENE_SPREAD_GOSSIP)
        return fail_argument("the plan's spread is %d, which is no CONVENE_SPREAD_ value",
                             plan->spread);
    if ((unsigned)plan->correction > CONVENE_CORRECTION_NONE)
        return fail_argument("the plan's correction is %d, which is no CONVENE_CORRECTION_ value",
                             plan->correction);
    if (plan->order < 0 || plan->neighbours < 0)
        return fail_argument(
            "the plan's order is %d and its neighbours %d, but neither can be negative",
            plan->order, plan->neighbours);
    if (plan->rounds < 0 || plan->rounds > MOST_GOSSIP_ROUNDS)
        return fail_argument("gossip has at most %d rounds, not %d", MOST_GOSSIP_ROUNDS,
                             plan->rounds);
    if (plan->synchronised && !convene_network(comm))
        return fail_argument("a synchronised plan needs a virtual clock: set the option logp");
    return logp_is_set(&plan->network) ? logp_check(&plan->network) : CONVENE_OK;
}

void plan_fill_in_defaults(convene_bcast_plan *plan, int size)
{
    if (plan->order == 0)
        plan->order = 2;
    if (plan->neighbours == 0)
        plan->neighbours = 2;
    if (plan->rounds == 0)
        for (int informed = 1; informed < size; informed *= 2)
            plan->rounds += 2;
}

static int prepare(struct broadcast *broadcast, size_t bytes)
{
    convene_bcast_plan *plan = &broadcast->plan;
    TRY(check_rank(broadcast->comm, broadcast->root, "the root"));
    TRY(check_plan(broadcast->comm, plan));
    plan_fill_in_defaults(plan, broadcast->size);

    broadcast->parcel_bytes = sizeof(struct parcel) + bytes;
    broadcast->parcel = malloc(broadcast->parcel_bytes);
    broadcast->spare = malloc(broadcast->parcel_bytes);
    if (!broadcast->parcel || !broadcast->spare)
        return fail(CONVENE_ERR_NO_MEMORY, "no memory for copies of %zu bytes", bytes);

    broadcast->tree =
        (struct tree){.shape = plan->spread, .size = broadcast->size, .order = plan->order};
    const convene_logp *network =
        logp_is_set(&plan->network) ? &plan->network : convene_network(broadcast->comm);
    return tree_build(&broadcast->tree, pace_of(network, broadcast->parcel_bytes));
}

/* Tags wrap round, so one is earlier if it lies in the half of their range behind this one. */
static bool is_earlier(int tag, int than)
{
    return (((unsigned)tag - (unsigned)than) & INT_MAX) > INT_MAX / 2;
}

/* Stops at the first message that is not late; any behind it go before a later broadcast. */
static int discard_late_messages(const struct broadcast *broadcast)
{
    for (;;) {
        bool found;
        convene_status late;
        TRY(convene_iprobe(broadcast->comm, CONVENE_ANY_SOURCE, CONVENE_ANY_TAG, &found, &late));
        if (!found || !is_earlier(late.tag, broadcast->tag))
            return CONVENE_OK;
        void *bin = malloc(late.bytes);
        if (!bin)
            return fail(CONVENE_ERR_NO_MEMORY, "no memory to discard %zu bytes", late.bytes);
        int error = convene_recv(broadcast->comm, bin, late.bytes, CONVENE_BYTE, late.source,
                                 late.tag, NULL);
        free(bin);
        TRY(error);
    }
}

static int run(struct broadcast *broadcast, void *buffer, size_t count, convene_type type)
{
    struct layout sized;
    struct view view = {buffer, NULL, count};
    TRY(find_layout(type, &sized, &view.layout));
    TRY(check_buffer(view, 1, "buffer"));
    TRY(prepare(broadcast, view_bytes(view)));
    TRY(discard_late_messages(broadcast));

    if (broadcast->rank == broadcast->root)
        copy_bytes(broadcast->parcel->data, buffer, view_bytes(view));
    TRY(broadcast_run(broadcast));
    if (broadcast->rank != broadcast->root)
        copy_bytes(buffer, broadcast->parcel->data, view_bytes(view));
    return CONVENE_OK;
}

int convene_corrected_bcast(convene_comm *comm, void *buffer, size_t count, convene_type type,
                            int root, const convene_bcast_plan *plan, convene_bcast_report *report)
{
    TRY(api_enter(comm, THIS_CALL));
    struct broadcast broadcast = {.comm = comm,
                                  .rank = convene_rank(comm),
                                  .size = convene_size(comm),
                                  .root = root,
                                  .tag = (int)(comm->broadcasts++ & INT_MAX),
                                  .plan = plan ? *plan : (convene_bcast_plan){0},
                                  .nearest_heard = {convene_size(comm), convene_size(comm)},
                                  .report = {.from = -1}};
    int lane = comm->lane;
    comm->lane = LANE_CORRECTED_BCAST;
    struct call call = rank_suspend(comm->rank);
    int error = run(&broadcast, buffer, count, type);
    rank_resume(comm->rank, call);
    comm->lane = lane;

    tree_free(&broadcast.tree);
    free(broadcast.parcel);
    free(broadcast.spare);
    if (report)
        *report = broadcast.report;
    return api_exit(comm->rank, error);
}
