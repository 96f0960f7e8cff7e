#include "launch/image/mapping.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/sendfile.h>

#include "launch/image/placeholder.h"
#include "launch/report.h"

static int protection_of(const Elf64_Phdr *segment)
{
    return (segment->p_flags & PF_R ? PROT_READ : 0) | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
           (segment->p_flags & PF_X ? PROT_EXEC : 0);
}

static bool map_pages(uintptr_t start, uintptr_t end, int protection, int descriptor, size_t offset)
{
    int flags = MAP_PRIVATE | MAP_FIXED | (descriptor < 0 ? MAP_ANONYMOUS : 0);
    return start == end || mmap((void *)start, end - start, protection, flags, descriptor,
                                (off_t)offset) != MAP_FAILED;
}

static bool map_segment(const Elf64_Phdr *segment, uintptr_t base, int descriptor)
{
    uintptr_t start = base + segment->p_vaddr;
    uintptr_t zeros = start + segment->p_filesz, end = start + segment->p_memsz;
    int protection = protection_of(segment);
    if (!map_pages(page_below(start), page_above(zeros), protection, descriptor,
                   page_below(segment->p_offset)))
        return false;
    if (zeros < end)
        memset((void *)zeros, 0, page_above(zeros) - zeros);
    return map_pages(page_above(zeros), page_above(end), protection, -1, 0);
}

static bool is_under_valgrind(void)
{
    const char *preloaded = getenv("LD_PRELOAD");
    return preloaded && strstr(preloaded, "/vgpreload_");
}

/* Valgrind reads symbols only once from each file, as it is mapped, so it gets a new file. */
static int duplicate_file(const struct object *object, int original, char path[static PATH_MAX])
{
    const char *folder = getenv("TMPDIR");
    snprintf(path, PATH_MAX, "%s/%s-XXXXXX", folder ? folder : P_tmpdir, object->name);
    int duplicate = mkostemp(path, O_CLOEXEC);
    ssize_t sent = duplicate < 0 ? -1 : 1;
    while (sent > 0)
        sent = sendfile(duplicate, original, NULL, INT_MAX);
    if (sent < 0)
        refuse("cannot write %s for Valgrind: %m", path);
    close(original);
    return duplicate;
}

uintptr_t mapping_create(const struct object *object)
{
    int descriptor = open(object->path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        refuse("cannot read %s: %m", object->path);
    char duplicate[PATH_MAX];
    bool is_duplicated = is_under_valgrind();
    if (is_duplicated)
        descriptor = duplicate_file(object, descriptor, duplicate);

    struct link_map *map = placeholder_load(object);
    for (size_t i = 0; i < object->segment_count; i++)
        if (object->segments[i].p_type == PT_LOAD &&
            !map_segment(&object->segments[i], map->l_addr, descriptor))
            refuse("cannot map %s for each rank (is vm.max_map_count or ulimit -v too low?): %m",
                   object->path);
    close(descriptor);
    if (is_duplicated)
        unlink(duplicate);

    /* Tools find the symbols by these two. The loader frees the name when the process ends. */
    free(map->l_name);
    map->l_name = required(strdup(object->path));
    map->l_ld = (Elf64_Dyn *)(map->l_addr + ((uintptr_t)object->map->l_ld - object->base));
    return map->l_addr;
}

int mapping_count(const struct object *object)
{
    int count = 1; /* the placeholder's */
    for (size_t i = 0; i < object->segment_count; i++)
        count += object->segments[i].p_type == PT_LOAD;
    return count;
}

void mapping_seal(const struct object *object, uintptr_t base)
{
    const Elf64_Phdr *segment = object_segment(object, PT_GNU_RELRO);
    if (!segment)
        return;
    uintptr_t start = page_below(base + segment->p_vaddr);
    uintptr_t end = page_below(base + segment->p_vaddr + segment->p_memsz);
    mprotect((void *)start, end - start, PROT_READ);
}

void mapping_announce(const struct object *executable)
{
    /* After a load GDB reads only the new entry; after an unload, all of them. */
    dlclose(placeholder_load(executable));
}
