#include "trace/rescue.h"

#include <stdio.h>
#include <unistd.h>

#include "os/fatal.h"
#include "os/standby.h"
#include "trace/trace.h"

enum { PATIENCE_SECONDS = 20 };

/* Every access is the partner of every other. Whoever sets it owns the scribe. */
static struct job *_Atomic watched;
static struct standby scribe;

struct emergency {
    const char *cause;
    pthread_t thread;
    bool is_own_fault;
};

static void write_files(const void *details)
{
    struct emergency emergency = *(const struct emergency *)details;
    struct job *job = watched;
    const pthread_t *culprit = emergency.is_own_fault ? &emergency.thread : NULL;
    /* No call is left to return the error. Unlike the native library, MPI may print it. */
    if (trace_write_early(job, culprit, emergency.cause) && job->end)
        dprintf(STDERR_FILENO, "convene: %s\n", convene_error_message());
}

void rescue_trace(const char *cause, bool is_own_fault)
{
    if (!trace_is_written_here())
        standby_call(&scribe, &(struct emergency){cause, pthread_self(), is_own_fault},
                     PATIENCE_SECONDS);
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

int rescue_watch(struct job *job)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!atomic_compare_exchange_strong(&watched, &(struct job *){NULL}, job))
        return CONVENE_OK;
    pthread_once(&once, watch_for_exit);
    if (!standby_start(&scribe, write_files))
        return fail(CONVENE_ERR_NO_THREADS, "could not start the thread that saves the trace");
    fatal_signals_redirect(SIG_DFL, on_signal);
    return CONVENE_OK;
}

void rescue_unwatch(const struct job *job)
{
    if (watched != job)
        return;
    standby_dismiss(&scribe);
    fatal_signals_redirect(on_signal, SIG_DFL);
    watched = NULL;
}
