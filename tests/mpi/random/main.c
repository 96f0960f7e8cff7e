/* Runs random programs on whichever MPI it is built with, and prints what another must print. */
#include <inttypes.h>
#include <stdio.h>

#include "program.h"

int main(int argc, char **argv)
{
    bool spares_mpich = argc > 1 && strcmp(argv[1], "--spare-mpich") == 0;
    argc -= spares_mpich, argv += spares_mpich;
    if (argc < 3 || argc > 4) {
        fputs("Usage: random-programs [--spare-mpich] FIRST_SEED PROGRAMS [THREADS]\n", stderr);
        return EXIT_FAILURE;
    }
    struct batch batch = {strtoull(argv[1], NULL, 10), (int)strtol(argv[2], NULL, 10), MOST_STEPS,
                          argv[3] ? (int)strtol(argv[3], NULL, 10) : 1, spares_mpich};
    int wanted = batch.threads > 1 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, provided;
    MPI_Init_thread(NULL, NULL, wanted, &provided);
    EXPECT(provided >= wanted);
    struct outcome outcome = run_batch(batch);
    if (rank_in(WORLD) == 0)
        printf("%d ranks, %" PRIu64 " operations, digest %016" PRIx64 "\n", size_of(WORLD),
               outcome.operations, outcome.digest);
    return MPI_Finalize();
}
