/* The external32 representation: big-endian, with fixed sizes and no padding. */
#ifndef CONVENE_MPI_DATATYPE_EXTERNAL_H
#define CONVENE_MPI_DATATYPE_EXTERNAL_H

#include "mpi/datatype/datatype.h"

enum packing { PACKING, UNPACKING };

/* Converts all of `data`, whose layout is a datatype's, to or from `packed`. Fails if an integer
 * does not fit in its new size. */
int external_convert(struct view data, char *packed, enum packing direction);

#endif
