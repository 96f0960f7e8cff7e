/* Random valid MPI programs that check themselves. They use standard MPI alone.
 *
 * Every rank draws the same list of steps from the seed, so it knows what every other will send,
 * and works out serially what each of its buffers must come to hold. No call waits for a later
 * step, so no program can deadlock, however little is buffered. */
#ifndef CONVENE_TESTS_RANDOM_PROGRAM_H
#define CONVENE_TESTS_RANDOM_PROGRAM_H

#include "../standard/case.h"

enum { MOST_RANKS = 64, MOST_STEPS = 2000 };

/* Programs with the seeds from `first_seed` on, which `threads` threads of each rank share out. */
struct batch {
    uint64_t first_seed;
    int programs, steps, threads;
    bool spares_mpich; /* leaves out the few valid things that MPICH 5.0 gets wrong */
};

/* Summed over the ranks. Neither depends on the MPI, on timing or on the number of threads. */
struct outcome {
    uint64_t operations; /* sends, receives, collectives and one-sided calls */
    uint64_t digest;     /* of every buffer, as each operation left it */
};

/* Collective over MPI_COMM_WORLD. A wrong result ends the job, naming the seed and the step. */
struct outcome run_batch(struct batch batch);

#endif
