#include "balance/levels.h"

/* Traffic across teams costs most, so that level gets more tries. In a small graph all do. */
enum { TEAM_TRIES = 6, RANK_TRIES = 1, SMALL_GRAPH = 4096 };

/* Consecutive ranks, taken `size` at a time. */
struct groups {
    int first;
    int ranks;
    int size;
};

/* The group of each of `ranks`, or NOWHERE. With `members`, of ranks[members[i]]. */
static void find_groups(struct groups groups, const int *ranks, const int *members, int count,
                        int *group)
{
    for (int i = 0; i < count; i++) {
        int offset = ranks[members ? members[i] : i] - groups.first;
        group[i] = offset >= 0 && offset < groups.ranks ? offset / groups.size : NOWHERE;
    }
}

/* False if memory runs out. The parts are to be freed either way. */
static bool parts_create(struct parts *parts, struct groups groups, int64_t rank_capacity)
{
    int count = (groups.ranks - 1) / groups.size + 1;
    *parts = (struct parts){count, new_array(int, count), new_array(int64_t, count)};
    if (!parts->share || !parts->capacity)
        return false;
    for (int p = 0; p < count; p++) {
        int share = p < count - 1 ? groups.size : groups.ranks - p * groups.size;
        parts->share[p] = share;
        parts->capacity[p] = rank_capacity < INT64_MAX / share ? rank_capacity * share : INT64_MAX;
    }
    return true;
}

static void parts_free(struct parts *parts)
{
    free(parts->share);
    free(parts->capacity);
}

/* A rank's capacity with only half of the slack, which leaves the other half for what follows. */
static int64_t half_slack(const struct graph *graph, const struct machine *machine)
{
    return (graph_total_load(graph) / machine->ranks + machine->limits.capacity + 1) / 2;
}

/* One level of division, of `graph` among `groups`. */
struct level {
    struct groups groups;
    int64_t rank_capacity;
    int64_t unavoidable;
    int tries;
    const int *members; /* what each vertex is called in `home`, or NULL for the same */
    const int *home;
};

static bool divide_level(const struct graph *graph, const struct level *level, int *group)
{
    struct graph grouped = *graph;
    grouped.pin = new_array(int, graph->count);
    int *home = new_array(int, graph->count);
    struct parts parts;
    bool ok = parts_create(&parts, level->groups, level->rank_capacity) && grouped.pin && home;
    if (ok) {
        find_groups(level->groups, graph->pin, NULL, graph->count, grouped.pin);
        ok = split_graph(&grouped, &parts, level->tries, group) &&
             (level->groups.size > 1 || pack_ranks(&grouped, &parts, level->unavoidable, group));
    }
    if (ok && level->home) {
        find_groups(level->groups, level->home, level->members, graph->count, home);
        ok = renumber_parts(&grouped, &parts, home, group);
    }
    parts_free(&parts);
    free(grouped.pin);
    free(home);
    return ok;
}

static bool divide_team(const struct graph *graph, const struct level *level, int size, int *image,
                        int *rank)
{
    struct graph *subgraph = graph_extract(graph, level->members, size, image);
    int *local = new_array(int, size);
    bool ok = subgraph && local && divide_level(subgraph, level, local);
    for (int i = 0; ok && i < size; i++)
        rank[level->members[i]] = level->groups.first + local[i];
    graph_free(subgraph);
    free(local);
    return ok;
}

/* A counting sort: team t gets members[start[t]] up to members[start[t + 1]]. */
static void list_members(const int *team, int count, int teams, int *start, int *members)
{
    for (int v = 0; v < count; v++)
        start[team[v]]++;
    for (int t = 0; t < teams; t++)
        start[t + 1] += start[t];
    for (int v = count - 1; v >= 0; v--)
        members[--start[team[v]]] = v;
}

/* Replaces each vertex's team in `rank` with a rank of that team. */
static bool divide_teams(const struct graph *graph, const struct machine *machine, const int *home,
                         int *rank)
{
    int teams = (machine->ranks - 1) / machine->team_size + 1;
    int *start = new_array(int, teams + 1);
    int *members = new_array(int, graph->count);
    int *image = new_nowhere(graph->count);
    bool ok = start && members && image;
    if (ok)
        list_members(rank, graph->count, teams, start, members);
    for (int t = 0; ok && t < teams; t++) {
        int first = t * machine->team_size;
        struct level level = {
            .groups = {first, t < teams - 1 ? machine->team_size : machine->ranks - first, 1},
            .rank_capacity = machine->limits.capacity,
            .unavoidable = machine->limits.least,
            .tries = graph->count <= SMALL_GRAPH ? TEAM_TRIES : RANK_TRIES,
            .members = members + start[t],
            .home = home,
        };
        int size = start[t + 1] - start[t];
        ok = size == 0 || divide_team(graph, &level, size, image, rank);
    }
    free(start);
    free(members);
    free(image);
    return ok;
}

/* These two treat all ranks alike, whatever their teams. */

static bool shed_across_teams(const struct graph *graph, const struct machine *machine, int *rank)
{
    struct parts parts;
    /* Shedding only down to the capacity would leave no room for the loads to drift. */
    bool ok =
        parts_create(&parts, (struct groups){0, machine->ranks, 1}, half_slack(graph, machine)) &&
        shed_parts(graph, &parts, rank);
    parts_free(&parts);
    return ok;
}

static bool pack_across_teams(const struct graph *graph, const struct machine *machine, int *rank)
{
    struct parts parts;
    bool ok =
        parts_create(&parts, (struct groups){0, machine->ranks, 1}, machine->limits.capacity) &&
        pack_ranks(graph, &parts, machine->limits.least, rank);
    parts_free(&parts);
    return ok;
}

/* With a rank for every vertex and no reason to be elsewhere, spare teams only add traffic. */
static int ranks_worth_using(const struct graph *graph, const struct machine *machine,
                             const int *home)
{
    size_t needed = round_up(max_size((size_t)graph->count, 1), (size_t)machine->team_size);
    return home ? machine->ranks : (int)min_size(needed, (size_t)machine->ranks);
}

bool place_afresh(const struct graph *graph, const struct machine *machine, const int *home,
                  int *rank)
{
    struct level teams = {
        .groups = {0, ranks_worth_using(graph, machine, home), machine->team_size},
        .rank_capacity =
            machine->team_size > 1 ? half_slack(graph, machine) : machine->limits.capacity,
        .unavoidable = machine->limits.least,
        .tries = TEAM_TRIES,
        .home = home,
    };
    return divide_level(graph, &teams, rank) && divide_teams(graph, machine, home, rank) &&
           pack_across_teams(graph, machine, rank);
}

bool place_nearby(const struct graph *graph, const struct machine *machine, const int *home,
                  int *rank)
{
    int64_t *load = new_part_loads(graph, home, machine->ranks);
    if (!load)
        return false;
    bool overfull = false;
    for (int r = 0; r < machine->ranks; r++)
        overfull |= load[r] > machine->limits.capacity;
    free(load);
    memcpy(rank, home, (size_t)graph->count * sizeof *rank);
    return !overfull ||
           (shed_across_teams(graph, machine, rank) && pack_across_teams(graph, machine, rank));
}
