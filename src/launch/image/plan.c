#include "launch/image/plan.h"

#include <fnmatch.h>

#include "launch/image/sanitizer.h"
#include "launch/image/sharing.h"
#include "launch/report.h"

struct planning {
    struct plan *plan;
    struct pattern *pattern;
};

struct place plan_locate(const struct plan *plan, uintptr_t address)
{
    for (size_t i = 0; i < plan->pattern_count; i++) {
        const struct pattern *pattern = &plan->patterns[i];
        /* A symbol may mark the very end of an object. */
        if (object_has_address(pattern->object, address) ||
            object_has_address(pattern->object, address - 1))
            return (struct place){pattern->anchor, address - pattern->object->base};
    }
    return (struct place){ANCHOR_ZERO, address};
}

static bool find_variable(const struct substitutes *substitutes, const char *name, size_t *index)
{
    for (*index = 0; *index < substitutes->variable_count; ++*index)
        if (strcmp(substitutes->variables[*index].name, name) == 0)
            return true;
    return false;
}

uintptr_t substitute_for(const struct substitutes *substitutes, const char *name,
                         uintptr_t original)
{
    for (const struct replacement *const *table = substitutes->tables; *table; table++)
        for (const struct replacement *entry = *table; entry->name; entry++)
            if (*entry->name == *name && strcmp(entry->name, name) == 0)
                return (uintptr_t)entry->function;
    return original;
}

static struct place place_of_symbol(const struct plan *plan, const struct relocation *relocation)
{
    uintptr_t target = relocation_target(relocation);
    if (!target) /* weak, or a call on which the original will have the loader complain */
        return (struct place){ANCHOR_ZERO,
                              *(uintptr_t *)(relocation->object->base + relocation->offset)};
    struct place place = plan_locate(plan, target);
    size_t variable;
    if (place.anchor == ANCHOR_ZERO &&
        find_variable(&plan->substitutes, relocation->name, &variable))
        place = (struct place){ANCHOR_FIRST_VARIABLE + variable, 0};
    else if (place.anchor == ANCHOR_ZERO)
        place.distance = substitute_for(&plan->substitutes, relocation->name, target);
    place.distance += relocation->addend;
    return place;
}

/* Variables of the runtimes that are writable, but settled before main() or a mere cache. */
static bool is_settled(const char *name)
{
    static const char *const patterns[] = {
        "*environ", "__progname*", "program_invocation_*",   "_ZNSt*2idE",
        "_ZSt?wc*", "__asan_*",    "__ubsan_vptr_type_cache"};
    for (size_t i = 0; i < array_length(patterns); i++)
        if (fnmatch(patterns[i], name, 0) == 0)
            return true;
    return false;
}

/* Code compiled without -fPIC has a library's variable moved into the executable. */
static struct place place_to_copy(const struct plan *plan, const struct relocation *relocation)
{
    size_t offset = 0;
    const struct object *source = sharing_copy_source(plan->objects, relocation->name, &offset);
    if (source && source->is_private)
        return plan_locate(plan, source->base + offset);
    if (source && !object_is_constant_at(source, source->base + offset) &&
        !is_settled(relocation->name))
        refuse(
            "%s was compiled without -fPIC and uses %s, a variable of %s, so each rank would see "
            "a stale copy of it. Compile with -fPIC, as convene-cc does",
            relocation->object->name, relocation->name, source->name);
    return (struct place){ANCHOR_ZERO, relocation->object->base + relocation->offset};
}

static void add_fixup(struct pattern *pattern, struct fixup fixup)
{
    if (pattern->fixup_count == pattern->fixup_capacity) {
        pattern->fixup_capacity = 2 * pattern->fixup_capacity + 64;
        pattern->fixups =
            required(reallocarray(pattern->fixups, pattern->fixup_capacity, sizeof fixup));
    }
    pattern->fixups[pattern->fixup_count++] = fixup;
    pattern->thread_local_fixups += fixup_is_in(&fixup, object_segment(pattern->object, PT_TLS));
}

static void plan_relocation(const struct relocation *relocation, void *arg)
{
    struct plan *plan = ((struct planning *)arg)->plan;
    struct pattern *pattern = ((struct planning *)arg)->pattern;
    const struct object *object = pattern->object;
    struct fixup fixup = {.offset = relocation->offset,
                          .place = {pattern->anchor, relocation->addend}};
    size_t variable;
    switch (relocation->kind) {
    case RELOCATION_RELATIVE:
        break;
    case RELOCATION_PACKED:
        fixup.action = FIXUP_SHIFT;
        break;
    case RELOCATION_SYMBOL:
        fixup.place = place_of_symbol(plan, relocation);
        break;
    case RELOCATION_SETTLED: /* thread-locals stay the originals': no thread serves two ranks */
        fixup.place = plan_locate(plan, *(uintptr_t *)(object->base + relocation->offset));
        break;
    case RELOCATION_COPY:
        if (find_variable(&plan->substitutes, relocation->name, &variable)) {
            plan->moved_to[variable] = relocation->offset;
            return;
        }
        fixup = (struct fixup){relocation->offset, place_to_copy(plan, relocation), FIXUP_COPY,
                               (uint32_t)relocation->size};
        break;
    case RELOCATION_UNKNOWN:
        refuse("cannot copy %s for each rank: it has an unusual relocation. Compile it with -fPIC",
               object->path);
    }
    add_fixup(pattern, fixup);
}

static void check_copyable(const struct object *object)
{
    if (object->base == 0)
        refuse("%s was linked at a fixed address, so its ranks cannot have their own globals. "
               "Compile with -fPIC and link with -pie, as convene-cc does",
               object->name);
    if (object_number(object, DT_FLAGS) & DF_TEXTREL)
        refuse("%s has code that was compiled without -fPIC, so it cannot be copied for each rank",
               object->name);
    const Elf64_Sym *allocator = object_definition(object, "malloc");
    if (allocator && !sanitizer_has_function(object->base + allocator->st_value))
        refuse("%s contains malloc, of which a process can have only one. Link the allocator as a "
               "shared library",
               object->name);
}

static struct functions functions_of(const struct object *object, int64_t single, int64_t array,
                                     int64_t bytes)
{
    return (struct functions){object_number(object, single), object_number(object, array),
                              object_number(object, bytes) / sizeof(uintptr_t)};
}

static void add_pattern(struct plan *plan, const struct object *object)
{
    check_copyable(object);
    plan->patterns[plan->pattern_count++] = (struct pattern){
        .object = object,
        .anchor = plan_anchor(plan, (size_t)(object - plan->objects.items)),
        .constructors = functions_of(object, DT_INIT, DT_INIT_ARRAY, DT_INIT_ARRAYSZ),
        .destructors = functions_of(object, DT_FINI, DT_FINI_ARRAY, DT_FINI_ARRAYSZ),
    };
}

struct plan plan_create(struct objects objects, struct substitutes substitutes)
{
    struct plan plan = {
        .objects = objects,
        .substitutes = substitutes,
        .patterns = required(calloc(objects.count, sizeof *plan.patterns)),
        .moved_to = required(calloc(substitutes.variable_count, sizeof *plan.moved_to)),
    };
    for (size_t i = 0; i < objects.count; i++)
        if (objects.sorted[i]->is_private)
            add_pattern(&plan, objects.sorted[i]);
    for (size_t i = 0; i < plan.pattern_count; i++)
        relocations_visit(plan.patterns[i].object, plan_relocation,
                          &(struct planning){&plan, &plan.patterns[i]});
    return plan;
}
