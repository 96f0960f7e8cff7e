/* Where programs look for an MPI's extensions. convene declares its own in <mpi.h>. */
#include "mpi.h"
