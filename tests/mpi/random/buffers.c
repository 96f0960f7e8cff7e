/* Datatypes and buffers. Each rank has datatypes of its own, so the two ends seldom lie alike. */
#include "step.h"

enum { GUARD_CELLS = 2 };

struct size agree_on_size(struct program *program)
{
    static const int units[] = {1, 1, 2, 3, 4, 6, 12};
    int unit = units[agree_on(program, sizeof units / sizeof *units)];
    int permille = agree_on(program, 1000);
    int most_cells = permille < 2 ? 40000 : permille < 20 ? 3000 : permille < 150 ? 300 : 24;
    return (struct size){unit, agree_on(program, most_cells / unit + 1)};
}

static void append(struct shape *shape, const struct shape *part, int at)
{
    for (int i = 0; i < part->cells; i++)
        shape->offsets[shape->cells++] = at + part->offsets[i];
    if (shape->extent < at + part->extent)
        shape->extent = at + part->extent;
}

static MPI_Aint bytes_in(int cells)
{
    return cells * (MPI_Aint)sizeof(cell);
}

/* Gives the shape its extent, and commits it. */
static struct shape finish(struct shape shape, int padding)
{
    MPI_Datatype unbounded = shape.type;
    shape.extent += padding;
    MPI_Type_create_resized(unbounded, 0, bytes_in(shape.extent), &shape.type);
    MPI_Type_free(&unbounded);
    MPI_Type_commit(&shape.type);
    return shape;
}

static struct shape strided(const struct shape *part, int count, int stride)
{
    struct shape shape = {0};
    for (int i = 0; i < count; i++)
        append(&shape, part, i * stride * part->extent);
    if (stride == 1)
        MPI_Type_contiguous(count, part->type, &shape.type);
    else
        MPI_Type_vector(count, 1, stride, part->type, &shape.type);
    return shape;
}

static struct shape reversed(const struct shape *part, int count)
{
    struct shape shape = {0};
    int places[MOST_SHAPE_CELLS];
    for (int i = 0; i < count; i++) {
        places[i] = count - 1 - i;
        append(&shape, part, places[i] * part->extent);
    }
    MPI_Type_create_indexed_block(count, 1, places, part->type, &shape.type);
    return shape;
}

static struct shape joined(const struct shape *first, const struct shape *second, int gap)
{
    struct shape shape = {0};
    append(&shape, first, second->extent + gap);
    append(&shape, second, 0);
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){bytes_in(second->extent + gap), 0},
                           (MPI_Datatype[]){first->type, second->type}, &shape.type);
    return shape;
}

/* One that is small enough to build on. */
static const struct shape *choose_part(struct program *program, int shapes)
{
    const struct shape *part = &program->shapes[choose(program, shapes)];
    bool is_small = part->cells <= MOST_SHAPE_CELLS / 3 && part->extent <= 2 * part->cells;
    return is_small ? part : &program->shapes[PLAIN_SHAPE];
}

static struct shape derive_shape(struct program *program, int shapes)
{
    const struct shape *part = choose_part(program, shapes), *other = choose_part(program, shapes);
    int kind = choose(program, 4), count = 1 + choose(program, 3), gap = choose(program, 2);
    return finish(kind == 0   ? reversed(part, count)
                  : kind == 1 ? joined(part, other, gap)
                              : strided(part, count, 1 + gap),
                  choose(program, 3) == 0);
}

void make_shapes(struct program *program)
{
    struct shape *shapes = program->shapes;
    shapes[PLAIN_SHAPE] = (struct shape){.type = CELL, .cells = 1, .extent = 1};
    shapes[SPARSE_SHAPE] = finish(strided(&shapes[PLAIN_SHAPE], 1, 1), 1);
    for (int i = FIXED_SHAPES; i < SHAPES; i++)
        shapes[i] = derive_shape(program, i);
}

void free_shapes(struct program *program)
{
    for (int i = PLAIN_SHAPE + 1; i < SHAPES; i++)
        MPI_Type_free(&program->shapes[i].type);
}

/* Pending operations may still be using the old one. */
void replace_shape(struct program *program)
{
    struct shape made = derive_shape(program, SHAPES);
    struct shape *old = &program->shapes[FIXED_SHAPES + choose(program, SHAPES - FIXED_SHAPES)];
    MPI_Type_free(&old->type);
    *old = made;
}

const struct shape *choose_shape(struct program *program, int unit)
{
    int index = choose(program, 2 * SHAPES);
    bool fits = index < SHAPES && unit % program->shapes[index].cells == 0;
    return &program->shapes[fits ? index : PLAIN_SHAPE];
}

void buffer_make(struct buffer *buffer, const struct shape *shape, int blocks, const int *cells,
                 bool is_scattered)
{
    int end = 0;
    buffer->counts[0] = 0;
    for (int i = 0; i < blocks; i++) {
        int block = is_scattered ? blocks - 1 - i : i;
        buffer->counts[block] = cells[block] / shape->cells;
        buffer->displacements[block] = end + is_scattered;
        end = buffer->displacements[block] + buffer->counts[block];
    }
    buffer->shape = shape;
    buffer->capacity = buffer->length = end * shape->extent + GUARD_CELLS;
    buffer->memory = allocate((size_t)buffer->length, sizeof(cell));
    buffer->expected = allocate((size_t)buffer->length, sizeof(cell));
    for (int i = 0; i < buffer->length; i++)
        buffer->memory[i] = buffer->expected[i] = (cell)i ^ (cell)buffer->length << 16;
}

int buffer_place(const struct buffer *buffer, int block, int index)
{
    const struct shape *shape = buffer->shape;
    if (shape->cells == 1)
        return (buffer->displacements[block] + index) * shape->extent + shape->offsets[0];
    return (buffer->displacements[block] + index / shape->cells) * shape->extent +
           shape->offsets[index % shape->cells];
}

void buffer_fill(struct buffer *buffer, int block, uint64_t key)
{
    for (int i = 0; i < buffer->counts[block] * buffer->shape->cells; i++) {
        int place = buffer_place(buffer, block, i);
        buffer->memory[place] = buffer->expected[place] = cell_at(key, i);
    }
}

void buffer_expect(struct buffer *buffer, int block, int cells, uint64_t key)
{
    for (int i = 0; i < cells; i++)
        buffer->expected[buffer_place(buffer, block, i)] = cell_at(key, i);
}
