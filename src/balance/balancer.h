/* One rank's objects and what it has recorded about them. */
#ifndef CONVENE_BALANCE_BALANCER_H
#define CONVENE_BALANCE_BALANCER_H

#include "balance/table.h"

struct object {
    struct table_entry entry; /* keyed by id_key() */
    void *data;
    double seconds;
    int destination; /* the rank of its queued move, if `queued` */
    bool queued;
    bool pinned;
};

struct traffic {
    struct table_entry entry; /* keyed by the two ids, lower first */
    uint64_t bytes;
};

struct convene_balancer {
    convene_comm *comm;
    convene_packer packer;
    struct table objects;
    struct table traffic;
};

static inline struct key id_key(uint64_t id)
{
    return (struct key){id, 0};
}

static inline uint64_t id_of(const struct object *object)
{
    return object->entry.key.first;
}

#define refuse_null_balancer() refuse("the balancer is NULL")

/* All collective calls are made of the same few collectives, so convene itself cannot tell that two
 * ranks are in different ones. Each therefore begins with this. `options` may be NULL. */
enum balancer_call { CALL_CREATE, CALL_LOCATE, CALL_COMMIT, CALL_REBALANCE };
int check_same_call(convene_comm *comm, enum balancer_call call,
                    const convene_balance_options *options);

/* Collective. Carries out all queued moves, or none. */
int move_queued(convene_balancer *balancer);
void forget_queue(convene_balancer *balancer);

#endif
