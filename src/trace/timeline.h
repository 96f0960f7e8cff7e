/* The instrument behind a trace: every rank's calls and messages, with their times.
 *
 * A rank's calls are numbered from 1. Its track keeps them, and its messages, until the pool is
 * used up. From that cut on it keeps only the last few calls, which show how the run ended.
 *
 * Real time is kept in clock_ticks() until closing, and from then on as in record_now(). */
#ifndef CONVENE_TRACE_TIMELINE_H
#define CONVENE_TRACE_TIMELINE_H

#include "trace/pool.h"
#include "trace/record.h"

enum { LAST_CALLS = 32 };

struct traced_call {
    struct call call;
    double begin, end;
    uint64_t outer;   /* the call that it is nested in, or 0 */
    uint32_t repeats; /* more calls that it stands for: the rest of a polling loop */
    uint16_t strand;
    bool is_open, has_failed;
    bool is_fatal; /* the rank was killed in it */
    /* What follows is about its first operation, or the first to fail. */
    bool has_operation, has_others, is_on_world;
    bool joins_round, ends_round; /* both, in a blocking collective */
    uint8_t type;                 /* an enum operation_type */
    int peer, tag;                /* of a send or receive; negative for any */
    int receiver;                 /* of a send that it had to wait for, or -1 */
    uint32_t round;               /* of a collective */
    uint64_t context;             /* its team's */
    const void *comm_site;        /* where its communicator was made */
    const void *operation;        /* only to tell others from it */
    size_t bytes;
};

/* Calls that nest. A rank has as many strands as it has had threads in calls at one time. */
struct strand {
    pthread_t thread;
    uint64_t innermost; /* 0 if it is free for any thread */
};

struct comm_name {
    uint64_t context;
    char *text;
};

struct track {
    _Alignas(CACHE_LINE) atomic_bool is_in_use; /* by a hook */
    bool is_cut, has_died;
    double start;              /* when its thread started, or else its first call; or negative */
    uint64_t count;            /* of all calls */
    uint64_t dropped_messages; /* sends and receives */
    struct ledger first;       /* the calls before the cut */
    struct ledger messages;    /* events, which closing moves to the record */
    struct traced_call *last;  /* a ring of LAST_CALLS, or NULL */
    struct strand *strands;
    size_t strand_count, strand_capacity;
    struct comm_name *names;
    size_t name_count, name_capacity;
};

struct timeline {
    struct instrument instrument;
    struct record *record; /* its events' `call` is a call's number */
    atomic_bool is_closed;
    int64_t first_tick;
    double end; /* once it is closed */
    struct pool pool;
    struct track tracks[]; /* by rank */
};

/* Before any rank runs. The timeline belongs to the job. */
int timeline_attach(struct job *job, struct timeline **attached);

/* Part of attaching. */
void timeline_prepare_to_close(struct timeline *timeline);

/* Stops the recording, even while ranks run. Then it may be read. Callers take turns, here and in
 * timeline_now(). */
void timeline_close(struct timeline *timeline);

/* Stands still once it is closed. */
double timeline_now(const struct timeline *timeline);

/* Once it is closed: the rank that `thread` last acted as, or -1. */
int timeline_rank_of(const struct timeline *timeline, pthread_t thread);

/* NULL if the call has been dropped. */
static inline struct traced_call *track_call(const struct track *track, uint64_t number)
{
    if (number <= track->first.count)
        return number ? ledger_at(&track->first, number - 1, sizeof(struct traced_call)) : NULL;
    bool is_kept = track->last && number + LAST_CALLS > track->count;
    return is_kept ? &track->last[number % LAST_CALLS] : NULL;
}

/* How many calls are missing, after the first `first.count`. */
static inline uint64_t track_dropped_calls(const struct track *track)
{
    uint64_t after_cut = track->count - track->first.count;
    return after_cut - (track->last ? min_size(after_cut, LAST_CALLS) : 0);
}

static inline size_t track_kept_calls(const struct track *track)
{
    return track->count - track_dropped_calls(track);
}

/* Counting from 0, and in order. */
static inline struct traced_call *track_kept_call(const struct track *track, size_t index)
{
    return track_call(track,
                      index + 1 + (index < track->first.count ? 0 : track_dropped_calls(track)));
}

#endif
