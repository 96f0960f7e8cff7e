#include "launch/image/image.h"

#include <dlfcn.h>

#include "launch/image/mapping.h"
#include "launch/image/plan.h"
#include "launch/image/sanitizer.h"
#include "launch/report.h"
#include "os/setting.h"

struct image {
    char *variables; /* room for the own variables that the executable has no place for */
    uintptr_t anchors[];
};

static struct plan plan;

void images_plan(struct objects objects, struct substitutes substitutes)
{
    plan = plan_create(objects, substitutes);
    for (size_t i = 0; i < plan.pattern_count; i++) {
        object_clear_number(plan.patterns[i].object, DT_INIT_ARRAYSZ);
        object_clear_number(plan.patterns[i].object, DT_FINI_ARRAYSZ);
    }
}

void images_check_room(int ranks)
{
    long mappings = 2; /* at the least, for each rank: its stack and the guard, and then these */
    for (size_t i = 0; i < plan.pattern_count; i++)
        mappings += mapping_count(plan.patterns[i].object);
    long most = setting_read("/proc/sys/vm", "max_map_count", 0);
    if (most > 0 && ranks * mappings > most)
        refuse("%d ranks need over %ld memory mappings, but vm.max_map_count allows %ld", ranks,
               ranks * mappings, most);
}

bool image_has_address(const struct image *image, uintptr_t address)
{
    for (size_t i = 0; i < plan.pattern_count; i++) {
        const struct object *object = plan.patterns[i].object;
        uintptr_t offset = address - image->anchors[plan.patterns[i].anchor];
        if (object_has_address(object, object->base + offset))
            return true;
    }
    return false;
}

static uintptr_t address_of(const struct image *image, struct place place)
{
    return image->anchors[place.anchor] + place.distance;
}

uintptr_t image_translate(const struct image *image, uintptr_t address)
{
    return address_of(image, plan_locate(&plan, address));
}

void *image_variable(const struct image *image, size_t index)
{
    return (void *)image->anchors[ANCHOR_FIRST_VARIABLE + index];
}

static size_t room_for_variable(size_t index)
{
    return round_up(plan.substitutes.variables[index].size, _Alignof(max_align_t));
}

static void place_variables(struct image *image)
{
    size_t bytes = 0;
    for (size_t i = 0; i < plan.substitutes.variable_count; i++)
        bytes += room_for_variable(i);
    image->variables = required(allocate_zeroed_lines(bytes));
    uintptr_t room = (uintptr_t)image->variables,
              executable = image->anchors[plan_anchor(&plan, 0)];
    for (size_t i = 0; i < plan.substitutes.variable_count; room += room_for_variable(i++))
        image->anchors[ANCHOR_FIRST_VARIABLE + i] =
            plan.moved_to[i] ? executable + plan.moved_to[i] : room;
}

static void relocate(const struct image *image, const struct pattern *pattern)
{
    uintptr_t base = image->anchors[pattern->anchor];
    for (size_t i = 0; i < pattern->fixup_count; i++) {
        const struct fixup *fixup = &pattern->fixups[i];
        void *site = (void *)(base + fixup->offset);
        uintptr_t address = address_of(image, fixup->place);
        if (fixup->action == FIXUP_SHIFT)
            address += *(uintptr_t *)site;
        if (fixup->action == FIXUP_COPY)
            memcpy(site, (const void *)address, fixup->size);
        else
            memcpy(site, &address, sizeof address); /* it may lie in a packed struct */
    }
    mapping_seal(pattern->object, base);
}

struct image *image_create(void)
{
    size_t anchor_count = plan_anchor(&plan, plan.objects.count);
    struct image *image =
        required(calloc(1, sizeof *image + anchor_count * sizeof *image->anchors));
    for (size_t i = 0; i < plan.pattern_count; i++)
        image->anchors[plan.patterns[i].anchor] = mapping_create(plan.patterns[i].object);
    sanitizer_forward(image->anchors[plan_anchor(&plan, 0)], &plan.substitutes);
    place_variables(image);
    for (size_t i = 0; i < plan.pattern_count; i++)
        relocate(image, &plan.patterns[i]);
    return image;
}

void image_adopt_thread(const struct image *image)
{
    for (const struct pattern *pattern = plan.patterns;
         pattern < plan.patterns + plan.pattern_count; pattern++) {
        char *block = NULL;
        if (!pattern->thread_local_fixups ||
            dlinfo(pattern->object->map, RTLD_DI_TLS_DATA, &block) != 0 || !block)
            continue;
        const Elf64_Phdr *initial = object_segment(pattern->object, PT_TLS);
        const char *base = (const char *)image->anchors[pattern->anchor];
        for (const struct fixup *fixup = pattern->fixups;
             fixup < pattern->fixups + pattern->fixup_count; fixup++)
            if (fixup_is_in(fixup, initial))
                memcpy(block + (fixup->offset - initial->p_vaddr), base + fixup->offset,
                       sizeof(uintptr_t));
    }
}

typedef void constructor(int argc, char **argv, char **environment);
typedef void destructor(void);

void image_construct(const struct image *image, int argc, char **argv)
{
    for (size_t i = 0; i < plan.pattern_count; i++) {
        uintptr_t base = image->anchors[plan.patterns[i].anchor];
        struct functions functions = plan.patterns[i].constructors;
        if (functions.single)
            ((constructor *)(base + functions.single))(argc, argv, environ);
        for (size_t j = 0; j < functions.count; j++)
            ((constructor **)(base + functions.array))[j](argc, argv, environ);
    }
}

void image_destruct(const struct image *image)
{
    for (size_t i = plan.pattern_count; i-- > 0;) {
        uintptr_t base = image->anchors[plan.patterns[i].anchor];
        struct functions functions = plan.patterns[i].destructors;
        for (size_t j = functions.count; j-- > 0;)
            ((destructor **)(base + functions.array))[j]();
        if (functions.single)
            ((destructor *)(base + functions.single))();
    }
}
