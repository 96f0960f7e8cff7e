/* Improves a division by moving one vertex at a time, after Fiduccia and Mattheyses: take the best
 * move even if it loses, move no vertex twice in a pass, and go back to the best point seen. Each
 * search spreads from one vertex, so that losses in one place do not bury gains in another. */
#include "balance/heap.h"
#include "balance/partition.h"

/* A search gives up after this many moves in a row that leave it worse off than its best. */
enum { PATIENCE = 12, MOST_PASSES = 2 };

struct step {
    int vertex;
    int from;
};

struct mover {
    const struct graph *graph;
    int *part;
    const int64_t *capacity;
    struct heap rooms; /* parts by spare capacity, while shedding */
    int64_t *load;     /* of each part */
    int64_t *pull;     /* scratch: one vertex's traffic with each part */
    /* A vertex's traffic with other parts less that with its own. That is what moving it gains if
     * it borders on one other part, and more otherwise, but is cheap to keep up to date. */
    int64_t *promise;
    struct heap candidates; /* vertices by promise */
    int *border;            /* the vertices that are, or have been, on a border */
    int border_count;
    bool *on_border;
    unsigned char *spent; /* the pass in which each vertex last had its turn */
    unsigned char pass;
    struct step *steps;
    int step_count;
};

struct move {
    int to; /* NOWHERE if there is no move */
    int64_t gain;
};

static int64_t room(const struct mover *mover, int p)
{
    return mover->capacity[p] - mover->load[p];
}

static void consider(const struct mover *mover, int v, int to, struct move *best)
{
    int from = mover->part[v];
    if (to == from || room(mover, to) < mover->graph->load[v])
        return;
    int64_t gain = mover->pull[to] - mover->pull[from];
    if (best->to == NOWHERE || gain > best->gain ||
        (gain == best->gain && room(mover, to) > room(mover, best->to)))
        *best = (struct move){to, gain};
}

/* The best move to a neighbour's part or, when shedding, to the emptiest. */
static struct move best_move(const struct mover *mover, int v, bool shedding)
{
    const struct graph *graph = mover->graph;
    int begin = graph->first[v], end = graph->first[v + 1];
    struct move best = {NOWHERE, 0};
    for (int e = begin; e < end; e++)
        mover->pull[mover->part[graph->neighbour[e]]] += graph->traffic[e];
    for (int e = begin; e < end; e++)
        consider(mover, v, mover->part[graph->neighbour[e]], &best);
    if (shedding)
        consider(mover, v, heap_top(&mover->rooms).item, &best);
    for (int e = begin; e < end; e++)
        mover->pull[mover->part[graph->neighbour[e]]] = 0;
    return best;
}

static void add_to_border(struct mover *mover, int v)
{
    if (!mover->on_border[v])
        mover->border[mover->border_count++] = v;
    mover->on_border[v] = true;
}

static void reassign(struct mover *mover, int v, int to)
{
    const struct graph *graph = mover->graph;
    int from = mover->part[v];
    mover->part[v] = to;
    mover->load[from] -= graph->load[v];
    mover->load[to] += graph->load[v];
    for (int e = graph->first[v]; e < graph->first[v + 1]; e++) {
        int u = graph->neighbour[e];
        int64_t change =
            2 * graph->traffic[e] * ((mover->part[u] == from) - (mover->part[u] == to));
        mover->promise[u] += change;
        mover->promise[v] += change;
    }
}

static void nominate(struct mover *mover, int v)
{
    if (mover->spent[v] != mover->pass && mover->graph->pin[v] == NOWHERE)
        heap_set(&mover->candidates, v, mover->promise[v]);
}

static void take_step(struct mover *mover, int v, int to)
{
    const struct graph *graph = mover->graph;
    mover->steps[mover->step_count++] = (struct step){v, mover->part[v]};
    reassign(mover, v, to);
    for (int e = graph->first[v]; e < graph->first[v + 1]; e++)
        if (mover->part[graph->neighbour[e]] != to)
            nominate(mover, graph->neighbour[e]);
}

/* Makes the first `count` steps final, and undoes the rest. */
static void keep_steps(struct mover *mover, int count)
{
    const struct graph *graph = mover->graph;
    while (mover->step_count > count) {
        struct step step = mover->steps[--mover->step_count];
        reassign(mover, step.vertex, step.from);
    }
    while (mover->step_count > 0) {
        int v = mover->steps[--mover->step_count].vertex;
        for (int e = graph->first[v]; e < graph->first[v + 1]; e++)
            add_to_border(mover, graph->neighbour[e]);
    }
    heap_clear(&mover->candidates);
}

static bool may_leave(const struct mover *mover, int v, bool shedding)
{
    int64_t load = mover->graph->load[v];
    int from = mover->part[v];
    return shedding ? room(mover, from) < 0 && load > 0 : load < mover->load[from] || load == 0;
}

static void survey(struct mover *mover)
{
    const struct graph *graph = mover->graph;
    for (int v = 0; v < graph->count; v++) {
        int64_t all = 0, outside = 0;
        for (int e = graph->first[v]; e < graph->first[v + 1]; e++) {
            all += graph->traffic[e];
            outside += mover->part[graph->neighbour[e]] != mover->part[v] ? graph->traffic[e] : 0;
        }
        mover->promise[v] = 2 * outside - all;
        if (outside > 0)
            add_to_border(mover, v);
    }
}

/* Makes the best move that there is, and adds its gain to `*gain`. False if there is none. */
static bool advance(struct mover *mover, bool shedding, int64_t *gain)
{
    while (mover->candidates.size > 0) {
        int64_t promised = heap_top(&mover->candidates).key;
        int v = heap_pop(&mover->candidates);
        if (!may_leave(mover, v, shedding))
            continue;
        /* Once a pass, or a hub would be weighed again for each neighbour that moves. */
        mover->spent[v] = mover->pass;
        struct move move = best_move(mover, v, shedding);
        if (move.to == NOWHERE)
            continue;
        if (move.gain >= promised) {
            take_step(mover, v, move.to);
            *gain += move.gain;
            return true;
        }
        heap_set(&mover->candidates, v, move.gain);
    }
    return false;
}

static void update_room(struct mover *mover, int p)
{
    heap_set(&mover->rooms, p, room(mover, p));
}

static void shed_overload(struct mover *mover, int part_count)
{
    for (int p = 0; p < part_count; p++)
        update_room(mover, p);
    mover->pass++;
    for (int v = 0; v < mover->graph->count; v++)
        if (may_leave(mover, v, true))
            nominate(mover, v);
    for (int64_t gain = 0; advance(mover, true, &gain);) {
        struct step step = mover->steps[mover->step_count - 1];
        update_room(mover, step.from);
        update_room(mover, mover->part[step.vertex]);
    }
    keep_steps(mover, mover->step_count);
}

/* Returns whether the search lowered the cut. */
static bool search_from(struct mover *mover, int v)
{
    nominate(mover, v);
    int64_t gain = 0, best_gain = 0;
    int best_count = 0;
    for (int setbacks = 0; setbacks < PATIENCE && advance(mover, false, &gain);) {
        setbacks = gain < best_gain ? setbacks + 1 : 0;
        if (gain > best_gain) {
            best_gain = gain;
            best_count = mover->step_count;
        }
    }
    keep_steps(mover, best_count);
    return best_gain > 0;
}

static bool lower_cut(struct mover *mover)
{
    mover->pass++;
    bool lowered = false;
    for (int i = 0; i < mover->border_count; i++)
        lowered |= search_from(mover, mover->border[i]);
    return lowered;
}

static bool any_overfull(const struct mover *mover, int part_count)
{
    for (int p = 0; p < part_count; p++)
        if (room(mover, p) < 0)
            return true;
    return false;
}

static bool improve(const struct graph *graph, const struct parts *parts, int passes, int *part)
{
    struct mover mover = {
        .graph = graph,
        .part = part,
        .capacity = parts->capacity,
        .load = new_part_loads(graph, part, parts->count),
        .pull = new_array(int64_t, parts->count),
        .promise = new_array(int64_t, graph->count),
        .border = new_array(int, graph->count),
        .on_border = new_array(bool, graph->count),
        .spent = new_array(unsigned char, graph->count),
        .steps = new_array(struct step, graph->count),
    };
    bool ok = mover.load && mover.pull && mover.promise && mover.border && mover.on_border &&
              mover.spent && mover.steps && heap_create(&mover.rooms, parts->count) &&
              heap_create(&mover.candidates, graph->count);
    if (ok && (passes > 0 || any_overfull(&mover, parts->count))) {
        survey(&mover);
        shed_overload(&mover, parts->count);
        while (passes > 0 && lower_cut(&mover))
            passes--;
    }
    heap_free(&mover.rooms);
    heap_free(&mover.candidates);
    free(mover.load);
    free(mover.pull);
    free(mover.promise);
    free(mover.border);
    free(mover.on_border);
    free(mover.spent);
    free(mover.steps);
    return ok;
}

bool shed_parts(const struct graph *graph, const struct parts *parts, int *part)
{
    return improve(graph, parts, 0, part);
}

bool refine_parts(const struct graph *graph, const struct parts *parts, int *part)
{
    return improve(graph, parts, MOST_PASSES, part);
}
