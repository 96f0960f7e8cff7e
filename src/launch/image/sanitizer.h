/* Clang links a sanitizer's runtime into the executable. A process can have only one, so each copy
 * of the executable sends its calls on to the original's. */
#ifndef CONVENE_LAUNCH_IMAGE_SANITIZER_H
#define CONVENE_LAUNCH_IMAGE_SANITIZER_H

#include "launch/image/image.h"

/* Finds the runtime's functions, if the executable has any. Call it before the others. */
void sanitizer_find(const struct object *executable);

bool sanitizer_has_function(uintptr_t address);

/* In the copy at `base`, makes each of them a jump to its replacement or to the original. */
void sanitizer_forward(uintptr_t base, const struct substitutes *substitutes);

#endif
