/* An instrument watches or steers all of a job's ranks, as the seeded scheduler and the strict
 * checks do. A job without any pays one test of `takes_detour` on the way into and out of a call.
 */
#ifndef CONVENE_TEAM_INSTRUMENT_H
#define CONVENE_TEAM_INSTRUMENT_H

#include "team/rank.h"

struct convene_comm;
struct view;

/* A message, as the hooks are told of it. */
struct message_note {
    struct rank *sender, *receiver;
    uint64_t context; /* its team's, plus its lane */
    int tag;
    size_t bytes;
};

enum operation_event {
    OPERATION_BEGINS,   /* nothing has been touched yet, so an error from the hook refuses it */
    OPERATION_MATCHES,  /* a receive has its `arrival`, and its buffer is about to be filled */
    OPERATION_FILLED,   /* the same receive has all its data */
    OPERATION_RESTS,    /* nothing will write to a nonblocking collective's buffers... */
    OPERATION_RESUMES,  /* ...until this */
    OPERATION_ENDS,     /* the program learns that it is done; an error becomes its result */
    OPERATION_DISOWNED, /* instead: the program lets it go on, and will never learn that */
};

/* The first member of an instrument's own state. Any hook but `destroy` may be NULL. Hooks run on
 * the rank's thread with the rank entered, and `rank->call` says where it is. */
struct instrument {
    struct instrument *next;
    /* On a thread that the library has started, before the rank's first call. */
    void (*rank_starts)(struct instrument *self, struct rank *rank);
    void (*call_begins)(struct instrument *self, struct rank *rank);
    void (*call_ends)(struct instrument *self, struct rank *rank);
    void (*message_sent)(struct instrument *self, const struct message_note *note,
                         const struct view *data);
    /* On a virtual clock only, and on whichever thread moves the clock on. */
    void (*message_landed)(struct instrument *self, const struct message_note *note,
                           double departure, double time);
    /* A receive has taken the message, and is about to copy it. */
    void (*message_matched)(struct instrument *self, const struct message_note *note);
    int (*operation_event)(struct instrument *self, struct operation *operation,
                           enum operation_event event);
    /* A one-sided operation is about to read or write `bytes` of a member's memory. */
    void (*window_accessed)(struct instrument *self, const struct convene_comm *comm, int member,
                            size_t bytes);
    void (*comm_named)(struct instrument *self, const struct convene_comm *comm, const char *name);
    void (*destroy)(struct instrument *self);
};

/* Before any rank runs. Hooks are called in the order of attaching; the job destroys them all. */
void instrument_attach(struct job *job, struct instrument *instrument);
void instruments_destroy(struct job *job);

// NOLINTBEGIN(bugprone-macro-parentheses): `hook` is a member's name
#define instruments_call(job, hook, ...)                                        \
    for (struct instrument *each = (job)->instruments; each; each = each->next) \
        if (each->hook)                                                         \
    each->hook(each, __VA_ARGS__)
// NOLINTEND(bugprone-macro-parentheses)

/* Tells every instrument, and returns the first error. */
COLD int instruments_tell(struct job *job, struct operation *operation, enum operation_event event);

#endif
