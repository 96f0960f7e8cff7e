/* Runs a program that was written for threads across processes, with its source unchanged. The
 * linker sends its calls of convene_run() here.
 *
 * Each process has $THREADS threads, or more if a team needs them, and the team's ranks are spread
 * evenly over those. Every second team has its ranks dealt out to the processes in turn. */
#include <convene/cluster.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

struct team {
    int ranks, threads;
    bool is_dealt;
    int (*body)(convene_comm *comm, void *arg);
    void *arg;
};

static bool is_chosen(int ranks, int of, int candidate)
{
    return (candidate * ranks) % of < ranks;
}

static int run_in_team(convene_comm *world, void *arg)
{
    const struct team *team = arg;
    int rank = convene_rank(world), size = convene_size(world);
    if (size == team->ranks && !team->is_dealt)
        return team->body(world, team->arg);
    convene_comm *part;
    int error = convene_split(world, is_chosen(team->ranks, size, rank) ? 0 : CONVENE_UNDEFINED,
                              team->is_dealt ? rank % team->threads : 0, &part);
    convene_comm_free(world);
    return error || !part ? error : team->body(part, team->arg);
}

static int count_processes(convene_comm *world, void *processes)
{
    *(int *)processes = convene_size(world);
    return 0;
}

// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names

__attribute__((visibility("default"))) int
__wrap_convene_run(int ranks, int (*body)(convene_comm *comm, void *arg), void *arg);
int __wrap_convene_run(int ranks, int (*body)(convene_comm *comm, void *arg), void *arg)
{
    static int processes, teams;
    unsetenv("CONVENE_CPUS"); /* it tells of threads that would spin against other processes */
    int error = processes ? CONVENE_OK : convene_cluster_run(1, count_processes, &processes);
    if (error || !processes)
        return error;
    const char *given = getenv("THREADS");
    int threads = given ? atoi(given) : 1, needed = (ranks + processes - 1) / processes;
    struct team team = {ranks, threads > needed ? threads : needed, teams++ % 2, body, arg};
    return convene_cluster_run(team.threads, run_in_team, &team);
}

/* Check cannot fork under MPI, nor leave a test from another thread. */
__attribute__((format(printf, 4, 5))) void __wrap__ck_assert_failed(const char *file, int line,
                                                                    const char *expression,
                                                                    const char *format, ...);
void __wrap__ck_assert_failed(const char *file, int line, const char *expression,
                              const char *format, ...)
{
    char reason[4096] = "";
    va_list arguments;
    va_start(arguments, format);
    if (format)
        vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    fprintf(stderr, "%s:%d: %s: %s\n", file, line, expression, reason);
    _Exit(EXIT_FAILURE);
}

// NOLINTEND(bugprone-reserved-identifier)
