/* From the record of a run to its outcome. */
#ifndef CONVENE_TOOLS_EXPLAIN_OBSERVER_H
#define CONVENE_TOOLS_EXPLAIN_OBSERVER_H

#include "tools/explain/explain.h"
#include "trace/record.h"

/* Records the job, and copies messages and buffers if the outcome is to have them. The job owns
 * the observer. */
struct observer *observer_attach(struct job *job, struct outcome *outcome);

/* After the run: fills in the outcome's figures, messages and history. */
void observer_conclude(struct observer *observer);

/* rounds.c: gives each message its round, and returns the last. `messages[i]` is `recorded[i]`. */
int assign_rounds(const struct record *record, const struct recorded_message *recorded,
                  struct sent_message *messages, size_t count, bool is_corrected);

#endif
