/* How a job that spans processes ends.
 *
 * A body that fails releases the others by departing, as it does in one process. Those that go
 * on regardless have only a period of grace before the transport is told to abort. */
#ifndef CONVENE_CLUSTER_ENDING_H
#define CONVENE_CLUSTER_ENDING_H

#include "cluster/packet.h"

/* Tells every process of `status`, which this thread's message explains. */
void process_fail(struct process *process, int status);

/* The same for an error after which processes cannot count on each other: the transport's, or a
 * want of memory in mid-protocol. Every call between processes then fails with it. */
COLD void process_break(struct process *process, int error);

/* Breaks the job in this process alone, for a reason that the others know. */
void process_note_breakage(struct process *process, int error, const char *message);

void process_find_cause(struct operation *operation);

void ending_hear(struct process *process, const struct packet *packet);

void process_abort_if_overdue(struct process *process);

bool process_all_have_finished(const struct process *process);

/* Called between polls once its ranks have ended, until it says that every packet to or from this
 * process has arrived. */
bool process_wind_up(struct process *process);

#endif
