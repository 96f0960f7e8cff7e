/* What an MPI_Status holds beyond its public fields. */
#ifndef CONVENE_MPI_STATUS_H
#define CONVENE_MPI_STATUS_H

#include <mpi.h>

#include <stdbool.h>
#include <string.h>

/* Indexes into MPI_internal. The count of bytes takes two. */
enum { STATUS_BYTES = 0, STATUS_CANCELLED = 2 };

static inline size_t status_bytes(const MPI_Status *status)
{
    size_t bytes;
    memcpy(&bytes, &status->MPI_internal[STATUS_BYTES], sizeof bytes);
    return bytes;
}

static inline void status_set_bytes(MPI_Status *status, size_t bytes)
{
    memcpy(&status->MPI_internal[STATUS_BYTES], &bytes, sizeof bytes);
}

/* `status` may be MPI_STATUS_IGNORE, here and below. */
static inline void status_set_cancelled(MPI_Status *status, bool is_cancelled)
{
    if (status != MPI_STATUS_IGNORE)
        status->MPI_internal[STATUS_CANCELLED] = is_cancelled;
}

/* Leaves MPI_ERROR alone, as the standard asks. */
static inline void status_fill(MPI_Status *status, int source, int tag, size_t bytes)
{
    if (status == MPI_STATUS_IGNORE)
        return;
    status->MPI_SOURCE = source;
    status->MPI_TAG = tag;
    status_set_bytes(status, bytes);
    status_set_cancelled(status, false);
}

#endif
