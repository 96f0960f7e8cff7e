/* The two phases of a corrected broadcast, on the public sends and receives.
 *
 * Checked correction reaches everyone, however the ranks are scheduled. Take a live rank that is
 * not a corrector, and the nearest corrector to its left. That one stops sending to the right only
 * when it has reached another corrector, or has been all the way round. */
#include "algorithms/corrected.h"

#include <convene/algorithm.h>

#include "os/error.h"

static int rank_at(const struct broadcast *broadcast, int rank, int steps)
{
    return (rank + steps + broadcast->size) % broadcast->size;
}

static int own_node(const struct broadcast *broadcast)
{
    return rank_at(broadcast, broadcast->rank, -broadcast->root);
}

static struct pace pace_on_clock(const struct broadcast *broadcast)
{
    return pace_of(convene_network(broadcast->comm), broadcast->parcel_bytes);
}

/* Messages */

static int send_parcel(struct broadcast *broadcast, int to, enum errand errand)
{
    broadcast->parcel->errand = (uint16_t)errand;
    ++*(errand == SPREADS ? &broadcast->report.spread_sent : &broadcast->report.corrections_sent);
    return convene_bsend(broadcast->comm, broadcast->parcel, broadcast->parcel_bytes, CONVENE_BYTE,
                         to, broadcast->tag);
}

static int check_parcel(const struct broadcast *broadcast, const struct parcel *parcel,
                        convene_status status)
{
    if (status.bytes != broadcast->parcel_bytes)
        return fail(CONVENE_ERR_MISMATCH,
                    "ranks disagree on the count: rank %d has %zu bytes and rank %d has %zu",
                    status.source, status.bytes - sizeof *parcel, broadcast->rank,
                    broadcast->parcel_bytes - sizeof *parcel);
    if (parcel->root != broadcast->root)
        return fail(CONVENE_ERR_MISMATCH,
                    "ranks disagree on the root: rank %d says %d and rank %d says %d",
                    status.source, parcel->root, broadcast->rank, broadcast->root);
    return CONVENE_OK;
}

/* Receives a parcel and notes what it tells. */
static int receive_parcel(struct broadcast *broadcast, struct parcel *parcel, int from)
{
    convene_status status;
    int error = convene_recv(broadcast->comm, parcel, broadcast->parcel_bytes, CONVENE_BYTE, from,
                             broadcast->tag, &status);
    CONVENE_TRY(error && error != CONVENE_ERR_TRUNCATED ? error
                                                        : check_parcel(broadcast, parcel, status));

    convene_bcast_report *report = &broadcast->report;
    report->received++;
    convene_reach way =
        parcel->errand == SPREADS ? CONVENE_REACHED_BY_SPREAD : CONVENE_REACHED_BY_CORRECTION;
    if (report->reached == CONVENE_NOT_REACHED || way < report->reached) {
        report->reached = way;
        report->from = status.source;
    }
    if (parcel->errand != SPREADS) {
        enum side side = parcel->errand == CORRECTS_RIGHT ? LEFT : RIGHT;
        int distance = side == LEFT ? rank_at(broadcast, broadcast->rank, -status.source)
                                    : rank_at(broadcast, status.source, -broadcast->rank);
        if (distance < broadcast->nearest_heard[side])
            broadcast->nearest_heard[side] = distance;
    }
    return CONVENE_OK;
}

static int receive_what_has_come(struct broadcast *broadcast)
{
    for (;;) {
        bool found;
        convene_status status;
        CONVENE_TRY(
            convene_iprobe(broadcast->comm, CONVENE_ANY_SOURCE, broadcast->tag, &found, &status));
        if (!found)
            return CONVENE_OK;
        CONVENE_TRY(receive_parcel(broadcast, broadcast->spare, status.source));
    }
}

static bool is_for_want_of_a_sender(int error)
{
    return error == CONVENE_ERR_RANK_LEFT || error == CONVENE_ERR_RANK_FAILED ||
           error == CONVENE_ERR_DEADLOCK;
}

/* Phase one */

static int begin_as_root(struct broadcast *broadcast)
{
    struct parcel *parcel = broadcast->parcel;
    *parcel = (struct parcel){.root = broadcast->root};
    broadcast->report.reached = CONVENE_REACHED_AS_ROOT;
    if (!broadcast->plan.synchronised)
        return CONVENE_OK;
    struct pace pace = pace_on_clock(broadcast);
    double duration = broadcast->plan.rounds * pace.hop;
    if (broadcast->plan.spread != CONVENE_SPREAD_GOSSIP)
        CONVENE_TRY(tree_duration(&broadcast->tree, pace, &duration));
    parcel->began = convene_time(broadcast->comm);
    parcel->corrects_at = parcel->began + duration;
    return CONVENE_OK;
}

static int wait_to_be_reached(struct broadcast *broadcast)
{
    int error = receive_parcel(broadcast, broadcast->parcel, CONVENE_ANY_SOURCE);
    if (is_for_want_of_a_sender(error))
        return fail(error, "the broadcast did not reach rank %d: %s", broadcast->rank,
                    convene_error_message());
    return error;
}

static int gossip(struct broadcast *broadcast)
{
    struct parcel *parcel = broadcast->parcel;
    while (parcel->round < broadcast->plan.rounds) {
        int round = parcel->round++;
        int to = convene_gossip_partner(broadcast->plan.seed, broadcast->size, broadcast->root,
                                        broadcast->rank, round);
        if (to < 0)
            break;
        if (broadcast->plan.synchronised)
            CONVENE_TRY(convene_wait_until(broadcast->comm,
                                           parcel->began + round * pace_on_clock(broadcast).hop));
        CONVENE_TRY(send_parcel(broadcast, to, SPREADS));
    }
    return CONVENE_OK;
}

static int spread(struct broadcast *broadcast)
{
    if (broadcast->plan.spread == CONVENE_SPREAD_GOSSIP)
        return gossip(broadcast);
    int node = own_node(broadcast);
    for (int i = 0, child; (child = tree_child(&broadcast->tree, node, i)) != NO_CHILD; i++)
        CONVENE_TRY(send_parcel(broadcast, rank_at(broadcast, broadcast->root, child), SPREADS));
    return CONVENE_OK;
}

/* Without synchronised phases a correction can overtake the tree. Opportunistic correction keeps
 * its promise only if the tree goes on and all that it reaches correct, so such a rank spreads at
 * once and then listens for its parent. It has the data already, whether or not the parent lives.
 */
static bool must_keep_tree_going(const convene_bcast_plan *plan)
{
    return !plan->synchronised && plan->correction == CONVENE_CORRECTION_OPPORTUNISTIC &&
           plan->spread != CONVENE_SPREAD_GOSSIP;
}

static int listen_for_parent(struct broadcast *broadcast)
{
    int parent = tree_parent(&broadcast->tree, own_node(broadcast));
    int error =
        receive_parcel(broadcast, broadcast->spare, rank_at(broadcast, broadcast->root, parent));
    return is_for_want_of_a_sender(error) ? CONVENE_OK : error;
}

/* Phase two */

static int send_correction(struct broadcast *broadcast, enum side side, int distance)
{
    int to = rank_at(broadcast, broadcast->rank, side == LEFT ? -distance : distance);
    return send_parcel(broadcast, to, (enum errand)side);
}

static int correct_opportunistically(struct broadcast *broadcast)
{
    for (int sent = 0; sent < broadcast->plan.neighbours && sent < broadcast->size - 1; sent++)
        CONVENE_TRY(send_correction(broadcast, sent % 2 == 0 ? RIGHT : LEFT, sent / 2 + 1));
    return CONVENE_OK;
}

static int correct_and_check(struct broadcast *broadcast)
{
    int covered[2] = {0, 0};
    while (broadcast->size > 1 && covered[LEFT] + covered[RIGHT] < broadcast->size) {
        CONVENE_TRY(receive_what_has_come(broadcast));
        bool left_is_open = covered[LEFT] < broadcast->nearest_heard[LEFT];
        bool right_is_open = covered[RIGHT] < broadcast->nearest_heard[RIGHT];
        if (!left_is_open && !right_is_open)
            break;
        enum side side =
            left_is_open && (!right_is_open || covered[LEFT] <= covered[RIGHT]) ? LEFT : RIGHT;
        CONVENE_TRY(send_correction(broadcast, side, ++covered[side]));
    }
    return CONVENE_OK;
}

static int correct(struct broadcast *broadcast)
{
    if (broadcast->plan.correction == CONVENE_CORRECTION_NONE)
        return CONVENE_OK;
    if (broadcast->plan.synchronised)
        CONVENE_TRY(convene_wait_until(broadcast->comm, broadcast->parcel->corrects_at));
    return broadcast->plan.correction == CONVENE_CORRECTION_CHECKED
               ? correct_and_check(broadcast)
               : correct_opportunistically(broadcast);
}

int broadcast_run(struct broadcast *broadcast)
{
    const convene_bcast_report *report = &broadcast->report;
    CONVENE_TRY(broadcast->rank == broadcast->root ? begin_as_root(broadcast)
                                                   : wait_to_be_reached(broadcast));
    if (report->reached != CONVENE_REACHED_BY_CORRECTION) {
        CONVENE_TRY(spread(broadcast));
    } else if (must_keep_tree_going(&broadcast->plan)) {
        CONVENE_TRY(spread(broadcast));
        CONVENE_TRY(listen_for_parent(broadcast));
    }
    return report->reached == CONVENE_REACHED_BY_CORRECTION ? CONVENE_OK : correct(broadcast);
}
