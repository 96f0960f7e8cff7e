#ifndef CONVENE_CHECK_FAILURE_H
#define CONVENE_CHECK_FAILURE_H

#include "request/operation.h"

/* This thread's message explains why its `operation` failed. Adds what the operation was, where the
 * ranks that it needed have gone, and the likely fix. */
void failure_explain(const struct operation *operation);

#endif
