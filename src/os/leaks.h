#ifndef CONVENE_OS_LEAKS_H
#define CONVENE_OS_LEAKS_H

/* For a thread that is about to abandon its stack: tells LeakSanitizer, if the program has it, that
 * what can be reached from there is no leak. */
void leaks_forgive_stack(void);

#endif
