/* The slot ring and the round protocol of src/coll/round.c, with the closing of a team from
 * src/team/closure.c. Names are the code's. COUNTED picks the protocol of a counted team, and LAPS
 * above 2 a long ring.
 *
 * Ranks make blocking calls of any mix of three kinds, and may depart or stall after any.
 * With INTERRUPT, another thread interrupts the team at any moment. The claims:
 *   - a slot or stage still holds its round whenever it is read (no early reuse);
 *   - a rank is inside a shared round whenever its buffers are touched, and leaves with all done;
 *   - no rank sleeps on once its wait is over (no lost wake-up), and there is no deadlock.
 * bell.pml shows that a last look and a sleep act as one step, so here they are one. */

#ifndef LAPS
#define LAPS 2
#endif
#define SLOTS (LAPS * LAP)
#define STAGES (2 * LAP)
#define POSITION ((round - 1) % SLOTS)
#define LAP_OF(round) (((round) + SLOTS - 1) / LAP % LAPS)
#define STAGE(member) stage[(member) * STAGES + round % STAGES]
#define SLOT(member) slot[(member) * SLOTS + POSITION]
#define MEETING meeting[POSITION]
#define BEGUN (2 * round)
#define FINISHED (2 * round + 1)
#define ROOT (round / 3 % RANKS) /* it stays for a while, and so can run ahead */
#define SHARES 2
#define TEAM_OPEN 255
#define TEAM_CLOSING 254
#define ALL_REACHED(value) \
    (SLOT(0).stamp >= value && SLOT(1).stamp >= value && SLOT(RANKS - 1).stamp >= value)

/* A staged broadcast that ranks leave early, a staged call that needs all, and a shared call. */
mtype = {EARLY, STAGED, SHARED};

typedef Slot { byte data, stamp; bool is_staged };
typedef Meeting { byte arrived, shares_claimed, shares_finished, stamp };

Slot slot[RANKS * SLOTS];
Meeting meeting[SLOTS];
byte stage[RANKS * STAGES]; /* the round that it holds, as its rank also notes */
byte members_finished[LAPS], retired[LAPS];
byte last_round = TEAM_OPEN;
bool closure_lock;
byte sleeping; /* a bit for each rank */

/* What the claims need, and the code does not have. */
mtype kind[SLOTS];
byte kind_round[SLOTS];
byte inside[RANKS]; /* the round whose buffers a rank still owns */
byte shares_done[SLOTS];
bool stalled; /* a rank makes no more calls, so no later wake-up of its own hides a lost one */

#define team_wake() sleeping = 0

/* Waits as round_step() does, and so gives up if the team has closed before this round. A sleep may
 * last for good only if a rank has stalled and there is nothing to wake up for. */
#define AWAIT(condition)                                                              \
    do                                                                                \
    :: atomic {                                                                       \
        if                                                                            \
        :: (condition) -> break                                                       \
        :: !(condition) && round > last_round -> goto give_up                         \
        :: else -> sleeping = sleeping | 1 << _pid                                    \
        fi };                                                                         \
        if                                                                            \
        :: !(sleeping & 1 << _pid)                                                    \
        :: timeout && stalled && !(condition) && round <= last_round -> goto give_up  \
        fi                                                                            \
    od;                                                                               \
    skip

#define MAY_GO_AHEAD (round <= last_round && last_round != TEAM_CLOSING)

#ifdef NO_ROOM_CHECK
#define HAS_ROOM true
#else
#define HAS_ROOM ((round - 1) % LAP != 0 || retired[LAP_OF(round)] + SLOTS >= round)
#endif

#ifdef NO_STAGE_CHECK
#define STAGE_IS_FREE true
#else
#define STAGE_IS_FREE (retired[LAP_OF(STAGE(_pid))] >= STAGE(_pid))
#endif

/* The first rank to post a round chooses its kind for all. */
inline choose_kind()
{
    atomic {
        if
        :: kind_round[POSITION] < round ->
            kind_round[POSITION] = round;
            shares_done[POSITION] = 0;
            if
            :: kind[POSITION] = EARLY
            :: kind[POSITION] = STAGED
            :: kind[POSITION] = SHARED
            fi
        :: else
        fi;
        own_kind = kind[POSITION];
        inside[_pid] = round
    }
}

/* Calls are blocking, so a rank that posts the first round of a lap has finished the lap before. */
inline lap_note_posted()
{
    if
    :: round > 1 && (round - 1) % LAP == 0 ->
        if
#ifdef FIRST_OPENS_LAP
        :: atomic { members_finished[LAP_OF(round - 1)] == 0 -> members_finished[LAP_OF(round - 1)]++ }
#else
        :: atomic { members_finished[LAP_OF(round - 1)] == RANKS - 1 -> members_finished[LAP_OF(round - 1)]++ }
#endif
            members_finished[LAP_OF(round - 1)] = 0;
            retired[LAP_OF(round - 1)] = round - 1;
#ifndef NO_WAKE_FOR_LAP
            team_wake()
#endif
        :: atomic { else -> members_finished[LAP_OF(round - 1)]++ }
        fi
    :: else
    fi
}

/* In a short ring a stage comes with its slot. In a long one, a root may need its stage or not. */
inline take_stage()
{
#if LAPS > 2
    if
    :: own_kind == EARLY && _pid == ROOT ->
        AWAIT(STAGE_IS_FREE);
        STAGE(_pid) = round;
        SLOT(_pid).is_staged = true
    :: SLOT(_pid).is_staged = false
    fi
#else
    skip
#endif
}

inline try_post()
{
    AWAIT(round <= last_round && HAS_ROOM);
    choose_kind();
    take_stage();
#ifdef STAMP_BEFORE_DATA
    SLOT(_pid).stamp = BEGUN;
    SLOT(_pid).data = round;
#else
    SLOT(_pid).data = round;
    SLOT(_pid).stamp = BEGUN;
#endif
#ifdef COUNTED
#ifndef NO_WAKE_FOR_ROOT
    if
    :: own_kind == EARLY && _pid == ROOT -> team_wake()
    :: else
    fi;
#endif
    d_step { MEETING.arrived++; arrived_last = MEETING.arrived == RANKS }
#else
    team_wake();
#endif
    lap_note_posted()
}

inline read_all_slots()
{
    assert(SLOT(0).data == round && SLOT(1).data == round && SLOT(RANKS - 1).data == round)
}

inline work()
{
    d_step {
        read_all_slots();
        assert(inside[0] == round && inside[1] == round && inside[RANKS - 1] == round);
        shares_done[POSITION]++
    }
}

inline step_leaving_early()
{
    AWAIT(SLOT(ROOT).stamp >= BEGUN);
    assert(SLOT(ROOT).data == round && (!SLOT(ROOT).is_staged || STAGE(ROOT) == round))
}

inline step_reading_all()
{
    AWAIT(ALL_REACHED(BEGUN) && MAY_GO_AHEAD);
    read_all_slots();
    if
    :: own_kind == SHARED ->
        work();
        SLOT(_pid).stamp = FINISHED;
        team_wake();
#ifndef LEAVE_AFTER_OWN_SHARE
        AWAIT(ALL_REACHED(FINISHED));
        assert(shares_done[POSITION] == RANKS)
#endif
    :: else
    fi
}

inline open_meeting()
{
    AWAIT(MAY_GO_AHEAD);
    read_all_slots();
    d_step { MEETING.arrived = 0; MEETING.shares_claimed = 0; MEETING.shares_finished = 0 }
    MEETING.stamp = (own_kind == SHARED -> BEGUN : FINISHED);
    d_step { team_wake(); arrived_last = false }
}

/* The code claims bits of a mask, in an order that suits its cache. Any order is the same here. */
inline claim_shares()
{
    do
    :: atomic { MEETING.shares_claimed < SHARES -> MEETING.shares_claimed++ }
        work();
        if
#ifdef FINISH_WITH_LAST_CLAIM
        :: MEETING.shares_claimed == SHARES ->
#else
        :: atomic { MEETING.shares_finished == SHARES - 1 -> MEETING.shares_finished++ }
#endif
            MEETING.stamp = FINISHED;
            team_wake()
        :: atomic { else -> MEETING.shares_finished++ }
        fi
    :: else -> break
    od
}

inline step_counted()
{
    AWAIT(MEETING.stamp >= BEGUN);
    if
    :: own_kind == SHARED ->
        claim_shares();
        AWAIT(MEETING.stamp >= FINISHED);
        assert(shares_done[POSITION] == SHARES)
    :: else -> read_all_slots()
    fi
}

inline comm_depart(started)
{
    if
    :: started < last_round ->
        atomic { !closure_lock -> last_round = (started < last_round -> started : last_round) }
#ifndef NO_WAKE_FOR_DEPARTURE
        team_wake()
#endif
    :: else
    fi
}

active [RANKS] proctype rank()
{
    byte round;
    mtype own_kind;
    bool arrived_last;
    do
    :: round < ROUNDS ->
        round++;
        try_post();
        if
        :: arrived_last -> open_meeting()
        :: else
        fi;
        if
        :: own_kind == EARLY -> step_leaving_early()
#ifdef COUNTED
        :: else -> step_counted()
#else
        :: else -> step_reading_all()
#endif
        fi;
        atomic { inside[_pid] = 0; own_kind = 0 }
    :: comm_depart(round); break
    :: stalled = true; break
    od;
give_up:
    inside[_pid] = 0
}

#ifdef INTERRUPT
active proctype team_interrupt()
{
    byte was, by_all = TEAM_OPEN, member, position, latest;
    d_step { closure_lock = true; was = last_round }
#ifndef NO_CLOSING_MARK
    last_round = TEAM_CLOSING;
#endif
    for (member : 0 .. RANKS - 1) {
        for (position : 0 .. SLOTS - 1) {
            latest = (slot[member * SLOTS + position].stamp / 2 > latest ->
                      slot[member * SLOTS + position].stamp / 2 : latest)
        }
        atomic { by_all = (latest < by_all -> latest : by_all); latest = 0 }
    }
    last_round = (by_all < was -> by_all : was);
    closure_lock = false;
    team_wake()
}
#endif
