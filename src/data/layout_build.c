/* Building a layout. Steps are simplified as they are added, so that the same bytes are copied by
 * the same long loops however they were described. */
#include "data/layout.h"
#include "data/layout_row.h"
#include "data/layout_signature.h"
#include "os/compiler.h"

struct layout layout_begin(struct layout_step *steps, struct layout_term *terms)
{
    return (struct layout){.steps = steps, .terms = terms, .digest = EMPTY_DIGEST};
}

/* Grows the size and the bounds to hold the new data, unless something overflows. */
static bool make_room(struct layout *layout, const struct layout *part, ptrdiff_t offset,
                      size_t count, ptrdiff_t stride)
{
    ptrdiff_t reach, low, high, size, span;
    if (__builtin_mul_overflow(count - 1, stride, &reach) ||
        __builtin_add_overflow(offset, part->first, &low) ||
        __builtin_add_overflow(low, part->span, &high) ||
        __builtin_add_overflow(low, reach < 0 ? reach : 0, &low) ||
        __builtin_add_overflow(high, reach > 0 ? reach : 0, &high) ||
        __builtin_mul_overflow(count, part->size, &size) ||
        __builtin_add_overflow(size, layout->size, &size))
        return false;
    if (layout->size > 0) {
        ptrdiff_t old_high = layout->first + (ptrdiff_t)layout->span;
        low = layout->first < low ? layout->first : low;
        high = old_high > high ? old_high : high;
    }
    if (__builtin_sub_overflow(high, low, &span))
        return false;
    layout->size = (size_t)size;
    layout->first = low;
    layout->span = (size_t)span;
    return true;
}

static bool is_one_run(const struct layout_step *step)
{
    return !step->inner && step->count == 1;
}

/* Adds `next` to `last` if it carries on where that ends. */
static bool join_steps(struct layout_step *last, const struct layout_step *next)
{
    ptrdiff_t distance, reach;
    if (__builtin_sub_overflow(next->offset, last->offset, &distance))
        return false;
    if (is_one_run(last) && is_one_run(next) && distance == (ptrdiff_t)last->length) {
        last->length += next->length;
        return true;
    }
    if (next->count != 1 || last->places || next->inner != last->inner ||
        next->length != last->length)
        return false;
    if (last->count == 1)
        last->stride = distance;
    else if (__builtin_mul_overflow(last->count, last->stride, &reach) || reach != distance)
        return false;
    last->count++;
    return true;
}

bool layout_append(struct layout *layout, const struct layout *part, ptrdiff_t offset, size_t count,
                   ptrdiff_t stride)
{
    if (count == 0 || part->size == 0)
        return true;
    size_t start = layout->size;
    if (!make_room(layout, part, offset, count, stride))
        return false;
    layout_append_term(layout, part, start);

    struct layout_step step = layout_row(part, offset, count, stride);
    step.start = start;
    if (start == 0 || !join_steps(&layout->steps[layout->step_count - 1], &step))
        layout->steps[layout->step_count++] = step;
    if (step.inner && step.inner->depth >= layout->depth)
        layout->depth = (uint16_t)(step.inner->depth + 1);
    return true;
}

void layout_finish(struct layout *layout, ptrdiff_t extent)
{
    layout_close_terms(layout);
    layout->extent = extent;
    layout->dense = layout->size == 0 || (layout->step_count == 1 && is_one_run(layout->steps) &&
                                          layout->first == 0 && extent == (ptrdiff_t)layout->size);
}

static size_t common_divisor(size_t a, size_t b)
{
    return b == 0 ? a : common_divisor(b, a % b);
}

/* The longest piece that all runs are made of, or 0 if some step is not of plain runs. */
static size_t common_piece(const struct layout *layout)
{
    size_t piece = 0;
    for (size_t i = 0; i < layout->step_count; i++) {
        if (layout->steps[i].inner || layout->steps[i].places)
            return 0;
        piece = common_divisor(layout->steps[i].length, piece);
    }
    return piece;
}

size_t layout_places_wanted(const struct layout *layout)
{
    /* A step costs about as much time as this many pieces, and as much memory. */
    enum { PIECES_PER_STEP = 8, FEWEST_STEPS = 4 };
    size_t piece = layout->step_count < FEWEST_STEPS ? 0 : common_piece(layout);
    if (piece == 0 || piece > CACHE_LINE)
        return 0;
    size_t pieces = layout->size / piece;
    return pieces <= PIECES_PER_STEP * layout->step_count ? pieces : 0;
}

void layout_use_places(struct layout *layout, ptrdiff_t *places)
{
    size_t piece = common_piece(layout), count = 0;
    for (const struct layout_step *step = layout->steps; step < layout->steps + layout->step_count;
         step++)
        for (size_t run = 0; run < step->count; run++)
            for (size_t at = 0; at < step->length; at += piece)
                places[count++] = offset_after(step->offset, run, step->stride) + (ptrdiff_t)at;
    layout->steps[0] = (struct layout_step){.count = count, .length = piece, .places = places};
    layout->step_count = 1;
}
