/* The environment variables in which convene-run passes its options to the library. */
#ifndef CONVENE_LAUNCH_VARIABLES_H
#define CONVENE_LAUNCH_VARIABLES_H

#define VARIABLE_RANKS "CONVENE_RANKS"
#define VARIABLE_BIND_TO "CONVENE_BIND_TO"
#define VARIABLE_TAG_OUTPUT "CONVENE_TAG_OUTPUT"
#define VARIABLE_GROUP_OUTPUT "CONVENE_GROUP_OUTPUT"
#define VARIABLE_WITH_FT "CONVENE_WITH_FT"
#define VARIABLE_PRIVATE "CONVENE_PRIVATE" /* libraries, separated by colons */
#define VARIABLE_SHARED "CONVENE_SHARED"   /* likewise */

#define MPI_LIBRARY "libmpi_abi.so.1"

#endif
