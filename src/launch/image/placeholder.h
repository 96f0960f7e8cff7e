/* An empty library that reserves, with the dynamic loader, the room for a copy of an object. */
#ifndef CONVENE_LAUNCH_IMAGE_PLACEHOLDER_H
#define CONVENE_LAUNCH_IMAGE_PLACEHOLDER_H

#include "launch/image/object.h"

/* The result is also a handle for dlclose(). */
struct link_map *placeholder_load(const struct object *object);

#endif
