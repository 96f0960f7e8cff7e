/* How every benchmark turns runs into one figure. */
#ifndef CONVENE_BENCH_MEASURE_H
#define CONVENE_BENCH_MEASURE_H

#include <stdlib.h>
#include <time.h>

enum { BATCHES = 5 };

/* Seconds, for a batch of calls. */
struct timing {
    double measured; /* in the calls themselves */
    double elapsed;  /* with their preparation */
};

typedef struct timing batch_function(void *subject, long calls);

static inline double seconds_on(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static inline double now(void)
{
    return seconds_on(CLOCK_MONOTONIC);
}

static inline int compare_doubles(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* Warms up, grows the batch until BATCHES of them take half of `seconds` or more, and returns the
 * median batch's microseconds per call. Ranks that measure together must get the same timings. */
static inline double median_microseconds(batch_function *batch, void *subject, double seconds)
{
    long calls = 2;
    batch(subject, calls);
    while (batch(subject, calls).elapsed < seconds / (2 * BATCHES))
        calls *= 2;

    double samples[BATCHES];
    for (int i = 0; i < BATCHES; i++)
        samples[i] = batch(subject, calls).measured / (double)calls;
    qsort(samples, BATCHES, sizeof *samples, compare_doubles);
    return 1e6 * samples[BATCHES / 2];
}

#endif
