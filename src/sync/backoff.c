#include "sync/backoff.h"

#include <sched.h>

#include "os/clock.h"
#include "os/cpus.h"

/* In nanoseconds. */
enum {
    LONGEST_AWAKE = 1000 * 1000, /* beside this, the cost of sleeping is small */
    BETWEEN_ESCAPES = 1000 * 1000,
    DOUBT_LENGTH = 20 * 1000 * 1000,
    LONG_GAP = 500 * 1000, /* a gap this long is a time slice, not an interrupt */
    LONGEST_ABSTENTION = 256 * 1000 * 1000,
};

/* In a large team one yield outlasts LONGEST_AWAKE, and is still cheaper than a sleep. */
enum { FEWEST_YIELDS = 4 };

static struct processor {
    /* When a rank last gave it up or, negated, when the rank that has it got it. A long gap between
     * the two means that a stranger ran, however many ranks take turns and however long for. */
    _Alignas(CACHE_LINE) shared_hint handover;
} processors[HINTED_PROCESSORS];

/* Until then a gap proves nothing: a rank was preempted, and may have come back unnoticed. */
static shared_hint doubt_end;

/* The latest period without yields. It may be empty. */
static shared_hint abstention_end, abstention_length;

static struct processor *this_processor(void)
{
    return &processors[hinted_processor()];
}

/* One lost slice is chance. If strangers go on taking most of the time, abstain for ever longer. */
static COLD void note_stranger(int64_t from, int64_t until)
{
    int64_t previous_end = hint_read(&abstention_end), lost = until - from, length = 0;
    if (from < previous_end)
        return; /* seen on another processor too */
    if (from - previous_end < lost) {
        length = 4 * (hint_read(&abstention_length) + lost);
        length = length < LONGEST_ABSTENTION ? length : LONGEST_ABSTENTION;
    }
    hint_write(&abstention_length, length);
    hint_write(&abstention_end, until + length);
}

/* Two ranks that could each have a processor have been put on one. Only one of them should move. */
static COLD void escape(int64_t now)
{
    static shared_hint next_escape;
    if (now < hint_read(&next_escape))
        return;
    hint_write(&next_escape, now + BETWEEN_ESCAPES);
    cpus_move_elsewhere();
}

bool backoff_yield(struct backoff *backoff)
{
    if (backoff->patience == PATIENCE_SLEEP)
        return false;
    int64_t now = clock_now();
    if (backoff->yields++ == 0)
        backoff->first_yield = now;
    int64_t turn = now + hint_read(&this_processor()->handover);
    hint_write(&this_processor()->handover, now);
    seating_end_turn();
    if (now < hint_read(&abstention_end) ||
        (backoff->yields > FEWEST_YIELDS && now - backoff->first_yield > LONGEST_AWAKE))
        return false;
    if (backoff->yields == 1) {
        seating_settle(turn);
        if (seating_steps_out())
            return false;
    }

    int64_t yielded = now;
    sched_yield();
    seating_begin_turn();

    struct processor *processor = this_processor();
    int64_t handover = hint_read(&processor->handover);
    now = clock_now();
    hint_write(&processor->handover, -now);
    if (backoff->patience == PATIENCE_SPIN && handover != yielded)
        escape(now);
    if (likely(handover == 0 || now - labs(handover) < LONG_GAP))
        return true;
    if (handover < 0)
        hint_write(&doubt_end, now + DOUBT_LENGTH);
    else if (now > hint_read(&doubt_end))
        note_stranger(handover, now);
    return true;
}

void backoff_note_running(void)
{
    hint_write(&this_processor()->handover, 0);
    seating_begin_turn();
}

void backoff_stand_aside(void)
{
    seating_end_turn();
    seating_settle(INT64_MAX); /* a rank that polls is no partner */
    sched_yield();
    backoff_note_running();
}
