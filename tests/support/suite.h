/* What every test program shares. */
#ifndef CONVENE_TESTS_SUITE_H
#define CONVENE_TESTS_SUITE_H

#include <check.h>
#include <stdint.h>

/* Defined by each test program. */
Suite *test_suite(void);

/* The next number of a seeded sequence (SplitMix64), for property tests. */
static inline uint64_t test_random(uint64_t *state)
{
    uint64_t bits = *state += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
}

#endif
