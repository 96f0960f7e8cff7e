/* Signals that end the job: no output is lost, and a crash names its rank. */
#ifndef CONVENE_LAUNCH_SIGNALS_H
#define CONVENE_LAUNCH_SIGNALS_H

#include <stdbool.h>

enum { SIGNAL_STACK_BYTES = 64 << 10 };

/* Leaves alone whatever is ignored or handled already, as by a sanitizer. */
void signals_catch(void);

/* Gives the calling thread a stack on which to report an overflow, unless it has one. */
bool signals_lend_stack(char stack[static SIGNAL_STACK_BYTES]);
void signals_reclaim_stack(void);

#endif
