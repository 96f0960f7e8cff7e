/* How many processors this process can keep busy. */
#ifndef CONVENE_OS_CPUS_H
#define CONVENE_OS_CPUS_H

#include <sched.h>
#include <stdbool.h>

struct cpus {
    int usable;    /* the smaller of the affinity mask and the cgroup quota, or $CONVENE_CPUS */
    bool rationed; /* the quota is the smaller, so time spent waiting is taken from other ranks */
};

struct cpus cpus_available(void);

/* Both move the calling thread without binding it, so the kernel can still balance the load. The
 * first goes to the processor that lies `index` / `count` of the way through those allowed. */
void cpus_move_to(int index, int count);
void cpus_move_elsewhere(void);

/* Linux is built for at most 8,192 processors. */
typedef cpu_set_t affinity[8];

/* Binds the calling thread, and so those that it starts, to its present processor. */
void cpus_bind_here(affinity before);
void cpus_unbind(const affinity before);

/* The tightest quota, in whole processors but at least 1, on the cgroups named in the file
 * `membership` and their ancestors under the folder `mount`. INT_MAX if there is none. */
int cpus_quota(const char *membership, const char *mount);

#endif
