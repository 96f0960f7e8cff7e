#include "launch/image/relocation.h"

#include <dlfcn.h>

#if defined(__x86_64__)
#define FOR_MACHINE(x86_64, aarch64) R_X86_64_##x86_64
#elif defined(__aarch64__)
#define FOR_MACHINE(x86_64, aarch64) R_AARCH64_##aarch64
#else
#error "ranks can be given their own globals only on x86-64 and AArch64"
#endif

#ifndef DT_RELR /* before glibc 2.36 */
#define DT_RELRSZ 35
#define DT_RELR 36
#endif

static enum relocation_kind kind_of(uint64_t type)
{
    switch (type) {
    case FOR_MACHINE(RELATIVE, RELATIVE):
        return RELOCATION_RELATIVE;
    case FOR_MACHINE(64, ABS64):
    case FOR_MACHINE(GLOB_DAT, GLOB_DAT):
    case FOR_MACHINE(JUMP_SLOT, JUMP_SLOT):
        return RELOCATION_SYMBOL;
    case FOR_MACHINE(COPY, COPY):
        return RELOCATION_COPY;
    case FOR_MACHINE(IRELATIVE, IRELATIVE):
    case FOR_MACHINE(DTPMOD64, TLS_DTPMOD):
    case FOR_MACHINE(DTPOFF64, TLS_DTPREL):
    case FOR_MACHINE(TPOFF64, TLS_TPREL):
    case FOR_MACHINE(TLSDESC, TLSDESC):
        return RELOCATION_SETTLED;
    default:
        return RELOCATION_UNKNOWN;
    }
}

static void visit_table(const struct object *object, int64_t table_tag, int64_t size_tag,
                        relocation_visitor *visit, void *arg)
{
    const Elf64_Rela *table = object_table(object, table_tag);
    const Elf64_Sym *symbols = object_table(object, DT_SYMTAB);
    const char *strings = object_table(object, DT_STRTAB);
    for (size_t i = 0, count = object_number(object, size_tag) / sizeof *table; i < count; i++) {
        uint64_t type = ELF64_R_TYPE(table[i].r_info), symbol = ELF64_R_SYM(table[i].r_info);
        struct relocation relocation = {
            .kind = kind_of(type),
            .object = object,
            .offset = table[i].r_offset,
            .addend = (uintptr_t)table[i].r_addend,
            .symbol = symbol,
            .name = strings + symbols[symbol].st_name,
            .size = symbols[symbol].st_size,
        };
        if (type != FOR_MACHINE(NONE, NONE))
            visit(&relocation, arg);
        if (type == FOR_MACHINE(TLSDESC, TLSDESC)) { /* it fills two words */
            relocation.offset += sizeof(uintptr_t);
            visit(&relocation, arg);
        }
    }
}

/* An even entry is an offset. An odd one has a bit for each of the 63 words that come next. */
static void visit_packed(const struct object *object, relocation_visitor *visit, void *arg)
{
    const uint64_t *table = object_table(object, DT_RELR);
    struct relocation relocation = {.kind = RELOCATION_PACKED, .object = object, .name = ""};
    for (size_t i = 0, count = object_number(object, DT_RELRSZ) / sizeof *table; i < count; i++) {
        if (table[i] % 2 == 0) {
            relocation.offset = table[i];
            visit(&relocation, arg);
            continue;
        }
        for (unsigned bit = 1; bit < 64; bit++) {
            relocation.offset += sizeof(uintptr_t);
            if (table[i] >> bit & 1)
                visit(&relocation, arg);
        }
    }
}

void relocations_visit(const struct object *object, relocation_visitor *visit, void *arg)
{
    visit_packed(object, visit, arg);
    visit_table(object, DT_RELA, DT_RELASZ, visit, arg);
    visit_table(object, DT_JMPREL, DT_PLTRELSZ, visit, arg);
}

static const void *advanced(const void *record, size_t bytes)
{
    return bytes ? (const char *)record + bytes : NULL;
}

static const char *version_asked(const struct object *object, size_t symbol)
{
    const Elf64_Versym *versions = object_table(object, DT_VERSYM);
    const Elf64_Verneed *library = object_table(object, DT_VERNEED);
    for (; versions && library; library = advanced(library, library->vn_next)) {
        const Elf64_Vernaux *version = advanced(library, library->vn_aux);
        for (; version; version = advanced(version, version->vna_next))
            if (version->vna_other == versions[symbol])
                return (const char *)object_table(object, DT_STRTAB) + version->vna_name;
    }
    return NULL;
}

static void *file_of(void *address)
{
    Dl_info info;
    return dladdr(address, &info) ? info.dli_fbase : NULL;
}

/* A definition without a version satisfies the loader but not dlvsym(), so an earlier library's
 * wins: that is how sanitizers intercept calls. */
static uintptr_t look_up(const char *name, const char *version)
{
    void *first = dlsym(RTLD_DEFAULT, name);
    void *exact = version ? dlvsym(RTLD_DEFAULT, name, version) : NULL;
    bool is_older = exact && exact != first && (!first || file_of(exact) == file_of(first));
    return (uintptr_t)(is_older ? exact : first);
}

uintptr_t relocation_target(const struct relocation *relocation)
{
    const struct object *object = relocation->object;
    uintptr_t place = object->base + relocation->offset;
    if (object_is_constant_at(object, place))
        return *(const uintptr_t *)place - relocation->addend;
    const Elf64_Sym *symbol =
        (const Elf64_Sym *)object_table(object, DT_SYMTAB) + relocation->symbol;
    if (symbol->st_shndx != SHN_UNDEF && ELF64_ST_VISIBILITY(symbol->st_other) != STV_DEFAULT)
        return object->base + symbol->st_value;
    return look_up(relocation->name, version_asked(object, relocation->symbol));
}

struct redirection {
    const char *name;
    uintptr_t function;
    bool found;
};

static void redirect(const struct relocation *relocation, void *arg)
{
    struct redirection *redirection = arg;
    const struct object *object = relocation->object;
    if (relocation->kind == RELOCATION_SYMBOL && strcmp(relocation->name, redirection->name) == 0) {
        object_overwrite(object, object->base + relocation->offset, redirection->function);
        redirection->found = true;
    }
}

bool relocations_redirect(const struct object *object, const char *name, uintptr_t function)
{
    struct redirection redirection = {.name = name, .function = function};
    relocations_visit(object, redirect, &redirection);
    return redirection.found;
}
