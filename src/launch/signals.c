#include "launch/signals.h"

#include <dlfcn.h>
#include <signal.h>

#include "launch/output.h"
#include "launch/process.h"
#include "launch/report.h"

static const struct {
    int number;
    const char *crash; /* NULL if the signal comes from outside */
} fatal_signals[] = {
    {SIGSEGV, "a segmentation fault (SIGSEGV)"},
    {SIGBUS, "a bus error (SIGBUS)"},
    {SIGFPE, "an arithmetic error (SIGFPE)"},
    {SIGILL, "an illegal instruction (SIGILL)"},
    {SIGTRAP, "a trap (SIGTRAP)"},
    {SIGABRT, "a call of abort (SIGABRT)"},
    {SIGHUP, NULL},
    {SIGINT, NULL},
    {SIGQUIT, NULL},
    {SIGALRM, NULL},
    {SIGTERM, NULL},
};

static void say_last_words(const char *crash)
{
    output_close();
    if (crash && this_process && !this_process->is_forked)
        report("rank %d crashed with %s", this_process->rank, crash);
}

static void on_signal(int number)
{
    for (size_t i = 0; i < array_length(fatal_signals); i++)
        if (fatal_signals[i].number == number)
            say_last_words(fatal_signals[i].crash);
    signal(number, SIG_DFL);
    raise(number); /* delivered on return, so a core dump shows the fault itself */
}

static void on_sanitizer_error(void)
{
    say_last_words("the error that the sanitizer reports above");
}

/* A shared library, or err(), has called the real exit(). */
static void on_exit_of_all(int status, void *arg)
{
    (void)arg;
    output_drain();
    if (this_process && !this_process->is_forked && !this_process->has_ended)
        report("rank %d ended the job: a library called exit(%d)", this_process->rank, status);
}

void signals_catch(void)
{
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_ONSTACK}, present;
    for (size_t i = 0; i < array_length(fatal_signals); i++)
        if (sigaction(fatal_signals[i].number, NULL, &present) == 0 &&
            present.sa_handler == SIG_DFL)
            sigaction(fatal_signals[i].number, &action, NULL);
    void (*set_callback)(void (*)(void)) = dlsym(RTLD_DEFAULT, "__sanitizer_set_death_callback");
    if (set_callback)
        set_callback(on_sanitizer_error);
    on_exit(on_exit_of_all, NULL);
}

bool signals_lend_stack(char stack[static SIGNAL_STACK_BYTES])
{
    stack_t present, lent = {.ss_sp = stack, .ss_size = SIGNAL_STACK_BYTES};
    return sigaltstack(NULL, &present) == 0 && present.ss_flags & SS_DISABLE &&
           sigaltstack(&lent, NULL) == 0;
}

void signals_reclaim_stack(void)
{
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
}
