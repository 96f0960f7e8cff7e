/* The executable and the shared libraries, as the dynamic loader left them in memory. */
#ifndef CONVENE_LAUNCH_IMAGE_OBJECT_H
#define CONVENE_LAUNCH_IMAGE_OBJECT_H

#include <link.h>
#include <stdbool.h>
#include <stdint.h>
#include <unistd.h>

#include "os/compiler.h"

struct object {
    const char *path;
    const char *name; /* the last part of the path */
    struct link_map *map;
    uintptr_t base; /* what the loader added to the addresses in the file, here called offsets */
    const Elf64_Phdr *segments;
    size_t segment_count;
    bool is_private; /* each rank gets a copy */
};

/* In the order of loading, the executable first. */
struct objects {
    struct object *items;
    size_t count;
    struct object **sorted; /* in the order of initialisation: each after those that it needs */
};

struct objects objects_loaded(void);

/* Whether the executable needs the library, directly or not. */
bool objects_are_linked_to(struct objects objects, const char *library);

/* Each gives NULL if there is none. */
struct object *objects_find_address(struct objects objects, uintptr_t address);
const Elf64_Phdr *object_segment(const struct object *object, uint32_t type);
const Elf64_Sym *object_definition(const struct object *object, const char *name);

size_t object_symbol_count(const struct object *object);
bool object_needs(const struct object *object, const char *library);
bool object_has_address(const struct object *object, uintptr_t address);

/* Whether the address has been read-only since the object was loaded. */
bool object_is_constant_at(const struct object *object, uintptr_t address);

/* Entries of the dynamic section: a number or a table. Zero or NULL if absent. */
size_t object_number(const struct object *object, int64_t tag);
const void *object_table(const struct object *object, int64_t tag);

/* Each writes even where the loader has sealed the object. */
void object_overwrite(const struct object *object, uintptr_t address, uintptr_t value);
void object_clear_number(const struct object *object, int64_t tag);

static inline size_t page_size(void)
{
    return (size_t)getpagesize();
}

static inline uintptr_t page_below(uintptr_t address)
{
    return address / page_size() * page_size();
}

static inline uintptr_t page_above(uintptr_t address)
{
    return round_up(address, page_size());
}

#endif
