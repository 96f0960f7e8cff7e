/* Copying between layouts. A cursor on each side yields batches of equal, evenly spaced runs, and
 * the bytes go straight from one side's runs to the other's. */
#include "data/layout_row.h"
#include "data/view.h"

/* A place in a row of elements that share a list of steps. */
struct frame {
    const struct layout_step *step, *first, *last;
    char *origin;     /* of the current element */
    ptrdiff_t stride; /* to the next */
    size_t more;      /* elements after the current one */
};

struct cursor {
    char *run;   /* the start of the current run */
    size_t done; /* how much of it has been copied */
    size_t runs; /* in the batch, counting the current one */
    size_t length;
    ptrdiff_t stride;
    struct frame frame;  /* the innermost */
    struct frame *outer; /* just past the frames around it */
};

/* Goes down from the current step to the run that holds byte `offset` of the step's data. */
static ALWAYS_INLINE void descend(struct cursor *cursor, size_t offset)
{
    for (;;) {
        const struct layout_step *step = cursor->frame.step;
        size_t index = offset < step->length ? 0 : offset / step->length;
        char *piece =
            address_at(cursor->frame.origin, offset_after(step->offset, index, step->stride));
        offset -= index * step->length;
        if (likely(!step->inner)) {
            cursor->run = piece;
            cursor->done = offset;
            cursor->runs = step->count - index;
            cursor->length = step->length;
            cursor->stride = step->stride;
            return;
        }
        const struct layout_step *steps = step->inner->steps;
        size_t count = step->inner->step_count;
        *cursor->outer++ = cursor->frame;
        cursor->frame = (struct frame){.step = PART_HOLDING(steps, count, offset),
                                       .first = steps,
                                       .last = steps + count - 1,
                                       .origin = piece,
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

static ALWAYS_INLINE void skip_runs(struct cursor *cursor, size_t runs)
{
    cursor->run = address_at(cursor->run, offset_after(0, runs, cursor->stride));
    cursor->runs -= runs;
    cursor->done = 0;
}

/* At most to the end of the current run. */
static ALWAYS_INLINE void skip_bytes(struct cursor *cursor, size_t bytes)
{
    cursor->done += bytes;
    if (cursor->done == cursor->length)
        skip_runs(cursor, 1);
}

/* Copies `count` runs, with `copy` as the statement that moves one from `from` to `to`. */
#define EACH_RUN(copy)                                 \
    _Pragma("GCC unroll 4") for (; count > 0; count--) \
    {                                                  \
        copy;                                          \
        to = address_at(to, to_stride);                \
        from = address_at(from, from_stride);          \
    }

/* The choice of moves is made once, outside the loop. */
static void copy_runs(char *to, ptrdiff_t to_stride, const char *from, ptrdiff_t from_stride,
                      size_t length, size_t count)
{
    if (length == 8)
        EACH_RUN(memcpy(to, from, 8))
    else if (length == 4)
        EACH_RUN(memcpy(to, from, 4))
    else if (length == 16)
        EACH_RUN(memcpy(to, from, 16))
    else if (length == 1)
        EACH_RUN(*to = *from)
    else if (length < 4)
        EACH_RUN(copy_both_ends(to, from, length, 2))
    else if (length < 8)
        EACH_RUN(copy_both_ends(to, from, length, 4))
    else if (length < 16)
        EACH_RUN(copy_both_ends(to, from, length, 8))
    else if (length <= 32)
        EACH_RUN(copy_both_ends(to, from, length, 16))
    else if (length <= 64)
        EACH_RUN(copy_both_ends(to, from, length, 32))
    else
        EACH_RUN(copy_bytes(to, from, length))
}

enum direction { GATHER, SCATTER };

/* Copies between the cursor's next `bytes` and one run at `flat`. */
static ALWAYS_INLINE void stream(struct cursor *place, char *flat, size_t bytes,
                                 enum direction direction)
{
    struct cursor cursor = *place; /* a copy that no store can alias stays in registers */
    while (bytes > 0) {
        if (cursor.runs == 0)
            next_batch(&cursor);
        size_t length = cursor.length, moved;
        if (cursor.runs > 2 && cursor.done == 0 && bytes >= length) {
            size_t runs = cursor.runs * length <= bytes ? cursor.runs : bytes / length;
            if (direction == GATHER)
                copy_runs(flat, (ptrdiff_t)length, cursor.run, cursor.stride, length, runs);
            else
                copy_runs(cursor.run, cursor.stride, flat, (ptrdiff_t)length, length, runs);
            moved = runs * length;
            skip_runs(&cursor, runs);
        } else {
            moved = min_size(length - cursor.done, bytes);
            if (direction == GATHER)
                copy_bytes(flat, cursor.run + cursor.done, moved);
            else
                copy_bytes(cursor.run + cursor.done, flat, moved);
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
    size_t length = to->length, runs = min_size(to->runs, from->runs);
    if (runs > 1 && from->length == length && to->done + from->done == 0 && bytes >= length) {
        runs = runs * length <= bytes ? runs : bytes / length;
        copy_runs(to->run, to->stride, from->run, from->stride, length, runs);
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
        copy_bytes(to->run + to->done, from->run + from->done, bytes);
        skip_bytes(to, bytes);
        skip_bytes(from, bytes);
    } else if (to_left == longer) {
        gather(to->run + to->done, from, bytes);
        skip_bytes(to, bytes);
    } else {
        scatter(to, from->run + from->done, bytes);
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
        if (writer.runs == 0)
            next_batch(&writer);
        if (reader.runs == 0)
            next_batch(&reader);
        bytes -= copy_some(&writer, &reader, bytes);
    }
}
