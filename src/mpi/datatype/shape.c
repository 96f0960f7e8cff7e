#include "mpi/datatype/shape.h"

#define fail_too_large() \
    fail(MPI_ERR_ARG, "the new datatype's size or bounds would not fit in an MPI_Aint")

int shape_begin(struct shape **shapes, size_t rows, size_t kinds)
{
    struct shape *shape = malloc(sizeof *shape + rows * sizeof(struct layout_step) +
                                 kinds * sizeof(struct layout_term));
    if (!shape)
        return fail_no_memory();
    struct layout layout = layout_begin(shape->steps, (void *)(shape->steps + rows));
    *shape = (struct shape){.type = {.layout = layout, .alignment = 1}, .older = *shapes};
    *shapes = shape;
    return MPI_SUCCESS;
}

/* Bounds that were given outrank those that follow from data, and an empty type has none. */
static int rank_of_bounds(const struct datatype *type)
{
    return type->resized ? 2 : type->layout.size > 0;
}

static bool widen_bounds(struct shape *shape, const struct datatype *old, MPI_Count offset,
                         MPI_Count count, MPI_Count stride)
{
    struct datatype *type = &shape->type;
    int precedence = rank_of_bounds(old) - rank_of_bounds(type);
    if (precedence < 0 || rank_of_bounds(old) == 0)
        return true;
    ptrdiff_t reach, lower, upper;
    if (__builtin_mul_overflow(count - 1, stride, &reach) ||
        __builtin_add_overflow(offset, old->lower_bound, &lower) ||
        __builtin_add_overflow(lower, old->layout.extent, &upper) ||
        __builtin_add_overflow(lower, reach < 0 ? reach : 0, &lower) ||
        __builtin_add_overflow(upper, reach > 0 ? reach : 0, &upper))
        return false;
    if (precedence > 0 || lower < type->lower_bound)
        type->lower_bound = lower;
    if (precedence > 0 || upper > shape->upper_bound)
        shape->upper_bound = upper;
    type->resized = old->resized;
    return true;
}

int shape_add(struct shape *shape, const struct datatype *old, MPI_Count offset, MPI_Count count,
              MPI_Count stride)
{
    struct datatype *type = &shape->type;
    if (old->nesting >= LAYOUT_MAX_DEPTH)
        return fail(MPI_ERR_TYPE, "datatypes cannot nest more than %d deep", LAYOUT_MAX_DEPTH);
    if (old->nesting >= type->nesting)
        type->nesting = (uint16_t)(old->nesting + 1);
    if (count == 0)
        return MPI_SUCCESS;

    bool was_empty = type->layout.size == 0;
    if (!widen_bounds(shape, old, offset, count, stride) ||
        !layout_append(&type->layout, &old->layout, offset, (size_t)count, stride))
        return fail_too_large();
    if (old->layout.size > 0) {
        type->element = was_empty || type->element == old->element ? old->element : NULL;
        type->elements += (size_t)count * old->elements;
        type->external_size += (size_t)count * old->external_size;
        type->alignment = max_size(type->alignment, old->alignment);
    }
    return MPI_SUCCESS;
}

int shape_end(struct shape *shape)
{
    struct datatype *type = &shape->type;
    ptrdiff_t extent;
    /* Like a C struct, it is padded so that the next element is aligned. */
    if (__builtin_sub_overflow(shape->upper_bound, type->lower_bound, &extent) ||
        (!type->resized &&
         __builtin_add_overflow(round_up((size_t)extent, type->alignment), 0, &extent)))
        return fail_too_large();
    layout_finish(&type->layout, extent);

    size_t wanted = layout_places_wanted(&type->layout);
    if (wanted > 0 && (shape->places = calloc(wanted, sizeof *shape->places)))
        layout_use_places(&type->layout, shape->places);
    return MPI_SUCCESS;
}

int shape_end_resized(struct shape *shape, MPI_Count lower_bound, MPI_Count extent)
{
    shape->type.resized = true;
    shape->type.lower_bound = lower_bound;
    if (__builtin_add_overflow(lower_bound, extent, &shape->upper_bound))
        return fail_too_large();
    return shape_end(shape);
}

int shape_row(struct shape **shapes, const struct datatype *old, MPI_Count count, MPI_Count stride)
{
    TRY(shape_begin(shapes, 1, 1));
    TRY(shape_add(*shapes, old, 0, count, stride));
    return shape_end(*shapes);
}

void shapes_free(struct shape *shapes)
{
    while (shapes) {
        struct shape *older = shapes->older;
        free(shapes->places);
        free(shapes);
        shapes = older;
    }
}

int datatype_distance(const struct datatype *type, MPI_Count count, MPI_Count *bytes)
{
    return __builtin_mul_overflow(count, type->layout.extent, bytes) ? fail_too_large()
                                                                     : MPI_SUCCESS;
}
