/* How a job ends, and with what status: that of its first failure. */
#ifndef CONVENE_LAUNCH_ENDING_H
#define CONVENE_LAUNCH_ENDING_H

#include <unistd.h>

#include "mpi/world.h"

void ending_expect(int ranks);

/* Returns unless this ends the job. Without `will_return`, the rank's main thread runs on. */
void ending_rank_exited(struct mpi_rank *rank, int status, bool will_return);

/* Counts a rank that has exited or died. Without `will_return`, the last one ends the process. */
void ending_count_rank(struct job *job, bool will_return);

/* A fatal MPI error or MPI_Abort. */
mpi_end_hook ending_abort;

/* If the job has one. A trace that cannot be written fails the job. */
void ending_write_trace(struct job *job);

/* Once every rank has exited: writes what is left, and ends the process. */
_Noreturn void ending_finish(void);

/* For a thread that has nothing more to do, but cannot return. */
static inline _Noreturn void wait_for_the_end(void)
{
    for (;;)
        pause();
}

#endif
