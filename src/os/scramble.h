/* SplitMix64, for hashes and seeded choices. */
#ifndef CONVENE_OS_SCRAMBLE_H
#define CONVENE_OS_SCRAMBLE_H

#include <stdint.h>

/* Scrambling the multiples of this gives a random sequence. */
#define SCRAMBLE_STEP UINT64_C(0x9e3779b97f4a7c15)

static inline uint64_t scramble(uint64_t bits)
{
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
}

#endif
