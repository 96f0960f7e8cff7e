/* A rank's image: its own copy of the executable and of each private library.
 *
 * The originals never run. They serve as the pattern: wherever the loader bound one of them to a
 * private object, the copy is bound to the same place in the rank's copy of that object. So symbols
 * resolve exactly as they do in a process, and none is looked up once per rank. */
#ifndef CONVENE_LAUNCH_IMAGE_IMAGE_H
#define CONVENE_LAUNCH_IMAGE_IMAGE_H

#include "launch/image/object.h"

/* A function that images call in place of a shared library's. A table ends with a null name. */
struct replacement {
    const char *name;
    void (*function)(void);
};

#define REPLACE(name, function)           \
    {                                     \
#name, (void (*)(void))(function) \
    }

/* A shared library's variable of which each rank gets a zeroed one of its own. */
struct own_variable {
    const char *name;
    size_t size;
};

struct substitutes {
    const struct replacement *const *tables; /* up to a null one */
    const struct own_variable *variables;
    size_t variable_count;
};

/* The replacement of the function `name`, or else `original`. */
uintptr_t substitute_for(const struct substitutes *substitutes, const char *name,
                         uintptr_t original);

struct image;

/* Works out, once, how to copy the private objects, and keeps the originals' constructors and
 * destructors from running. Refuses a program that cannot be copied. */
void images_plan(struct objects objects, struct substitutes substitutes);

/* Refuses at once so many ranks that mapping their images would fail, but only after seconds. */
void images_check_room(int ranks);

struct image *image_create(void);

bool image_has_address(const struct image *image, uintptr_t address);

/* Where the rank has what the originals have at `address`. */
uintptr_t image_translate(const struct image *image, uintptr_t address);

/* The rank's instance of substitutes.variables[index]. */
void *image_variable(const struct image *image, size_t index);

/* Points the calling thread's fresh thread-locals at the image rather than at the originals. */
void image_adopt_thread(const struct image *image);

void image_construct(const struct image *image, int argc, char **argv);
void image_destruct(const struct image *image);

#endif
