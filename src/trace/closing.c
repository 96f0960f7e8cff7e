/* Stopping a timeline, and making it ready for reading. */
#include <linux/membarrier.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "trace/timeline.h"

/* A thread that a signal has stopped in a hook never finishes it. */
#define CLOSING_PATIENCE INT64_C(3000000000)

void timeline_prepare_to_close(struct timeline *timeline)
{
    syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0);
    timeline->record->began = clock_now();
    timeline->first_tick = clock_ticks(true);
}

/* Each hook either sees that the timeline is closed, or is seen to be under way.
 * Partners: take_track() and let_go(). */
static void stop_hooks(struct timeline *timeline)
{
    timeline->is_closed = true;
    syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0);
    int64_t deadline = clock_now() + CLOSING_PATIENCE;
    for (int id = 0; id < timeline->record->job->size; id++)
        while (timeline->tracks[id].is_in_use && clock_now() < deadline)
            sched_yield();
}

/* In whole nanoseconds. A `tick` of 0 stands for virtual time, which stays as it is. */
static void convert(double *time, double tick)
{
    if (tick != 0 && *time > 0)
        *time = (double)(int64_t)(*time * tick);
}

static void convert_calls(struct track *track, double tick)
{
    convert(&track->start, tick);
    for (size_t i = 0; i < track_kept_calls(track); i++) {
        convert(&track_kept_call(track, i)->begin, tick);
        convert(&track_kept_call(track, i)->end, tick);
    }
}

static void hand_over_messages(struct track *track, struct event_log *log, double tick)
{
    log->events = calloc(track->messages.count + 1, sizeof *log->events);
    for (; log->events && log->count < track->messages.count; log->count++) {
        struct event *event = &log->events[log->count];
        *event = *(struct event *)ledger_at(&track->messages, log->count, sizeof *event);
        convert(&event->time, tick);
    }
    track->dropped_messages += track->messages.count - log->count;
}

void timeline_close(struct timeline *timeline)
{
    struct record *record = timeline->record;
    if (timeline->is_closed)
        return;
    stop_hooks(timeline);
    double ticks = (double)(clock_ticks(true) - timeline->first_tick);
    timeline->end = record_now(record);
    double tick = record->job->clock ? 0 : timeline->end / ticks;
    for (int id = 0; id < record->job->size; id++) {
        convert_calls(&timeline->tracks[id], tick);
        hand_over_messages(&timeline->tracks[id], &record->logs[id], tick);
    }
}

double timeline_now(const struct timeline *timeline)
{
    return timeline->is_closed ? timeline->end : record_now(timeline->record);
}

int timeline_rank_of(const struct timeline *timeline, pthread_t thread)
{
    for (int id = 0; id < timeline->record->job->size; id++)
        for (size_t i = 0; i < timeline->tracks[id].strand_count; i++)
            if (pthread_equal(timeline->tracks[id].strands[i].thread, thread))
                return id;
    return -1;
}
