#include "launch/output.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* Beyond this it is data rather than a line, and is not held back. */
enum { LONGEST_LINE = 1 << 20 };

static struct {
    pthread_mutex_t lock; /* guards the outlets too */
    struct output_style style;
    struct list outlets;
    bool is_one_file;                    /* standard output and error lead to the same place */
    const struct outlet *in_mid_line[2]; /* who left a line unfinished on each, if anyone */
} output = {.lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP};

static bool write_all(int descriptor, const char *text, size_t length)
{
    while (length > 0) {
        ssize_t written = write(descriptor, text, length);
        if (written >= 0) {
            text += written;
            length -= (size_t)written;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){.fd = descriptor, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            return false;
        }
    }
    return true;
}

static bool write_tagged(const struct outlet *outlet, const char *text, size_t length,
                         bool begins_line)
{
    char tag[16];
    size_t tag_length = (size_t)snprintf(tag, sizeof tag, "[%d] ", outlet->rank);
    for (const char *end = text + length; text < end; begins_line = true) {
        const char *newline = memchr(text, '\n', (size_t)(end - text));
        const char *next = newline ? newline + 1 : end;
        if ((begins_line && !write_all(outlet->descriptor, tag, tag_length)) ||
            !write_all(outlet->descriptor, text, (size_t)(next - text)))
            return false;
        text = next;
    }
    return true;
}

static const struct outlet **mid_line_writer(int descriptor)
{
    return &output.in_mid_line[descriptor == STDERR_FILENO && !output.is_one_file];
}

static bool write_merged(const struct outlet *outlet, const char *text, size_t length)
{
    const struct outlet **writer = mid_line_writer(outlet->descriptor);
    bool continues = *writer && (*writer)->rank == outlet->rank;
    if (*writer && !continues)
        write_all(outlet->descriptor, "\n", 1);
    *writer = text[length - 1] == '\n' ? NULL : outlet;
    if (output.style.tagged)
        return write_tagged(outlet, text, length, !continues);
    return write_all(outlet->descriptor, text, length);
}

static bool is_merged(const struct outlet *outlet)
{
    return outlet->descriptor == STDOUT_FILENO || outlet->descriptor == STDERR_FILENO;
}

static bool write_out(const struct outlet *outlet, const char *text, size_t length)
{
    return is_merged(outlet) ? write_merged(outlet, text, length)
                             : write_all(outlet->descriptor, text, length);
}

/* Writes the first `length` bytes of what is held. */
static bool release(struct outlet *outlet, size_t length)
{
    if (length == 0)
        return true;
    bool written = write_out(outlet, outlet->held, length);
    outlet->length -= length;
    memmove(outlet->held, outlet->held + length, outlet->length);
    return written;
}

static bool hold(struct outlet *outlet, const char *text, size_t length)
{
    if (outlet->length + length > outlet->capacity) {
        size_t capacity = max_size(outlet->length + length, 2 * outlet->capacity);
        char *held = realloc(outlet->held, capacity);
        if (!held)
            return false;
        outlet->held = held;
        outlet->capacity = capacity;
    }
    memcpy(outlet->held + outlet->length, text, length);
    outlet->length += length;
    return true;
}

static bool waits_for_the_end(const struct outlet *outlet)
{
    return output.style.grouped && outlet->rank > 0 && outlet->descriptor == STDOUT_FILENO;
}

/* How much of what is held may go, now that `added` bytes have joined it. */
static size_t releasable(const struct outlet *outlet, size_t added)
{
    if (waits_for_the_end(outlet))
        return 0;
    const char *newline = memrchr(outlet->held + outlet->length - added, '\n', added);
    if (newline)
        return (size_t)(newline + 1 - outlet->held);
    return outlet->length > LONGEST_LINE ? outlet->length : 0;
}

bool outlet_write(struct outlet *outlet, const char *text, size_t length)
{
    if (length == 0)
        return true;
    pthread_mutex_lock(&output.lock);
    /* Without memory to hold it, text comes out early rather than not at all. */
    bool written = hold(outlet, text, length)
                       ? release(outlet, releasable(outlet, length))
                       : release(outlet, outlet->length) && write_out(outlet, text, length);
    pthread_mutex_unlock(&output.lock);
    return written;
}

void outlet_flush(struct outlet *outlet)
{
    pthread_mutex_lock(&output.lock);
    if (!waits_for_the_end(outlet))
        release(outlet, outlet->length);
    pthread_mutex_unlock(&output.lock);
}

static bool is_same_file(int descriptor, int other)
{
    struct stat a, b;
    return fstat(descriptor, &a) == 0 && fstat(other, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

/* What is sent back to the job's own output is merged again. */
static int recognise(int descriptor)
{
    for (int standard = STDOUT_FILENO; standard <= STDERR_FILENO; standard++)
        if (descriptor > STDERR_FILENO && is_same_file(descriptor, standard)) {
            close(descriptor);
            return standard;
        }
    return descriptor;
}

void outlet_redirect(struct outlet *outlet, int descriptor)
{
    pthread_mutex_lock(&output.lock);
    release(outlet, outlet->length);
    if (!is_merged(outlet))
        close(outlet->descriptor);
    outlet->descriptor = recognise(descriptor);
    pthread_mutex_unlock(&output.lock);
}

void outlet_init(struct outlet *outlet, int rank, int descriptor)
{
    *outlet = (struct outlet){.rank = rank, .descriptor = descriptor};
    list_append(&output.outlets, &outlet->link);
}

/* It frees nothing: the heap may be what crashed. */
static void release_all(void)
{
    list_for_each (link, &output.outlets) {
        struct outlet *outlet = container_of(link, struct outlet, link);
        release(outlet, outlet->length);
    }
}

void output_drain(void)
{
    pthread_mutex_lock(&output.lock);
    release_all();
    output.style.grouped = false;
    pthread_mutex_unlock(&output.lock);
}

void output_close(void)
{
    /* Whoever has the lock may be stuck on a full pipe, and must not keep the job alive. */
    struct timespec deadline = {.tv_sec = time(NULL) + 3};
    if (pthread_mutex_timedlock(&output.lock, &deadline) != 0)
        return;
    release_all();
    const struct outlet **writer = mid_line_writer(STDERR_FILENO);
    if (*writer)
        write_all(STDERR_FILENO, "\n", 1);
    *writer = NULL;
}

/* The child writes for itself, and leaves what is held to the parent. */
static void after_fork(void)
{
    output.lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    output.style.grouped = false;
    output.in_mid_line[0] = output.in_mid_line[1] = NULL;
    list_for_each (link, &output.outlets)
        container_of(link, struct outlet, link)->length = 0;
}

void output_start(struct output_style style)
{
    output.style = style;
    output.is_one_file = is_same_file(STDOUT_FILENO, STDERR_FILENO);
    list_init(&output.outlets);
    pthread_atfork(NULL, NULL, after_fork);
}
