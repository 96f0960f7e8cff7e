/* The signals that end a process unless it handles them. */
#ifndef CONVENE_OS_FATAL_H
#define CONVENE_OS_FATAL_H

#include <signal.h>
#include <stdbool.h>

struct fatal_signal {
    int number;
    bool is_crash; /* or else it comes from outside */
    const char *cause;
};

/* Gives the handler `to` to each that now has `from`. */
void fatal_signals_redirect(sighandler_t from, sighandler_t to);

/* For such a handler. */
const struct fatal_signal *fatal_signal_find(int number);

/* Has the signal end the process once the handler returns, so a core dump shows the fault itself.
 */
void fatal_signal_resume(int number);

#endif
