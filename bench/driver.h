/* The benchmark of collectives and messages. driver.c times and checks them; native.c or mpi.c
 * makes the calls. */
#ifndef CONVENE_BENCH_DRIVER_H
#define CONVENE_BENCH_DRIVER_H

/* X(enumerator, name, blocks sent, blocks received) */
#define FOR_EACH_OPERATION(X)                     \
    X(BARRIER, "barrier", NONE, NONE)             \
    X(BCAST, "bcast", ROOT_ONE, OTHERS_ONE)       \
    X(GATHER, "gather", ONE, ROOT_ALL)            \
    X(SCATTER, "scatter", ROOT_ALL, ONE)          \
    X(ALLGATHER, "allgather", ONE, ALL)           \
    X(ALLTOALL, "alltoall", ALL, ALL)             \
    X(REDUCE, "reduce", ONE, ROOT_ONE)            \
    X(ALLREDUCE, "allreduce", ONE, ONE)           \
    X(SCAN, "scan", ONE, ONE)                     \
    X(REDUCE_SCATTER, "reduce_scatter", ALL, ONE) \
    X(ALLTOALLV, "alltoallv", ALL, ALL)           \
    X(IALLREDUCE, "iallreduce", ONE, ONE)         \
    X(PINGPONG, "pingpong", ONE, ONE)             \
    X(HALO, "halo", ONE, ONE)

#define OPERATION_ENUMERATOR(enumerator, name, sent, received) enumerator,
enum operation { FOR_EACH_OPERATION(OPERATION_ENUMERATOR) };

/* One rank's place among the others. */
struct world {
    int rank, ranks;
    struct link *link; /* the interface's own */
};

/* One call on doubles. Reductions add. */
struct call {
    enum operation operation;
    int count; /* in one block */
    int root;
    int from, to; /* for messages */
    void *send, *recv;
};

/* Runs the benchmark that the command line asks for on one rank, and returns its exit status. */
int drive(const struct world *world, int argc, char **argv);

/* Each interface defines these. They end the program if a call fails. */
void prepare_blocks(const struct world *world, int count);
void perform(const struct world *world, const struct call *call);
void keep_largest(const struct world *world, double *values, int count);
_Noreturn void give_up(const char *reason);

#endif
