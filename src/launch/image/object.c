#include "launch/image/object.h"

#include <errno.h>
#include <limits.h>
#include <sys/mman.h>

#include "launch/report.h"

static struct link_map *link_map_of(const struct object *object)
{
    struct link_map *map = _r_debug.r_map;
    while (!object_has_address(object, (uintptr_t)map->l_ld))
        map = map->l_next;
    return map;
}

/* The path stays good when a rank changes its directory. */
static const char *full_path(const char *loaded_as)
{
    static char executable[PATH_MAX];
    if (*loaded_as == '/')
        return loaded_as;
    if (!*loaded_as)
        return realpath("/proc/self/exe", executable) ? executable : program_invocation_name;
    const char *path = realpath(loaded_as, NULL);
    return path ? path : loaded_as;
}

static int add_object(struct dl_phdr_info *info, size_t size, void *list)
{
    (void)size;
    struct objects *objects = list;
    objects->items =
        required(reallocarray(objects->items, objects->count + 1, sizeof(struct object)));
    struct object *object = &objects->items[objects->count++];
    *object = (struct object){
        .path = full_path(info->dlpi_name),
        .base = info->dlpi_addr,
        .segments = info->dlpi_phdr,
        .segment_count = info->dlpi_phnum,
    };
    object->name = basename(*info->dlpi_name ? info->dlpi_name : object->path);
    object->map = link_map_of(object);
    return 0;
}

struct object *objects_find_address(struct objects objects, uintptr_t address)
{
    for (size_t i = 0; i < objects.count; i++)
        if (object_has_address(&objects.items[i], address))
            return &objects.items[i];
    return NULL;
}

static const char *string_at(const struct object *object, size_t offset)
{
    return (const char *)object_table(object, DT_STRTAB) + offset;
}

static struct object *find_by_name(struct objects objects, const char *needed_name)
{
    for (size_t i = 0; i < objects.count; i++) {
        struct object *object = &objects.items[i];
        if (strcmp(object->name, basename(needed_name)) == 0 ||
            strcmp(string_at(object, object_number(object, DT_SONAME)), needed_name) == 0)
            return object;
    }
    return NULL;
}

const Elf64_Phdr *object_segment(const struct object *object, uint32_t type)
{
    for (size_t i = 0; i < object->segment_count; i++)
        if (object->segments[i].p_type == type)
            return &object->segments[i];
    return NULL;
}

static const Elf64_Phdr *segment_at(const struct object *object, uint32_t type, uintptr_t address)
{
    for (size_t i = 0; i < object->segment_count; i++) {
        const Elf64_Phdr *segment = &object->segments[i];
        if (segment->p_type == type && address - object->base - segment->p_vaddr < segment->p_memsz)
            return segment;
    }
    return NULL;
}

bool object_has_address(const struct object *object, uintptr_t address)
{
    return segment_at(object, PT_LOAD, address);
}

bool object_is_constant_at(const struct object *object, uintptr_t address)
{
    const Elf64_Phdr *segment = segment_at(object, PT_LOAD, address);
    return (segment && !(segment->p_flags & PF_W)) || segment_at(object, PT_GNU_RELRO, address);
}

static const Elf64_Dyn *entry_of(const struct object *object, int64_t tag, size_t index)
{
    for (const Elf64_Dyn *entry = object->map->l_ld; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag && index-- == 0)
            return entry;
    return NULL;
}

size_t object_number(const struct object *object, int64_t tag)
{
    const Elf64_Dyn *entry = entry_of(object, tag, 0);
    return entry ? entry->d_un.d_val : 0;
}

const void *object_table(const struct object *object, int64_t tag)
{
    /* The loader turns some of these offsets into addresses, and leaves others. */
    uintptr_t place = object_number(object, tag);
    return (void *)(place && !object_has_address(object, place) ? object->base + place : place);
}

static const char *object_needed(const struct object *object, size_t index)
{
    const Elf64_Dyn *entry = entry_of(object, DT_NEEDED, index);
    return entry ? string_at(object, entry->d_un.d_val) : NULL;
}

bool object_needs(const struct object *object, const char *library)
{
    const char *needed;
    for (size_t i = 0; (needed = object_needed(object, i)); i++)
        if (strcmp(needed, library) == 0)
            return true;
    return false;
}

struct walk {
    struct objects objects;
    bool *is_reached;
    size_t sorted_count;
};

/* Reaches all that the object needs, and sorts it behind them if the walk has a `sorted`. */
static void walk_from(struct walk *walk, struct object *object)
{
    if (!object || walk->is_reached[object - walk->objects.items])
        return;
    walk->is_reached[object - walk->objects.items] = true;
    const char *needed;
    for (size_t i = 0; (needed = object_needed(object, i)); i++)
        walk_from(walk, find_by_name(walk->objects, needed));
    if (walk->objects.sorted)
        walk->objects.sorted[walk->sorted_count++] = object;
}

struct objects objects_loaded(void)
{
    struct objects objects = {0};
    dl_iterate_phdr(add_object, &objects);
    objects.sorted = required(calloc(objects.count, sizeof(struct object *)));
    struct walk walk = {objects, required(calloc(objects.count, sizeof(bool))), 0};
    for (size_t i = objects.count; i-- > 0;) /* as the loader does */
        walk_from(&walk, &objects.items[i]);
    free(walk.is_reached);
    return objects;
}

bool objects_are_linked_to(struct objects objects, const char *library)
{
    objects.sorted = NULL;
    struct walk walk = {objects, required(calloc(objects.count, sizeof(bool))), 0};
    walk_from(&walk, objects.items);
    const struct object *object = find_by_name(objects, library);
    bool is_linked = object && walk.is_reached[object - objects.items];
    free(walk.is_reached);
    return is_linked;
}

/* One more than the highest index in the symbol table, which only the hash tables tell. */
size_t object_symbol_count(const struct object *object)
{
    const uint32_t *hash = object_table(object, DT_HASH);
    if (hash)
        return hash[1];
    hash = object_table(object, DT_GNU_HASH);
    uint32_t bucket_count = hash[0], first = hash[1], filter_words = hash[2], last = 0;
    const uint32_t *buckets = hash + 4 + 2 * (size_t)filter_words;
    for (uint32_t i = 0; i < bucket_count; i++)
        last = buckets[i] > last ? buckets[i] : last;
    if (last < first)
        return first;
    while (!(buckets[bucket_count + last - first] & 1)) /* the low bit ends a chain */
        last++;
    return last + 1;
}

const Elf64_Sym *object_definition(const struct object *object, const char *name)
{
    const Elf64_Sym *symbols = object_table(object, DT_SYMTAB);
    const char *strings = string_at(object, 0);
    for (size_t i = 0, count = object_symbol_count(object); i < count; i++)
        if (symbols[i].st_shndx != SHN_UNDEF && strcmp(strings + symbols[i].st_name, name) == 0)
            return &symbols[i];
    return NULL;
}

void object_overwrite(const struct object *object, uintptr_t address, uintptr_t value)
{
    /* A page is sealed only if the read-only part goes on to its end. */
    bool sealed = object_is_constant_at(object, page_below(address) + page_size() - 1);
    void *page = (void *)page_below(address);
    if (sealed && mprotect(page, page_size(), PROT_READ | PROT_WRITE) != 0)
        refuse("cannot take control of %s: %m", object->path);
    *(uintptr_t *)address = value;
    if (sealed)
        mprotect(page, page_size(), PROT_READ);
}

void object_clear_number(const struct object *object, int64_t tag)
{
    const Elf64_Dyn *entry = entry_of(object, tag, 0);
    if (entry)
        object_overwrite(object, (uintptr_t)&entry->d_un, 0);
}
