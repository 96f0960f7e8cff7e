/* A thread belongs to the rank that started it, under convene-run and convene_mpi_run() alike. */
#ifndef CONVENE_LAUNCH_THREADS_H
#define CONVENE_LAUNCH_THREADS_H

#include "launch/image/image.h"

extern const struct replacement thread_replacements[];

/* Makes the same replacements in the loaded objects, the OpenMP and C++ runtimes among them.
 * Exporting pthread_create() would not do: a sanitizer would call it from inside its own, and our
 * code would run on threads that the sanitizer has not yet set up. */
void threads_follow(struct objects objects);

#endif
