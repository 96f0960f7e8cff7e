/* The working directory, which is the rank's own, and the environment, which is not. */
#include <errno.h>
#include <sched.h>
#include <stdatomic.h>

#include "launch/process.h"
#include "launch/report.h"

static _Atomic int unshare_error;

/* The rank's threads inherit the directory, and the umask with it. */
void directory_make_private(void)
{
    if (unshare(CLONE_FS) != 0)
        unshare_error = errno;
}

static void warn_if_directory_is_shared(void)
{
    static atomic_bool has_warned;
    if (unshare_error && !atomic_exchange(&has_warned, true))
        report("warning: rank %d changes the working directory of every rank, because this system "
               "forbids unshare(CLONE_FS), as containers may: %s",
               process_self()->rank, strerror(unshare_error));
}

static int own_chdir(const char *path)
{
    warn_if_directory_is_shared();
    return chdir(path);
}

static int own_fchdir(int descriptor)
{
    warn_if_directory_is_shared();
    return fchdir(descriptor);
}

/* glibc's getenv() may read an array that setenv() has just freed. */
static pthread_mutex_t environment_lock = PTHREAD_MUTEX_INITIALIZER;

/* The variables that ranks have set, and who was the last to set each. */
static struct setting {
    struct setting *next;
    int rank;
    char name[];
} * settings;

static struct setting *setting_of(const char *name, size_t length)
{
    struct setting *setting = settings;
    while (setting && (strncmp(setting->name, name, length) != 0 || setting->name[length]))
        setting = setting->next;
    if (!setting && (setting = calloc(1, sizeof *setting + length + 1))) {
        memcpy(setting->name, name, length);
        setting->rank = process_self()->rank;
        setting->next = settings;
        settings = setting;
    }
    return setting;
}

/* Ranks usually all set the same value, and then sharing it does no harm. */
static void warn_if_ranks_differ(const char *name, size_t length, const char *value)
{
    static bool has_warned;
    struct setting *setting = setting_of(name, length);
    const char *present = setting ? getenv(setting->name) : NULL;
    int rank = process_self()->rank;
    if (present && setting->rank != rank && strcmp(present, value) != 0 && !has_warned) {
        report("warning: ranks %d and %d set %s differently, but all ranks share one environment",
               setting->rank, rank, setting->name);
        has_warned = true;
    }
    if (setting)
        setting->rank = rank;
}

static char *own_getenv(const char *name)
{
    pthread_mutex_lock(&environment_lock);
    char *value = getenv(name);
    pthread_mutex_unlock(&environment_lock);
    return value;
}

static int own_setenv(const char *name, const char *value, int overwrite)
{
    pthread_mutex_lock(&environment_lock);
    if (name)
        warn_if_ranks_differ(name, strlen(name), value);
    int result = setenv(name, value, overwrite);
    pthread_mutex_unlock(&environment_lock);
    return result;
}

static int own_putenv(char *assignment)
{
    pthread_mutex_lock(&environment_lock);
    const char *equals = strchr(assignment, '=');
    if (equals)
        warn_if_ranks_differ(assignment, (size_t)(equals - assignment), equals + 1);
    int result = putenv(assignment);
    pthread_mutex_unlock(&environment_lock);
    return result;
}

static int own_unsetenv(const char *name)
{
    pthread_mutex_lock(&environment_lock);
    int result = unsetenv(name);
    pthread_mutex_unlock(&environment_lock);
    return result;
}

static void after_fork(void)
{
    pthread_mutex_init(&environment_lock, NULL);
}

void system_start(void)
{
    pthread_atfork(NULL, NULL, after_fork);
}

const struct replacement system_replacements[] = {
    REPLACE(chdir, own_chdir),
    REPLACE(fchdir, own_fchdir),
    REPLACE(getenv, own_getenv),
    REPLACE(setenv, own_setenv),
    REPLACE(putenv, own_putenv),
    REPLACE(unsetenv, own_unsetenv),
    {0},
};
