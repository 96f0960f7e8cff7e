/* Exact deadlock detection across processes, by counting in waves.
 *
 * A process is still when its ranks have finished, or when request/stall.h would find them
 * deadlocked were there no others. While process 0 is still it inquires of all, and each answers
 * once it is still too. Only a packet can stir it again. So if two inquiries in a row find that
 * nothing has stirred in between, and that every packet sent has been received, nothing can ever
 * happen again. The verdict breaks the job, so that no two processes differ on a later call. */
#ifndef CONVENE_CLUSTER_STANDSTILL_H
#define CONVENE_CLUSTER_STANDSTILL_H

#include "cluster/packet.h"

void standstill_hear(struct process *process, const struct packet *packet);

/* Called after each poll by a thread that has nothing else to do. It may let go of the lock. */
void standstill_watch(struct process *process);

#endif
