/* Maps an object's file once more, so that all its copies share their read-only pages.
 *
 * dlopen() cannot do that: it gives back the copy that it already has. Yet unwinders, debuggers and
 * sanitizers know only what the loader knows. So the loader is given a placeholder, an empty
 * library of the same extent, and the file is then mapped over it. */
#ifndef CONVENE_LAUNCH_IMAGE_MAPPING_H
#define CONVENE_LAUNCH_IMAGE_MAPPING_H

#include "launch/image/object.h"

/* Gives the base of a new copy, as it is in the file: not yet relocated. */
uintptr_t mapping_create(const struct object *object);

/* How many of the kernel's mappings that takes, at the least. */
int mapping_count(const struct object *object);

/* Makes read-only what only relocation may write. */
void mapping_seal(const struct object *object, uintptr_t base);

/* Has a debugger read the loader's list again, now that the copies are in place. */
void mapping_announce(const struct object *executable);

#endif
