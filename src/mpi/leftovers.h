/* What MPI_Finalize says of requests never completed and, in a strict job, handles never freed. */
#ifndef CONVENE_MPI_LEFTOVERS_H
#define CONVENE_MPI_LEFTOVERS_H

#include "mpi/rank.h"

/* Before the rank leaves. */
void mpi_leftovers_note(struct mpi_rank *self);

/* Once all have left. It ends a strict job, and only warns another: every MPI lets this pass. */
void mpi_leftovers_report(struct mpi_rank *self);

#endif
