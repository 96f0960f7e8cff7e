/* Which of the loaded objects each rank gets a copy of, and which the ranks share. */
#ifndef CONVENE_LAUNCH_IMAGE_SHARING_H
#define CONVENE_LAUNCH_IMAGE_SHARING_H

#include "launch/image/relocation.h"

/* Sets `is_private` on the executable, on the libraries named in `chosen`, and on each library
 * that uses MPI or is tied to a private object. Both lists are separated by colons, or NULL;
 * `excepted` names libraries to share in any case. */
void sharing_decide(struct objects objects, const char *chosen, const char *excepted);

/* The library from which a copy relocation takes its variable, and the variable's offset there. */
struct object *sharing_copy_source(struct objects objects, const char *name, size_t *offset);

/* Around the ranks' run: warns of a project's library whose state they turned out to share. */
void sharing_watch(struct objects objects, const char *excepted);
void sharing_warn(void);

/* Warns, once, if the library from dlopen() uses MPI. It came too late to be copied. */
void sharing_warn_of_plugin(void *handle);

#endif
