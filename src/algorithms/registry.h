/* Finding an algorithm by name, and running it. */
#ifndef CONVENE_ALGORITHMS_REGISTRY_H
#define CONVENE_ALGORITHMS_REGISTRY_H

#include <convene/algorithm.h>

#include "coll/collective.h"

/* An algorithm with its parameter. */
struct choice {
    const convene_algorithm *algorithm;
    int parameter;
};

/* What the collectives that have algorithms look like. */
struct collective_shape {
    enum collective_kind kind;
    enum blocks_used { NO_BLOCK, ONE_BLOCK, BLOCK_PER_RANK } send, recv;
    bool only_root_sends, only_root_receives, has_root, reduces;
};

/* Names match whatever their letter case, hyphens and underscores. An error lists the choices. */
int shape_find(const char *collective, const struct collective_shape **shape);
int choice_find(const struct collective_shape *shape, const char *name, struct choice *choice);
bool names_match(const char *a, const char *b);

/* NULL if the collective has no algorithms. */
const struct collective_shape *shape_of(enum collective_kind kind);

/* How many blocks `rank` has in each of its buffers. */
size_t shape_send_blocks(const struct collective_shape *shape, int size, int rank, int root);
size_t shape_recv_blocks(const struct collective_shape *shape, int size, int rank, int root);

/* A collective's algorithms in turn, from `*index` = 0; NULL after the last. */
const convene_algorithm *algorithm_next(const struct collective_shape *shape, size_t *index);

/* Checks the fields of a user's algorithm. */
int algorithm_validate(const convene_algorithm *algorithm, const struct collective_shape **shape);

/* Runs this rank's part, given the buffers, count, type, operator and root in `call`. */
int algorithm_run(struct choice choice, convene_comm *comm, convene_call call);

#endif
