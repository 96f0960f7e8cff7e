#include "os/cpus.h"

#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "os/setting.h"

static int quota_of(const char *folder, bool version_1)
{
    long time = setting_read(folder, version_1 ? "cpu.cfs_quota_us" : "cpu.max", 0);
    if (time <= 0)
        return INT_MAX;
    long period = version_1 ? setting_read(folder, "cpu.cfs_period_us", 0)
                            : setting_read(folder, "cpu.max", 1);
    if (period <= 0 || time / period > INT_MAX)
        return INT_MAX;
    return time < period ? 1 : (int)(time / period);
}

/* A line is "id:controllers:path". Version 2 names no controllers. */
static int quota_along(char *line, const char *mount)
{
    strsep(&line, ":");
    const char *controllers = strsep(&line, ":");
    char *path = strsep(&line, "\n");
    if (!path)
        return INT_MAX;
    bool version_1 = strcmp(controllers, "cpu") == 0 || strstr(controllers, "cpu,");
    if (!version_1 && *controllers)
        return INT_MAX;

    int tightest = INT_MAX;
    for (char *end = path + strlen(path); end; end = strrchr(path, '/')) {
        *end = '\0';
        char folder[PATH_MAX];
        snprintf(folder, sizeof folder, "%s/%s%s", mount, controllers, path);
        int quota = quota_of(folder, version_1);
        tightest = quota < tightest ? quota : tightest;
    }
    return tightest;
}

int cpus_quota(const char *membership, const char *mount)
{
    int tightest = INT_MAX;
    FILE *file = fopen(membership, "re");
    if (!file)
        return tightest;
    for (char line[PATH_MAX]; fgets(line, sizeof line, file);) {
        int quota = quota_along(line, mount);
        tightest = quota < tightest ? quota : tightest;
    }
    fclose(file);
    return tightest;
}

/* Returns how many processors the calling thread may run on. */
static int read_affinity(affinity allowed)
{
    CPU_ZERO_S(sizeof(affinity), allowed);
    sched_getaffinity(0, sizeof(affinity), allowed);
    return CPU_COUNT_S(sizeof(affinity), allowed);
}

static void visit(const affinity target, const affinity allowed)
{
    if (sched_setaffinity(0, sizeof(affinity), target) == 0)
        sched_setaffinity(0, sizeof(affinity), allowed);
}

void cpus_move_to(int index, int count)
{
    affinity allowed, target = {0};
    long to_skip = (long)read_affinity(allowed) * index / count;
    size_t cpu = 0;
    while (cpu < CHAR_BIT * sizeof allowed &&
           !(CPU_ISSET_S(cpu, sizeof allowed, allowed) && to_skip-- == 0))
        cpu++;
    CPU_SET_S(cpu, sizeof target, target);
    if (cpu != (size_t)sched_getcpu())
        visit(target, allowed);
}

void cpus_move_elsewhere(void)
{
    affinity allowed, target;
    read_affinity(allowed);
    memcpy(target, allowed, sizeof target);
    CPU_CLR_S((size_t)sched_getcpu(), sizeof target, target);
    visit(target, allowed);
}

void cpus_bind_here(affinity before)
{
    affinity here = {0};
    read_affinity(before);
    CPU_SET_S((size_t)sched_getcpu(), sizeof here, here);
    sched_setaffinity(0, sizeof here, here);
}

void cpus_unbind(const affinity before)
{
    sched_setaffinity(0, sizeof(affinity), before);
}

static int process_quota;

static void read_process_quota(void)
{
    process_quota = cpus_quota("/proc/self/cgroup", "/sys/fs/cgroup");
}

struct cpus cpus_available(void)
{
    const char *setting = getenv("CONVENE_CPUS");
    long given = setting ? strtol(setting, NULL, 10) : 0;
    if (given > 0 && given <= INT_MAX)
        return (struct cpus){.usable = (int)given};

    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_process_quota);

    affinity mask;
    int allowed = read_affinity(mask);
    if (process_quota < allowed)
        return (struct cpus){.usable = process_quota, .rationed = true};
    return (struct cpus){.usable = allowed};
}
