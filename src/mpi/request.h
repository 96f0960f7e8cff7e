/* Requests. */
#ifndef CONVENE_MPI_REQUEST_H
#define CONVENE_MPI_REQUEST_H

#include "mpi/rank.h"

/* Hands the program a request that is complete already. */
int mpi_request_completed(struct mpi_rank *self, MPI_Request *request);

#endif
