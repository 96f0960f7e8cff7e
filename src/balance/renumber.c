/* Numbers parts greedily: the largest overlap of a part with a home is matched first. */
#include "balance/partition.h"

struct overlap {
    int part;
    int home;
    int64_t weight;
};

static int by_pair(const void *left, const void *right)
{
    const struct overlap *a = left, *b = right;
    return a->part != b->part ? compare(a->part, b->part) : compare(a->home, b->home);
}

static int heaviest_first(const void *left, const void *right)
{
    const struct overlap *a = left, *b = right;
    return a->weight != b->weight ? compare(b->weight, a->weight) : by_pair(a, b);
}

/* Adds to the last of `overlaps` if that is the same pair, and appends otherwise. */
static void tally(struct overlap *overlaps, size_t *count, struct overlap next)
{
    if (*count > 0 && by_pair(&overlaps[*count - 1], &next) == 0)
        overlaps[*count - 1].weight += next.weight;
    else
        overlaps[(*count)++] = next;
}

static size_t list_overlaps(const struct graph *graph, const int *home, const int *part,
                            struct overlap *overlaps)
{
    size_t runs = 0, count = 0;
    for (int v = 0; v < graph->count; v++) {
        int64_t weight = graph->pin[v] == NOWHERE ? 1 : graph->count;
        if (home[v] != NOWHERE)
            tally(overlaps, &runs, (struct overlap){part[v], home[v], weight});
    }
    qsort(overlaps, runs, sizeof *overlaps, by_pair);
    for (size_t i = 0; i < runs; i++)
        tally(overlaps, &count, overlaps[i]);
    qsort(overlaps, count, sizeof *overlaps, heaviest_first);
    return count;
}

static void match(const struct parts *parts, const struct overlap *overlaps, size_t count,
                  int *number, bool *taken)
{
    for (const struct overlap *next = overlaps; next < overlaps + count; next++) {
        if (number[next->part] == NOWHERE && !taken[next->home] &&
            parts->share[next->part] == parts->share[next->home]) {
            number[next->part] = next->home;
            taken[next->home] = true;
        }
    }
    /* Only the last part can differ in share, and taking the rest in order leaves it last. */
    for (int p = 0, spare = 0; p < parts->count; p++) {
        if (number[p] != NOWHERE)
            continue;
        while (taken[spare])
            spare++;
        number[p] = spare++;
    }
}

bool renumber_parts(const struct graph *graph, const struct parts *parts, const int *home,
                    int *part)
{
    struct overlap *overlaps = new_array(struct overlap, graph->count);
    int *number = new_nowhere(parts->count);
    bool *taken = new_array(bool, parts->count);
    bool ok = overlaps && number && taken;
    if (ok) {
        match(parts, overlaps, list_overlaps(graph, home, part, overlaps), number, taken);
        for (int v = 0; v < graph->count; v++)
            part[v] = number[part[v]];
    }
    free(overlaps);
    free(number);
    free(taken);
    return ok;
}
