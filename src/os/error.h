/* The sentence behind an error code. Each thread keeps its latest. */
#ifndef CONVENE_OS_ERROR_H
#define CONVENE_OS_ERROR_H

#include <convene.h>

#include "os/compiler.h"

/* Sets the message and gives `code`, as in `return fail(CONVENE_ERR_ARGUMENT, "...")`. A macro, so
 * that compilers and analysers see what is returned. The current message may be an argument. */
#define fail(code, ...) (convene_set_error(code, __VA_ARGS__), (code))

/* Moves this thread's message to the caller, who frees or restores it. NULL if memory ran out. */
char *error_take(void);

/* Makes `message`, from malloc or NULL, this thread's message, and returns `code`. */
int error_restore(int code, char *message);

#endif
