/* Copying between layouts. A cursor on each side yields batches of runs of one length, and
 * the bytes go straight from one side's runs to the other's. */
#include "data/layout_row.h"
#include "data/view.h"

/* Where the runs of a batch start: at `base` plus each of `places`, or else `stride` apart. */
struct runs {
    char *base;
    ptrdiff_t stride;
    const ptrdiff_t *places;
};

static ALWAYS_INLINE char *first_run(struct runs runs)
{
    return runs.places ? address_at(runs.base, *runs.places) : runs.base;
}

static ALWAYS_INLINE struct runs runs_after(struct runs runs, size_t count)
{
    if (runs.places)
        runs.places += count;
    else
        runs.base = address_at(runs.base, offset_after(0, count, runs.stride));
    return runs;
}

/* A place in a row of elements that share a list of steps. */
struct frame {
    const struct layout_step *step, *first, *last;
    char *origin;     /* of the current element */
    ptrdiff_t stride; /* to the next */
    size_t more;      /* elements after the current one */
};

struct cursor {
    struct runs runs; /* the rest of the batch */
    size_t count, length;
    size_t done;         /* how much of its first run has been copied */
    struct frame frame;  /* the innermost */
    struct frame *outer; /* just past the frames around it */
};

/* Goes down from the current step to the run that holds byte `offset` of the step's data. */
static ALWAYS_INLINE void descend(struct cursor *cursor, size_t offset)
{
    for (;;) {
        const struct layout_step *step = cursor->frame.step;
        // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): no step is empty
        size_t index = offset < step->length ? 0 : offset / step->length;
        struct runs pieces = {address_at(cursor->frame.origin, step->offset), step->stride,
                              step->places};
        pieces = runs_after(pieces, index);
        offset -= index * step->length;
        if (likely(!step->inner)) {
            cursor->runs = pieces;
            cursor->done = offset;
            cursor->count = step->count - index;
            cursor->length = step->length;
            return;
        }
        const struct layout_step *steps = step->inner->steps;
        size_t count = step->inner->step_count;
        *cursor->outer++ = cursor->frame;
        cursor->frame = (struct frame){.step = PART_HOLDING(steps, count, offset),
                                       .first = steps,
                                       .last = steps + count - 1,
                                       .origin = pieces.base,
                                       .stride = step->stride,
                                       .more = step->count - index - 1};
        offset -= cursor->frame.step->start;
    }
}

/* Moves on from a finished batch. There must be data left. */
static ALWAYS_INLINE void next_batch(struct cursor *cursor)
{
    struct frame *frame = &cursor->frame;
    while (frame->step == frame->last && frame->more == 0)
        *frame = *--cursor->outer;
    if (frame->step != frame->last) {
        frame->step++;
    } else {
        frame->step = frame->first;
        frame->origin = address_at(frame->origin, frame->stride);
        frame->more--;
    }
    descend(cursor, 0);
}

static ALWAYS_INLINE char *position(const struct cursor *cursor)
{
    return first_run(cursor->runs) + cursor->done;
}

static ALWAYS_INLINE void skip_runs(struct cursor *cursor, size_t runs)
{
    cursor->runs = runs_after(cursor->runs, runs);
    cursor->count -= runs;
    cursor->done = 0;
}

/* At most to the end of the current run. */
static ALWAYS_INLINE void skip_bytes(struct cursor *cursor, size_t bytes)
{
    cursor->done += bytes;
    if (cursor->done == cursor->length)
        skip_runs(cursor, 1);
}

/* Copies run `index` as a move of `width` bytes from either end; 0 stands for any length. */
static ALWAYS_INLINE void copy_run(struct runs to, struct runs from, size_t index, size_t length,
                                   size_t width)
{
    char *target = first_run(runs_after(to, index)), *source = first_run(runs_after(from, index));
    if (width == 0)
        copy_bytes(target, source, length);
    else if (__builtin_constant_p(length))
        memcpy(target, source, length);
    else
        copy_both_ends(target, source, length, width);
}

/* Short runs go four at a time. One by one, each address would wait a cycle for the one before. */
static ALWAYS_INLINE void copy_each(struct runs to, struct runs from, size_t count, size_t length,
                                    size_t width)
{
    for (; width > 0 && width <= 8 && count >= 4; count -= 4) {
#pragma GCC unroll 4
        for (size_t i = 0; i < 4; i++)
            copy_run(to, from, i, length, width);
        to = runs_after(to, 4);
        from = runs_after(from, 4);
    }
    for (size_t i = 0; i < count; i++)
        copy_run(to, from, i, length, width);
}

/* The moves are chosen once, outside the loop. */
static ALWAYS_INLINE void copy_by_length(struct runs to, struct runs from, size_t count,
                                         size_t length)
{
    if (length == 8)
        copy_each(to, from, count, 8, 8);
    else if (length == 4)
        copy_each(to, from, count, 4, 4);
    else if (length == 16)
        copy_each(to, from, count, 16, 16);
    else if (length == 1)
        copy_each(to, from, count, 1, 1);
    else if (length < 4)
        copy_each(to, from, count, length, 2);
    else if (length < 8)
        copy_each(to, from, count, length, 4);
    else if (length < 16)
        copy_each(to, from, count, length, 8);
    else if (length <= 32)
        copy_each(to, from, count, length, 16);
    else if (length <= 64)
        copy_each(to, from, count, length, 32);
    else
        copy_each(to, from, count, length, 0);
}

/* The branches are alike on purpose: each gets loops that know which sides have places. */
static void copy_runs(struct runs to, struct runs from, size_t count, size_t length)
{
    // NOLINTBEGIN(bugprone-branch-clone)
    if (!to.places && !from.places)
        copy_by_length(to, from, count, length);
    else if (!to.places)
        copy_by_length(to, from, count, length);
    else if (!from.places)
        copy_by_length(to, from, count, length);
    else
        copy_by_length(to, from, count, length);
    // NOLINTEND(bugprone-branch-clone)
}

enum direction { GATHER, SCATTER };

/* Copies between the cursor's next `bytes` and one run at `flat`. */
static ALWAYS_INLINE void stream(struct cursor *place, char *flat, size_t bytes,
                                 enum direction direction)
{
    struct cursor cursor = *place; /* a copy that no store can alias stays in registers */
    while (bytes > 0) {
        if (cursor.count == 0)
            next_batch(&cursor);
        size_t length = cursor.length, moved;
        if (cursor.count > 2 && cursor.done == 0 && bytes >= length) {
            size_t runs = cursor.count * length <= bytes ? cursor.count : bytes / length;
            struct runs row = {flat, (ptrdiff_t)length, NULL};
            if (direction == GATHER)
                copy_runs(row, cursor.runs, runs, length);
            else
                copy_runs(cursor.runs, row, runs, length);
            moved = runs * length;
            skip_runs(&cursor, runs);
        } else {
            moved = min_size(length - cursor.done, bytes);
            if (direction == GATHER)
                copy_bytes(flat, position(&cursor), moved);
            else
                copy_bytes(position(&cursor), flat, moved);
            skip_bytes(&cursor, moved);
        }
        flat += moved;
        bytes -= moved;
    }
    *place = cursor;
}

static void gather(char *to, struct cursor *from, size_t bytes)
{
    stream(from, to, bytes, GATHER);
}

static void scatter(struct cursor *to, char *from, size_t bytes)
{
    stream(to, from, bytes, SCATTER);
}

/* Copies at most `bytes`, as far as one loop reaches, and returns how many. */
static ALWAYS_INLINE size_t copy_some(struct cursor *to, struct cursor *from, size_t bytes)
{
    size_t length = to->length, runs = min_size(to->count, from->count);
    if (runs > 1 && from->length == length && to->done + from->done == 0 && bytes >= length) {
        runs = runs * length <= bytes ? runs : bytes / length;
        copy_runs(to->runs, from->runs, runs, length);
        skip_runs(to, runs);
        skip_runs(from, runs);
        return runs * length;
    }
    size_t to_left = length - to->done, from_left = from->length - from->done;
    size_t shorter = min_size(to_left, from_left), longer = max_size(to_left, from_left);
    /* Where the longer run spans several of the other side's, they are streamed through it. */
    bool streams = shorter < longer / 4;
    bytes = min_size(bytes, streams ? longer : shorter);
    if (!streams) {
        copy_bytes(position(to), position(from), bytes);
        skip_bytes(to, bytes);
        skip_bytes(from, bytes);
    } else if (to_left == longer) {
        gather(position(to), from, bytes);
        skip_bytes(to, bytes);
    } else {
        scatter(to, position(from), bytes);
        skip_bytes(from, bytes);
    }
    return bytes;
}

/* A cursor `offset` bytes of data into `row`, which this sets to cover `bytes` more. */
static ALWAYS_INLINE struct cursor seek(struct layout_step *row, struct frame *frames,
                                        const void *base, const struct layout *layout,
                                        size_t offset, size_t bytes)
{
    size_t end = offset + bytes;
    if (layout->dense)
        *row = (struct layout_step){.count = 1, .length = end};
    else
        *row = layout_row(layout, 0, end <= layout->size ? 1 : (end - 1) / layout->size + 1,
                          layout->extent);
    struct cursor cursor = {.frame = {row, row, row, (char *)base, 0, 0}, .outer = frames};
    descend(&cursor, offset);
    return cursor;
}

void layout_copy(void *to, const struct layout *to_layout, size_t to_offset, const void *from,
                 const struct layout *from_layout, size_t from_offset, size_t bytes)
{
    if (bytes == 0)
        return;
    struct layout_step to_row, from_row;
    struct frame to_frames[to_layout->depth + 1], from_frames[from_layout->depth + 1];
    struct cursor writer = seek(&to_row, to_frames, to, to_layout, to_offset, bytes);
    struct cursor reader = seek(&from_row, from_frames, from, from_layout, from_offset, bytes);
    while (bytes > 0) {
        if (writer.count == 0)
            next_batch(&writer);
        if (reader.count == 0)
            next_batch(&reader);
        bytes -= copy_some(&writer, &reader, bytes);
    }
}
