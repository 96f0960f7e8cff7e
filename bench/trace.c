/* What a trace adds to each event that it records, in nanoseconds of processor time. One rank talks
 * to itself, so that no waiting is measured, and each run stays within what a trace keeps. */
#include <convene.h>
#include <stdio.h>
#include <stdlib.h>

#include "measure.h"

enum { EVENTS = 240000 };

struct trial {
    const char *name;
    int (*step)(convene_comm *comm);
    int events; /* in a step */
    double seconds;
};

static int send_and_receive(convene_comm *comm)
{
    double value = 0;
    int error = convene_send(comm, &value, 1, CONVENE_DOUBLE, 0, 0);
    return error ? error : convene_recv(comm, &value, 1, CONVENE_DOUBLE, 0, 0, NULL);
}

static int allreduce(convene_comm *comm)
{
    double value = 0, sum;
    return convene_allreduce(comm, &value, &sum, 1, CONVENE_DOUBLE, CONVENE_SUM);
}

static int body(convene_comm *comm, void *arg)
{
    struct trial *trial = arg;
    int error = 0;
    double start = seconds_on(CLOCK_THREAD_CPUTIME_ID);
    for (int i = 0; i < EVENTS && !error; i += trial->events)
        error = trial->step(comm);
    trial->seconds = seconds_on(CLOCK_THREAD_CPUTIME_ID) - start;
    return error;
}

static double median_nanoseconds(struct trial trial, const convene_options *options)
{
    double samples[BATCHES];
    for (int i = 0; i < BATCHES; i++) {
        if (convene_run_with(1, options, body, &trial) != CONVENE_OK) {
            fprintf(stderr, "%s\n", convene_error_message());
            exit(EXIT_FAILURE);
        }
        samples[i] = trial.seconds;
    }
    qsort(samples, BATCHES, sizeof *samples, compare_doubles);
    return 1e9 * samples[BATCHES / 2] / EVENTS;
}

int main(void)
{
    static const struct trial trials[] = {{"send, receive", send_and_receive, 4, 0},
                                          {"allreduce", allreduce, 1, 0}};
    static const convene_options plain, traced = {.trace = "bench-trace.html"},
                                        metered = {.traffic = "/dev/null"};
    printf("%-14s %8s %8s %8s\n", "ns an event", "off", "+trace", "+traffic");
    for (size_t i = 0; i < sizeof trials / sizeof *trials; i++) {
        double off = median_nanoseconds(trials[i], &plain);
        printf("%-14s %8.1f %8.1f %8.1f\n", trials[i].name, off,
               median_nanoseconds(trials[i], &traced) - off,
               median_nanoseconds(trials[i], &metered) - off);
    }
    return remove(traced.trace);
}
