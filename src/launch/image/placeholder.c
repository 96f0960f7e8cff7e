#include "launch/image/placeholder.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>

#include "launch/report.h"

enum { OWN_SEGMENTS = 6, MOST_SEGMENTS = 32 };

/* The whole file. It is mapped at the start of the room and again just past it, where it stays.
 * Whoever asks the loader for its segment headers is sent to where the object's own will be. */
struct placeholder {
    Elf64_Ehdr header;
    Elf64_Phdr segments[MOST_SEGMENTS];
    Elf64_Dyn dynamic[5];
    Elf64_Sym no_symbol;
    struct strings {
        char libc[sizeof "libc.so.6"]; /* for dlsym(RTLD_NEXT) to search */
        char search_path[2048];        /* for dlopen() to search */
    } strings;
};

/* Where the object itself looks for libraries, with $ORIGIN spelled out. */
static void write_search_path(const struct object *object, char *text, size_t capacity)
{
    Dl_serinfo size;
    if (!object_number(object, DT_RUNPATH) && !object_number(object, DT_RPATH))
        return;
    dlinfo(object->map, RTLD_DI_SERINFOSIZE, &size);
    Dl_serinfo *info = required(malloc(size.dls_size));
    *info = size;
    dlinfo(object->map, RTLD_DI_SERINFO, info);
    const Dl_serpath *folders = info->dls_serpath;
    for (size_t i = 0, length = 0; i < info->dls_cnt && length < capacity; i++)
        length += (size_t)snprintf(text + length, capacity - length, i ? ":%s" : "%s",
                                   folders[i].dls_name);
    free(info);
}

static void describe_dynamic(struct placeholder *file, const struct object *object, size_t end)
{
    strcpy(file->strings.libc, "libc.so.6");
    write_search_path(object, file->strings.search_path, sizeof file->strings.search_path);
    file->dynamic[0] = (Elf64_Dyn){DT_SYMTAB, {end + offsetof(struct placeholder, no_symbol)}};
    file->dynamic[1] = (Elf64_Dyn){DT_STRTAB, {end + offsetof(struct placeholder, strings)}};
    file->dynamic[2] = (Elf64_Dyn){DT_NEEDED, {offsetof(struct strings, libc)}};
    if (*file->strings.search_path)
        file->dynamic[3] = (Elf64_Dyn){DT_RUNPATH, {offsetof(struct strings, search_path)}};
}

static Elf64_Phdr segment(uint32_t type, size_t mapped_at, size_t offset, size_t size, size_t align)
{
    return (Elf64_Phdr){.p_type = type,
                        .p_flags = PF_R | PF_W,
                        .p_offset = offset,
                        .p_vaddr = mapped_at + offset,
                        .p_filesz = size,
                        .p_memsz = size,
                        .p_align = align};
}

static void describe(struct placeholder *file, const struct object *object)
{
    size_t end = 0, align = page_size();
    for (size_t i = 0; i < object->segment_count; i++)
        if (object->segments[i].p_type == PT_LOAD) {
            end = max_size(end, object->segments[i].p_vaddr + object->segments[i].p_memsz);
            align = max_size(align, object->segments[i].p_align);
        }
    end = round_up(end, align);

    file->header = *(const Elf64_Ehdr *)object->base;
    file->header.e_shoff = file->header.e_shnum = file->header.e_shstrndx = 0;
    file->header.e_phoff = offsetof(struct placeholder, segments);
    file->header.e_phnum = (Elf64_Half)max_size(object->segment_count, OWN_SEGMENTS);
    file->segments[0] = segment(PT_LOAD, 0, 0, sizeof *file, align);
    file->segments[1] = segment(PT_LOAD, end, 0, sizeof *file, align);
    file->segments[2] =
        segment(PT_DYNAMIC, end, offsetof(struct placeholder, dynamic), sizeof file->dynamic, 8);
    file->segments[3] = segment(PT_GNU_STACK, 0, 0, 0, 16);
    file->segments[5] = segment(PT_PHDR, (uintptr_t)object->segments - object->base, 0, 0, 8);
    const Elf64_Phdr *unwind_table = object_segment(object, PT_GNU_EH_FRAME);
    if (unwind_table)
        file->segments[4] = *unwind_table;
    describe_dynamic(file, object, end);
}

/* The loader takes a path that it has seen for a library that it has, so each is spelled
 * differently: a serial number, in binary, as "./" and "/". Debuggers need the process id. */
static void spell_path(char path[static 128], int descriptor)
{
    static unsigned serial;
    path += sprintf(path, "/proc/%d/fd/", getpid());
    for (unsigned bits = ++serial; bits; bits /= 2)
        path = stpcpy(path, bits % 2 ? "./" : "/");
    sprintf(path, "%d", descriptor);
}

struct link_map *placeholder_load(const struct object *object)
{
    if (object->segment_count > MOST_SEGMENTS)
        refuse("cannot copy %s for each rank: it has over %d segments", object->path,
               MOST_SEGMENTS);
    struct placeholder file = {0};
    describe(&file, object);
    int descriptor = memfd_create("convene", MFD_CLOEXEC);
    if (descriptor < 0 || write(descriptor, &file, sizeof file) != sizeof file)
        refuse("cannot copy %s for each rank: %m", object->path);
    char path[128];
    spell_path(path, descriptor);
    struct link_map *map = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!map)
        refuse("cannot copy %s for each rank (is vm.max_map_count or ulimit -v too low?): %s",
               object->path, dlerror());
    close(descriptor);
    return map;
}
