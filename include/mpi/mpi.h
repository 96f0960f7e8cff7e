/* convene's MPI: the C bindings of MPI 5.0 with the standard ABI, for ranks that are threads. */
#ifndef CONVENE_MPI_H
#define CONVENE_MPI_H

/* Keeps the declarations clear of a program's own warnings, down to -std=c89 -pedantic. */
#pragma GCC system_header

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

#include "chapters/constants.h"
#include "chapters/declare.h"
#include "chapters/handles.h"

#include "chapters/absent.h"
#include "chapters/attributes.h"
#include "chapters/collectives.h"
#include "chapters/communicators.h"
#include "chapters/datatypes.h"
#include "chapters/environment.h"
#include "chapters/faults.h"
#include "chapters/messages.h"
#include "chapters/topologies.h"
#include "chapters/type-tags.h"
#include "chapters/windows.h"

#include "chapters/legacy.h"

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#include "convene/mpi.h"

#endif
