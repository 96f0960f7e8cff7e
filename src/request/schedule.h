/* The seeded scheduler. Ranks keep their threads and run the usual code, but one at a time.
 *
 * The turn may pass wherever a call begins, ends, polls in vain or would sleep, and goes to the
 * rank of highest priority that can run. Priorities start at random, and at rare random points the
 * running rank drops to the lowest. This is probabilistic concurrency testing (PCT), with the rate
 * of those points drawn from the seed because a run's length is not known. A rank that polls in
 * vain drops too, so none starves. Only the rank whose turn it is touches the schedule. */
#ifndef CONVENE_REQUEST_SCHEDULE_H
#define CONVENE_REQUEST_SCHEDULE_H

#include "team/rank.h"

/* Sets job->schedule, which the job destroys. False without memory. */
bool schedule_attach(struct job *job, uint64_t seed);

/* Around all that a rank does. Leaving twice is harmless. */
void schedule_join(struct rank *rank);
void schedule_leave(struct rank *rank);

/* In place of bell_sleep(): others run until the rank's bell has rung. */
void schedule_sleep(struct rank *rank);

/* Lets every other rank that can run go first. */
void schedule_stand_aside(struct rank *rank);

/* Notes a poll that found nothing, and says whether the rank will never find anything. */
bool schedule_finds_stuck(struct rank *rank);

/* The call in which a rank that is stuck polls, or NULL if it does not. */
const struct call *schedule_vain_poll(const struct rank *rank);

/* Free choices */

/* A number below `count`. */
size_t schedule_choose(struct schedule *schedule, size_t count);

/* Whether a send that could be buffered is. */
bool schedule_buffers(struct schedule *schedule);

/* Whether a test or probe should find nothing this time, as if the message were on its way. */
static inline bool schedule_delays(const struct rank *rank)
{
    struct schedule *schedule = rank->job->schedule;
    return unlikely(schedule) && !rank->job->clock && schedule_choose(schedule, 4) == 0;
}

#endif
