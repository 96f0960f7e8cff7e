#include "launch/threads.h"

#include <errno.h>
#include <threads.h>

#include "launch/image/relocation.h"
#include "launch/process.h"
#include "mpi/rank.h"

/* What a new thread takes from the one that starts it. */
struct heritage {
    struct mpi_rank *mpi;
    struct rank *rank;
    struct process *process; /* NULL under convene_mpi_run() */
    void *(*posix_start)(void *);
    int (*c11_start)(void *);
    void *arg;

    struct list link; /* in `running` */
    pthread_t thread, joiner;
    bool is_awaited; /* by `joiner`, of the same rank, which meanwhile does not count as live */
};

static pthread_mutex_t running_lock = PTHREAD_MUTEX_INITIALIZER;
static struct list running = {&running, &running};

/* A thread is counted from before it exists, so its rank is never wrongly seen to have none. */
static struct heritage *count_thread(void *(*posix_start)(void *), int (*c11_start)(void *),
                                     void *arg)
{
    struct heritage *heritage = malloc(sizeof *heritage);
    if (!heritage)
        return NULL;
    struct mpi_rank *mpi = mpi_thread_rank();
    *heritage = (struct heritage){mpi, mpi->core, this_process, posix_start, c11_start, .arg = arg};
    list_init(&heritage->link);
    mpi_world_retain(mpi->world);
    heritage->rank->live_threads++;
    return heritage;
}

static void uncount_thread(void *arg)
{
    struct heritage *heritage = arg;
    pthread_mutex_lock(&running_lock);
    list_remove(&heritage->link);
    if (!heritage->is_awaited) /* or else its joiner takes its place */
        heritage->rank->live_threads--;
    pthread_mutex_unlock(&running_lock);
    rank_wake(heritage->rank); /* those that sleep may now be all there are */
    mpi_world_free(heritage->mpi->world);
    free(heritage);
}

static void *run_thread(void *arg)
{
    struct heritage *heritage = arg;
    void *result;
    mpi_thread_bind(heritage->mpi);
    if (heritage->process)
        process_adopt_thread(heritage->process);
    pthread_cleanup_push(uncount_thread, heritage);
    result = heritage->posix_start ? heritage->posix_start(heritage->arg)
                                   : (void *)(intptr_t)heritage->c11_start(heritage->arg);
    pthread_cleanup_pop(true);
    return result;
}

static int start_thread(pthread_t *thread, const pthread_attr_t *attributes,
                        struct heritage *heritage)
{
    if (!heritage)
        return EAGAIN;
    pthread_mutex_lock(&running_lock);
    int error = pthread_create(thread, attributes, run_thread, heritage);
    if (!error) {
        heritage->thread = *thread;
        list_append(&running, &heritage->link);
    }
    pthread_mutex_unlock(&running_lock);
    if (error)
        uncount_thread(heritage);
    return error;
}

static int own_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                              void *(*start)(void *), void *arg)
{
    if (!mpi_thread_rank())
        return pthread_create(thread, attributes, start, arg);
    return start_thread(thread, attributes, count_thread(start, NULL, arg));
}

/* Says that the calling thread begins or ceases to wait for `thread`. While that is a running
 * thread of its rank, the caller cannot make the call that would end a deadlock. */
static void note_joining(pthread_t thread, bool begins)
{
    pthread_mutex_lock(&running_lock);
    list_for_each (link, &running) {
        struct heritage *other = container_of(link, struct heritage, link);
        if (!pthread_equal(other->thread, thread) || other->mpi != mpi_thread_rank() ||
            other->is_awaited == begins ||
            (!begins && !pthread_equal(other->joiner, pthread_self())))
            continue;
        other->is_awaited = begins;
        other->joiner = pthread_self();
        other->rank->live_threads += begins ? -1 : 1;
        rank_wake(other->rank);
    }
    pthread_mutex_unlock(&running_lock);
}

static void cease_joining(void *thread)
{
    note_joining(*(pthread_t *)thread, false);
}

static int own_pthread_join(pthread_t thread, void **result)
{
    if (!mpi_thread_rank())
        return pthread_join(thread, result);
    int error;
    note_joining(thread, true);
    pthread_cleanup_push(cease_joining, &thread); /* the join may fail or be cancelled */
    error = pthread_join(thread, result);
    pthread_cleanup_pop(true);
    return error;
}

/* In glibc a C11 thread is a POSIX thread whose result is an integer. */
static int own_thrd_create(thrd_t *thread, thrd_start_t start, void *arg)
{
    if (!mpi_thread_rank())
        return thrd_create(thread, start, arg);
    return start_thread(thread, NULL, count_thread(NULL, start, arg)) == 0 ? thrd_success
                                                                           : thrd_error;
}

const struct replacement thread_replacements[] = {
    REPLACE(pthread_create, own_pthread_create),
    REPLACE(pthread_join, own_pthread_join),
    REPLACE(thrd_create, own_thrd_create),
    {0},
};

/* Only the forking thread lives on. */
static void forget_threads(void)
{
    pthread_mutex_init(&running_lock, NULL);
    list_remove(&running);
}

void threads_follow(struct objects objects)
{
    pthread_atfork(NULL, NULL, forget_threads);
    for (const struct object *object = objects.items; object < objects.items + objects.count;
         object++) {
        if (object_has_address(object, (uintptr_t)threads_follow))
            continue;
        for (const struct replacement *entry = thread_replacements; entry->name; entry++)
            relocations_redirect(object, entry->name, (uintptr_t)entry->function);
    }
}
