#include "launch/process.h"
#include "launch/threads.h"

static const struct replacement *const tables[] = {
    err_replacements,
    exit_replacements,
    getopt_replacements,
    handler_replacements,
    input_replacements,
    iostream_replacements,
    plugin_replacements,
    random_replacements,
    statics_replacements,
    stdio_replacements,
    system_replacements,
    thread_replacements,
    NULL,
};

static const struct own_variable variables[] = {
    [OWN_STDIN] = {"stdin", sizeof(FILE *)},
    [OWN_STDOUT] = {"stdout", sizeof(FILE *)},
    [OWN_STDERR] = {"stderr", sizeof(FILE *)},
    [OWN_OPTARG] = {"optarg", sizeof(char *)},
    [OWN_OPTIND] = {"optind", sizeof(int)},
    [OWN_OPTERR] = {"opterr", sizeof(int)},
    [OWN_OPTOPT] = {"optopt", sizeof(int)},
    [OWN_CIN] = {"_ZSt3cin", IOSTREAM_BYTES},
    [OWN_COUT] = {"_ZSt4cout", IOSTREAM_BYTES},
    [OWN_CERR] = {"_ZSt4cerr", IOSTREAM_BYTES},
    [OWN_CLOG] = {"_ZSt4clog", IOSTREAM_BYTES},
    [OWN_SINGLE_THREADED] = {"__libc_single_threaded", 1}, /* stays false */
};

struct substitutes libc_substitutes(void)
{
    return (struct substitutes){tables, variables, array_length(variables)};
}

void libc_start(void)
{
    iostream_start();
    stdio_start();
    iostream_follow_stdio();
    system_start();
    handlers_start();
}

void libc_init(struct process *process)
{
    pthread_mutex_init(&process->exit.lock, NULL);
    pthread_mutex_init(&process->statics.critical_section, NULL);
    getopt_init(process);
    random_init(process);
    stdio_init(process);
    iostream_init(process);
}
