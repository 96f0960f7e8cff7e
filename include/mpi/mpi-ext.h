/* Where programs look for an MPI's extensions. convene declares its own in <mpi.h>. */
#ifndef CONVENE_MPI_EXT_H
#define CONVENE_MPI_EXT_H

#include "mpi.h"

/* What programs written for Open MPI test before they use chapters/faults.h. */
#define OMPI_HAVE_MPI_EXT_FTMPI 1
#define OMPI_HAVE_MPIX_COMM_ACK_FAILED 1
#define OMPI_HAVE_MPIX_COMM_GET_FAILED 1
#define OMPI_HAVE_MPIX_COMM_ISHRINK 1

#endif
