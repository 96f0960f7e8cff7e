#include "launch/process.h"

#include "launch/deaths.h"
#include "launch/ending.h"
#include "launch/report.h"
#include "launch/signals.h"
#include "mpi/death.h"

_Thread_local struct process *this_process __attribute__((tls_model("initial-exec")));
struct process *processes;
int process_count;

/* One block, with the strings side by side as the kernel lays them out. */
static char **copy_arguments(int argc, char **argv)
{
    size_t pointer_bytes = ((size_t)argc + 1) * sizeof *argv, bytes = pointer_bytes;
    for (int i = 0; i < argc; i++)
        bytes += strlen(argv[i]) + 1;
    char **copy = required(calloc(1, bytes));
    char *text = (char *)copy + pointer_bytes;
    for (int i = 0; i < argc; i++) {
        copy[i] = text;
        text = stpcpy(text, argv[i]) + 1;
    }
    return copy;
}

void process_init(struct process *process, struct mpi_rank *mpi, int argc, char **argv)
{
    process->rank = mpi_rank_id(mpi);
    process->mpi = mpi;
    process->job_id = getpid();
    process->image = image_create();
    process->argc = argc;
    process->argv = copy_arguments(argc, argv);
    libc_init(process);
}

void process_adopt_thread(struct process *process)
{
    this_process = process;
    image_adopt_thread(process->image);
}

static void become(struct process *process)
{
    char name[16];
    snprintf(name, sizeof name, "rank %d", process->rank);
    process->id = gettid();
    process->main_thread = pthread_self();
    pthread_setname_np(process->main_thread, name);
    mpi_thread_bind(process->mpi);
    process_adopt_thread(process);
    directory_make_private();
}

void process_run(struct process *process, main_function *main)
{
    char signal_stack[SIGNAL_STACK_BYTES]; /* above all that an overflow can destroy */
    become(process);
    bool lent = signals_lend_stack(signal_stack);
    if (!setjmp(process->ended)) {
        mpi_rank_die_if_fated(process->mpi);
        main_function *own_main = (main_function *)image_translate(process->image, (uintptr_t)main);
        image_construct(process->image, process->argc, process->argv);
        exit_process(own_main(process->argc, process->argv, environ));
    }
    if (lent)
        signals_reclaim_stack();
}

/* For a debugger, which finds a global by name only in the original: see docs/running.md. */
__attribute__((visibility("default"))) void *convene_mpi_own(void *original);

void *convene_mpi_own(void *original)
{
    return this_process ? (void *)image_translate(this_process->image, (uintptr_t)original)
                        : original;
}

void process_end(struct process *process, int status)
{
    stdio_finish(process);
    if (process->is_forked)
        exit(status);
    deaths_take_exit();
    process->has_ended = true;
    bool is_main_thread = process_is_on_main_thread(process);
    ending_rank_exited(process->mpi, status & 0xff, is_main_thread);
    if (is_main_thread)
        longjmp(process->ended, 1);
    wait_for_the_end();
}
