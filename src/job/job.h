/* The life of a job: creating its ranks, running them on threads, and their leaving. */
#ifndef CONVENE_JOB_JOB_H
#define CONVENE_JOB_JOB_H

#include "request/stall.h"
#include "team/team.h"

struct job_settings {
    int ranks;
    bool early_leave; /* see struct job */
    bool joinable;    /* its threads come when they like, so they cannot be scheduled */
    const convene_options *options; /* NULL for those of the environment */
    struct bridge *bridge;          /* see struct job */
};

/* The job comes with one reference. Rank i takes its communicator with team_adopt(world, i). */
int job_create(struct job_settings settings, struct job **created);
void job_retain(struct job *job);
void job_release(struct job *job);

/* Starts a thread for each local rank, with a stack of `stack_bytes` (0 for the default), and waits
 * for them all. Either every rank's `run` is called or, with an error, none is. */
int job_run_threads(struct job *job, size_t stack_bytes, void (*run)(struct rank *rank, void *arg),
                    void *arg);

/* The rank departs from all its teams, which releases whoever waits for it. Its sends and receives
 * must be done by then; its collectives are seen to their end. Its communicators stay allocated.
 * After its last wait, it must retire. */
void rank_leave(struct rank *rank);

/* Waits until every rank of the job has left. */
void rank_wait_for_all_to_leave(struct rank *rank);

/* Once all have left: the first mistake that no call could report, because the ranks involved had
 * left their collectives early. Returns CONVENE_OK, or the error with its message. */
int job_finding(const struct job *job);

/* Frees the communicators that a rank still holds after leaving. */
void rank_free_comms(struct rank *rank);

#endif
