/* The last word on balance. With few, large loads no single move may help, and the task is bin
 * packing: try swaps, then displacing light loads, then packing afresh, then a search. */
#include "balance/heap.h"
#include "balance/partition.h"

enum { LEAST_BUDGET = 1 << 17, BUDGET_PER_ITEM = 256, MOST_SEARCHED_ITEMS = 64 };

struct item {
    int64_t load;
    int vertex;
};

struct packing {
    const struct graph *graph;
    const struct parts *ranks;
    int64_t capacity;
    int64_t unavoidable;
    struct item *items; /* the vertices that can move and have a load, heaviest first */
    int count;
    int *part;
    int64_t *load;        /* of each rank */
    int64_t *pinned_load; /* of each rank */
    int64_t budget;
};

static int heaviest_first(const void *left, const void *right)
{
    const struct item *a = left, *b = right;
    return a->load != b->load ? compare(b->load, a->load) : compare(a->vertex, b->vertex);
}

static bool is_item(const struct graph *graph, int v)
{
    return graph->pin[v] == NOWHERE && graph->load[v] > 0;
}

static void list_items(struct packing *packing)
{
    for (int v = 0; v < packing->graph->count; v++)
        if (is_item(packing->graph, v))
            packing->items[packing->count++] = (struct item){packing->graph->load[v], v};
    qsort(packing->items, (size_t)packing->count, sizeof *packing->items, heaviest_first);
}

static void renew_budget(struct packing *packing)
{
    packing->budget = LEAST_BUDGET + (int64_t)BUDGET_PER_ITEM * packing->count;
}

/* The load of the busiest rank that is overfull and has something to give up, or 0. */
static int64_t worst_overload(const struct packing *packing)
{
    int64_t worst = 0;
    for (int rank = 0; rank < packing->ranks->count; rank++) {
        int64_t load = packing->load[rank];
        if (load > packing->capacity && load > packing->pinned_load[rank] && load > worst)
            worst = load;
    }
    return worst;
}

static int64_t load_where(const struct packing *packing, const struct item *item)
{
    return packing->load[packing->part[item->vertex]];
}

static void put(struct packing *packing, const struct item *item, int rank)
{
    packing->part[item->vertex] = rank;
    packing->load[rank] += item->load;
}

static int lift(struct packing *packing, const struct item *item)
{
    int rank = packing->part[item->vertex];
    packing->load[rank] -= item->load;
    return rank;
}

/* The lighter item whose swap with `item` leaves the busier of their two ranks least busy, or the
 * first that brings both within capacity. NULL if no swap helps. */
static const struct item *find_partner(struct packing *packing, const struct item *item)
{
    int64_t own = load_where(packing, item), best = own;
    const struct item *partner = NULL, *end = packing->items + packing->count;
    for (const struct item *other = item + 1; other < end && best > packing->capacity; other++) {
        int64_t difference = item->load - other->load;
        int64_t theirs = load_where(packing, other) + difference;
        int64_t busier = theirs > own - difference ? theirs : own - difference;
        if (busier < best) {
            best = busier;
            partner = other;
        }
        packing->budget--;
    }
    return partner;
}

/* Moves `item` to the `emptiest` rank, or swaps it, if that makes the two ranks more even. */
static bool relieve(struct packing *packing, const struct item *item, int emptiest)
{
    if (packing->load[emptiest] + item->load < load_where(packing, item)) {
        lift(packing, item);
        put(packing, item, emptiest);
        return true;
    }
    const struct item *partner = find_partner(packing, item);
    if (partner) {
        int from = lift(packing, item), to = lift(packing, partner);
        put(packing, item, to);
        put(packing, partner, from);
    }
    return partner;
}

static int emptiest_rank(struct packing *packing)
{
    int emptiest = 0;
    for (int rank = 1; rank < packing->ranks->count; rank++)
        if (packing->load[rank] < packing->load[emptiest])
            emptiest = rank;
    packing->budget -= packing->ranks->count;
    return emptiest;
}

static void even_out(struct packing *packing)
{
    renew_budget(packing);
    for (bool changed = true; changed;) {
        changed = false;
        for (int i = 0; i < packing->count && packing->budget-- > 0; i++)
            if (load_where(packing, &packing->items[i]) > packing->capacity)
                changed |= relieve(packing, &packing->items[i], emptiest_rank(packing));
    }
}

/* Trades one load for several: overfull ranks push items onto ranks that hold much lighter ones,
 * which those then shed. */
static bool displace(struct packing *packing)
{
    const struct item *light = packing->items + packing->count - 1;
    for (int i = packing->count - 1; i >= 0; i--) {
        const struct item *item = &packing->items[i];
        while (light > item && load_where(packing, light) > packing->capacity)
            light--;
        if (load_where(packing, item) > packing->capacity && 2 * light->load <= item->load) {
            lift(packing, item);
            put(packing, item, packing->part[light->vertex]);
        }
    }
    if (!shed_parts(packing->graph, packing->ranks, packing->part))
        return false;
    free(packing->load);
    packing->load = new_part_loads(packing->graph, packing->part, packing->ranks->count);
    return packing->load;
}

static void lift_all(struct packing *packing)
{
    for (int i = 0; i < packing->count; i++)
        lift(packing, &packing->items[i]);
}

/* Graham's rule: each item, heaviest first, goes to the emptiest rank. */
static bool pack_greedily(struct packing *packing)
{
    struct heap emptiest;
    bool ok = heap_create(&emptiest, packing->ranks->count);
    if (ok) {
        lift_all(packing);
        for (int rank = 0; rank < packing->ranks->count; rank++)
            heap_set(&emptiest, rank, -packing->load[rank]);
        for (int i = 0; i < packing->count; i++) {
            int rank = heap_top(&emptiest).item;
            put(packing, &packing->items[i], rank);
            heap_set(&emptiest, rank, -packing->load[rank]);
        }
    }
    heap_free(&emptiest);
    return ok;
}

/* Places the items from `next` on within capacity, by backtracking. Empty ranks are all alike. */
static bool search(struct packing *packing, int next)
{
    if (next == packing->count)
        return true;
    const struct item *item = &packing->items[next];
    bool tried_empty = false;
    for (int rank = 0; rank < packing->ranks->count && packing->budget-- > 0; rank++) {
        bool empty = packing->load[rank] == 0;
        if (packing->load[rank] + item->load > packing->capacity || (empty && tried_empty))
            continue;
        tried_empty |= empty;
        put(packing, item, rank);
        if (search(packing, next + 1))
            return true;
        lift(packing, item);
    }
    return false;
}

/* Returns whether every rank is now within capacity. If not, no item is placed. */
static bool pack_by_search(struct packing *packing)
{
    lift_all(packing);
    renew_budget(packing);
    return search(packing, 0);
}

/* Each way to pack loses more of the cut than the one before. So `part` takes a result only if it
 * is clearly better, and the next way is tried only if that is not good enough. */
static bool try_each_way(struct packing *packing, int *part)
{
    size_t bytes = (size_t)packing->graph->count * sizeof *part;
    memcpy(packing->part, part, bytes);
    even_out(packing);
    memcpy(part, packing->part, bytes);
    int64_t best = worst_overload(packing);

    static bool (*const ways[])(struct packing *) = {displace, pack_greedily};
    for (size_t way = 0; way < array_length(ways) && best > packing->unavoidable; way++) {
        if (!ways[way](packing))
            return false;
        even_out(packing);
        if (worst_overload(packing) < best - best / 100) {
            best = worst_overload(packing);
            memcpy(part, packing->part, bytes);
        }
    }
    if (best > packing->unavoidable && packing->count <= MOST_SEARCHED_ITEMS &&
        pack_by_search(packing))
        memcpy(part, packing->part, bytes);
    return true;
}

static bool remove_overload(struct packing *packing, int *part)
{
    packing->items = new_array(struct item, packing->graph->count);
    packing->part = new_array(int, packing->graph->count);
    bool ok = packing->items && packing->part;
    if (ok) {
        list_items(packing);
        ok = try_each_way(packing, part);
    }
    free(packing->items);
    free(packing->part);
    return ok;
}

/* Gives each rank without load a vertex from one that has several. */
static bool employ_idle_ranks(const struct graph *graph, int ranks, int *part)
{
    int64_t *load = new_part_loads(graph, part, ranks);
    if (!load)
        return false;
    for (int rank = 0, v = 0; rank < ranks; rank++) {
        for (; load[rank] == 0 && v < graph->count; v++) {
            if (is_item(graph, v) && graph->load[v] < load[part[v]]) {
                load[part[v]] -= graph->load[v];
                load[rank] = graph->load[v];
                part[v] = rank;
            }
        }
    }
    free(load);
    return true;
}

bool pack_ranks(const struct graph *graph, const struct parts *ranks, int64_t unavoidable,
                int *part)
{
    if (!shed_parts(graph, ranks, part))
        return false;
    struct packing packing = {
        .graph = graph,
        .ranks = ranks,
        .capacity = ranks->capacity[0],
        .unavoidable = unavoidable,
        .load = new_part_loads(graph, part, ranks->count),
        .pinned_load = new_part_loads(graph, graph->pin, ranks->count),
    };
    bool ok = packing.load && packing.pinned_load &&
              (worst_overload(&packing) == 0 || remove_overload(&packing, part));
    free(packing.load);
    free(packing.pinned_load);
    return ok && employ_idle_ranks(graph, ranks->count, part);
}
