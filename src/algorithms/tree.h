/* The shapes of interleaved broadcast trees. Nodes are numbered from the root, which is 0. */
#ifndef CONVENE_ALGORITHMS_TREE_H
#define CONVENE_ALGORITHMS_TREE_H

#include <convene/corrected.h>

/* How fast messages of some length go. */
struct pace {
    double hop;      /* from the start of a send to the end of its receive */
    double interval; /* from the start of a send to the start of the next */
};

/* A NULL `network` stands for L = o = g = 1. */
struct pace pace_of(const convene_logp *network, size_t bytes);

struct tree {
    convene_spread shape;
    int size;
    int order; /* at least 1, if the shape has one */
    /* Made by tree_build(): every node's parent in the optimal tree, or a Lamé tree's steps. */
    int *table;
    int table_length;
};

/* Only the optimal tree depends on the `pace`. */
int tree_build(struct tree *tree, struct pace pace);
void tree_free(struct tree *tree);

enum { NO_CHILD = -1 };

/* Children are in the order in which they are sent to, which is also by number. */
int tree_child(const struct tree *tree, int node, int index);
int tree_parent(const struct tree *tree, int node);

/* How long a broadcast down the tree takes if no rank is dead. */
int tree_duration(const struct tree *tree, struct pace pace, double *duration);

#endif
