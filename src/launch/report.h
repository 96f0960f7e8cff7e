/* Messages from the launcher, on standard error. */
#ifndef CONVENE_LAUNCH_REPORT_H
#define CONVENE_LAUNCH_REPORT_H

#include "os/compiler.h"

/* Prints one line. It takes no lock and no heap, so a signal handler may call it. */
COLD void report(const char *format, ...) PRINTF_LIKE(1, 2);

/* The same for whole lines that are ready. */
void report_lines(const char *lines);

/* Says why the job cannot go on, and ends it. */
#define refuse(...) (report(__VA_ARGS__), _Exit(EXIT_FAILURE))

/* Gives back what an allocation returned. Without memory to start its ranks, there is no job. */
static inline void *required(void *allocated)
{
    if (!allocated)
        refuse("there is not enough memory to start the ranks");
    return allocated;
}

#endif
