/* Gossip partners, from a hash of who asks and when. */
#include <convene/corrected.h>

#include "os/scramble.h"

static uint64_t mix(uint64_t bits)
{
    return scramble(bits + SCRAMBLE_STEP);
}

int convene_gossip_partner(uint64_t seed, int size, int root, int rank, int round)
{
    if (root < 0 || root >= size || rank < 0 || rank >= size)
        return -1;
    int64_t number = ((int64_t)rank - root + size) % size;
    int candidates = size - (number == 0 ? 1 : 2);
    if (candidates == 0)
        return -1;
    uint64_t hash = mix(mix(seed) ^ ((uint64_t)number << 32 | (uint32_t)round));
    int64_t partner = 1 + (int64_t)(hash % (uint64_t)candidates);
    if (number != 0 && partner >= number)
        partner++;
    return (int)((partner + root) % size);
}
