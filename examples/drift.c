/* A ring of cells with a hot spot that drifts round it. Hot cells take ten times the work, so any
 * fixed placement overloads one rank. The ring is run twice, without and with rebalancing, and must
 * end in the same state.
 *
 *     cc drift.c $(pkg-config --cflags --libs convene-balance) */
#include <convene/balance.h>

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { RANKS = 4, TEAM_SIZE = 2, CELLS = 128, PHASES = 4, STEPS = 4 };
enum { HOT_CELLS = 24, DRIFT = 29, COLD_WORK = 3000, HOT_WORK = 30000 };

#define TRY(call)                                                   \
    do {                                                            \
        if ((call) != CONVENE_OK) {                                 \
            (void)fprintf(stderr, "%s\n", convene_error_message()); \
            exit(EXIT_FAILURE);                                     \
        }                                                           \
    } while (0)

/* A cell is one number on the heap. */

static size_t cell_size(uint64_t id, const void *cell, void *context)
{
    (void)id, (void)cell, (void)context;
    return sizeof(uint64_t);
}

static int pack_cell(uint64_t id, const void *cell, void *buffer, size_t size, void *context)
{
    (void)id, (void)context;
    memcpy(buffer, cell, size);
    return 0;
}

static int unpack_cell(uint64_t id, const void *buffer, size_t size, void **cell, void *context)
{
    (void)id, (void)context;
    *cell = malloc(size);
    if (!*cell)
        return CONVENE_ERR_NO_MEMORY;
    memcpy(*cell, buffer, size);
    return 0;
}

static void destroy_cell(uint64_t id, void *cell, void *context)
{
    (void)id, (void)context;
    free(cell);
}

struct ring {
    convene_comm *comm;
    convene_balancer *cells;
    int next_rank[CELLS]; /* for each of this rank's cells, where the next one is */
};

static void add_cells(struct ring *ring)
{
    uint64_t first = (uint64_t)convene_rank(ring->comm) * CELLS / RANKS;
    for (uint64_t id = first; id < first + CELLS / RANKS; id++) {
        uint64_t *cell = malloc(sizeof *cell);
        if (cell)
            *cell = id;
        TRY(convene_balancer_add(ring->cells, id, cell));
    }
}

static void find_neighbours(struct ring *ring)
{
    uint64_t next[CELLS], id;
    size_t count = 0;
    while (convene_balancer_at(ring->cells, count, &id))
        next[count++] = (id + 1) % CELLS;
    TRY(convene_balancer_locate(ring->cells, next, count, ring->next_rank));
}

/* CPU time, which does not count the time that other ranks have this one's core. */
static double thread_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static double update(uint64_t *cell, uint64_t id, uint64_t inflow, unsigned phase)
{
    double start = thread_seconds();
    bool hot = (id + CELLS - phase * DRIFT % CELLS) % CELLS < HOT_CELLS;
    uint64_t state = *cell + inflow;
    for (int i = 0; i < (hot ? HOT_WORK : COLD_WORK); i++)
        state = (state ^ (state >> 31)) * 0x9e3779b97f4a7c15 + 1;
    *cell = state;
    return thread_seconds() - start;
}

/* Each cell passes its state to the next, and works. Returns this rank's time. */
static double step(struct ring *ring, unsigned phase)
{
    uint64_t id, inflow, *cell;
    for (size_t i = 0; (cell = convene_balancer_at(ring->cells, i, &id)); i++) {
        uint64_t next = (id + 1) % CELLS;
        TRY(convene_send(ring->comm, cell, 1, CONVENE_UINT64, ring->next_rank[i], (int)next));
        TRY(convene_balancer_record_traffic(ring->cells, id, next, sizeof *cell));
    }
    double total = 0;
    for (size_t i = 0; (cell = convene_balancer_at(ring->cells, i, &id)); i++) {
        TRY(convene_recv(ring->comm, &inflow, 1, CONVENE_UINT64, CONVENE_ANY_SOURCE, (int)id,
                         NULL));
        double seconds = update(cell, id, inflow, phase);
        TRY(convene_balancer_record_time(ring->cells, id, seconds));
        total += seconds;
    }
    return total;
}

/* Runs some steps, and returns how far the busiest rank's time lay above the mean. */
static double run_steps(struct ring *ring, unsigned phase)
{
    find_neighbours(ring);
    double own = 0, most, total;
    for (int i = 0; i < STEPS; i++)
        own += step(ring, phase);
    TRY(convene_allreduce_value(ring->comm, own, &most, CONVENE_MAX));
    TRY(convene_allreduce_value(ring->comm, own, &total, CONVENE_SUM));
    return most * RANKS / total - 1;
}

static void run_phase(struct ring *ring, unsigned phase, bool rebalance)
{
    convene_balance_report report;
    /* The times of the last phase say nothing about this one. */
    TRY(convene_balancer_clear_records(ring->cells));
    double before = run_steps(ring, phase);
    if (rebalance)
        TRY(convene_balancer_rebalance(
            ring->cells, &(convene_balance_options){.team_size = TEAM_SIZE}, &report));
    double after = run_steps(ring, phase);
    if (rebalance && convene_rank(ring->comm) == 0)
        printf("phase %u: measured imbalance %5.1f%% before and %4.1f%% after moving %zu cells\n",
               phase, 100 * before, 100 * after, report.moved);
}

struct run {
    bool rebalance;
    uint64_t checksum;
};

static int run_ring(convene_comm *comm, void *arg)
{
    static const convene_packer packer = {cell_size, pack_cell, unpack_cell, destroy_cell, NULL};
    struct run *run = arg;
    struct ring ring = {.comm = comm};
    TRY(convene_balancer_create(comm, &packer, &ring.cells));
    add_cells(&ring);
    for (unsigned phase = 0; phase < PHASES; phase++)
        run_phase(&ring, phase, run->rebalance);

    uint64_t sum = 0, id, *cell;
    for (size_t i = 0; (cell = convene_balancer_at(ring.cells, i, &id)); i++)
        sum += *cell * (2 * id + 1);
    convene_balancer_free(ring.cells);
    return convene_reduce_value(comm, sum, &run->checksum, CONVENE_SUM, 0);
}

int main(void)
{
    struct run fixed = {.rebalance = false}, balanced = {.rebalance = true};
    TRY(convene_run(RANKS, run_ring, &fixed));
    TRY(convene_run(RANKS, run_ring, &balanced));
    printf("checksum %016" PRIx64 " without rebalancing\n", fixed.checksum);
    printf("checksum %016" PRIx64 " with it\n", balanced.checksum);
    return fixed.checksum == balanced.checksum ? EXIT_SUCCESS : EXIT_FAILURE;
}
