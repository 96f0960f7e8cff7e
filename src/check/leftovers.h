/* What ranks leave behind: requests never completed, handles never freed, messages never received.
 * Each rank notes its own before it leaves, and one report covers them all. */
#ifndef CONVENE_CHECK_LEFTOVERS_H
#define CONVENE_CHECK_LEFTOVERS_H

#include "request/operation.h"

/* Notes that `origin` made a `noun` that was never freed. */
void leftover_handle(struct rank *rank, const char *noun, struct call origin);

void leftover_request(const struct operation *operation);

/* A send that the program has let go of, and whose receiver has gone. */
void leftover_send(const struct operation *operation);

/* Once every rank's thread has ended: notes the buffered messages still in the mailboxes. */
void leftover_messages(struct job *job);

/* Once all ranks have left: fails with CONVENE_ERR_MISUSE and the report, if any noted anything. */
int leftovers_report(struct job *job);

void leftovers_free(struct rank *rank);

#endif
