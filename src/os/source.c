#include "os/source.h"

#include "config.h"

#ifndef HAVE_ELFUTILS_LIBDWFL_H

const char *source_of(const void *site)
{
    (void)site;
    return "";
}

#else

#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <limits.h>
#include <pthread.h>
#include <search.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

#include "os/compiler.h"

#define FOR_EACH_FUNCTION(X)    \
    X(dwarf_attr)               \
    X(dwarf_formstring)         \
    X(dwarf_getsrc_die)         \
    X(dwarf_haspc)              \
    X(dwarf_lineno)             \
    X(dwarf_linesrc)            \
    X(dwfl_addrmodule)          \
    X(dwfl_begin)               \
    X(dwfl_linux_proc_find_elf) \
    X(dwfl_linux_proc_report)   \
    X(dwfl_module_addrname)     \
    X(dwfl_module_info)         \
    X(dwfl_module_nextcu)       \
    X(dwfl_report_begin)        \
    X(dwfl_report_end)

/* Ranks may each run a copy of one file, so a place is known by file and offset. */
struct place {
    uintptr_t offset;
    const char *text;
    char file[];
};

/* Guards all that follows. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

// NOLINTNEXTLINE(bugprone-macro-parentheses): `name` is being declared
#define DECLARE(name) __typeof__(name) *name;
static struct {
    FOR_EACH_FUNCTION(DECLARE)
} dw;
static Dwfl *session;
static void *places, *texts; /* search trees */

/* libdw's own search for separate debugging files may go to the network. */
static int find_no_debuginfo(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                             const char *file, const char *link, GElf_Word checksum, char **found)
{
    (void)module, (void)data, (void)name, (void)base;
    (void)file, (void)link, (void)checksum, (void)found;
    return -1;
}

static void begin_session(void)
{
    static Dwfl_Callbacks callbacks = {.find_debuginfo = find_no_debuginfo};
    void *library = dlopen("libdw.so.1", RTLD_LAZY | RTLD_LOCAL);
    if (!library)
        return;
#define LOAD(name) dw.name = (__typeof__(dw.name))dlsym(library, #name);
    FOR_EACH_FUNCTION(LOAD)
    callbacks.find_elf = dw.dwfl_linux_proc_find_elf;
    session = dw.dwfl_begin(&callbacks);
}

static Dwfl_Module *known_module_at(uintptr_t address)
{
    Dwarf_Addr end = 0;
    Dwfl_Module *module = dw.dwfl_addrmodule(session, address);
    if (module)
        dw.dwfl_module_info(module, NULL, NULL, &end, NULL, NULL, NULL, NULL);
    return address < end ? module : NULL;
}

static Dwfl_Module *module_at(uintptr_t address)
{
    if (!known_module_at(address)) {
        dw.dwfl_report_begin(session);
        dw.dwfl_linux_proc_report(session, getpid());
        dw.dwfl_report_end(session, NULL, NULL);
    }
    return known_module_at(address);
}

/* Unit by unit, since Clang writes no table of address ranges. */
static Dwarf_Line *line_at(Dwfl_Module *module, uintptr_t address, const char **built_in)
{
    Dwarf_Addr bias;
    Dwarf_Attribute attribute;
    for (Dwarf_Die *unit = NULL; (unit = dw.dwfl_module_nextcu(module, unit, &bias));)
        if (dw.dwarf_haspc(unit, address - bias) > 0) {
            *built_in = dw.dwarf_formstring(dw.dwarf_attr(unit, DW_AT_comp_dir, &attribute));
            return dw.dwarf_getsrc_die(unit, address - bias);
        }
    return NULL;
}

static const char *from_working_directory(const char *path)
{
    char directory[PATH_MAX];
    size_t length = getcwd(directory, sizeof directory) ? strlen(directory) : 0;
    bool is_below = length && strncmp(path, directory, length) == 0 && path[length] == '/';
    return is_below ? path + length + 1 : path;
}

static int compare_texts(const void *left, const void *right)
{
    return strcmp(left, right);
}

static const char *look_up(Dwfl_Module *module, uintptr_t address)
{
    const char *built_in = NULL;
    Dwarf_Line *line = line_at(module, address, &built_in);
    const char *file = line ? dw.dwarf_linesrc(line, NULL, NULL) : NULL, *function;
    char *text, whole[PATH_MAX];
    /* Clang leaves names relative to the folder that it ran in. */
    if (file && *file != '/' && built_in && *built_in == '/' &&
        snprintf(whole, sizeof whole, "%s/%s", built_in, file) < PATH_MAX)
        file = whole;
    int number, length = -1;
    if (file && dw.dwarf_lineno(line, &number) == 0 && number > 0)
        length = asprintf(&text, " at %s:%d", from_working_directory(file), number);
    else if ((function = dw.dwfl_module_addrname(module, address)))
        length = asprintf(&text, " in %s()", function);
    if (length < 0)
        return "";
    char **kept = tsearch(text, &texts, compare_texts);
    if (!kept || *kept != text)
        free(text);
    return kept ? *kept : "";
}

static int compare_places(const void *left, const void *right)
{
    const struct place *a = left, *b = right;
    return a->offset == b->offset ? strcmp(a->file, b->file) : a->offset < b->offset ? -1 : 1;
}

static const char *look_up_once(Dwfl_Module *module, uintptr_t address)
{
    Dwarf_Addr start;
    const char *file = dw.dwfl_module_info(module, NULL, &start, NULL, NULL, NULL, NULL, NULL);
    size_t file_bytes = strlen(file) + 1;
    struct place *place = malloc(sizeof *place + file_bytes);
    if (!place)
        return "";
    place->offset = address - start;
    memcpy(place->file, file, file_bytes);
    struct place **kept = tsearch(place, &places, compare_places);
    if (kept && *kept == place)
        place->text = look_up(module, address);
    else
        free(place);
    return kept ? (*kept)->text : "";
}

/* A body that ends in `return convene_barrier(comm);` may jump to that call, which then returns
 * into this library. Naming a line there would mislead. */
static bool is_in_this_library(Dwfl_Module *module)
{
    const char *file = dw.dwfl_module_info(module, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
    return strstr(file, ".so") && module == known_module_at((uintptr_t)source_of);
}

const char *source_of(const void *site)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!site)
        return "";
    pthread_once(&once, begin_session);
    pthread_mutex_lock(&lock);
    uintptr_t address = (uintptr_t)site - 1; /* within the calling instruction */
    Dwfl_Module *module = session ? module_at(address) : NULL;
    const char *text = module && !is_in_this_library(module) ? look_up_once(module, address) : "";
    pthread_mutex_unlock(&lock);
    return text;
}

#endif
