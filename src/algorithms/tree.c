#include "algorithms/tree.h"

#include "os/error.h"

static double later(double a, double b)
{
    return a > b ? a : b;
}

struct pace pace_of(const convene_logp *network, size_t bytes)
{
    convene_logp model = network ? *network : (convene_logp){1, 1, 1, 0};
    double length = (double)bytes * model.per_byte;
    return (struct pace){2 * model.overhead + model.latency + length,
                         later(model.overhead, model.gap + length)};
}

static int fail_for_memory(const struct tree *tree)
{
    return fail(CONVENE_ERR_NO_MEMORY, "no memory for a tree of %d ranks", tree->size);
}

/* k-ary trees: level l has k^l nodes, and a node's children lie k^l apart. */

struct level {
    int64_t first, width;
};

static struct level level_of(const struct tree *tree, int node)
{
    if (tree->order == 1)
        return (struct level){node, 1};
    struct level level = {0, 1};
    while (node >= level.first + level.width)
        level = (struct level){level.first + level.width, level.width * tree->order};
    return level;
}

static int64_t kary_child(const struct tree *tree, int node, int index)
{
    return index < tree->order ? node + (index + 1) * level_of(tree, node).width : tree->size;
}

static int kary_parent(const struct tree *tree, int node)
{
    struct level level = level_of(tree, node);
    int64_t width_above = level.width / tree->order;
    return (int)(level.first - width_above + (node - level.first) % width_above);
}

/* Lamé trees: the root's children are the steps 1, 2, 3..., each the sum of the last and the k-th
 * last. Another node uses the same steps, from the k-th that exceeds its own number on. */

static int build_steps(struct tree *tree)
{
    /* The steps at least double in any `order` of them. */
    size_t most = min_size((size_t)tree->size, (size_t)tree->order * 32);
    int *steps = tree->table = malloc(most * sizeof *steps);
    if (!steps)
        return fail_for_memory(tree);
    for (int step = 1; step < tree->size;) {
        steps[tree->table_length++] = step;
        step += tree->table_length < tree->order ? 1 : steps[tree->table_length - tree->order];
    }
    return CONVENE_OK;
}

static int steps_up_to(const struct tree *tree, int node)
{
    int count = 0;
    while (count < tree->table_length && tree->table[count] <= node)
        count++;
    return count;
}

static int64_t lame_child(const struct tree *tree, int node, int index)
{
    int64_t step = index + (node == 0 ? 0 : (int64_t)steps_up_to(tree, node) + tree->order - 1);
    return step < tree->table_length ? node + tree->table[step] : tree->size;
}

/* The optimal tree. A new node is either the first child of some node or the next sibling of one.
 * Nodes are made in the order in which they are reached, so the earliest offer of each kind comes
 * from the first node that has not yet made one. */

static int build_optimal(struct tree *tree, struct pace pace)
{
    int *parents = tree->table = calloc((size_t)tree->size, sizeof *parents);
    double *reached = calloc((size_t)tree->size, sizeof *reached);
    if (!parents || !reached) {
        free(reached);
        tree_free(tree);
        return fail_for_memory(tree);
    }
    for (int node = 1, childless = 0, youngest = 1; node < tree->size; node++) {
        double as_child = reached[childless] + pace.hop;
        double as_sibling = reached[youngest] + pace.interval;
        bool is_sibling = youngest < node && as_sibling <= as_child;
        reached[node] = is_sibling ? as_sibling : as_child;
        parents[node] = is_sibling ? parents[youngest++] : childless++;
    }
    free(reached);
    return CONVENE_OK;
}

static int optimal_child(const struct tree *tree, int node, int index)
{
    int child = node + 1;
    while (child < tree->size && (tree->table[child] != node || index-- > 0))
        child++;
    return child;
}

/* Any shape */

int tree_build(struct tree *tree, struct pace pace)
{
    if (tree->shape == CONVENE_SPREAD_BINOMIAL)
        *tree = (struct tree){.shape = CONVENE_SPREAD_LAME, .size = tree->size, .order = 1};
    if (tree->shape == CONVENE_SPREAD_LAME)
        return build_steps(tree);
    return tree->shape == CONVENE_SPREAD_OPTIMAL ? build_optimal(tree, pace) : CONVENE_OK;
}

void tree_free(struct tree *tree)
{
    free(tree->table);
    tree->table = NULL;
}

int tree_child(const struct tree *tree, int node, int index)
{
    int64_t child = tree->shape == CONVENE_SPREAD_KARY   ? kary_child(tree, node, index)
                    : tree->shape == CONVENE_SPREAD_LAME ? lame_child(tree, node, index)
                                                         : optimal_child(tree, node, index);
    return child < tree->size ? (int)child : NO_CHILD;
}

int tree_parent(const struct tree *tree, int node)
{
    return tree->shape == CONVENE_SPREAD_KARY   ? kary_parent(tree, node)
           : tree->shape == CONVENE_SPREAD_LAME ? node - tree->table[steps_up_to(tree, node) - 1]
                                                : tree->table[node];
}

int tree_duration(const struct tree *tree, struct pace pace, double *duration)
{
    double *next_send = calloc((size_t)tree->size, sizeof *next_send);
    if (!next_send)
        return fail_for_memory(tree);
    *duration = 0;
    for (int node = 1; node < tree->size; node++) {
        int parent = tree_parent(tree, node);
        next_send[node] = next_send[parent] + pace.hop;
        next_send[parent] += pace.interval;
        *duration = later(*duration, next_send[node]);
    }
    free(next_send);
    return CONVENE_OK;
}
