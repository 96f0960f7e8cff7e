/* The places in an object that the dynamic loader filled in, and what it put there. */
#ifndef CONVENE_LAUNCH_IMAGE_RELOCATION_H
#define CONVENE_LAUNCH_IMAGE_RELOCATION_H

#include "launch/image/object.h"

enum relocation_kind {
    RELOCATION_RELATIVE, /* the object's base plus `addend` */
    RELOCATION_PACKED,   /* the object's base plus what the file holds there */
    RELOCATION_SYMBOL,   /* a symbol's address plus `addend` */
    RELOCATION_COPY,     /* a library's variable, moved into the executable */
    RELOCATION_SETTLED,  /* a chosen function or a thread-local's place: never written again */
    RELOCATION_UNKNOWN,
};

struct relocation {
    enum relocation_kind kind;
    const struct object *object;
    size_t offset;
    uintptr_t addend;
    size_t symbol; /* its index */
    const char *name;
    size_t size; /* of the variable, for a copy */
};

typedef void relocation_visitor(const struct relocation *relocation, void *arg);

void relocations_visit(const struct object *object, relocation_visitor *visit, void *arg);

/* The address of the symbol that the loader chose, or will choose at the first call. Zero if none.
 */
uintptr_t relocation_target(const struct relocation *relocation);

/* Sends the object's calls of the function `name` to `function`. Says whether there were any. */
bool relocations_redirect(const struct object *object, const char *name, uintptr_t function);

#endif
