#include "support/shortage.h"

#include <errno.h>
#include <pthread.h>
#include <search.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static struct shortage current;
static atomic_long attempts;
static bool is_announced;
static _Thread_local bool is_spared;
static _Thread_local long countdown;

/* Before the library's own constructors. */
__attribute__((constructor(101))) static void read_environment(void)
{
    const char *attempt = getenv("SHORTAGE_AT");
    is_announced = attempt;
    current.attempt = attempt ? strtol(attempt, NULL, 10) : 0;
}

static bool must_fail(void)
{
    bool fails = countdown > 0 && --countdown == 0;
    if (current.attempt && !is_spared) {
        long attempt = ++attempts;
        fails = current.lasts ? attempt >= current.attempt : attempt == current.attempt;
    }
    if (fails && is_announced)
        dprintf(STDERR_FILENO, "shortage: attempt %ld fails\n", current.attempt);
    if (fails)
        errno = ENOMEM;
    return fails;
}

// NOLINTBEGIN(bugprone-macro-parentheses): types and parameter lists
#define WRAP(type, name, parameters) \
    type __real_##name parameters;   \
    type __wrap_##name parameters;   \
    type __wrap_##name parameters
#define WRAP_FALLIBLE(type, name, parameters, arguments, failure) \
    WRAP(type, name, parameters)                                  \
    {                                                             \
        return must_fail() ? failure : __real_##name arguments;   \
    }
#define WRAP_ALLOCATOR(name, parameters, arguments)                    \
    WRAP(void *, name, parameters)                                     \
    {                                                                  \
        return must_fail() ? NULL : remember(__real_##name arguments); \
    }
// NOLINTEND(bugprone-macro-parentheses)

typedef int comparison(const void *, const void *);

/* Only adding a key allocates. */
WRAP(void *, tsearch, (const void *key, void **tree, comparison *compare))
{
    return !tfind(key, tree, compare) && must_fail() ? NULL : __real_tsearch(key, tree, compare);
}

/* The blocks that were allocated during shortage_run(), and not freed. */
static struct {
    pthread_mutex_t lock;
    bool is_kept;
    void *tree;
    long count;
} live = {.lock = PTHREAD_MUTEX_INITIALIZER};

static int compare_addresses(const void *left, const void *right)
{
    return ((uintptr_t)left > (uintptr_t)right) - ((uintptr_t)left < (uintptr_t)right);
}

static void *remember(void *block)
{
    if (!block || !live.is_kept)
        return block;
    pthread_mutex_lock(&live.lock);
    live.count += !tfind(block, &live.tree, compare_addresses);
    __real_tsearch(block, &live.tree, compare_addresses);
    pthread_mutex_unlock(&live.lock);
    return block;
}

static void *forget(void *block)
{
    if (!block || !live.is_kept)
        return block;
    pthread_mutex_lock(&live.lock);
    live.count -= tdelete(block, &live.tree, compare_addresses) != NULL;
    pthread_mutex_unlock(&live.lock);
    return block;
}

WRAP_ALLOCATOR(malloc, (size_t size), (size))
WRAP_ALLOCATOR(calloc, (size_t count, size_t size), (count, size))
WRAP_ALLOCATOR(realloc, (void *old, size_t size), (forget(old), size))
WRAP_ALLOCATOR(reallocarray, (void *old, size_t count, size_t size), (forget(old), count, size))
WRAP_ALLOCATOR(aligned_alloc, (size_t alignment, size_t size), (alignment, size))
WRAP_ALLOCATOR(strdup, (const char *text), (text))
WRAP_ALLOCATOR(strndup, (const char *text, size_t length), (text, length))

WRAP_FALLIBLE(int, posix_memalign, (void **block, size_t alignment, size_t size),
              (block, alignment, size), ENOMEM)
WRAP_FALLIBLE(FILE *, open_memstream, (char **text, size_t *length), (text, length), NULL)
WRAP_FALLIBLE(FILE *, fopencookie, (void *cookie, const char *mode, cookie_io_functions_t calls),
              (cookie, mode, calls), NULL)
WRAP_FALLIBLE(int, memfd_create, (const char *name, unsigned flags), (name, flags), -1)
WRAP_FALLIBLE(void *, mmap,
              (void *at, size_t size, int protection, int flags, int file, off_t from),
              (at, size, protection, flags, file, from), MAP_FAILED)
WRAP_FALLIBLE(int, pthread_create,
              (pthread_t * thread, const pthread_attr_t *options, void *(*run)(void *), void *arg),
              (thread, options, run, arg), EAGAIN)

WRAP(void, free, (void *block))
{
    __real_free(forget(block));
}

WRAP(int, vasprintf, (char **text, const char *format, va_list arguments))
{
    int length = must_fail() ? -1 : __real_vasprintf(text, format, arguments);
    if (length >= 0)
        remember(*text);
    return length;
}

WRAP(int, asprintf, (char **text, const char *format, ...))
{
    va_list arguments;
    va_start(arguments, format);
    int length = __wrap_vasprintf(text, format, arguments);
    va_end(arguments);
    return length;
}

/* What it looks up is kept for the life of the process. */
WRAP(const char *, source_of, (const void *site))
{
    (void)site;
    return "";
}

struct errand {
    int (*run)(void *arg);
    void *arg;
    int result;
};

static void *run_errand(void *arg)
{
    struct errand *errand = arg;
    errand->result = errand->run(errand->arg);
    return NULL;
}

struct shortage_outcome shortage_run(struct shortage shortage, int (*run)(void *arg), void *arg)
{
    struct errand errand = {run, arg, 0};
    pthread_t thread;
    long blocks = live.count;
    attempts = 0;
    current = shortage;
    live.is_kept = true;
    if (__real_pthread_create(&thread, NULL, run_errand, &errand) != 0)
        abort();
    pthread_join(thread, NULL);
    live.is_kept = false;
    current.attempt = 0;
    return (struct shortage_outcome){errand.result, attempts >= shortage.attempt,
                                     live.count - blocks};
}

void shortage_spare_thread(bool spared)
{
    is_spared = spared;
}

void shortage_begin_on_thread(long attempt)
{
    countdown = attempt;
}

bool shortage_end_on_thread(void)
{
    bool is_to_come = countdown > 0;
    countdown = 0;
    return is_to_come;
}
