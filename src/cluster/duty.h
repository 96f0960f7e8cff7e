/* Looking after the network, which every rank does while it waits or polls. */
#ifndef CONVENE_CLUSTER_DUTY_H
#define CONVENE_CLUSTER_DUTY_H

#include "cluster/process.h"

struct duty {
    struct task task;
    struct rank *rank;
};

/* Until the task is removed. It needs no lock. */
void duty_take_up(struct duty *duty, struct rank *rank);

void duty_doze(struct rank *rank, const struct operations *operations);

/* For the thread that started the ranks, once they have ended: stays until all processes' have. */
void duty_see_out(struct process *process);

#endif
