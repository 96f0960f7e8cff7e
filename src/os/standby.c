#include "os/standby.h"

#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

static bool change_state(struct standby *standby, unsigned from, unsigned to)
{
    return atomic_compare_exchange_strong(&standby->state, &from, to);
}

static bool is_here(const struct standby *standby)
{
    return standby->state != STANDBY_OFF && standby->process == getpid();
}

static void *stand_by(void *arg)
{
    struct standby *standby = arg;
    while (sem_wait(&standby->summons) != 0)
        continue;
    if (standby->details) {
        pthread_detach(pthread_self());
        standby->work(standby->details);
        standby->state = STANDBY_DONE;
    }
    return NULL;
}

bool standby_start(struct standby *standby, void (*work)(const void *details))
{
    standby->work = work;
    standby->process = getpid();
    standby->details = NULL;
    sem_init(&standby->summons, false, 0);
    sigset_t all, usual; /* it must not be the thread that handles a signal */
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &usual);
    int error = pthread_create(&standby->thread, NULL, stand_by, standby);
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    standby->state = error ? STANDBY_OFF : STANDBY_READY;
    return !error;
}

void standby_call(struct standby *standby, const void *details, int seconds)
{
    if (!is_here(standby))
        return;
    if (change_state(standby, STANDBY_READY, STANDBY_WORKING)) {
        standby->details = details;
        sem_post(&standby->summons);
    }
    for (int i = 0; i < 1000 * seconds && standby->state == STANDBY_WORKING; i++)
        poll(NULL, 0, 1);
}

void standby_dismiss(struct standby *standby)
{
    if (!is_here(standby))
        return;
    if (change_state(standby, STANDBY_READY, STANDBY_OFF)) {
        sem_post(&standby->summons);
        pthread_join(standby->thread, NULL);
    }
    while (standby->state == STANDBY_WORKING)
        poll(NULL, 0, 1);
    standby->state = STANDBY_OFF;
}
