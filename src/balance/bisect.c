/* The one place that calls METIS.
 *
 * METIS is asked only for bisections: its own recursion prints when a side comes out empty. */
#include "balance/partition.h"

#include <math.h>
#include <metis.h>
#include <pthread.h>
#include <signal.h>

/* METIS seeds and draws from rand(), and takes over SIGABRT and SIGTERM, whose handlers it puts
 * back without their flags. So calls take turns, and the program's state is set aside meanwhile. */
static pthread_mutex_t metis_lock = PTHREAD_MUTEX_INITIALIZER;

struct program_state {
    char *random;
    sigset_t mask;
    struct sigaction on_abort;
    struct sigaction on_terminate;
};

static void enter_metis(struct program_state *saved)
{
    static int32_t metis_random[32];
    pthread_mutex_lock(&metis_lock);
    sigset_t terminate;
    sigemptyset(&terminate);
    sigaddset(&terminate, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &terminate, &saved->mask);
    sigaction(SIGABRT, NULL, &saved->on_abort);
    sigaction(SIGTERM, NULL, &saved->on_terminate);
    saved->random = initstate(1, (char *)metis_random, sizeof metis_random);
}

static void leave_metis(const struct program_state *saved)
{
    setstate(saved->random);
    sigaction(SIGABRT, &saved->on_abort, NULL);
    sigaction(SIGTERM, &saved->on_terminate, NULL);
    pthread_mutex_unlock(&metis_lock);
    pthread_sigmask(SIG_SETMASK, &saved->mask, NULL);
}

static idx_t *new_indices(const int *values, int count)
{
    idx_t *indices = new_array(idx_t, count);
    for (int i = 0; indices && i < count; i++)
        indices[i] = values[i];
    return indices;
}

/* Weights of at least 1, whose sum METIS can hold in 32 bits. */
static idx_t *new_weights(const int64_t *values, int count)
{
    double total = 1;
    for (int i = 0; i < count; i++)
        total += (double)values[i];
    double scale = 0x1p28 / total;
    idx_t *weights = new_array(idx_t, count);
    for (int i = 0; weights && i < count; i++)
        weights[i] = (idx_t)((double)values[i] * scale) + 1;
    return weights;
}

struct recursion {
    const struct graph *graph;
    const struct parts *parts;
    real_t slack; /* the factor by which one bisection may overfill a side */
    int tries;
    int *image;
    idx_t *side;
    int *part;
};

/* Sets side[v] to 0 for `fraction` of the load, and to 1 for the rest. */
static bool bisect(const struct recursion *recursion, const struct graph *graph, real_t fraction)
{
    int edge_ends = graph->first[graph->count];
    idx_t *first = new_indices(graph->first, graph->count + 1);
    idx_t *neighbour = new_indices(graph->neighbour, edge_ends);
    idx_t *load = new_weights(graph->load, graph->count);
    idx_t *traffic = new_weights(graph->traffic, edge_ends);
    bool ok = first && neighbour && load && traffic;
    if (ok) {
        idx_t count = graph->count, constraints = 1, sides = 2, cut, options[METIS_NOPTIONS];
        real_t fractions[] = {fraction, 1 - fraction}, slack = recursion->slack;
        METIS_SetDefaultOptions(options);
        options[METIS_OPTION_NCUTS] = recursion->tries;
        struct program_state saved;
        enter_metis(&saved);
        ok = METIS_PartGraphRecursive(&count, &constraints, first, neighbour, load, NULL, traffic,
                                      &sides, fractions, &slack, options, &cut,
                                      recursion->side) == METIS_OK;
        leave_metis(&saved);
    }
    free(first);
    free(neighbour);
    free(load);
    free(traffic);
    return ok;
}

/* Brings the members on side 0 to the front, and counts them. */
static int gather_first_side(int *members, int size, const idx_t *side)
{
    int count = 0;
    for (int i = 0; i < size; i++) {
        if (side[i] == 0) {
            int member = members[i];
            members[i] = members[count];
            members[count++] = member;
        }
    }
    return count;
}

static double share_of(const struct parts *parts, int first, int count)
{
    double share = 0;
    for (int p = first; p < first + count; p++)
        share += parts->share[p];
    return share;
}

/* Divides `members` among `count` parts, from `first` on. */
static bool divide(const struct recursion *recursion, int *members, int size, int first, int count)
{
    if (count == 1 || size <= 1) {
        for (int i = 0; i < size; i++)
            recursion->part[members[i]] = first;
        return true;
    }
    int half = count / 2;
    double fraction =
        share_of(recursion->parts, first, half) / share_of(recursion->parts, first, count);
    struct graph *subgraph = graph_extract(recursion->graph, members, size, recursion->image);
    bool ok = subgraph && bisect(recursion, subgraph, (real_t)fraction);
    graph_free(subgraph);
    if (!ok)
        return false;
    int low = gather_first_side(members, size, recursion->side);
    return divide(recursion, members, low, first, half) &&
           divide(recursion, members + low, size - low, first + half, count - half);
}

/* Spreads the spare capacity over the levels of bisection, so that it does not compound. */
static real_t slack_per_level(const struct graph *graph, const struct parts *parts)
{
    double capacity = 0;
    for (int p = 0; p < parts->count; p++)
        capacity += (double)parts->capacity[p];
    double spare = fmin(fmax(capacity / (double)(graph_total_load(graph) + 1), 1.001), 1.5);
    return (real_t)pow(spare, 1 / (log2(parts->count) + 1));
}

bool bisect_recursively(const struct graph *graph, const struct parts *parts, int tries, int *part)
{
    struct recursion recursion = {
        .graph = graph,
        .parts = parts,
        .slack = slack_per_level(graph, parts),
        .tries = tries,
        .image = new_nowhere(graph->count),
        .side = new_array(idx_t, graph->count),
        .part = part,
    };
    int *members = new_array(int, graph->count);
    bool ok = members && recursion.image && recursion.side;
    for (int v = 0; ok && v < graph->count; v++)
        members[v] = v;
    ok = ok && divide(&recursion, members, graph->count, 0, parts->count);
    free(members);
    free(recursion.image);
    free(recursion.side);
    return ok;
}
