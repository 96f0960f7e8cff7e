#include "sync/seating.h"

#include "os/cpus.h"

/* The kernel moves threads as it likes, so a rank goes home again after this many waits. */
enum { WAITS_BETWEEN_HOMECOMINGS = 128, WAITS_BEFORE_FIRST_HOMECOMING = 32 };

/* A rank earns one try at a better place in the cycle with each homecoming, which bounds the cost
 * where the order will not hold. It spaces its tries, to let those before it settle. A longer cycle
 * is not sorted by chance soon enough to pay. */
enum { MOST_TRIES = 32, WAITS_PER_TRY = 8, LONGEST_SORTED_CYCLE = 8 };

/* Quick waits for each other add to a rank's rapport, and anything else takes more away. It is one
 * of a pair from when that is full until none is left. */
enum { FULL_RAPPORT = 64, RAPPORT_LOST = 8, LONGEST_QUICK_TURN = 2000 /* ns */ };

/* Looks that take about as long as a switch. */
enum { LOOKS_PER_TURN = 64 };

enum { NOBODY = -1 };

static struct processor {
    _Alignas(CACHE_LINE) shared_hint residents; /* seated ranks that last waited here */
    shared_hint event, waiters; /* the latest waited for here, and by how many in a row */
    shared_hint last_rank;      /* to end a turn here */
} processors[HINTED_PROCESSORS];

static _Thread_local struct {
    struct presence *presence;
    int rank, ranks, processors;
    struct processor *residence;
    int waits_until_homecoming;
    struct prospect prospect; /* of its latest wait */

    int predecessor;  /* the rank that should have the turn before */
    int last_rank;    /* that did */
    bool minds_order; /* in this wait */
    int tries, waits_out_of_order;

    int partner; /* or NOBODY */
    int rapport;
    bool holds_processor; /* until its partner has a turn; only one of the two does */
    int64_t looks_left;
} own;

/* Place */

static void reside_at(struct processor *processor)
{
    if (own.residence)
        hint_add(&own.residence->residents, -1);
    if (processor)
        hint_add(&processor->residents, 1);
    own.residence = processor;
}

void seating_take(struct presence *presence, int rank, int ranks, int processor_count)
{
    own.presence = presence;
    own.rank = rank;
    own.ranks = ranks;
    own.processors = processor_count;
    own.waits_until_homecoming = WAITS_BEFORE_FIRST_HOMECOMING;
    own.partner = own.prospect.rank = NOBODY;
    own.tries = MOST_TRIES;
    hint_write(&presence->awaited, NOBODY);
    reside_at(&processors[hinted_processor()]);
}

void seating_leave(void)
{
    seating_end_turn();
    reside_at(NULL);
    own.presence = NULL;
}

/* Blocks cover all the processors, so jobs side by side do not pile up. */
static int block_of(int rank)
{
    return (int)((int64_t)rank * own.processors / own.ranks);
}

/* Of a pair within one block, the higher rank moves on. */
static int home_of(int rank, int partner)
{
    bool moves_on = partner != NOBODY && partner < rank && block_of(partner) == block_of(rank);
    return (block_of(rank) + moves_on) % own.processors;
}

static COLD void go_home(void)
{
    int home = home_of(own.rank, own.partner);
    own.holds_processor = own.partner != NOBODY && home < home_of(own.partner, own.rank);
    own.tries += own.tries < MOST_TRIES;
    own.waits_until_homecoming = WAITS_BETWEEN_HOMECOMINGS;
    cpus_move_to(home, own.processors);
}

/* Order */

/* Any order suits a pair, and collectives in which all ranks move one round at a time. */
static void choose_predecessor(const struct prospect *prospect, bool is_mutual)
{
    int wanted = is_mutual ? NOBODY : prospect->rank;
    if (prospect->event != OWN_EVENT)
        wanted = prospect->event == own.prospect.event + 1 ? NOBODY : own.rank - 1;
    own.minds_order = wanted >= 0;
    if (own.minds_order && wanted != own.predecessor) {
        own.predecessor = wanted;
        own.waits_out_of_order = 0;
    }
}

bool seating_steps_out(void)
{
    if (!own.minds_order || own.predecessor == own.last_rank ||
        ++own.waits_out_of_order < WAITS_PER_TRY)
        return false;
    own.waits_out_of_order = 0;
    if (own.tries == 0 || own.ranks > LONGEST_SORTED_CYCLE * own.processors ||
        block_of(own.predecessor) != block_of(own.rank))
        return false;
    own.tries--;
    return true;
}

/* Pairs */

static void lose_rapport(void)
{
    own.rapport = own.rapport > RAPPORT_LOST ? own.rapport - RAPPORT_LOST : 0;
}

/* Says whether the two ranks keep waiting for each other. */
static bool note_awaited(const struct prospect *prospect)
{
    if (prospect->rank != own.prospect.rank)
        hint_write(&own.presence->awaited, prospect->rank);
    bool is_mutual = prospect->rank >= 0 && prospect->rank == own.prospect.rank &&
                     hint_read(&prospect->presence->awaited) == own.rank;
    if (is_mutual && (own.partner == NOBODY || own.partner == prospect->rank))
        own.rapport += own.rapport < FULL_RAPPORT;
    else
        lose_rapport();

    int64_t turns = own.holds_processor ? hint_read(&own.residence->residents) : 1;
    own.looks_left = is_mutual && own.partner == prospect->rank ? turns * LOOKS_PER_TURN : 0;
    return is_mutual;
}

bool seating_stays(void)
{
    if (own.looks_left == 0 ||
        !(own.holds_processor || hint_read(&own.prospect.presence->is_running)))
        return false;
    if (--own.looks_left == 0)
        lose_rapport();
    return true;
}

/* Says whether the rank has found or lost a partner. */
static bool review_partner(int64_t turn)
{
    int was = own.partner;
    if (turn > LONGEST_QUICK_TURN)
        lose_rapport();
    if (own.rapport == 0)
        own.partner = NOBODY;
    else if (own.rapport == FULL_RAPPORT && own.processors > 1)
        own.partner = own.prospect.rank;
    return own.partner != was;
}

/* Waits and turns */

bool seating_begin_wait(const struct prospect *prospect)
{
    if (!own.presence)
        return false;
    struct processor *here = &processors[hinted_processor()];
    if (unlikely(own.residence != here))
        reside_at(here);
    choose_predecessor(prospect, note_awaited(prospect));
    own.prospect = *prospect;

    int64_t event = (int64_t)prospect->event;
    bool joins = event != OWN_EVENT && hint_read(&here->event) == event;
    int64_t waiters = joins ? hint_read(&here->waiters) + 1 : 1;
    hint_write(&here->event, event);
    hint_write(&here->waiters, waiters);
    return waiters == hint_read(&here->residents);
}

void seating_settle(int64_t turn)
{
    if (own.presence && (review_partner(turn) || --own.waits_until_homecoming == 0))
        go_home();
}

void seating_end_turn(void)
{
    if (!own.presence)
        return;
    hint_write(&own.presence->is_running, false);
    hint_write(&own.residence->last_rank, own.rank);
}

void seating_begin_turn(void)
{
    if (!own.presence)
        return;
    hint_write(&own.presence->is_running, true);
    own.last_rank = (int)hint_read(&own.residence->last_rank);
}
