/* MPI jobs inside one process, for unit tests. */
#ifndef CONVENE_CONVENE_MPI_H
#define CONVENE_CONVENE_MPI_H

#include "../mpi.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Runs `body` on `ranks` new threads that form a fresh MPI_COMM_WORLD, and waits for them. It may
 * be called any number of times, and from several threads at once. The ranks share the program's
 * globals. MPI is initialised before `body` and finalised after it, which frees every handle; a
 * body may also call MPI_Init or MPI_Init_thread, and MPI_Finalize, itself.
 *
 * Returns 0, or the first failure: a body's value, the code given to MPI_Abort, or the class of a
 * fatal error, which is explained on stderr. A failure ends the job and not the process. */
int convene_mpi_run(int ranks, int (*body)(void *arg), void *arg);

/* The same with the options of <convene.h>. NULL takes them from the environment, as
 * convene_mpi_run() does. */
struct convene_options;
int convene_mpi_run_with(int ranks, const struct convene_options *options, int (*body)(void *arg),
                         void *arg);

/* The calling rank dies, here or under convene-run. That does not by itself fail the job. */
void convene_mpi_die(void) __attribute__((noreturn));

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
