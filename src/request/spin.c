#include "request/spin.h"

#include "os/clock.h"
#include "os/futex.h"
#include "request/stall.h"

/* In nanoseconds. */
enum { SPELL = 1000 * 1000 * 1000, DOZE = SPELL / 10, LONGEST_IDLE_GAP = 2000 };

/* A spell has so many polls at least, and interruptions may lengthen one gap in so many. */
enum { FEWEST_POLLS = 1000, POLLS_PER_LONG_GAP = 8 };

static _Thread_local struct spin {
    int64_t began, resumed;
    int64_t polls, long_gaps;
    bool dozes, is_warned;
} spin;

void spin_forget(void)
{
    spin = (struct spin){0};
}

void spin_resume(void)
{
    spin.resumed = clock_now();
}

static bool doze(struct rank *rank, uint32_t ticket)
{
    struct sleep sleep = {.call = rank->call, .is_doze = true, .is_warned = spin.is_warned};
    stall_begin(rank, &sleep);
    futex_wait_until(&rank->sleeper.bell->rings, ticket, rank->sleeper.bits, clock_now() + DOZE);
    stall_end(rank, &sleep);
    if (sleep.is_warned && !spin.is_warned)
        spin = (struct spin){.is_warned = true};
    return sleep.is_hopeless;
}

bool spin_finds_stuck(struct rank *rank)
{
    int64_t now = clock_now();
    if (rank->threaded || atomic_load(&rank->live_threads)) /* another thread may be at work */
        return false;
    bool was_armed;
    uint32_t ticket = bell_arm(rank->sleeper, &was_armed);
    if (!was_armed)
        spin_forget();
    if (spin.dozes)
        return doze(rank, ticket);

    if (spin.polls++ == 0)
        spin.began = now;
    spin.long_gaps += now - spin.resumed > LONGEST_IDLE_GAP;
    if (now - spin.began < SPELL || spin.polls < FEWEST_POLLS)
        return false;
    if (spin.long_gaps * POLLS_PER_LONG_GAP < spin.polls)
        spin.dozes = true;
    else
        spin_forget();
    return false;
}
