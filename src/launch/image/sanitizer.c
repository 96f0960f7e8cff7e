#include "launch/image/sanitizer.h"

#include <fnmatch.h>
#include <sys/mman.h>

#include "launch/report.h"

static const char interceptor[] = "__interceptor_";

static struct {
    const struct object *executable;
    struct function {
        const char *name; /* as the program calls it */
        size_t offset, size;
    } * functions;
    size_t count;
    size_t first_offset, end_offset;
} runtime = {.first_offset = SIZE_MAX};

/* A jump to anywhere that changes no argument. */
struct __attribute__((packed)) jump {
#if defined(__x86_64__)
    unsigned char code[6];
#define JUMP_CODE  \
    {              \
        0xff, 0x25 \
    } /* jmp *0(%rip) */
#else
    uint32_t code[2];
#define JUMP_CODE              \
    {                          \
        0x58000050, 0xd61f0200 \
    } /* ldr x16, .+8; br x16 */
#endif
    uintptr_t target;
};

static bool is_of_runtime(const char *name)
{
    static const char *const patterns[] = {"__interceptor_*", "__sanitizer_*", "__[alt]san_*",
                                           "__ubsan_*",       "Annotate*",     "__cxa_guard_*",
                                           "_Zn[aw]m*",       "_Zd[al]Pv*"};
    for (size_t i = 0; i < array_length(patterns); i++)
        if (fnmatch(patterns[i], name, 0) == 0)
            return true;
    return false;
}

void sanitizer_find(const struct object *executable)
{
    if (!object_definition(executable, "__interceptor_malloc"))
        return;
    const Elf64_Sym *symbols = object_table(executable, DT_SYMTAB);
    const char *strings = object_table(executable, DT_STRTAB);
    size_t symbol_count = object_symbol_count(executable);
    runtime.executable = executable;
    runtime.functions = required(calloc(symbol_count, sizeof *runtime.functions));
    for (const Elf64_Sym *symbol = symbols; symbol < symbols + symbol_count; symbol++) {
        const char *name = strings + symbol->st_name;
        if (symbol->st_shndx == SHN_UNDEF || ELF64_ST_TYPE(symbol->st_info) != STT_FUNC ||
            !is_of_runtime(name))
            continue;
        if (strncmp(name, interceptor, strlen(interceptor)) == 0)
            name += strlen(interceptor);
        runtime.functions[runtime.count++] =
            (struct function){name, symbol->st_value, symbol->st_size};
        runtime.first_offset = min_size(runtime.first_offset, symbol->st_value);
        runtime.end_offset = max_size(runtime.end_offset, symbol->st_value + sizeof(struct jump));
    }
}

bool sanitizer_has_function(uintptr_t address)
{
    for (size_t i = 0; i < runtime.count; i++)
        if (runtime.executable->base + runtime.functions[i].offset == address)
            return true;
    return false;
}

/* A short function has room if the next one, like it, starts at a multiple of 16. Those without
 * are stubs, which jump to one that has. */
static bool has_room(const struct function *function)
{
    if (function->size >= sizeof(struct jump))
        return true;
    return sizeof(struct jump) < 16 && function->offset % 16 == 0 &&
           strncmp(function->name, "trampoline_", 11) != 0;
}

static void protect(uintptr_t start, uintptr_t end, int protection)
{
    if (mprotect((void *)start, end - start, protection) != 0)
        refuse("cannot share the sanitizer in %s between ranks (%m). Link with -shared-libsan",
               runtime.executable->name);
}

void sanitizer_forward(uintptr_t base, const struct substitutes *substitutes)
{
    if (runtime.count == 0)
        return;
    uintptr_t start = page_below(base + runtime.first_offset),
              end = page_above(base + runtime.end_offset);
    protect(start, end, PROT_READ | PROT_WRITE);
    for (const struct function *function = runtime.functions;
         function < runtime.functions + runtime.count; function++) {
        uintptr_t original = runtime.executable->base + function->offset;
        if (has_room(function))
            *(struct jump *)(base + function->offset) =
                (struct jump){JUMP_CODE, substitute_for(substitutes, function->name, original)};
    }
    protect(start, end, PROT_READ | PROT_EXEC);
    __builtin___clear_cache((char *)start, (char *)end);
}
