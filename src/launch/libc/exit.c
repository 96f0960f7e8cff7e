/* exit() ends one rank, after running that rank's handlers and destructors. */
#include "launch/process.h"
#include "launch/report.h"
#include "mpi/rank.h"

struct exit_handler {
    struct exit_handler *earlier;
    void (*function)(void *arg);
    void (*with_status)(int status, void *arg); /* or else this, from on_exit() */
    void *arg;
};

static int push(struct exit_handler **list, struct exit_handler handler)
{
    struct exit_state *state = &process_self()->exit;
    struct exit_handler *latest = malloc(sizeof *latest);
    if (!latest) /* C++ would ignore an error, and never run the destructor */
        refuse("there is no memory to remember what to do at exit");
    pthread_mutex_lock(&state->lock);
    *latest = handler;
    latest->earlier = *list;
    *list = latest;
    pthread_mutex_unlock(&state->lock);
    return 0;
}

static bool pop(struct exit_handler **list, struct exit_handler *handler)
{
    struct exit_state *state = &process_self()->exit;
    pthread_mutex_lock(&state->lock);
    struct exit_handler *latest = *list;
    if (latest) {
        *handler = *latest;
        *list = latest->earlier;
    }
    pthread_mutex_unlock(&state->lock);
    free(latest);
    return latest != NULL;
}

/* A handler may add others, or call exit() again. */
static void run_handlers(struct exit_handler **list, int status)
{
    for (struct exit_handler handler; pop(list, &handler);)
        if (handler.function)
            handler.function(handler.arg);
        else
            handler.with_status(status, handler.arg);
}

/* gcov's destructor merges the counts into files, under a lock that keeps out only other processes.
 * So ranks take turns, unless a destructor might still wait for another rank. */
static void run_destructors(struct process *process)
{
    static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
    static _Thread_local bool has_turn;
    if (!process->exit.has_destructed) {
        process->exit.has_destructed = true;
        has_turn = !process->is_forked && mpi_rank_phase(process->mpi) != MPI_PHASE_RUNNING;
        if (has_turn)
            pthread_mutex_lock(&turn);
        image_destruct(process->image);
    }
    if (has_turn) /* a destructor that calls exit() gets here too */
        pthread_mutex_unlock(&turn);
}

void exit_process(int status)
{
    struct process *process = process_self();
    if (process_is_on_main_thread(process))
        run_handlers(&process->exit.thread_locals, status);
    run_handlers(&process->exit.handlers, status);
    run_destructors(process);
    process_end(process, status);
}

static _Noreturn void own_immediate_exit(int status)
{
    if (process_is_child(process_self()))
        _exit(status);
    process_end(process_self(), status);
}

static _Noreturn void own_quick_exit(int status)
{
    run_handlers(&process_self()->exit.quick_handlers, status);
    own_immediate_exit(status);
}

/* A process whose main thread has left lives as long as its other threads. */
static _Noreturn void own_pthread_exit(void *result)
{
    struct process *process = process_self();
    if (!process_is_on_main_thread(process) || process->is_forked)
        pthread_exit(result);
    while (process->mpi->core->live_threads > 0)
        nanosleep(&(struct timespec){.tv_nsec = 10000000}, NULL);
    exit_process(EXIT_SUCCESS);
}

/* atexit() and the destructors of C++ statics come here. Images are never unloaded, so it does not
 * matter which object asks. */
static int own_cxa_atexit(void (*function)(void *), void *arg)
{
    return push(&process_self()->exit.handlers,
                (struct exit_handler){.function = function, .arg = arg});
}

/* Only ThreadSanitizer has one that is not a call of the above. */
static int own_atexit(void (*function)(void *))
{
    return own_cxa_atexit(function, NULL);
}

static int own_cxa_at_quick_exit(void (*function)(void *))
{
    return push(&process_self()->exit.quick_handlers, (struct exit_handler){.function = function});
}

static int own_on_exit(void (*function)(int, void *), void *arg)
{
    return push(&process_self()->exit.handlers,
                (struct exit_handler){.with_status = function, .arg = arg});
}

int __cxa_thread_atexit_impl(void (*function)(void *), void *arg, void *object);

/* The main thread's thread_local objects must go before the statics do. */
static int own_cxa_thread_atexit(void (*function)(void *), void *arg, void *object)
{
    struct process *process = process_self();
    if (!process_is_on_main_thread(process))
        return __cxa_thread_atexit_impl(function, arg, object);
    return push(&process->exit.thread_locals,
                (struct exit_handler){.function = function, .arg = arg});
}

/* The real one would search every handler of the process, and find none of the image's. */
static void own_cxa_finalize(void)
{
}

const struct replacement exit_replacements[] = {
    REPLACE(exit, exit_process),
    REPLACE(_exit, own_immediate_exit),
    REPLACE(_Exit, own_immediate_exit),
    REPLACE(quick_exit, own_quick_exit),
    REPLACE(pthread_exit, own_pthread_exit),
    REPLACE(atexit, own_atexit),
    REPLACE(on_exit, own_on_exit),
    REPLACE(__cxa_atexit, own_cxa_atexit),
    REPLACE(__cxa_at_quick_exit, own_cxa_at_quick_exit),
    REPLACE(__cxa_thread_atexit, own_cxa_thread_atexit),
    REPLACE(__cxa_thread_atexit_impl, own_cxa_thread_atexit),
    REPLACE(__cxa_finalize, own_cxa_finalize),
    {0},
};
