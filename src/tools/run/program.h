/* What can be told about a program from its file. */
#ifndef CONVENE_TOOLS_RUN_PROGRAM_H
#define CONVENE_TOOLS_RUN_PROGRAM_H

#include <limits.h>
#include <stdbool.h>

struct program {
    char path[PATH_MAX];
    bool uses_standard_abi;   /* it is linked to libmpi_abi, directly */
    bool may_use_mpi;         /* it needs more than the C library */
    bool fixes_search_path;   /* it has an RPATH, which LD_LIBRARY_PATH cannot override */
    char other_mpi[NAME_MAX]; /* the library of another MPI, if it is linked to one */
    char sanitizer[NAME_MAX]; /* a runtime that insists on being loaded first */
};

/* Looks in PATH and then, as mpirun does, in the working directory. False if it is in neither. */
bool program_find(const char *name, struct program *program);

#endif
