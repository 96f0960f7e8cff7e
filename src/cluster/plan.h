/* A list of steps that moves bulk data, straight between the callers' buffers where it can.
 *
 * Steps between two fences are independent, so the ranks that wait for a plan share its copying
 * and folding among them, outside the lock. Two processes must list the data that passes between
 * them in the same order. */
#ifndef CONVENE_CLUSTER_PLAN_H
#define CONVENE_CLUSTER_PLAN_H

#include "cluster/process.h"

/* A tag that no other bulk data for this process has. */
struct lease {
    struct list link;
    uint64_t serial;
    int tag; /* 0 until it is taken */
};

void lease_take(struct process *process, struct lease *lease);

/* The process and tag at the other end. The tag is the receiver's. */
struct route {
    int process, tag;
};

struct step {
    enum { STEP_SEND, STEP_RECEIVE, STEP_COPY, STEP_WORK, STEP_FENCE } kind;
    bool is_in_flight, is_cancelled;
    char *to;
    const char *from;
    size_t bytes;
    union {
        struct {
            struct route route;
            struct flight flight;
        };
        struct { /* for plan->work() */
            struct range members;
            size_t offset;
        };
    };
};

/* Starts as zeros. */
struct plan {
    struct step *steps;
    size_t count, capacity;
    size_t begun, ended; /* the steps before these */
    int working;         /* threads that are in a step, outside the lock */
    bool lacks_memory, is_given_up;
    char *scratch;
    struct lease lease;
    void (*work)(const struct plan *plan, const struct step *step, void *worker);
};

/* Whatever fails for want of memory is reported by plan_advance(). */
void plan_add(struct plan *plan, struct step step);
void plan_send(struct plan *plan, const void *from, size_t bytes, struct route route);
void plan_receive(struct plan *plan, void *to, size_t bytes, int process);
void plan_copy(struct plan *plan, void *to, const void *from, size_t bytes);
void plan_fence(struct plan *plan);

/* Gives the plan's one piece of scratch memory, or NULL. */
char *plan_scratch(struct plan *plan, size_t count, size_t size);

/* Says whether it got anywhere. It lets go of the lock during a copy or work. */
bool plan_advance(struct process *process, struct plan *plan, void *worker);

/* It has ended or, in a broken job, has been given up. */
static inline bool plan_is_over(const struct plan *plan)
{
    return plan->working == 0 && (plan->ended == plan->count || plan->is_given_up);
}

void plan_destroy(struct plan *plan);

#endif
