#include "sync/backoff.h"

#include <sched.h>
#include <stdatomic.h>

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

/* Everything below is a hint, so its atomics are relaxed and have no partners. */

static struct processor {
    /* When a rank last gave it up or, negated, when the rank that has it got it. A long gap between
     * the two means that a stranger ran, however many ranks take turns and however long for. */
    _Alignas(CACHE_LINE) _Atomic int64_t handover;
    _Atomic int residents;          /* ranks with a home that last waited here */
    _Atomic int64_t event, waiters; /* the latest waited for here, and by how many in a row */
} processors[256];

/* Until then a gap proves nothing: a rank was preempted, and may have come back unnoticed. */
static _Atomic int64_t doubt_end;

/* The latest period without yields. It may be empty. */
static _Atomic int64_t abstention_end, abstention_length;

static int64_t peek(const _Atomic int64_t *hint)
{
    return atomic_load_explicit(hint, memory_order_relaxed);
}

static void poke(_Atomic int64_t *hint, int64_t value)
{
    atomic_store_explicit(hint, value, memory_order_relaxed);
}

static struct processor *this_processor(void)
{
    return &processors[(unsigned)sched_getcpu() % array_length(processors)];
}

/* One lost slice is chance. If strangers go on taking most of the time, abstain for ever longer. */
static COLD void note_stranger(int64_t from, int64_t until)
{
    int64_t previous_end = peek(&abstention_end), lost = until - from, length = 0;
    if (from < previous_end)
        return; /* seen on another processor too */
    if (from - previous_end < lost) {
        length = 4 * (peek(&abstention_length) + lost);
        length = length < LONGEST_ABSTENTION ? length : LONGEST_ABSTENTION;
    }
    poke(&abstention_length, length);
    poke(&abstention_end, until + length);
}

/* The kernel evens out threads that yield only slowly, and does not know that neighbouring ranks
 * talk most. So a rank that keeps waiting goes back to its place in the order of ranks. A job that
 * has more ranks than processors covers them all, so jobs side by side do not pile up. */
static _Thread_local struct {
    int rank, ranks;
    unsigned waits;
    struct processor *residence;
} home;

enum { WAITS_BETWEEN_HOMECOMINGS = 128 };

void backoff_set_home(int rank, int ranks)
{
    home.rank = rank;
    home.ranks = ranks;
}

static void reside_at(struct processor *processor)
{
    if (home.residence)
        atomic_fetch_sub_explicit(&home.residence->residents, 1, memory_order_relaxed);
    if (processor)
        atomic_fetch_add_explicit(&processor->residents, 1, memory_order_relaxed);
    home.residence = processor;
}

void backoff_leave_home(void)
{
    reside_at(NULL);
}

bool backoff_all_here_await(uint64_t event)
{
    if (!home.ranks)
        return false;
    struct processor *here = this_processor();
    if (unlikely(home.residence != here))
        reside_at(here);
    bool joins = event != OWN_EVENT && peek(&here->event) == (int64_t)event;
    int64_t waiters = joins ? peek(&here->waiters) + 1 : 1;
    poke(&here->event, (int64_t)event);
    poke(&here->waiters, waiters);
    return waiters == atomic_load_explicit(&here->residents, memory_order_relaxed);
}

static void count_crowded_wait(void)
{
    if (home.ranks && ++home.waits % WAITS_BETWEEN_HOMECOMINGS == WAITS_BETWEEN_HOMECOMINGS / 4)
        cpus_move_to(home.rank, home.ranks);
}

/* Two ranks that could each have a processor have been put on one. Only one of them should move. */
static COLD void escape(int64_t now)
{
    static _Atomic int64_t next_escape;
    if (now < peek(&next_escape))
        return;
    poke(&next_escape, now + BETWEEN_ESCAPES);
    cpus_move_elsewhere();
}

bool backoff_yield(struct backoff *backoff)
{
    if (backoff->patience == PATIENCE_SLEEP)
        return false;
    int64_t now = clock_now();
    if (backoff->yields++ == 0)
        backoff->first_yield = now;
    poke(&this_processor()->handover, now);
    if (now < peek(&abstention_end) ||
        (backoff->yields > FEWEST_YIELDS && now - backoff->first_yield > LONGEST_AWAKE))
        return false;

    int64_t yielded = now;
    if (backoff->patience == PATIENCE_YIELD && backoff->yields == 1)
        count_crowded_wait();
    sched_yield();

    struct processor *processor = this_processor();
    int64_t handover = peek(&processor->handover);
    now = clock_now();
    poke(&processor->handover, -now);
    if (backoff->patience == PATIENCE_SPIN && handover != yielded)
        escape(now);
    if (likely(handover == 0 || now - labs(handover) < LONG_GAP))
        return true;
    if (handover < 0)
        poke(&doubt_end, now + DOUBT_LENGTH);
    else if (now > peek(&doubt_end))
        note_stranger(handover, now);
    return true;
}

void backoff_note_running(void)
{
    poke(&this_processor()->handover, 0);
}
