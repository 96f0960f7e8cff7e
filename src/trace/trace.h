/* The files that the options `trace` and `traffic` ask for. In a job without either, these
 * functions do nothing. Any thread may call those that note and write, at any time. */
#ifndef CONVENE_TRACE_TRACE_H
#define CONVENE_TRACE_TRACE_H

#include "team/rank.h"

enum { MOST_TRACED_RANKS = 16384 };

enum trace_format { TRACE_UNKNOWN, TRACE_PAGE, TRACE_PERFETTO };

/* By the end of its name. */
enum trace_format trace_format_of(const char *path);

/* Sets `job->trace`. Fails if the files could not be written, so that no run is wasted. */
int trace_attach(struct job *job);

/* Marks the spot where a rank, or for -1 the job, has failed. Only the first counts. */
void trace_note_failure(struct job *job, int rank, const char *report);

/* The same for a failure that ends the job, so that recording stops there. */
void trace_note_last_moment(struct job *job, int rank, const char *report);

/* Stops recording and writes the files. Later callers only wait for the first. The thread's
 * message is kept unless this fails. */
int trace_write(struct job *job);

/* Whether this thread is in trace_write(), so that a signal handler must not wait for that. */
bool trace_is_written_here(void);

/* trace_write() for a run that gave `status`, explained by this thread's message. Returns that if
 * it is a failure, and then keeps its message ahead of any other. */
int trace_conclude(struct job *job, int status);

/* trace_write() for a process that is ending: see rescue_trace(). `culprit` may be NULL. */
int trace_write_early(struct job *job, const pthread_t *culprit, const char *cause);

#endif
