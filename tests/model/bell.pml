/* The sleep and wake protocol of src/sync/bell.c and sleep_once() in src/request/wait.c.
 *
 * Ranks that share a bell go through barriers: each raises its flag, rings, and waits for the
 * others' flags. Each statement is one of the code's atomic operations, which are all sequentially
 * consistent, as Spin's are. A lost wake-up leaves a rank asleep for good: an invalid end state. */

#define EVERYONE ((1 << RANKS) - 1)
#define OWN (1 << _pid)

byte flag[RANKS];
byte asleep, rings; /* struct bell */
byte queued;        /* in the kernel, on the futex */

inline bell_ring(bits)
{
    if
    :: asleep & bits ->
        d_step { cleared = asleep & bits; asleep = asleep & ~bits }
        if
        :: cleared ->
#ifndef RING_NOT_COUNTED
            rings++;
#endif
            d_step { queued = queued & ~cleared; cleared = 0 }
        :: else
        fi
    :: else
    fi
}

inline bell_arm()
{
#ifdef TICKET_AFTER_BIT
    asleep = asleep | OWN;
    ticket = rings
#else
    ticket = rings;
    asleep = asleep | OWN
#endif
}

inline bell_disarm()
{
    if
#ifdef DISARM_EVERYONE
    :: asleep & OWN -> asleep = 0
#else
    :: asleep & OWN -> asleep = asleep & ~OWN
#endif
    :: else
    fi
}

inline bell_sleep()
{
    if
    :: atomic { rings == ticket -> queued = queued | OWN }; !(queued & OWN)
    :: skip /* the count has moved on, or the kernel returns early */
    fi
}

/* Like `unheard` in the code, `heard` does not go back over flags that it has seen. */
inline look()
{
    do
    :: atomic { heard < RANKS && flag[heard] >= round -> heard++ }
    :: else -> break
    od
}

inline sleep_once()
{
    bell_arm();
#ifndef NO_SECOND_LOOK
    look();
#endif
    if
    :: heard < RANKS -> bell_sleep()
    :: else
    fi;
    ticket = 0;
    bell_disarm()
}

active [RANKS] proctype rank()
{
    byte round, heard, ticket, cleared;
    for (round : 1 .. ROUNDS) {
#ifdef RING_BEFORE_RAISE /* what a processor may do if the two are not sequentially consistent */
        bell_ring(EVERYONE);
        flag[_pid] = round;
#else
        flag[_pid] = round;
        bell_ring(EVERYONE);
#endif
        heard = 0;
        do
        :: look();
            if
            :: heard == RANKS -> break
            :: else -> sleep_once()
            fi
        od
    }
}
