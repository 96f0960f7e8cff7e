/* The error codes that a rank's program has added, and the sentences behind recent errors. */
#ifndef CONVENE_MPI_ERROR_CODES_H
#define CONVENE_MPI_ERROR_CODES_H

#include "mpi/rank.h"

/* Keeps the thread's message for MPI_Error_string, until the next error of the same class. */
void error_codes_remember(struct mpi_rank *self, const char *function, int error);

/* Sets the thread's message for a code that the program raises itself. */
void error_codes_explain_raised(struct mpi_rank *self, int code);

/* The attribute MPI_LASTUSEDCODE, which follows later additions. NULL without memory. */
const int *error_codes_last_used(struct mpi_rank *self);

void error_codes_free(struct error_codes *codes);

#endif
