/* A signal handler can neither allocate nor count on its stack, so a thread stands by to do the
 * writing. The crash may have left a lock held that it needs; then the wait for it runs out. */
#include "trace/rescue.h"

#include <poll.h>
#include <semaphore.h>
#include <stdio.h>
#include <unistd.h>

#include "os/fatal.h"
#include "trace/trace.h"

enum { PATIENCE_MILLISECONDS = 20000 };

/* Every access to `state` is the partner of every other. */
static struct {
    _Atomic enum { UNUSED, CHANGING, WATCHING, WRITING, WRITTEN } state;
    struct job *_Atomic job;
    pid_t process; /* the child of a fork has no scribe */
    pthread_t scribe;
    sem_t summons; /* publishes the three below */
    bool is_dismissed;
    const char *cause;
    const pthread_t *culprit;
} rescue;

static bool change_state(unsigned from, unsigned to)
{
    return atomic_compare_exchange_strong(&rescue.state, &from, to);
}

static void *stand_by(void *unused)
{
    while (sem_wait(&rescue.summons) != 0)
        continue;
    if (!rescue.is_dismissed) {
        pthread_detach(pthread_self());
        /* No call is left to return the error. Unlike the native library, MPI may print it. */
        if (trace_write_early(rescue.job, rescue.culprit, rescue.cause) && rescue.job->end)
            dprintf(STDERR_FILENO, "convene: %s\n", convene_error_message());
        rescue.state = WRITTEN;
    }
    return unused;
}

void rescue_trace(const char *cause, bool is_own_fault)
{
    static pthread_t caller;
    if (rescue.state < WATCHING || rescue.process != getpid() || trace_is_written_here())
        return;
    if (change_state(WATCHING, WRITING)) {
        caller = pthread_self();
        rescue.cause = cause;
        rescue.culprit = is_own_fault ? &caller : NULL;
        sem_post(&rescue.summons);
    }
    for (int i = 0; i < PATIENCE_MILLISECONDS && rescue.state == WRITING; i++)
        poll(NULL, 0, 1);
}

static void on_signal(int number)
{
    const struct fatal_signal *fatal = fatal_signal_find(number);
    rescue_trace(fatal->cause, fatal->is_crash);
    fatal_signal_resume(number);
}

static void on_process_exit(void)
{
    rescue_trace(NULL, true);
}

static void watch_for_exit(void)
{
    atexit(on_process_exit);
}

/* It must not be the thread that handles a signal. */
static bool start_scribe(void)
{
    sigset_t all, usual;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &usual);
    int error = pthread_create(&rescue.scribe, NULL, stand_by, NULL);
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    return !error;
}

int rescue_watch(struct job *job)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!change_state(UNUSED, CHANGING))
        return CONVENE_OK;
    pthread_once(&once, watch_for_exit);
    rescue.process = getpid();
    rescue.is_dismissed = false;
    sem_init(&rescue.summons, false, 0);
    if (!start_scribe()) {
        rescue.state = UNUSED;
        return fail(CONVENE_ERR_NO_THREADS, "could not start the thread that saves the trace");
    }
    rescue.job = job;
    rescue.state = WATCHING;
    fatal_signals_redirect(SIG_DFL, on_signal);
    return CONVENE_OK;
}

void rescue_unwatch(const struct job *job)
{
    if (rescue.job != job || rescue.process != getpid())
        return;
    if (change_state(WATCHING, CHANGING)) {
        rescue.is_dismissed = true;
        sem_post(&rescue.summons);
        pthread_join(rescue.scribe, NULL);
    }
    while (rescue.state == WRITING) /* the scribe is reading the job */
        poll(NULL, 0, 1);
    fatal_signals_redirect(on_signal, SIG_DFL);
    rescue.job = NULL;
    rescue.state = UNUSED;
}
