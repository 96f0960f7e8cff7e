/* What every test program shares. */
#ifndef CONVENE_TESTS_SUITE_H
#define CONVENE_TESTS_SUITE_H

#include <check.h>
#include <stdint.h>

#undef fail /* deprecated in Check, and a macro of the library's own */

#ifdef __cplusplus
extern "C" {
#endif

/* Defined by each test program. */
Suite *test_suite(void);

#ifdef __cplusplus
}
#endif

static inline TCase *add_case(Suite *suite, const char *name)
{
    TCase *tests = tcase_create(name);
    suite_add_tcase(suite, tests);
    return tests;
}

/* Its tests run only under `make check-slow`, if the program is listed in SLOW_TESTS. */
static inline TCase *add_slow_case(Suite *suite, const char *name)
{
    TCase *tests = add_case(suite, name);
    tcase_set_tags(tests, "slow");
    tcase_set_timeout(tests, 4 * 3600);
    return tests;
}

/* The next number of a seeded sequence (SplitMix64), for property tests. */
static inline uint64_t test_random(uint64_t *state)
{
    uint64_t bits = *state += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
}

#endif
