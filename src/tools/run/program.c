#include "tools/run/program.h"

#include <elf.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "launch/variables.h"
#include "os/compiler.h"

/* The file may be anything, so it is read piece by piece, and a piece that is missing ends it. */
struct elf_file {
    int descriptor;
    Elf64_Ehdr header;
};

static bool read_at(const struct elf_file *file, size_t offset, void *piece, size_t size)
{
    return pread(file->descriptor, piece, size, (off_t)offset) == (ssize_t)size;
}

static bool read_segment(const struct elf_file *file, size_t index, Elf64_Phdr *segment)
{
    return index < file->header.e_phnum &&
           read_at(file, file->header.e_phoff + index * sizeof *segment, segment, sizeof *segment);
}

static size_t file_offset(const struct elf_file *file, Elf64_Addr address)
{
    Elf64_Phdr segment;
    for (size_t i = 0; read_segment(file, i, &segment); i++)
        if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz)
            return address - segment.p_vaddr + segment.p_offset;
    return 0;
}

/* Gives the number of entries read. */
static size_t read_dynamic(const struct elf_file *file, Elf64_Dyn *entries, size_t capacity)
{
    Elf64_Phdr segment;
    for (size_t i = 0; read_segment(file, i, &segment); i++) {
        size_t count = min_size(capacity, segment.p_filesz / sizeof *entries);
        if (segment.p_type == PT_DYNAMIC &&
            read_at(file, segment.p_offset, entries, count * sizeof *entries))
            return count;
    }
    return 0;
}

static void note_library(struct program *program, const char name[static NAME_MAX])
{
    program->may_use_mpi |= fnmatch("libc.so*", name, 0) && fnmatch("ld-*", name, 0);
    if (strcmp(name, MPI_LIBRARY) == 0)
        program->uses_standard_abi = true;
    else if (!fnmatch("libmpi.so*", name, 0) || !fnmatch("libmpich.so*", name, 0) ||
             !fnmatch("libmpi_abi.so*", name, 0))
        memcpy(program->other_mpi, name, NAME_MAX);
    else if (!fnmatch("libasan.so*", name, 0) || !fnmatch("libclang_rt.asan*", name, 0))
        memcpy(program->sanitizer, name, NAME_MAX);
}

static void inspect(struct elf_file *file, struct program *program)
{
    if (!read_at(file, 0, &file->header, sizeof file->header) ||
        memcmp(file->header.e_ident, ELFMAG, SELFMAG) != 0 ||
        file->header.e_ident[EI_CLASS] != ELFCLASS64)
        return;
    Elf64_Dyn entries[1024];
    size_t count = read_dynamic(file, entries, array_length(entries)), strings = 0;
    for (size_t i = 0; i < count; i++)
        if (entries[i].d_tag == DT_STRTAB)
            strings = file_offset(file, entries[i].d_un.d_ptr);
    for (size_t i = 0; i < count; i++) {
        char name[NAME_MAX] = "";
        program->fixes_search_path |= entries[i].d_tag == DT_RPATH;
        if (entries[i].d_tag == DT_NEEDED && pread(file->descriptor, name, sizeof name - 1,
                                                   (off_t)(strings + entries[i].d_un.d_val)) > 0)
            note_library(program, name);
    }
}

static bool try_path(struct program *program, const char *folder, size_t length, const char *name)
{
    struct stat status;
    snprintf(program->path, sizeof program->path, "%.*s%s%s", (int)length, folder,
             length ? "/" : "", name);
    return stat(program->path, &status) == 0 && S_ISREG(status.st_mode) &&
           access(program->path, X_OK) == 0;
}

static bool locate(const char *name, struct program *program)
{
    if (strchr(name, '/'))
        return try_path(program, "", 0, name);
    for (const char *folder = getenv("PATH"); folder && *folder; folder += strspn(folder, ":")) {
        size_t length = strcspn(folder, ":");
        if (length > 0 && try_path(program, folder, length, name))
            return true;
        folder += length;
    }
    return try_path(program, ".", 1, name);
}

bool program_find(const char *name, struct program *program)
{
    *program = (struct program){0};
    if (!locate(name, program))
        return false;
    struct elf_file file = {.descriptor = open(program->path, O_RDONLY | O_CLOEXEC)};
    if (file.descriptor >= 0) {
        inspect(&file, program);
        close(file.descriptor);
    }
    return true;
}
