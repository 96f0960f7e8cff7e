/* The ranks' standard output and error, merged a whole line at a time. */
#ifndef CONVENE_LAUNCH_OUTPUT_H
#define CONVENE_LAUNCH_OUTPUT_H

#include <stdbool.h>

#include "os/list.h"

struct output_style {
    bool tagged; /* each line begins with its rank */
    bool
        grouped; /* standard output comes in order of rank, so all but rank 0's waits for the end */
};

/* One rank's side of standard output or error. */
struct outlet {
    struct list link;
    int rank;
    int descriptor; /* another than the standard ones once the rank has redirected it */
    char *held;     /* not yet written */
    size_t length, capacity;
};

void output_start(struct output_style style);

/* Call in order of rank. */
void outlet_init(struct outlet *outlet, int rank, int descriptor);

/* Returns false, with errno set, if text was lost. */
bool outlet_write(struct outlet *outlet, const char *text, size_t length);

/* Writes a line that is not finished. If another rank cuts in, it goes on on a line of its own. */
void outlet_flush(struct outlet *outlet);

/* Sends what follows to `descriptor`, which it takes over. */
void outlet_redirect(struct outlet *outlet, int descriptor);

/* Writes all that is held. */
void output_drain(void);

/* The same as the job dies, from a signal handler if need be. Ranks write nothing more. */
void output_close(void);

#endif
