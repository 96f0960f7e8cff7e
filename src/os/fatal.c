#include "os/fatal.h"

#include "os/compiler.h"

static const struct fatal_signal signals[] = {
    {SIGSEGV, true, "a segmentation fault (SIGSEGV)"},
    {SIGBUS, true, "a bus error (SIGBUS)"},
    {SIGFPE, true, "an arithmetic error (SIGFPE)"},
    {SIGILL, true, "an illegal instruction (SIGILL)"},
    {SIGTRAP, true, "a trap (SIGTRAP)"},
    {SIGABRT, true, "a call of abort (SIGABRT)"},
    {SIGHUP, false, "a hangup (SIGHUP)"},
    {SIGINT, false, "an interrupt (SIGINT)"},
    {SIGQUIT, false, "a request to quit (SIGQUIT)"},
    {SIGALRM, false, "an alarm (SIGALRM)"},
    {SIGTERM, false, "a request to terminate (SIGTERM)"},
};

void fatal_signals_redirect(sighandler_t from, sighandler_t to)
{
    struct sigaction action = {.sa_handler = to, .sa_flags = SA_ONSTACK}, present;
    for (size_t i = 0; i < array_length(signals); i++)
        if (sigaction(signals[i].number, NULL, &present) == 0 && present.sa_handler == from)
            sigaction(signals[i].number, &action, NULL);
}

const struct fatal_signal *fatal_signal_find(int number)
{
    const struct fatal_signal *fatal = signals;
    while (fatal->number != number)
        fatal++;
    return fatal;
}

void fatal_signal_resume(int number)
{
    signal(number, SIG_DFL);
    raise(number);
}
