/* Broadcast down a tree: receive from the parent, then send to each child. P - 1 messages.
 *
 * A k-ary tree is about log P / log k levels deep, and a level takes k rounds. In a Lamé tree of
 * order k, ranks keep sending as in a binomial one, but a new rank is expected to join in only k
 * sends later: the right shape when a message takes as long as k sends. The optimal tree is made to
 * measure for the virtual clock's network. algorithms/tree.c has the shapes. */
#include "algorithms/textbook/textbook.h"
#include "algorithms/tree.h"

static int descend(const convene_call *call, const struct tree *tree)
{
    int number = number_from_root(call);
    if (number != 0) {
        int from = around(call, call->root, tree_parent(tree, number));
        CONVENE_TRY(convene_recv(call->comm, call->recv, call->count, call->type, from, TAG, NULL));
    }
    for (int i = 0, child; (child = tree_child(tree, number, i)) != NO_CHILD; i++) {
        int to = around(call, call->root, child);
        CONVENE_TRY(convene_send(call->comm, call->recv, call->count, call->type, to, TAG));
    }
    return CONVENE_OK;
}

static int run(const convene_call *call, convene_spread shape)
{
    size_t bytes = call->count * convene_type_size(call->type);
    struct tree tree = {.shape = shape, .size = call->size, .order = call->parameter};
    CONVENE_TRY(tree_build(&tree, pace_of(convene_network(call->comm), bytes)));
    int error = descend(call, &tree);
    tree_free(&tree);
    return error;
}

static int run_kary(const convene_call *call)
{
    return run(call, CONVENE_SPREAD_KARY);
}

static int run_lame(const convene_call *call)
{
    return run(call, CONVENE_SPREAD_LAME);
}

static int run_optimal(const convene_call *call)
{
    return run(call, CONVENE_SPREAD_OPTIMAL);
}

const convene_algorithm bcast_kary = {
    .collective = "bcast", .name = "kary", .run = run_kary, .parameter = 2};
const convene_algorithm bcast_lame = {
    .collective = "bcast", .name = "lame", .run = run_lame, .parameter = 2};
const convene_algorithm bcast_optimal = {
    .collective = "bcast", .name = "optimal", .run = run_optimal};
