#include <pthread.h>

#include "step.h"

static void start_step(struct program *program, int number)
{
    program->step = number;
    program->key = mix(program->seed, number);
    program->shared = mix(program->key, -1);
    program->personal = mix(program->key, -2 - program->id);
}

static void take_step(struct program *program)
{
    static step *const on_communicator[] = {
        exchange, exchange,      exchange,      exchange,          reduce, reduce, reduce,
        shift,    send_in_order, send_in_order, send_out_of_order, race,   cancel};
    enum { COLLECTIVES = 7, STEPS = sizeof on_communicator / sizeof *on_communicator };
    int percentile = agree_on(program, 100);
    const struct communicator *comm = &program->communicators[agree_on(program, COMMUNICATORS)];
    int first = program->spares_mpich && comm->is_inter ? COLLECTIVES : 0; /* where some hang */
    if (percentile < 3)
        replace_communicator(program);
    else if (percentile < 6)
        replace_shape(program);
    else if (percentile < 10)
        count_remotely(program);
    else if (comm->handle != MPI_COMM_NULL)
        on_communicator[first + agree_on(program, STEPS - first)](program, comm);
    if (choose(program, 4) == 0)
        complete_some(program);
}

static void make_communicators(struct program *program, MPI_Comm world)
{
    struct communicator whole = {.rank = program->id, .own.size = size_of(world)};
    for (int id = 0; id < whole.own.size; id++)
        whole.own.ids[id] = id;
    whole.peers = whole.own;
    for (int i = 0; i < COMMUNICATORS; i++) {
        MPI_Comm_dup(world, &whole.handle);
        program->communicators[i] = whole;
    }
}

static void run_program(MPI_Comm world, uint64_t seed, struct batch batch, struct outcome *outcome)
{
    struct program *program = allocate(1, sizeof *program);
    program->seed = seed;
    program->spares_mpich = batch.spares_mpich;
    program->id = rank_in(world);
    program->outcome = *outcome;
    for (int i = 0; i < MOST_PENDING; i++)
        program->requests[i] = MPI_REQUEST_NULL;
    start_step(program, 0);
    make_communicators(program, world);
    make_shapes(program);
    make_composition(program);
    open_counters(program);
    for (int number = 1; number <= batch.steps; number++) {
        start_step(program, number);
        make_room(program);
        take_step(program);
    }
    complete_all(program);
    close_counters(program);
    MPI_Op_free(&program->composition);
    free_shapes(program);
    for (int i = 0; i < COMMUNICATORS; i++)
        if (program->communicators[i].handle != MPI_COMM_NULL)
            MPI_Comm_free(&program->communicators[i].handle);
    *outcome = program->outcome;
    free(program);
}

struct share {
    struct batch batch;
    int index;
    MPI_Comm world;
    pthread_t thread;
    struct outcome outcome;
};

static void *run_share(void *arg)
{
    struct share *share = arg;
    struct batch batch = share->batch;
    for (int i = share->index; i < batch.programs; i += batch.threads)
        run_program(share->world, batch.first_seed + (uint64_t)i, batch, &share->outcome);
    return NULL;
}

struct outcome run_batch(struct batch batch)
{
    EXPECT(size_of(WORLD) <= MOST_RANKS && batch.steps <= MOST_STEPS && batch.threads > 0);
    MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
    struct share *shares = allocate((size_t)batch.threads, sizeof *shares);
    for (int i = 0; i < batch.threads; i++) {
        shares[i] = (struct share){.batch = batch, .index = i};
        MPI_Comm_dup(WORLD, &shares[i].world);
    }
    for (int i = 1; i < batch.threads; i++)
        EXPECT(pthread_create(&shares[i].thread, NULL, run_share, &shares[i]) == 0);
    run_share(&shares[0]);
    uint64_t sums[2] = {0};
    for (int i = 0; i < batch.threads; i++) {
        if (i > 0)
            pthread_join(shares[i].thread, NULL);
        sums[0] += shares[i].outcome.operations;
        sums[1] += shares[i].outcome.digest;
        MPI_Comm_free(&shares[i].world);
    }
    free(shares);
    MPI_Buffer_detach(&(void *){NULL}, &(int){0});
    MPI_Allreduce(MPI_IN_PLACE, sums, 2, MPI_UINT64_T, MPI_SUM, WORLD);
    return (struct outcome){sums[0], sums[1]};
}
