/* A thread that stands by to do one piece of work for a signal handler, which can neither allocate
 * nor count on its stack. A crash may have left a lock held that the work needs; then the wait for
 * it runs out. */
#ifndef CONVENE_OS_STANDBY_H
#define CONVENE_OS_STANDBY_H

#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>

/* Starts as zero. Every access to `state` is the partner of every other. */
struct standby {
    _Atomic enum { STANDBY_OFF, STANDBY_READY, STANDBY_WORKING, STANDBY_DONE } state;
    void (*work)(const void *details);
    pid_t process; /* the child of a fork has no such thread */
    pthread_t thread;
    sem_t summons;
    const void *details; /* published by `summons`; NULL dismisses the thread */
};

/* False if there is no thread to be had. */
bool standby_start(struct standby *standby, void (*work)(const void *details));

/* Has the work done, with the first caller's `details`, and waits so long at most for that. It does
 * nothing unless the thread has started. A signal handler may call this. */
void standby_call(struct standby *standby, const void *details, int seconds);

/* Lets work that is under way finish. Afterwards it may be started again. */
void standby_dismiss(struct standby *standby);

#endif
