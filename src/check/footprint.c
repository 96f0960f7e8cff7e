#include "check/footprint.h"

#include "data/layout_row.h"

enum { FEWEST_RUNS = 2, MOST_RUNS = 1 << 20 };

/* There only if the program is built with AddressSanitizer. */
#define OPTIONAL __attribute__((weak, visibility("default")))
OPTIONAL void *__asan_region_is_poisoned(void *start, size_t bytes);
OPTIONAL void __asan_poison_memory_region(const volatile void *start, size_t bytes);
OPTIONAL void __asan_unpoison_memory_region(const volatile void *start, size_t bytes);
OPTIONAL void __asan_get_shadow_mapping(size_t *scale, size_t *offset);

/* These two return false once the footprint is full. */

static bool add_run(struct footprint *footprint, const char *start, size_t bytes)
{
    if (footprint->count == footprint->capacity) {
        size_t capacity = max_size(FEWEST_RUNS, 2 * footprint->capacity);
        struct run *runs =
            capacity <= MOST_RUNS ? reallocarray(footprint->runs, capacity, sizeof *runs) : NULL;
        if (!runs)
            return false;
        footprint->runs = runs;
        footprint->capacity = capacity;
    }
    footprint->runs[footprint->count++] = (struct run){(uintptr_t)start, (uintptr_t)start + bytes};
    return true;
}

/* Or once `*left`, the bytes still wanted, is 0. */
static bool add_step(struct footprint *footprint, const char *base, const struct layout_step *step,
                     size_t *left)
{
    for (size_t i = 0; i < step->count; i++) {
        ptrdiff_t place = step->places ? step->places[i] : offset_after(0, i, step->stride);
        const char *piece = address_at(address_at(base, step->offset), place);
        size_t bytes = step->inner ? 0 : min_size(step->length, *left);
        if (!*left || (bytes && !add_run(footprint, piece, bytes)))
            return false;
        *left -= bytes;
        for (size_t inner = 0; step->inner && inner < step->inner->step_count; inner++)
            if (!add_step(footprint, piece, &step->inner->steps[inner], left))
                return false;
    }
    return true;
}

void footprint_add(struct footprint *footprint, struct view view, size_t bytes)
{
    struct layout_step row = layout_row(view.layout, 0, view.count, view.layout->extent);
    add_step(footprint, view.base, &row, &bytes);
}

static int compare_runs(const void *left, const void *right)
{
    const struct run *a = left, *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

void footprint_finish(struct footprint *footprint)
{
    if (footprint->count < 2)
        return;
    qsort(footprint->runs, footprint->count, sizeof *footprint->runs, compare_runs);
    struct run *last = footprint->runs;
    for (const struct run *run = last + 1; run < footprint->runs + footprint->count; run++) {
        footprint->overlaps_itself |= run->start < last->end;
        if (run->start > last->end)
            *++last = *run;
        else if (run->end > last->end)
            last->end = run->end;
    }
    footprint->count = (size_t)(last + 1 - footprint->runs);
}

struct footprint footprint_copy(const struct footprint *footprint)
{
    size_t count = footprint->count, bytes = count * sizeof *footprint->runs;
    struct run *runs = count ? malloc(bytes) : NULL;
    if (!runs)
        return (struct footprint){0};
    return (struct footprint){memcpy(runs, footprint->runs, bytes), count, .capacity = count};
}

void footprint_free(struct footprint *footprint)
{
    free(footprint->runs);
    *footprint = (struct footprint){0};
}

bool footprints_overlap(const struct footprint *a, const struct footprint *b)
{
    if (!a->count || !b->count || a->runs[a->count - 1].end <= b->runs->start ||
        b->runs[b->count - 1].end <= a->runs->start)
        return false;
    for (size_t i = 0, j = 0; i < a->count && j < b->count;) {
        if (a->runs[i].end <= b->runs[j].start)
            i++;
        else if (b->runs[j].end <= a->runs[i].start)
            j++;
        else
            return true;
    }
    return false;
}

/* Each step is invertible, so a change to one word always changes the result. */
uint64_t footprint_hash(const struct footprint *footprint)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < footprint->count; i++) {
        struct run run = footprint->runs[i];
        for (uint64_t word; run.start < run.end; run.start += sizeof word) {
            word = 0;
            if (run.end - run.start >= sizeof word)
                memcpy(&word, (const void *)run.start, sizeof word);
            else
                memcpy(&word, (const void *)run.start, run.end - run.start);
            hash = (hash ^ (hash >> 29) ^ word) * 0x9e3779b97f4a7c15;
        }
    }
    return hash;
}

bool footprint_strays(const struct footprint *footprint, size_t *valid_bytes)
{
    *valid_bytes = 0;
    for (size_t i = 0; __asan_region_is_poisoned && i < footprint->count; i++) {
        struct run run = footprint->runs[i];
        uintptr_t stray =
            (uintptr_t)__asan_region_is_poisoned((void *)run.start, run.end - run.start);
        *valid_bytes += (stray ? stray : run.end) - run.start;
        if (stray)
            return true;
    }
    return false;
}

bool footprint_has_changed(const struct footprint *footprint, uint64_t hash)
{
    return footprint_strays(footprint, &(size_t){0}) || footprint_hash(footprint) != hash;
}

/* AddressSanitizer has one shadow byte for eight, and can hide only the end of such a granule. */
enum { GRANULE = 8, SHADOW_OF_HIDDEN = 0xf7 };

void footprint_hide(const struct footprint *footprint)
{
    for (size_t i = 0; __asan_poison_memory_region && i < footprint->count; i++) {
        uintptr_t start = round_up(footprint->runs[i].start, GRANULE), end = footprint->runs[i].end;
        if (start < end)
            __asan_poison_memory_region((void *)start, end - start);
    }
}

/* It may have been freed since, and must then stay out of bounds. */
__attribute__((no_sanitize_address)) static bool is_hidden(uintptr_t address)
{
    size_t scale, offset;
    __asan_get_shadow_mapping(&scale, &offset);
    return *(const uint8_t *)((address >> scale) + offset) == SHADOW_OF_HIDDEN;
}

void footprint_reveal(const struct footprint *footprint)
{
    for (size_t i = 0; __asan_unpoison_memory_region && i < footprint->count; i++) {
        uintptr_t start = round_up(footprint->runs[i].start, GRANULE), end = footprint->runs[i].end;
        if (start < end && is_hidden(start))
            __asan_unpoison_memory_region((void *)start, end - start);
    }
}
