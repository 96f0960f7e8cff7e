/* The death of an MPI rank. */
#ifndef CONVENE_MPI_DEATH_H
#define CONVENE_MPI_DEATH_H

#include "mpi/rank.h"

/* The job's `die`. It goes on to the world's mpi_stop_hook. */
_Noreturn void mpi_rank_die(struct rank *core);

/* For any other thread of a rank that has died. The thread is outside its rank. */
_Noreturn void mpi_thread_stop(struct mpi_rank *self);

/* For a rank's thread, before the program runs on it. */
void mpi_rank_die_if_fated(struct mpi_rank *self);

/* Kills the calling thread's rank, in the name of `call`. */
_Noreturn void mpi_thread_die(struct call call);

/* Writes "rank 1 was killed at its call 3, MPI_Bcast at ring.c:12", on the thread that died. */
void mpi_death_describe(const struct mpi_rank *self, char *text, size_t size);

#endif
