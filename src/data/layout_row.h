/* Shared by the code that builds layouts and the code that walks them. */
#ifndef CONVENE_DATA_LAYOUT_ROW_H
#define CONVENE_DATA_LAYOUT_ROW_H

#include "data/layout.h"

/* Offsets wrap like the addresses that they are added to. */
static inline ptrdiff_t offset_after(ptrdiff_t offset, size_t count, ptrdiff_t stride)
{
    return (ptrdiff_t)((size_t)offset + count * (size_t)stride);
}

/* The simplest step that covers `count` elements of `layout`, `stride` apart. */
static inline struct layout_step layout_row(const struct layout *layout, ptrdiff_t offset,
                                            size_t count, ptrdiff_t stride)
{
    struct layout_step row = {.offset = offset,
                              .stride = stride,
                              .count = count,
                              .length = layout->size,
                              .inner = layout->steps ? layout : NULL};
    if (layout->steps && layout->step_count == 1) {
        const struct layout_step *only = layout->steps;
        bool continues = !only->places && offset_after(0, only->count, only->stride) == stride;
        if (count == 1 || only->count == 1 || continues) {
            row = *only;
            row.offset = offset_after(offset, 1, only->offset);
            row.count *= count;
            row.stride = only->count == 1 ? stride : only->stride;
        }
    }
    if (!row.inner && !row.places && row.stride == (ptrdiff_t)row.length) {
        row.length *= row.count;
        row.count = 1;
    }
    return row;
}

/* The last of `count` structs, each `size` bytes, whose size_t member at `starts` is at most
 * `offset`. The members ascend from 0. */
static inline size_t last_start_up_to(const size_t *starts, size_t size, size_t count,
                                      size_t offset)
{
    size_t low = 0;
    while (count > 1 && offset > 0) {
        size_t half = count / 2;
        if (*(const size_t *)((const char *)starts + (low + half) * size) <= offset)
            low += half;
        count -= half;
    }
    return low;
}

/* The step or term of an array in which byte `offset` of an element's data lies. */
#define PART_HOLDING(array, count, offset) \
    (&(array)[last_start_up_to(&(array)->start, sizeof *(array), count, offset)])

#endif
