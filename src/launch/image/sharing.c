#include "launch/image/sharing.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdatomic.h>

#include "launch/image/sanitizer.h"
#include "launch/report.h"
#include "launch/variables.h"

/* These hold what a process has only one of: the heap, the threads, the unwinder. */
static const char runtime[] = "libc:libm:linux-vdso:libdl:librt:libpthread:ld:libgcc_s:libunwind:"
                              "libstdc++:libc++:libc++abi:libgomp:libomp:libiomp5:libasan:liblsan:"
                              "libtsan:libubsan:libclang_rt:libmpi_abi";

/* "foo", "libfoo", "libfoo.so" and "some/where/libfoo.so" all name libfoo.so.1. */
static bool has_name(const struct object *object, const char *name, size_t length)
{
    const char *slash = memrchr(name, '/', length);
    if (slash)
        return has_name(object, slash + 1, length - (size_t)(slash + 1 - name));
    const char *own = object->name;
    if (strncmp(own, "lib", 3) == 0 && strncmp(own, name, length) != 0)
        own += 3;
    return strncmp(own, name, length) == 0 && strchr(".-", own[length]);
}

/* The length of the next name in a list, or zero at its end. */
static size_t next_name(const char **list)
{
    if (!*list)
        return 0;
    *list += strspn(*list, ":");
    return strcspn(*list, ":");
}

static bool is_listed(const struct object *object, const char *list)
{
    for (size_t length; (length = next_name(&list)); list += length)
        if (has_name(object, list, length))
            return true;
    return false;
}

static void make_chosen_private(struct objects objects, const char *list)
{
    for (size_t length; (length = next_name(&list)); list += length) {
        bool found = false;
        for (struct object *library = objects.items + 1; library < objects.items + objects.count;
             library++) {
            if (!has_name(library, list, length))
                continue;
            if (is_listed(library, runtime))
                refuse("%s cannot be private: a process has only one", library->name);
            found = library->is_private = true;
        }
        if (!found)
            refuse("%.*s cannot be private: %s is linked to no library of that name", (int)length,
                   list, objects.items[0].name);
    }
}

struct object *sharing_copy_source(struct objects objects, const char *name, size_t *offset)
{
    for (size_t i = 1; i < objects.count; i++) {
        const Elf64_Sym *symbol = object_definition(&objects.items[i], name);
        if (symbol) {
            *offset = symbol->st_value;
            return &objects.items[i];
        }
    }
    return NULL;
}

struct inquiry {
    struct objects objects;
    struct object *library;
    bool is_tied;
};

/* A variable that was moved into the executable is the rank's, so its library must be too. */
static void ask_if_source(const struct relocation *relocation, void *arg)
{
    struct inquiry *inquiry = arg;
    const struct object *library = inquiry->library;
    if (relocation->kind != RELOCATION_COPY)
        return;
    const Elf64_Sym *symbol = object_definition(library, relocation->name);
    if (symbol && !object_is_constant_at(library, library->base + symbol->st_value))
        inquiry->is_tied = true;
}

struct moved_variable {
    uintptr_t address;
    const char *name; /* if one lies there */
};

static void ask_if_moved(const struct relocation *relocation, void *arg)
{
    struct moved_variable *variable = arg;
    if (relocation->kind == RELOCATION_COPY &&
        relocation->object->base + relocation->offset == variable->address)
        variable->name = relocation->name;
}

/* The object that a symbol belongs to, even if it was moved into the executable, as stderr is. */
static const struct object *home_of(struct objects objects, uintptr_t address)
{
    struct moved_variable variable = {.address = address};
    const struct object *object = objects_find_address(objects, address);
    if (object == objects.items && sanitizer_has_function(address))
        return NULL;
    if (object == objects.items)
        relocations_visit(object, ask_if_moved, &variable);
    size_t offset;
    return variable.name ? sharing_copy_source(objects, variable.name, &offset) : object;
}

static void ask_if_bound(const struct relocation *relocation, void *arg)
{
    struct inquiry *inquiry = arg;
    if (relocation->kind != RELOCATION_SYMBOL || inquiry->is_tied)
        return;
    const struct object *home = home_of(inquiry->objects, relocation_target(relocation));
    inquiry->is_tied = (home && home->is_private) || strncmp(relocation->name, "MPI_", 4) == 0;
}

static bool is_tied(struct objects objects, struct object *library)
{
    struct inquiry inquiry = {objects, library, object_needs(library, MPI_LIBRARY)};
    if (!inquiry.is_tied) {
        relocations_visit(&objects.items[0], ask_if_source, &inquiry);
        relocations_visit(library, ask_if_bound, &inquiry);
    }
    return inquiry.is_tied;
}

void sharing_decide(struct objects objects, const char *chosen, const char *excepted)
{
    objects.items[0].is_private = true;
    sanitizer_find(&objects.items[0]);
    make_chosen_private(objects, chosen);
    for (bool grew = true; grew;) {
        grew = false;
        for (struct object *library = objects.items; library < objects.items + objects.count;
             library++)
            if (!library->is_private && !is_listed(library, runtime) &&
                !is_listed(library, excepted) && is_tied(objects, library))
                grew = library->is_private = true;
    }
}

/* Watching ------------------------------------------------------------------------------------- */

static struct {
    struct objects objects;
    const char *excepted;
    uint64_t *digests;
} watch;

/* The system's libraries and ours are written to be used by many threads. */
static bool is_watched(const struct object *library)
{
    return !library->is_private && strncmp(library->path, "/usr/lib", 8) != 0 &&
           strncmp(library->path, "/lib", 4) != 0 && !is_listed(library, runtime) &&
           !is_listed(library, "libconvene") && !is_listed(library, watch.excepted);
}

/* Of everything writable but the table that the loader fills in as functions are first called.
 * It reads the gaps between variables too, which sanitizers guard. */
__attribute__((no_sanitize("address", "thread"))) static uint64_t
digest_of(const struct object *library)
{
    uintptr_t table = (uintptr_t)object_table(library, DT_PLTGOT);
    size_t table_bytes =
        (3 + object_number(library, DT_PLTRELSZ) / sizeof(Elf64_Rela)) * sizeof table;
    uint64_t digest = 0;
    for (size_t i = 0; i < library->segment_count; i++) {
        const Elf64_Phdr *segment = &library->segments[i];
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_W))
            continue;
        uintptr_t start = library->base + segment->p_vaddr;
        for (uintptr_t at = start - start % sizeof digest; at < start + segment->p_memsz;
             at += sizeof digest)
            if (at - table >= table_bytes)
                digest = (digest ^ *(const uint64_t *)at) * 0x100000001b3 + (digest >> 32);
    }
    return digest;
}

void sharing_watch(struct objects objects, const char *excepted)
{
    watch.objects = objects;
    watch.excepted = excepted;
    watch.digests = required(calloc(objects.count, sizeof *watch.digests));
    for (size_t i = 0; i < objects.count; i++)
        if (is_watched(&objects.items[i]))
            watch.digests[i] = digest_of(&objects.items[i]);
}

void sharing_warn(void)
{
    for (size_t i = 0; i < watch.objects.count; i++) {
        const struct object *library = &watch.objects.items[i];
        if (is_watched(library) && watch.digests[i] != digest_of(library))
            report("warning: the ranks shared the globals of %s, and changed them. Give each rank "
                   "its own with --private %s, or accept this with --shared %s",
                   library->name, library->name, library->name);
    }
}

/* Gives NULL for a library that was there from the start. The loader's lock guards these records,
 * unknown to ThreadSanitizer, so they are read out of its sight. */
__attribute__((no_sanitize("thread"))) static const char *plugin_name(const struct link_map *map,
                                                                      char path[static PATH_MAX])
{
    if (objects_find_address(watch.objects, (uintptr_t)map->l_ld))
        return NULL;
    for (size_t i = 0; i < PATH_MAX - 1 && map->l_name[i]; i++)
        path[i] = map->l_name[i];
    return basename(path);
}

void sharing_warn_of_plugin(void *handle)
{
    static atomic_bool has_warned;
    if (watch.objects.count == 0 || !dlsym(handle, "PMPI_Init"))
        return;
    char path[PATH_MAX] = "";
    const struct object plugin = {.name = plugin_name(handle, path)};
    if (plugin.name && !is_listed(&plugin, watch.excepted) && !atomic_exchange(&has_warned, true))
        report("warning: the ranks share the globals of %s, which was opened with dlopen. Link the "
               "program to it, or accept this with --shared %s",
               plugin.name, plugin.name);
}
