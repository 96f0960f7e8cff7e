/* Times calls as an application meets them. The send buffer is rewritten before each call, so that
 * data moves between caches, and the root rotates, so that calls do not queue behind one sender.
 * Small blocks are timed back to back. Large ones are timed singly, after a barrier, which leaves
 * the rewrite out. The slowest rank counts, and the last result is checked. */
#include "driver.h"

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "measure.h"

typedef double unaligned_double __attribute__((aligned(1)));

enum { BACK_TO_BACK_BYTES = 4096, MAX_SIZES = 64 };

static const char usage[] =
    "Arguments: [--read] [--unaligned] OPERATION,...|all BYTES,... [SECONDS_PER_CELL]\n"
    "Prints the operation, the ranks, the bytes in a block and the microseconds per call.\n"
    "  --read       also read each result, as part of the time\n"
    "  --unaligned  put the buffers at odd addresses\n"
#define OPERATION_WORD(enumerator, name, sent, received) " " name
    "Operations:" FOR_EACH_OPERATION(OPERATION_WORD) "\n";

/* Who has how many blocks in a buffer. */
enum blocks { NONE, ONE, ALL, ROOT_ONE, ROOT_ALL, OTHERS_ONE };

#define OPERATION_SHAPE(enumerator, name, sent, received) {name, sent, received},
static const struct shape {
    const char *name;
    enum blocks sent, received;
} shapes[] = {FOR_EACH_OPERATION(OPERATION_SHAPE)};
enum { OPERATIONS = sizeof shapes / sizeof *shapes };

struct options {
    bool chosen[OPERATIONS];
    long sizes[MAX_SIZES];
    int size_count;
    double seconds;
    bool read, unaligned;
};

/* One operation at one size. */
struct cell {
    const struct world *world;
    struct call call;
    bool read;
    int round;
    volatile double read_sum;
};

static double *allocate_doubles(size_t count)
{
    double *doubles = calloc(count + 1, sizeof *doubles);
    if (!doubles)
        give_up("out of memory");
    return doubles;
}

static int length_of(const struct cell *cell, enum blocks blocks)
{
    bool is_root = cell->world->rank == cell->call.root;
    if (blocks == NONE ||
        (is_root ? blocks == OTHERS_ONE : blocks == ROOT_ONE || blocks == ROOT_ALL))
        return 0;
    return cell->call.count * (blocks == ALL || blocks == ROOT_ALL ? cell->world->ranks : 1);
}

static double sent_by(const struct cell *cell, int rank, int index)
{
    return (double)(cell->round % 1024 + rank) + index;
}

static double sum_below(const struct cell *cell, int end, int index)
{
    return end * (sent_by(cell, 0, index) + sent_by(cell, end - 1, index)) / 2;
}

static double expected(const struct cell *cell, int index)
{
    const struct call *call = &cell->call;
    int rank = cell->world->rank, ranks = cell->world->ranks;
    int own = rank * call->count, block = index / call->count, within = index % call->count;
    switch (call->operation) {
    case BCAST:
        return sent_by(cell, call->root, index);
    case SCATTER:
        return sent_by(cell, call->root, own + index);
    case GATHER:
    case ALLGATHER:
        return sent_by(cell, block, within);
    case ALLTOALL:
    case ALLTOALLV:
        return sent_by(cell, block, own + within);
    case SCAN:
        return sum_below(cell, rank + 1, index);
    case REDUCE_SCATTER:
        return sum_below(cell, ranks, own + index);
    case PINGPONG:
    case HALO:
        return sent_by(cell, call->from, index);
    default:
        return sum_below(cell, ranks, index);
    }
}

static void check_result(const struct cell *cell)
{
    int length = length_of(cell, shapes[cell->call.operation].received);
    for (int i = 0; i < length; i++)
        if (((const unaligned_double *)cell->call.recv)[i] != expected(cell, i))
            give_up("a result is wrong");
}

static void begin_round(struct cell *cell)
{
    cell->call.root = ++cell->round % cell->world->ranks;
    int length = length_of(cell, shapes[cell->call.operation].sent);
    double first = sent_by(cell, cell->world->rank, 0);
    unaligned_double *send = cell->call.send;
#pragma omp simd
    for (int i = 0; i < length; i++)
        send[i] = first + i;
}

/* One element of each cache line is enough to bring the whole result to this core. */
static void read_result(struct cell *cell)
{
    int length = length_of(cell, shapes[cell->call.operation].received);
    double sum = 0;
    for (int i = 0; i < length; i += 8)
        sum += ((const unaligned_double *)cell->call.recv)[i];
    cell->read_sum = sum;
}

static void make_call(struct cell *cell)
{
    perform(cell->world, &cell->call);
    if (cell->read)
        read_result(cell);
}

static void line_up(const struct world *world)
{
    static const struct call barrier = {.operation = BARRIER};
    perform(world, &barrier);
}

static double slowest_since(const struct world *world, double start)
{
    double elapsed = now() - start;
    line_up(world);
    keep_largest(world, &elapsed, 1);
    return elapsed;
}

static struct timing time_back_to_back(void *subject, long calls)
{
    struct cell *cell = subject;
    line_up(cell->world);
    double start = now();
    for (long i = 0; i < calls; i++) {
        begin_round(cell);
        make_call(cell);
    }
    double elapsed = slowest_since(cell->world, start);
    return (struct timing){elapsed, elapsed};
}

static struct timing time_singly(void *subject, long calls)
{
    struct cell *cell = subject;
    double *times = allocate_doubles((size_t)calls);
    line_up(cell->world);
    double start = now();
    for (long i = 0; i < calls; i++) {
        begin_round(cell);
        line_up(cell->world);
        double before = now();
        make_call(cell);
        times[i] = now() - before;
    }
    struct timing timing = {.elapsed = slowest_since(cell->world, start)};
    keep_largest(cell->world, times, (int)calls);
    for (long i = 0; i < calls; i++)
        timing.measured += times[i];
    free(times);
    return timing;
}

/* A halo goes round a ring. A ping-pong pairs ranks off, and an odd one out plays with itself. */
static void choose_partners(const struct world *world, struct call *call)
{
    int rank = world->rank, ranks = world->ranks;
    if (call->operation == PINGPONG) {
        call->from = call->to = (rank ^ 1) < ranks ? rank ^ 1 : rank;
        if (call->to == rank)
            call->count = 0;
    } else {
        call->from = (rank + ranks - 1) % ranks;
        call->to = (rank + 1) % ranks;
    }
}

static void run_cell(const struct world *world, const struct options *options,
                     enum operation operation, long bytes)
{
    size_t count = ((size_t)bytes + sizeof(double) - 1) / sizeof(double);
    size_t capacity = count * (size_t)world->ranks;
    if (capacity > INT_MAX)
        give_up("the blocks together hold more than INT_MAX doubles");
    struct cell cell = {
        world, {.operation = operation, .count = (int)count}, .read = options->read};
    double *send = allocate_doubles(capacity), *recv = allocate_doubles(capacity);
    cell.call.send = (char *)send + (options->unaligned ? 1 : 0);
    cell.call.recv = (char *)recv + (options->unaligned ? 3 : 0);
    choose_partners(world, &cell.call);
    prepare_blocks(world, (int)count);

    batch_function *batch = bytes <= BACK_TO_BACK_BYTES ? time_back_to_back : time_singly;
    double microseconds = median_microseconds(batch, &cell, options->seconds);
    check_result(&cell);
    if (world->rank == 0) {
        printf("%s\t%d\t%ld\t%.4g\n", shapes[operation].name, world->ranks, bytes, microseconds);
        fflush(stdout);
    }
    free(send);
    free(recv);
}

static bool is_word(const char *text, size_t length, const char *word)
{
    return strlen(word) == length && memcmp(text, word, length) == 0;
}

static bool parse_operations(const char *list, struct options *options)
{
    do {
        size_t length = strcspn(list, ",");
        bool known = false;
        for (int i = 0; i < OPERATIONS; i++)
            if (is_word(list, length, shapes[i].name) || is_word(list, length, "all"))
                known = options->chosen[i] = true;
        if (!known)
            return false;
        list += length;
    } while (*list++);
    return true;
}

static bool parse_sizes(const char *list, struct options *options)
{
    char *end;
    do {
        long bytes = strtol(list, &end, 10);
        if (bytes < 1 || options->size_count == MAX_SIZES)
            return false;
        options->sizes[options->size_count++] = bytes;
        list = end + 1;
    } while (*end == ',');
    return *end == '\0';
}

static bool parse_options(int argc, char **argv, struct options *options)
{
    *options = (struct options){0};
    for (; argc > 1 && argv[1][0] == '-'; argc--, argv++) {
        if (strcmp(argv[1], "--read") == 0)
            options->read = true;
        else if (strcmp(argv[1], "--unaligned") == 0)
            options->unaligned = true;
        else
            return false;
    }
    options->seconds = argc == 4 ? strtod(argv[3], NULL) : 0.05;
    return (argc == 3 || argc == 4) && options->seconds > 0 && parse_operations(argv[1], options) &&
           parse_sizes(argv[2], options);
}

int drive(const struct world *world, int argc, char **argv)
{
    struct options options;
    if (!parse_options(argc, argv, &options)) {
        if (world->rank == 0)
            fputs(usage, stderr);
        return 2;
    }
    if (options.chosen[BARRIER])
        run_cell(world, &options, BARRIER, 0);
    for (int operation = BARRIER + 1; operation < OPERATIONS; operation++)
        for (int i = 0; options.chosen[operation] && i < options.size_count; i++)
            run_cell(world, &options, (enum operation)operation, options.sizes[i]);
    return 0;
}
