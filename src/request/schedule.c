#include "request/schedule.h"

#include "os/futex.h"
#include "os/scramble.h"
#include "request/futility.h"
#include "team/instrument.h"

/* The running rank drops at one point in 2^n, for an n from 1 to this. */
enum { RAREST_DROPS = 9 };

/* So many quarters of the sends are buffered. The extremes are what real libraries do. */
static const uint8_t buffered_quarters[] = {0, 2, 3, 4, 4};

struct player {
    _Atomic uint32_t has_turn;
    enum { PLAYER_READY, PLAYER_ASLEEP, PLAYER_GONE } state;
    int64_t priority;
    struct call poll;   /* its latest that found nothing */
    uint64_t polled_in; /* the spell of that poll */
    bool is_stuck;      /* and has yet to hear it */
};

struct schedule {
    struct instrument instrument;
    struct job *job;
    uint64_t random;
    size_t points_per_drop, buffered_quarters;
    int64_t lowest_priority;
    struct futility futility;
    struct player players[];
};

size_t schedule_choose(struct schedule *schedule, size_t count)
{
    return scramble(schedule->random += SCRAMBLE_STEP) % count;
}

bool schedule_buffers(struct schedule *schedule)
{
    return schedule_choose(schedule, 4) < schedule->buffered_quarters;
}

/* Turns */

static struct player *player_of(const struct rank *rank)
{
    return &rank->job->schedule->players[rank->id];
}

static bool can_run(const struct schedule *schedule, int id)
{
    struct sleepers sleeper = schedule->job->ranks[id].sleeper;
    if (schedule->players[id].state == PLAYER_ASLEEP)
        return !(atomic_load(&sleeper.bell->asleep) & sleeper.bits);
    return schedule->players[id].state == PLAYER_READY;
}

/* NULL once all have gone. If none can run, a sleeper gets to look again. */
static struct player *next_player(struct schedule *schedule)
{
    struct player *best = NULL, *sleeper = NULL;
    for (int id = 0; id < schedule->job->size; id++) {
        struct player *player = &schedule->players[id];
        if ((!best || player->priority > best->priority) && can_run(schedule, id))
            best = player;
        if (player->state == PLAYER_ASLEEP)
            sleeper = player;
    }
    return best ? best : sleeper;
}

static void give_turn(struct player *player)
{
    /* Partner: await_turn(). This is what orders all accesses to the schedule. */
    atomic_store(&player->has_turn, true);
    futex_wake(&player->has_turn, FUTEX_BITSET_MATCH_ANY);
}

static void await_turn(struct player *player)
{
    while (!atomic_exchange(&player->has_turn, false))
        futex_wait(&player->has_turn, false, FUTEX_BITSET_MATCH_ANY);
}

static void reschedule(struct rank *rank)
{
    struct player *self = player_of(rank), *next = next_player(rank->job->schedule);
    if (next != self) {
        give_turn(next);
        await_turn(self);
    }
}

void schedule_join(struct rank *rank)
{
    await_turn(player_of(rank));
}

void schedule_leave(struct rank *rank)
{
    struct schedule *schedule = rank->job->schedule;
    if (player_of(rank)->state == PLAYER_GONE)
        return;
    player_of(rank)->state = PLAYER_GONE;
    futility_reset(&schedule->futility);
    struct player *next = next_player(schedule);
    if (next)
        give_turn(next);
}

void schedule_sleep(struct rank *rank)
{
    player_of(rank)->state = PLAYER_ASLEEP;
    reschedule(rank);
    player_of(rank)->state = PLAYER_READY;
}

void schedule_stand_aside(struct rank *rank)
{
    if (player_of(rank)->state == PLAYER_GONE)
        return;
    player_of(rank)->priority = --rank->job->schedule->lowest_priority;
    reschedule(rank);
}

static void pass_point(struct instrument *self, struct rank *rank)
{
    struct schedule *schedule = (struct schedule *)self;
    /* On a virtual clock, time decides the order. */
    if (player_of(rank)->state == PLAYER_GONE || rank->job->clock)
        return;
    if (schedule_choose(schedule, schedule->points_per_drop) == 0)
        schedule_stand_aside(rank);
    else
        reschedule(rank);
}

/* Polling */

static int note_progress(struct instrument *self, struct operation *operation,
                         enum operation_event event)
{
    (void)operation;
    if (event != OPERATION_RESUMES) /* which may be only an attempt */
        futility_reset(&((struct schedule *)self)->futility);
    return CONVENE_OK;
}

const struct call *schedule_vain_poll(const struct rank *rank)
{
    return rank->job->schedule && player_of(rank)->is_stuck ? &player_of(rank)->poll : NULL;
}

/* A rank with other threads may have one of them at work. */
static bool all_that_can_run_poll(const struct schedule *schedule)
{
    for (int id = 0; id < schedule->job->size; id++)
        if (can_run(schedule, id) && (schedule->players[id].polled_in != schedule->futility.spell ||
                                      (schedule->job->ranks[id].threaded &&
                                       atomic_load(&schedule->job->ranks[id].live_threads))))
            return false;
    return true;
}

static void judge_stuck(struct schedule *schedule)
{
    for (int id = 0; id < schedule->job->size; id++)
        schedule->players[id].is_stuck = can_run(schedule, id);
    pthread_mutex_lock(&schedule->job->freezer);
    schedule->job->hooks->no_rank_can_go_on(schedule->job);
    pthread_mutex_unlock(&schedule->job->freezer);
}

bool schedule_finds_stuck(struct rank *rank)
{
    struct schedule *schedule = rank->job->schedule;
    struct player *self = player_of(rank);
    self->poll = rank->call;
    self->polled_in = schedule->futility.spell;
    if (!self->is_stuck && futility_is_proven(&schedule->futility)) {
        const struct job *job = rank->job;
        if (all_that_can_run_poll(schedule) && !(job->clock && job->hooks->has_news(job->clock)))
            judge_stuck(schedule);
        futility_reset(&schedule->futility);
    }
    bool is_stuck = self->is_stuck;
    self->is_stuck = false;
    return is_stuck;
}

/* Beginning and end */

static void destroy(struct instrument *self)
{
    free(self);
}

bool schedule_attach(struct job *job, uint64_t seed)
{
    struct schedule *schedule =
        calloc(1, sizeof *schedule + (size_t)job->size * sizeof *schedule->players);
    if (!schedule)
        return false;
    schedule->instrument = (struct instrument){.call_begins = pass_point,
                                               .call_ends = pass_point,
                                               .operation_event = note_progress,
                                               .destroy = destroy};
    schedule->job = job;
    schedule->random = seed;
    schedule->points_per_drop = (size_t)2 << schedule_choose(schedule, RAREST_DROPS);
    schedule->buffered_quarters =
        buffered_quarters[schedule_choose(schedule, array_length(buffered_quarters))];
    futility_reset(&schedule->futility);
    for (int id = 0; id < job->size; id++)
        schedule->players[id].priority = (int64_t)schedule_choose(schedule, INT64_MAX);
    give_turn(next_player(schedule));
    job->schedule = schedule;
    instrument_attach(job, &schedule->instrument);
    return true;
}
