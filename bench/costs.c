/* What the native library costs in time, processor and memory, beside plain threads and OpenMP. */
#include <convene.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "measure.h"

static const double FIGURE_SECONDS = 0.5;

static void require(bool holds, const char *failure)
{
    if (!holds) {
        fprintf(stderr, "costs: %s\n", failure);
        _Exit(EXIT_FAILURE);
    }
}

static void require_ok(int error)
{
    if (error)
        require(false, convene_error_message());
}

static void *allocate(int count, size_t size)
{
    void *memory = calloc((size_t)count, size);
    require(memory != NULL, "out of memory");
    return memory;
}

static void print_ratio(const char *ours, double our_time, const char *theirs, double their_time)
{
    printf("%s %.4g us, %s %.4g us: %.2fx the time\n", ours, our_time, theirs, their_time,
           our_time / their_time);
}

static pthread_t *start_threads(int count, void *(*run)(void *), void *arg)
{
    pthread_t *threads = allocate(count, sizeof *threads);
    for (int i = 0; i < count; i++)
        require(pthread_create(&threads[i], NULL, run, arg) == 0, "out of threads");
    return threads;
}

static void join_threads(int count, pthread_t *threads)
{
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    free(threads);
}

/* A step that all ranks repeat */

struct repetition {
    void (*step)(convene_comm *comm);
    convene_comm *comm;
    double microseconds;
};

static pthread_barrier_t plain_barrier;

static void step_plain_barrier(convene_comm *comm)
{
    (void)comm;
    pthread_barrier_wait(&plain_barrier);
}

static void step_barrier(convene_comm *comm)
{
    require_ok(convene_barrier(comm));
}

static void step_allreduce(convene_comm *comm)
{
    double total;
    require_ok(convene_allreduce_value(comm, 1, &total, CONVENE_SUM));
    require(total == convene_size(comm), "a sum is wrong");
}

static struct timing repeat_step(void *subject, long calls)
{
    const struct repetition *repetition = subject;
    step_barrier(repetition->comm);
    double start = now(), slowest;
    for (long i = 0; i < calls; i++)
        repetition->step(repetition->comm);
    require_ok(convene_allreduce_value(repetition->comm, now() - start, &slowest, CONVENE_MAX));
    return (struct timing){slowest, slowest};
}

static int time_step_on_rank(convene_comm *comm, void *arg)
{
    struct repetition *shared = arg, own = {.step = shared->step, .comm = comm};
    double microseconds = median_microseconds(repeat_step, &own, FIGURE_SECONDS);
    if (convene_rank(comm) == 0)
        shared->microseconds = microseconds;
    return 0;
}

static double time_step(int ranks, void (*step)(convene_comm *comm))
{
    struct repetition repetition = {.step = step};
    require_ok(convene_run(ranks, time_step_on_rank, &repetition));
    return repetition.microseconds;
}

/* Exploring */

static int make_twenty_calls(convene_comm *comm, void *arg)
{
    (void)arg;
    int rank = convene_rank(comm), size = convene_size(comm), heard;
    for (int round = 0; round < 5; round++) {
        convene_request *request;
        require_ok(convene_isend(comm, &rank, 1, CONVENE_INT32, (rank + 1) % size, 0, &request));
        require_ok(convene_recv(comm, &heard, 1, CONVENE_INT32, CONVENE_ANY_SOURCE, 0, NULL));
        require_ok(convene_wait(&request, NULL));
        step_allreduce(comm);
    }
    return 0;
}

static struct timing explore_schedules(void *ranks, long schedules)
{
    double start = now();
    convene_options options = {.explore = (uint64_t)schedules};
    require_ok(convene_run_with(*(int *)ranks, &options, make_twenty_calls, NULL));
    return (struct timing){now() - start, now() - start};
}

static void measure_explore(int ranks)
{
    printf("%.0f schedules a second\n",
           1e6 / median_microseconds(explore_schedules, &ranks, 2 * FIGURE_SECONDS));
}

/* A busy machine */

static void *hog(void *stop)
{
    while (!atomic_load_explicit((atomic_bool *)stop, memory_order_relaxed))
        continue;
    return NULL;
}

static void pin_one_to_each(const cpu_set_t *usable, const pthread_t *threads)
{
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        cpu_set_t one = {0};
        CPU_SET(cpu, &one);
        if (CPU_ISSET(cpu, usable))
            require(pthread_setaffinity_np(*threads++, sizeof one, &one) == 0, "cannot pin a hog");
    }
}

static void measure_busy(int ranks)
{
    cpu_set_t usable;
    require(sched_getaffinity(0, sizeof usable, &usable) == 0, "cannot list the processors");
    atomic_bool stop = false;
    pthread_t *hogs = start_threads(CPU_COUNT(&usable), hog, &stop);
    pin_one_to_each(&usable, hogs);
    pthread_barrier_init(&plain_barrier, NULL, (unsigned)ranks);

    double ours = time_step(ranks, step_allreduce);
    print_ratio("allreduce", ours, "pthread_barrier_wait", time_step(ranks, step_plain_barrier));

    pthread_barrier_destroy(&plain_barrier);
    stop = true;
    join_threads(CPU_COUNT(&usable), hogs);
}

/* Waiting */

static int wait_for_rank_0(convene_comm *comm, void *arg)
{
    (void)arg;
    step_barrier(comm);
    double start = seconds_on(CLOCK_THREAD_CPUTIME_ID), most;
    if (convene_rank(comm) == 0)
        sleep(1);
    step_barrier(comm);
    double used = seconds_on(CLOCK_THREAD_CPUTIME_ID) - start;
    require_ok(convene_allreduce_value(comm, used, &most, CONVENE_MAX));
    if (convene_rank(comm) == 0)
        printf("a rank that waits a second uses at most %.3f%% of a core\n", 100 * most);
    return 0;
}

static void measure_wait(int ranks)
{
    require_ok(convene_run(ranks, wait_for_rank_0, NULL));
}

/* Starting */

static int empty_body(convene_comm *comm, void *arg)
{
    (void)comm, (void)arg;
    return 0;
}

static void *empty_thread(void *arg)
{
    return arg;
}

struct serial_repetition {
    void (*step)(int threads);
    int threads;
};

static void step_run(int ranks)
{
    require_ok(convene_run(ranks, empty_body, NULL));
}

static void step_threads(int threads)
{
    join_threads(threads, start_threads(threads, empty_thread, NULL));
}

static struct timing repeat_serially(void *subject, long calls)
{
    const struct serial_repetition *repetition = subject;
    double start = now();
    for (long i = 0; i < calls; i++)
        repetition->step(repetition->threads);
    double elapsed = now() - start;
    return (struct timing){elapsed, elapsed};
}

static double time_serially(int threads, void (*step)(int threads))
{
    struct serial_repetition repetition = {step, threads};
    return median_microseconds(repeat_serially, &repetition, FIGURE_SECONDS);
}

static void measure_start(int ranks)
{
    double ours = time_serially(ranks, step_run);
    print_ratio("convene_run", ours, "create and join", time_serially(ranks, step_threads));
}

/* Memory */

enum { COMMS = 256, LARGEST_BLOCK = 1 << 16 };

struct footprint {
    double allocated, resident; /* bytes */
};

static struct footprint process_footprint(void)
{
    struct footprint pages;
    FILE *file = fopen("/proc/self/statm", "r");
    require(file && fscanf(file, "%*f %lf %*f %*f %*f %lf", &pages.resident, &pages.allocated) == 2,
            "cannot read /proc/self/statm");
    fclose(file);
    return (struct footprint){pages.allocated * getpagesize(), pages.resident * getpagesize()};
}

/* Collective. The figures are rank 0's. */
static struct footprint footprint(convene_comm *comm)
{
    step_barrier(comm);
    struct footprint bytes = convene_rank(comm) == 0 ? process_footprint() : (struct footprint){0};
    step_barrier(comm);
    return bytes;
}

static void print_growth(convene_comm *comm, const char *state, struct footprint before)
{
    struct footprint after = footprint(comm);
    double shares = (double)COMMS * convene_size(comm);
    if (convene_rank(comm) == 0)
        printf("%s: %.0f bytes allocated, %.0f resident, per rank and communicator\n", state,
               (after.allocated - before.allocated) / shares,
               (after.resident - before.resident) / shares);
}

/* Goes round the ring of slots at each size, so that whatever is made on demand is made. */
static void exercise(convene_comm *comm, unsigned char *buffer)
{
    for (size_t bytes = 8; bytes <= LARGEST_BLOCK; bytes *= 2) {
        for (int round = 0; round < (bytes <= 4096 ? 32 : 1); round++) {
            require_ok(
                convene_bcast(comm, buffer, bytes, CONVENE_BYTE, round % convene_size(comm)));
            require_ok(convene_allreduce(comm, CONVENE_IN_PLACE, buffer, bytes, CONVENE_BYTE,
                                         CONVENE_BOR));
        }
        for (int round = 0; round < 32 && bytes <= 4096; round++) /* all but the root stage it */
            require_ok(convene_reduce(comm, convene_rank(comm) ? buffer : CONVENE_IN_PLACE, buffer,
                                      bytes, CONVENE_BYTE, CONVENE_BOR, 0));
    }
}

static int grow_by_communicators(convene_comm *comm, void *arg)
{
    (void)arg;
    convene_comm *copies[COMMS];
    unsigned char *buffer = allocate(LARGEST_BLOCK, 1);
    exercise(comm, buffer);
    struct footprint before = footprint(comm);
    for (int i = 0; i < COMMS; i++)
        require_ok(convene_dup(comm, &copies[i]));
    print_growth(comm, "idle", before);
    for (int i = 0; i < COMMS; i++)
        exercise(copies[i], buffer);
    print_growth(comm, "busy", before);
    free(buffer);
    return 0;
}

static void measure_memory(int ranks)
{
    require_ok(convene_run(ranks, grow_by_communicators, NULL));
}

/* Growing teams */

static void step_bcast(convene_comm *comm)
{
    double value = convene_rank(comm) == 0;
    require_ok(convene_bcast_value(comm, &value, 0));
    require(value == 1, "a broadcast is wrong");
}

static void step_reduce(convene_comm *comm)
{
    double total;
    require_ok(convene_reduce_value(comm, 1, &total, CONVENE_SUM, 0));
    require(convene_rank(comm) > 0 || total == convene_size(comm), "a sum is wrong");
}

/* No collective can cost less than giving each rank the processor once. */
static void step_yield(convene_comm *comm)
{
    (void)comm;
    sched_yield();
}

static int note_resident_bytes(convene_comm *comm, void *bytes)
{
    step_allreduce(comm);
    double resident = footprint(comm).resident;
    if (convene_rank(comm) == 0)
        *(double *)bytes = resident;
    return 0;
}

/* Microseconds per call and rank, and KiB for each rank beyond the first, with its stack. */
static void measure_scale(int most_ranks)
{
    void (*const steps[])(convene_comm *) = {step_barrier, step_bcast, step_reduce, step_allreduce,
                                             step_yield};
    double alone, together;
    require_ok(convene_run(1, note_resident_bytes, &alone));
    puts("ranks\tbarrier\tbcast\treduce\tallreduce\tyield\tKiB");
    for (int ranks = 16; ranks <= most_ranks; ranks *= 2) {
        printf("%d", ranks);
        require_ok(convene_run(ranks, note_resident_bytes, &together));
        for (size_t i = 0; i < sizeof steps / sizeof *steps; i++)
            printf("\t%.3g", time_step(ranks, steps[i]) / ranks);
        printf("\t%.3g\n", (together - alone) / 1024 / (ranks - 1));
    }
}

/* OpenMP */

#ifdef _OPENMP
static struct timing repeat_openmp_barrier(void *threads, long calls)
{
    double start = now();
#pragma omp parallel num_threads(*(int *)threads)
    for (long i = 0; i < calls; i++) {
#pragma omp barrier
    }
    double elapsed = now() - start;
    return (struct timing){elapsed, elapsed};
}

/* A loop's reduction, with its closing barrier, is how OpenMP gives every thread a sum. */
static struct timing repeat_openmp_reduction(void *subject, long calls)
{
    int threads = *(int *)subject;
    double start = now(), total = 0;
#pragma omp parallel num_threads(threads)
    for (long i = 0; i < calls; i++) {
#pragma omp for schedule(static) reduction(+ : total)
        for (int thread = 0; thread < threads; thread++)
            total += 1;
    }
    double elapsed = now() - start;
    require(total == (double)calls * threads, "a sum is wrong");
    return (struct timing){elapsed, elapsed};
}

/* Ours come first, because OpenMP's idle threads spin for a while. */
static void measure_openmp(int ranks)
{
    double barrier = time_step(ranks, step_barrier), allreduce = time_step(ranks, step_allreduce);
    print_ratio("barrier", barrier, "OpenMP barrier",
                median_microseconds(repeat_openmp_barrier, &ranks, FIGURE_SECONDS));
    print_ratio("allreduce", allreduce, "OpenMP reduction",
                median_microseconds(repeat_openmp_reduction, &ranks, FIGURE_SECONDS));
}
#endif

static const struct figure {
    const char *name;
    void (*measure)(int ranks);
    int default_ranks;
    const char *description;
} figures[] = {
    {"busy", measure_busy, 8, "allreduce against pthread_barrier_wait, beside one hog per core"},
    {"wait", measure_wait, 2, "processor time of a rank that waits a second"},
    {"start", measure_start, 4, "convene_run against creating and joining threads"},
    {"memory", measure_memory, 16, "bytes per rank and communicator, idle and busy"},
    {"scale", measure_scale, 4096, "time and memory per rank, from 16 ranks up"},
    {"explore", measure_explore, 4, "schedules a second, of a test with 20 calls on each rank"},
#ifdef _OPENMP
    {"openmp", measure_openmp, 2, "barrier and allreduce against OpenMP's"},
#endif
    {0},
};

int main(int argc, char **argv)
{
    for (const struct figure *figure = figures; argc > 1 && argc <= 3 && figure->name; figure++) {
        int ranks = argc == 3 ? atoi(argv[2]) : figure->default_ranks;
        if (strcmp(argv[1], figure->name) == 0 && ranks > 0) {
            figure->measure(ranks);
            return 0;
        }
    }
    fputs("Usage: costs FIGURE [RANKS]\n", stderr);
    for (const struct figure *figure = figures; figure->name; figure++)
        fprintf(stderr, "  %-7s %s (%d ranks)\n", figure->name, figure->description,
                figure->default_ranks);
    return 2;
}
