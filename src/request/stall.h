/* Exact deadlock detection.
 *
 * A rank is stalled while all its threads sleep on its bell, and for good once it has retired. Only
 * ranks ring bells. So if all are stalled at one moment, and no bell has rung since it was armed,
 * nothing can ever happen again. One word counts the stalled ranks and all wakings. Whoever stalls
 * last reads the bells, and then freezes the word if it has not changed, which proves that there
 * was such a moment. While it is frozen no rank can wake, so their state can be read and their
 * calls failed. A rank that computes, or has yet to start, is not stalled: time plays no part. */
#ifndef CONVENE_REQUEST_STALL_H
#define CONVENE_REQUEST_STALL_H

#include "request/wait.h"

/* A sleeping thread, in its rank's `sleeps`. */
struct sleep {
    struct list link;
    struct call call;
    struct operations operations;
    bool is_doze, is_warned; /* see request/spin.h */
    bool is_hopeless;        /* the verdict */
};

/* After the bell is armed and the last look has found nothing. Says whether the rank is stalled. */
bool stall_begin(struct rank *rank, struct sleep *sleep);

/* First thing on waking. */
void stall_end(struct rank *rank, struct sleep *sleep);

/* For a rank whose bell has rung: those of its threads that are listed as asleep are waking. */
void stall_forget_sleeps(struct rank *rank);

/* The rank will neither wait nor wake another again. */
void rank_retire(struct rank *rank);

/* The steps of the detection, for a job with a bridge, which must first ask the other processes.
 * Freezing fails if the word is no longer `stalls`. */
bool job_is_stalled(const struct job *job, uint64_t *stalls);
uint64_t stall_wakings(uint64_t stalls);
bool job_freeze(struct job *job, uint64_t stalls);
void job_thaw(struct job *job);

/* Fails with CONVENE_ERR_DEADLOCK and the latest verdict, if there has been one. */
COLD int job_verdict(struct job *job);

#endif
