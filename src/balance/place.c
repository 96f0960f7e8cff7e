/* The entry points for placement: checks, the choice between two placements, and the report. */
#include "balance/levels.h"

#include <math.h>

#define DEFAULT_TOLERANCE 0.05

/* Imbalances this close are the same but for rounding. */
#define ROUNDING 1e-9

/* A fresh placement moves many objects, so it must save this fraction of a cut to be taken. */
#define WORTHWHILE_SAVING 0.05

struct task {
    const convene_graph *input;
    int ranks;
    int team_size;
    double tolerance;
};

static int check_graph(const convene_graph *graph)
{
    if (!graph || (graph->edge_count > 0 && !graph->edges))
        return refuse("the graph or its edges are NULL");
    if (graph->objects > CONVENE_MAX_OBJECTS || graph->edge_count > CONVENE_MAX_EDGES)
        return refuse("the graph has %zu objects and %zu edges, but the limits are %d and %d",
                      graph->objects, graph->edge_count, CONVENE_MAX_OBJECTS, CONVENE_MAX_EDGES);
    for (size_t v = 0; graph->loads && v < graph->objects; v++)
        if (!isfinite(graph->loads[v]) || graph->loads[v] < 0)
            return refuse("object %zu has the load %g, but a load is finite and not negative", v,
                          graph->loads[v]);
    for (size_t e = 0; e < graph->edge_count; e++)
        if (max_size(graph->edges[e].from, graph->edges[e].to) >= graph->objects)
            return refuse("edge %zu joins objects %zu and %zu, but there are only %zu", e,
                          graph->edges[e].from, graph->edges[e].to, graph->objects);
    return CONVENE_OK;
}

/* Checks the arguments, with `given` a placement or NULL, and fills in the defaults. */
static int prepare(struct task *task, const convene_graph *graph, int ranks,
                   const convene_balance_options *options, const int *given)
{
    convene_balance_options chosen = options ? *options : (convene_balance_options){0};
    if (ranks < 1 || ranks > CONVENE_MAX_RANKS)
        return refuse("there are %d ranks, but must be 1 to %d", ranks, CONVENE_MAX_RANKS);
    if (chosen.team_size < 0)
        return refuse("the team size is %d, but must not be negative", chosen.team_size);
    if (!(chosen.tolerance >= 0))
        return refuse("the tolerance is %g, but must be 0 or more", chosen.tolerance);
    int error = check_graph(graph);
    if (error)
        return error;
    for (size_t v = 0; given && v < graph->objects; v++)
        if (given[v] < 0 || given[v] >= ranks)
            return refuse("object %zu is on rank %d, but the ranks are 0 to %d", v, given[v],
                          ranks - 1);
    *task = (struct task){
        .input = graph,
        .ranks = ranks,
        .team_size = chosen.team_size > 0 && chosen.team_size < ranks ? chosen.team_size : ranks,
        .tolerance = chosen.tolerance > 0 ? chosen.tolerance : DEFAULT_TOLERANCE,
    };
    return CONVENE_OK;
}

static double imbalance_of(int64_t busiest, int64_t total, int ranks)
{
    return total > 0 ? fmax((double)busiest * ranks / (double)total - 1, 0) : 0;
}

static bool measure_imbalance(const struct task *task, const int *placement, double *imbalance)
{
    struct graph loads = {.count = (int)task->input->objects, .load = new_loads(task->input)};
    int64_t *on_rank = loads.load ? new_part_loads(&loads, placement, task->ranks) : NULL;
    bool ok = on_rank;
    if (ok) {
        int64_t busiest = 0;
        for (int rank = 0; rank < task->ranks; rank++)
            busiest = on_rank[rank] > busiest ? on_rank[rank] : busiest;
        *imbalance = imbalance_of(busiest, graph_total_load(&loads), task->ranks);
    }
    free(loads.load);
    free(on_rank);
    return ok;
}

static bool measure(const struct task *task, const int *placement, convene_balance_quality *quality)
{
    *quality = (convene_balance_quality){0};
    for (size_t e = 0; e < task->input->edge_count; e++) {
        const convene_edge *edge = &task->input->edges[e];
        int from = placement[edge->from], to = placement[edge->to];
        if (from == to)
            continue;
        quality->rank_cut += (double)edge->bytes;
        if (from / task->team_size != to / task->team_size)
            quality->team_cut += (double)edge->bytes;
    }
    return measure_imbalance(task, placement, &quality->imbalance);
}

static bool saves(double cut, double other_cut)
{
    return cut < (1 - WORTHWHILE_SAVING) * other_cut;
}

/* Balance comes first, then traffic across teams, then traffic across ranks. */
static bool worth_moving(const convene_balance_quality *fresh,
                         const convene_balance_quality *nearby, double tolerance)
{
    double excess = fmax(nearby->imbalance, tolerance) - fmax(fresh->imbalance, tolerance);
    if (fabs(excess) > ROUNDING)
        return excess > 0;
    return saves(fresh->team_cut, nearby->team_cut) ||
           (fresh->team_cut <= nearby->team_cut && saves(fresh->rank_cut, nearby->rank_cut));
}

/* Replaces a fresh `placement` with one near `current`, unless it is worth its moves. */
static bool prefer_nearby(const struct task *task, const struct graph *graph,
                          const struct machine *machine, const int *current, int *placement,
                          convene_balance_report *report)
{
    convene_balance_quality quality;
    int *nearby = new_array(int, graph->count);
    bool ok = nearby && measure(task, current, &report->before) &&
              place_nearby(graph, machine, current, nearby) && measure(task, nearby, &quality);
    if (ok && !worth_moving(&report->after, &quality, task->tolerance)) {
        memcpy(placement, nearby, (size_t)graph->count * sizeof *placement);
        report->after = quality;
    }
    for (int v = 0; v < graph->count; v++)
        report->moved += placement[v] != current[v];
    free(nearby);
    return ok;
}

static convene_balance_verdict judge(const convene_balance_report *report, double tolerance)
{
    if (report->after.imbalance <= tolerance + ROUNDING)
        return CONVENE_BALANCE_MET;
    return report->imbalance_bound > tolerance ? CONVENE_BALANCE_IMPOSSIBLE
                                               : CONVENE_BALANCE_MISSED;
}

static bool place(const struct task *task, struct graph *graph, const int *current, int *placement,
                  convene_balance_report *report)
{
    int64_t total = graph_total_load(graph);
    struct machine machine = {.ranks = task->ranks, .team_size = task->team_size};
    if (!find_load_limits(graph, task->ranks, task->tolerance, &machine.limits) ||
        !place_afresh(graph, &machine, current, placement) ||
        !measure(task, placement, &report->after) ||
        (current && !prefer_nearby(task, graph, &machine, current, placement, report)))
        return false;
    report->imbalance_bound = imbalance_of(machine.limits.least, total, task->ranks);
    report->verdict = judge(report, task->tolerance);
    return true;
}

int convene_balance_place(const convene_graph *graph, int ranks,
                          const convene_balance_options *options, const int *current,
                          const bool *pinned, int *placement, convene_balance_report *report)
{
    struct task task;
    int error = prepare(&task, graph, ranks, options, current);
    if (error)
        return error;
    if (!placement && graph->objects > 0)
        return refuse("the array for the placement is NULL");
    if (pinned && !current)
        return refuse("pinned objects need their current ranks, but `current` is NULL");

    struct graph *built = graph_build(graph);
    for (int v = 0; built && pinned && v < built->count; v++)
        built->pin[v] = pinned[v] ? current[v] : NOWHERE;
    int *result = new_array(int, graph->objects);
    convene_balance_report outcome = {0};
    bool ok = built && result && place(&task, built, current, result, &outcome);
    if (ok && placement)
        memcpy(placement, result, graph->objects * sizeof *result);
    if (ok && report)
        *report = outcome;
    graph_free(built);
    free(result);
    return ok ? CONVENE_OK : out_of_memory();
}

int convene_balance_measure(const convene_graph *graph, int ranks,
                            const convene_balance_options *options, const int *placement,
                            convene_balance_quality *quality)
{
    struct task task;
    int error = prepare(&task, graph, ranks, options, placement);
    if (error)
        return error;
    if (!quality || !placement)
        return refuse("the placement or the result is NULL");
    return measure(&task, placement, quality) ? CONVENE_OK : out_of_memory();
}
