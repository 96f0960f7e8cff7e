#include "team/ring.h"

/* Members arrive together. A few may race to make the ring; for many, that is quadratic memory. */
enum { MOST_RACING_MEMBERS = 16 };

static struct ring *find_or_make(struct team *team)
{
    /* Partner: the exchange below, which publishes the zeroed ring. */
    struct ring *ring = atomic_load(&team->ring);
    if (ring)
        return ring;
    struct ring *made =
        allocate_zeroed_lines(sizeof *made + (size_t)team->size * sizeof *made->members);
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
    for (size_t position = 0; position < RING_SLOTS; position++) {
        free(ring->meetings[position].message);
        for (int member = 0; member < members; member++)
            free(ring->members[member].stages[position].data);
    }
    free(ring);
}

static uint64_t latest_posted(const struct slot slots[RING_SLOTS])
{
    uint64_t latest = 0;
    for (size_t position = 0; position < RING_SLOTS; position++) {
        uint64_t round = flag_read(&slots[position].stamp) / 2;
        latest = round > latest ? round : latest;
    }
    return latest;
}

uint64_t ring_posted_by_all(struct ring *ring, int members)
{
    uint64_t by_all = ring ? UINT64_MAX : 0;
    for (int member = 0; ring && member < members; member++) {
        uint64_t latest = latest_posted(ring->members[member].slots);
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
