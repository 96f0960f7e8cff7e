#include "team/ring.h"

/* Members arrive together. A few may race to make the ring; for many, that is quadratic memory. */
enum { MOST_RACING_MEMBERS = 16 };

_Static_assert(sizeof(struct stage[RING_STAGES]) % CACHE_LINE == 0, "members share no line");

/* With fewer members, each one's share of a long ring is over its 64 KiB; with more, the lines no
 * longer stay in cache. */
enum { FEWEST_IN_LONG_RING = 3, MOST_IN_LONG_RING = 16 };

/* A rank that shares its processor and leaves early gets through more rounds in one turn. */
static size_t laps_for(const struct team *team)
{
    bool runs_ahead = team->counted && team->job->early_leave;
    bool has_room = team->size >= FEWEST_IN_LONG_RING && team->size <= MOST_IN_LONG_RING;
    return runs_ahead && has_room ? LONG_RING_LAPS : SHORT_RING_LAPS;
}

static struct ring *make_ring(const struct team *team)
{
    struct ring *ring;
    size_t laps = laps_for(team), members = (size_t)team->size;
    size_t head_bytes = sizeof *ring + members * sizeof *ring->stages;
    size_t lap_bytes = sizeof(struct lap) + members * sizeof *ring->laps[0]->members;
    if (!(ring = allocate_zeroed_lines(head_bytes + laps * lap_bytes)))
        return NULL;
    for (size_t i = 0; i < LONG_RING_LAPS; i++)
        ring->laps[i] = (struct lap *)((char *)ring + head_bytes + i % laps * lap_bytes);
    ring->length = laps * RING_LAP;
    return ring;
}

static struct ring *find_or_make(struct team *team)
{
    /* Partner: the exchange below, which publishes the new ring. */
    struct ring *ring = atomic_load(&team->ring);
    if (ring)
        return ring;
    struct ring *made = make_ring(team);
    if (!made || atomic_compare_exchange_strong(&team->ring, &ring, made))
        return made;
    free(made);
    return ring;
}

struct ring *ring_of(struct team *team)
{
    if (team->size <= MOST_RACING_MEMBERS)
        return find_or_make(team);
    pthread_mutex_lock(&team->closure_lock);
    struct ring *ring = find_or_make(team);
    pthread_mutex_unlock(&team->closure_lock);
    return ring;
}

void ring_free(struct ring *ring, int members)
{
    if (!ring)
        return;
    for (uint64_t round = 1; round <= ring->length; round++)
        free(ring_meeting(ring, round)->message);
    for (int member = 0; member < members; member++)
        for (size_t i = 0; i < RING_STAGES; i++)
            free(ring->stages[member][i].data);
    free(ring);
}

static uint64_t latest_posted(const struct ring *ring, int member)
{
    uint64_t latest = 0;
    for (uint64_t round = 1; round <= ring->length; round++) {
        uint64_t posted = flag_read(&ring_slot(ring, member, round)->stamp) / 2;
        latest = posted > latest ? posted : latest;
    }
    return latest;
}

uint64_t ring_posted_by_all(struct ring *ring, int members)
{
    uint64_t by_all = ring ? UINT64_MAX : 0;
    for (int member = 0; ring && member < members; member++) {
        uint64_t latest = latest_posted(ring, member);
        by_all = latest < by_all ? latest : by_all;
    }
    return by_all;
}

bool stage_resize(struct stage *stage, size_t bytes)
{
    free(stage->data);
    stage->data = bytes ? allocate_lines(bytes) : NULL;
    stage->capacity = stage->data ? round_up(bytes, CACHE_LINE) : 0;
    return stage->capacity >= bytes;
}
