/* Functions that keep their state, or their result, in a static variable. */
#include "launch/process.h"

static struct statics_state *statics(void)
{
    return &process_self()->statics;
}

static char *own_strtok(char *text, const char *delimiters)
{
    return strtok_r(text, delimiters, &statics()->rest_of_tokens);
}

static struct tm *own_gmtime(const time_t *time)
{
    return gmtime_r(time, &statics()->time);
}

static struct tm *own_localtime(const time_t *time)
{
    /* Unlike localtime_r(), it heeds a change of TZ. Sanitizers cannot see glibc's own lock. */
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    tzset();
    struct tm *result = localtime_r(time, &statics()->time);
    pthread_mutex_unlock(&lock);
    return result;
}

static char *own_asctime(const struct tm *time)
{
    return time ? asctime_r(time, statics()->time_text) : NULL;
}

static char *own_ctime(const time_t *time)
{
    return own_asctime(own_localtime(time));
}

/* The real one adds up all the ranks. */
static clock_t own_clock(void)
{
    clockid_t clock;
    struct timespec used;
    if (pthread_getcpuclockid(process_self()->main_thread, &clock) != 0 ||
        clock_gettime(clock, &used) != 0)
        return -1;
    return used.tv_sec * CLOCKS_PER_SEC + used.tv_nsec / (1000000000 / CLOCKS_PER_SEC);
}

static int own_hcreate(size_t capacity)
{
    return hcreate_r(capacity, &statics()->table);
}

static ENTRY *own_hsearch(ENTRY item, ACTION action)
{
    ENTRY *found;
    hsearch_r(item, action, &found, &statics()->table);
    return found;
}

static void own_hdestroy(void)
{
    hdestroy_r(&statics()->table);
}

/* OpenMP's unnamed critical section. Shared, it would deadlock ranks that communicate inside it. */
static void own_critical_start(void)
{
    pthread_mutex_lock(&statics()->critical_section);
}

static void own_critical_end(void)
{
    pthread_mutex_unlock(&statics()->critical_section);
}

const struct replacement statics_replacements[] = {
    REPLACE(strtok, own_strtok),
    REPLACE(gmtime, own_gmtime),
    REPLACE(localtime, own_localtime),
    REPLACE(asctime, own_asctime),
    REPLACE(ctime, own_ctime),
    REPLACE(clock, own_clock),
    REPLACE(hcreate, own_hcreate),
    REPLACE(hsearch, own_hsearch),
    REPLACE(hdestroy, own_hdestroy),
    REPLACE(GOMP_critical_start, own_critical_start),
    REPLACE(GOMP_critical_end, own_critical_end),
    {0},
};
