/* The instrument that counts the bytes between every two ranks, and each rank's load. It keeps
 * sums, so it covers the whole of any run, and it may be read while ranks run. */
#ifndef CONVENE_TRACE_TRAFFIC_H
#define CONVENE_TRACE_TRAFFIC_H

#include <stdio.h>

#include "team/instrument.h"

/* Only its rank writes it. A small reduction leaves each rank a fraction of a byte. */
struct meter {
    _Alignas(CACHE_LINE) _Atomic double *to; /* bytes, by rank */
    _Atomic double to_all;                   /* and to each other rank besides */
    _Atomic double load;                     /* nanoseconds of processor time outside calls */
};

struct traffic {
    struct instrument instrument;
    int size;
    int64_t began;
    _Atomic double *matrix; /* holds every `to` */
    struct meter meters[];  /* by rank */
};

/* Before any rank runs; it belongs to the job. Loads take two system calls in every call. */
int traffic_attach(struct job *job, bool measures_load, struct traffic **attached);

static inline double traffic_between(const struct traffic *traffic, int from, int to)
{
    const struct meter *meter = &traffic->meters[from];
    return meter->to[to] + (from == to ? 0 : meter->to_all);
}

/* Writes a struct traffic as a METIS graph; for replace_file(). */
int graph_print(FILE *file, const void *subject);

#endif
