/* The instrument of a strict job: it lends each operation its buffers. The engines see to the rest,
 * by holding sends back and keeping ranks together in collectives. */
#ifndef CONVENE_CHECK_STRICT_H
#define CONVENE_CHECK_STRICT_H

#include "check/loan.h"

/* Sets job->strict, if the job's options ask for it. */
int strict_attach(struct job *job);

/* For loans that are not an operation's. */
struct list *strict_ledger(const struct rank *rank);

#endif
