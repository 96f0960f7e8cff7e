/* What a rank would have to itself if it were a process. */
#ifndef CONVENE_LAUNCH_PROCESS_H
#define CONVENE_LAUNCH_PROCESS_H

#include <setjmp.h>

#include "launch/libc/libc.h"
#include "mpi/world.h"

typedef int main_function(int argc, char **argv, char **environment);

struct process {
    _Alignas(CACHE_LINE) int rank;
    struct mpi_rank *mpi;
    struct image *image;
    int argc;
    char **argv;
    pid_t job_id; /* the real process id */
    pid_t id;     /* the main thread's, which the rank takes for its process id */
    pthread_t main_thread;
    jmp_buf ended; /* where exit() takes the main thread */
    bool has_ended;
    bool is_forked; /* this is the child, and the only rank there */

    /* Each belongs to the file of that name in libc/. */
    struct exit_state exit;
    struct getopt_state getopt;
    struct handlers_state handlers;
    struct random_state random;
    struct stdio_state stdio;
    struct statics_state statics;
};

/* NULL on a thread that belongs to no rank. */
extern _Thread_local struct process *this_process __attribute__((tls_model("initial-exec")));

/* All of the job's, by rank. */
extern struct process *processes;
extern int process_count;

/* For code in an image, which a library's own thread may call back: that counts as rank 0. */
static inline struct process *process_self(void)
{
    return likely(this_process) ? this_process : processes;
}

static inline void *process_variable(const struct process *process, enum libc_variable variable)
{
    return image_variable(process->image, variable);
}

static inline bool process_is_on_main_thread(const struct process *process)
{
    return pthread_equal(pthread_self(), process->main_thread);
}

/* Unlike `is_forked`, this holds after vfork() too, where the memory is still the parent's. */
static inline bool process_is_child(const struct process *process)
{
    return getpid() != process->job_id;
}

void process_init(struct process *process, struct mpi_rank *mpi, int argc, char **argv);

/* Makes the calling thread one of the process's. */
void process_adopt_thread(struct process *process);

/* Runs the program on the calling thread. `main` is the original's. */
void process_run(struct process *process, main_function *main);

/* Ends the process as _exit() does, on any of its threads. */
_Noreturn void process_end(struct process *process, int status);

#endif
