/* Errors inside the MPI library: an MPI class, with the thread's message to explain it.
 *
 * A function fails with `return fail(MPI_ERR_COUNT, "...")`. The sentence names the argument and
 * its value; the function's name and the rank are added when the error is raised. */
#ifndef CONVENE_MPI_ERROR_H
#define CONVENE_MPI_ERROR_H

#include <mpi.h>

#include "os/error.h"

/* Passes a failure on to the caller. For use only where there is nothing to undo. */
#define TRY(call)             \
    do {                      \
        int tried_ = (call);  \
        if (unlikely(tried_)) \
            return tried_;    \
    } while (0)

/* Tells compilers and analysers that `error` is not MPI_SUCCESS. */
static inline int known_failure(int error)
{
    if (error == MPI_SUCCESS)
        __builtin_unreachable();
    return error;
}

COLD int mpi_class_of_core_error(int code);

/* The MPI class for what an engine returned. */
static inline int from_core(int code)
{
    return likely(code == CONVENE_OK) ? MPI_SUCCESS : known_failure(mpi_class_of_core_error(code));
}

#define fail_no_memory() fail(MPI_ERR_NO_MEM, "there is no memory left")

/* Checks that a pointer argument is not NULL. */
#define need(pointer) (likely(pointer) ? MPI_SUCCESS : fail(MPI_ERR_ARG, #pointer " is NULL"))

/* Stores a result where the program asked for it, unless that is NULL. */
#define give(place, value) \
    (likely(place) ? (*(place) = (value), MPI_SUCCESS) : fail(MPI_ERR_ARG, #place " is NULL"))

/* Checks an array argument and its length. An empty one may be NULL. */
#define need_array(array, length)                                            \
    (likely((length) == 0 || ((length) > 0 && (array))) ? MPI_SUCCESS        \
     : (length) < 0 ? fail(MPI_ERR_ARG, #length " is negative (%d)", length) \
                    : fail(MPI_ERR_ARG, #array " is NULL"))

/* Checks that a number is not negative. */
#define not_negative(error, number)      \
    (likely((number) >= 0) ? MPI_SUCCESS \
                           : fail(error, #number " is negative (%lld)", (long long)(number)))

/* Checks that a number lies from 0 to `end` - 1. */
#define below(error, number, end)                 \
    (likely((unsigned)(number) < (unsigned)(end)) \
         ? MPI_SUCCESS                            \
         : fail(error, #number " is %d, but must be at least 0 and below %d", number, end))

/* "MPI_ERR_COUNT", or NULL if `code` is not a predefined class. */
const char *mpi_error_name(int code);

#endif
