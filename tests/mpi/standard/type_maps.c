/* Seeded random datatypes from every constructor, against type maps listed element by element. */
#include "case.h"

enum { MODELS = 9, MOST_ENTRIES = 600, MOST_BLOCKS = 6, DIMS = 3, ROW = 2, SEEDS = 50 };

struct model {
    MPI_Datatype type;
    int count;
    struct entry {
        MPI_Aint offset;
        int size;
        MPI_Datatype basic;
    } entries[MOST_ENTRIES];
};

static MPI_Aint extent_of(const struct model *model)
{
    MPI_Aint lb, extent;
    MPI_Type_get_extent(model->type, &lb, &extent);
    return extent;
}

/* Past MOST_ENTRIES it only counts, and the model is then thrown away. */
static void place(struct model *model, const struct model *old, MPI_Aint offset, int length)
{
    MPI_Aint extent = extent_of(old);
    for (int i = 0; i < length * old->count; i++, model->count++) {
        struct entry entry = old->entries[i % old->count];
        entry.offset += offset + i / old->count * extent;
        if (model->count < MOST_ENTRIES)
            model->entries[model->count] = entry;
    }
}

/* In every maker the blocks keep clear of each other, so that the type can be received into. */

static void make_strided(struct model *model, const struct model *old, uint64_t *seed)
{
    int count = random_below(seed, 5), length = random_below(seed, 4), kind = random_below(seed, 3);
    int stride =
        kind == 0 ? length : (length + random_below(seed, 3)) * (random_below(seed, 5) ? 1 : -1);
    if (kind == 0)
        MPI_Type_contiguous(count * length, old->type, &model->type);
    else if (kind == 1)
        MPI_Type_vector(count, length, stride, old->type, &model->type);
    else
        MPI_Type_create_hvector(count, length, stride * extent_of(old), old->type, &model->type);
    for (MPI_Aint i = 0; i < count; i++)
        place(model, old, i * stride * extent_of(old), length);
}

static void make_indexed(struct model *model, const struct model *old, uint64_t *seed)
{
    int count = random_below(seed, MOST_BLOCKS + 1), kind = random_below(seed, 4),
        same = random_below(seed, 3);
    int lengths[MOST_BLOCKS] = {0}, places[MOST_BLOCKS] = {0}, end = -random_below(seed, 3);
    MPI_Aint offsets[MOST_BLOCKS] = {0};
    for (int n = 0, turn = random_below(seed, MOST_BLOCKS); n < count; n++) {
        int i = (n + turn) % count;
        lengths[i] = kind < 2 ? random_below(seed, 3) : same;
        places[i] = end + random_below(seed, 3);
        offsets[i] = places[i] * extent_of(old);
        end = places[i] + lengths[i];
    }
    if (kind == 0)
        MPI_Type_indexed(count, lengths, places, old->type, &model->type);
    else if (kind == 1)
        MPI_Type_create_hindexed(count, lengths, offsets, old->type, &model->type);
    else if (kind == 2)
        MPI_Type_create_indexed_block(count, same, places, old->type, &model->type);
    else
        MPI_Type_create_hindexed_block(count, same, offsets, old->type, &model->type);
    for (int i = 0; i < count; i++)
        place(model, old, offsets[i], lengths[i]);
}

/* It is resized to hold its fields, since MPIs differ on the bounds of one with resized fields. */
static void make_struct(struct model *model, const struct model *older, int choices, uint64_t *seed)
{
    int count = random_below(seed, 4), lengths[MOST_BLOCKS] = {0};
    MPI_Aint offsets[MOST_BLOCKS] = {0}, end = 0;
    MPI_Datatype types[MOST_BLOCKS] = {0}, fields;
    for (int i = 0; i < count; i++) {
        const struct model *old = &older[random_below(seed, choices)];
        MPI_Aint lb, extent;
        MPI_Type_get_extent(types[i] = old->type, &lb, &extent);
        lengths[i] = random_below(seed, 3);
        offsets[i] = (end - lb + 7) & -8;
        end = offsets[i] + lb + lengths[i] * extent;
        place(model, old, offsets[i], lengths[i]);
    }
    MPI_Type_create_struct(count, lengths, offsets, types, &fields);
    MPI_Type_create_resized(fields, 0, (end + 7 + random_below(seed, 2)) & -8, &model->type);
    MPI_Type_free(&fields);
}

/* Which indices of each dimension of an array are chosen. */
struct choice {
    int ndims, order, sizes[DIMS];
    bool is_chosen[DIMS][8];
};

static void place_chosen(struct model *model, const struct model *old, const struct choice *choice)
{
    int cells = 1;
    for (int i = 0; i < choice->ndims; i++)
        cells *= choice->sizes[i];
    for (int cell = 0; cell < cells; cell++) {
        bool is_chosen = true;
        for (int n = 0, rest = cell; n < choice->ndims; n++) {
            int i = choice->order == MPI_ORDER_FORTRAN ? n : choice->ndims - 1 - n;
            is_chosen &= choice->is_chosen[i][rest % choice->sizes[i]];
            rest /= choice->sizes[i];
        }
        place(model, old, cell * extent_of(old), is_chosen);
    }
    EXPECT(extent_of(model) == cells * extent_of(old));
}

static void make_subarray(struct model *model, const struct model *old, struct choice choice,
                          uint64_t *seed)
{
    int starts[DIMS], subsizes[DIMS];
    for (int i = 0; i < choice.ndims; i++) {
        starts[i] = random_below(seed, choice.sizes[i]);
        subsizes[i] = 1 + random_below(seed, choice.sizes[i] - starts[i]);
        for (int at = 0; at < subsizes[i]; at++)
            choice.is_chosen[i][starts[i] + at] = true;
    }
    MPI_Type_create_subarray(choice.ndims, choice.sizes, subsizes, starts, choice.order, old->type,
                             &model->type);
    place_chosen(model, old, &choice);
}

static void make_darray(struct model *model, const struct model *old, struct choice choice,
                        uint64_t *seed)
{
    static const int kinds[] = {MPI_DISTRIBUTE_NONE, MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC};
    int distribs[DIMS], dargs[DIMS], psizes[DIMS], size = 1, rank = 0;
    for (int i = 0; i < choice.ndims; i++) {
        distribs[i] = kinds[random_below(seed, 3)];
        psizes[i] = distribs[i] == MPI_DISTRIBUTE_NONE ? 1 : 1 + random_below(seed, 3);
        int least =
            distribs[i] == MPI_DISTRIBUTE_CYCLIC ? 1 : (choice.sizes[i] - 1) / psizes[i] + 1;
        int block = least + random_below(seed, 3), coordinate = random_below(seed, psizes[i]);
        dargs[i] = block == least ? MPI_DISTRIBUTE_DFLT_DARG : block;
        size *= psizes[i];
        rank = rank * psizes[i] + coordinate;
        for (int at = 0; at < choice.sizes[i]; at++)
            choice.is_chosen[i][at] = at / block % psizes[i] == coordinate;
    }
    MPI_Type_create_darray(size, rank, choice.ndims, choice.sizes, distribs, dargs, psizes,
                           choice.order, old->type, &model->type);
    place_chosen(model, old, &choice);
}

static void make_array(struct model *model, const struct model *old, uint64_t *seed)
{
    struct choice choice = {.ndims = 1 + random_below(seed, DIMS)};
    choice.order = random_below(seed, 2) ? MPI_ORDER_C : MPI_ORDER_FORTRAN;
    for (int i = 0; i < choice.ndims; i++)
        choice.sizes[i] = 1 + random_below(seed, 9 - 2 * choice.ndims);
    (random_below(seed, 2) ? make_subarray : make_darray)(model, old, choice, seed);
}

static void make_random(struct model *model, const struct model *older, int choices, uint64_t *seed)
{
    const struct model *old =
        &older[random_below(seed, 2) ? choices - 1 : random_below(seed, choices)];
    MPI_Aint lb, extent;
    MPI_Type_get_extent(old->type, &lb, &extent);
    int kind = random_below(seed, 9);
    model->count = 0;
    if (kind < 2) {
        make_strided(model, old, seed);
    } else if (kind < 4) {
        make_indexed(model, old, seed);
    } else if (kind < 6) {
        make_struct(model, older, choices, seed);
    } else if (kind < 8 && lb == 0 && extent > 0) { /* an array's bounds start at 0 */
        make_array(model, old, seed);
    } else {
        MPI_Type_dup(old->type, &model->type);
        place(model, old, 0, 1);
    }
    if (model->count == 0 || model->count > MOST_ENTRIES) { /* MPIs differ on empty types */
        MPI_Type_free(&model->type);
        make_random(model, older, choices, seed);
    }
}

/* Given these types, MPICH 5.0 overstates true extents, miscounts the elements of a short message
 * and crashes in MPI_Pack_external. Open MPI 5.0 passes every check. */
static bool is_mpich(void)
{
    static _Thread_local char version[MPI_MAX_LIBRARY_VERSION_STRING];
    if (!*version)
        MPI_Get_library_version(version, &(int){0});
    return strstr(version, "MPICH");
}

static void check_measures(const struct model *model)
{
    MPI_Aint low = 0, high = 0, true_lb, true_extent;
    int bytes = 0, size;
    for (int i = 0; i < model->count; i++) {
        struct entry entry = model->entries[i];
        low = i == 0 || entry.offset < low ? entry.offset : low;
        high = i == 0 || entry.offset + entry.size > high ? entry.offset + entry.size : high;
        bytes += entry.size;
    }
    MPI_Type_size(model->type, &size);
    MPI_Type_get_true_extent(model->type, &true_lb, &true_extent);
    EXPECT(size == bytes);
    EXPECT((true_lb == low && true_extent == high - low) || is_mpich());
}

/* A row of a model's elements in memory, and the first `count` of its entries as a flat type. */
struct sample {
    char *memory, *expected, *received; /* the expected has only those entries */
    size_t reach;                       /* from the base, in either direction */
    char flat[sizeof(double) * ROW * MOST_ENTRIES];
    int count, bytes;
    MPI_Datatype flat_type;
};

static void make_sample(struct sample *sample, const struct model *model, int count, uint64_t *seed)
{
    int lengths[ROW * MOST_ENTRIES];
    MPI_Aint offsets[ROW * MOST_ENTRIES], lb, extent;
    MPI_Datatype types[ROW * MOST_ENTRIES];
    MPI_Type_get_extent(model->type, &lb, &extent);
    *sample = (struct sample){.reach = (size_t)(labs(lb) + ROW * extent + 8), .count = count};
    sample->memory = (char *)allocate(6, sample->reach) + sample->reach;
    sample->expected = sample->memory + 2 * sample->reach;
    sample->received = sample->memory + 4 * sample->reach;
    for (int i = 0; i < count; i++) {
        struct entry entry = model->entries[i % model->count];
        MPI_Aint at = entry.offset + i / model->count * extent;
        lengths[i] = 1;
        offsets[i] = sample->bytes;
        types[i] = entry.basic;
        for (int byte = 0; byte < entry.size; byte++, at++)
            sample->flat[sample->bytes++] = sample->memory[at] = sample->expected[at] =
                (char)(1 + random_below(seed, 100));
    }
    MPI_Type_create_struct(count, lengths, offsets, types, &sample->flat_type);
    MPI_Type_commit(&sample->flat_type);
}

/* Also clears what was received. */
static void expect_received(const struct sample *sample)
{
    char *received = sample->received - sample->reach;
    EXPECT(memcmp(received, sample->expected - sample->reach, 2 * sample->reach) == 0);
    memset(received, 0, 2 * sample->reach);
}

static void free_sample(struct sample *sample)
{
    MPI_Type_free(&sample->flat_type);
    free(sample->memory - sample->reach);
}

static void check_external(const struct model *model, const struct sample *sample)
{
    char packed[sizeof sample->flat];
    MPI_Aint in = 0, out = 0;
    MPI_Pack_external("external32", sample->memory, ROW, model->type, packed, sizeof packed, &in);
    MPI_Unpack_external("external32", packed, in, &out, sample->received, ROW, model->type);
    EXPECT(in == sample->bytes && out == sample->bytes);
    expect_received(sample);
}

static void check_whole_row(const struct model *model, int rank, int size, uint64_t *seed)
{
    struct sample sample;
    char packed[sizeof sample.flat];
    int in = 0, out = 0;
    make_sample(&sample, model, ROW * model->count, seed);

    MPI_Pack(sample.memory, ROW, model->type, packed, sizeof packed, &in, MPI_COMM_SELF);
    EXPECT(in == sample.bytes && memcmp(packed, sample.flat, (size_t)in) == 0);
    MPI_Unpack(packed, in, &out, sample.received, ROW, model->type, MPI_COMM_SELF);
    expect_received(&sample);

    if (!is_mpich())
        check_external(model, &sample);

    MPI_Sendrecv(sample.memory, ROW, model->type, NEXT, 0, sample.received, ROW, model->type,
                 PREVIOUS, 0, WORLD, MPI_STATUS_IGNORE);
    expect_received(&sample);
    free_sample(&sample);
}

/* A message that ends in the middle of the type, from a sender that describes it differently. */
static void check_prefix(const struct model *model, int rank, int size, uint64_t *seed)
{
    struct sample sample;
    MPI_Status status;
    int elements, count;
    make_sample(&sample, model, 1 + random_below(seed, ROW * model->count), seed);
    MPI_Sendrecv(sample.flat, 1, sample.flat_type, NEXT, 0, sample.received, ROW, model->type,
                 PREVIOUS, 0, WORLD, &status);
    expect_received(&sample);
    MPI_Get_elements(&status, model->type, &elements);
    MPI_Get_count(&status, model->type, &count);
    EXPECT(elements == sample.count || is_mpich());
    EXPECT(count == (sample.count % model->count ? MPI_UNDEFINED : sample.count / model->count));
    free_sample(&sample);
}

/* All ranks make the same types and data. */
MPI_CASE(random_types_match_their_maps, 1)
{
    const struct model basics[] = {
        {MPI_CHAR, 1, {{0, 1, MPI_CHAR}}},
        {MPI_INT, 1, {{0, 4, MPI_INT}}},
        {MPI_DOUBLE, 1, {{0, 8, MPI_DOUBLE}}},
        {MPI_SHORT_INT, 2, {{0, 2, MPI_SHORT}, {4, 4, MPI_INT}}},
        {MPI_DOUBLE_INT, 2, {{0, 8, MPI_DOUBLE}, {8, 4, MPI_INT}}},
    };
    struct model *models = allocate(MODELS, sizeof *models);
    for (uint64_t round = 0; round < SEEDS; round++) {
        uint64_t seed = round * 100 + (uint64_t)size;
        models[0] = basics[random_below(&seed, 5)];
        models[1] = basics[random_below(&seed, 5)];
        for (int i = 2; i < MODELS; i++) {
            make_random(&models[i], models, i, &seed);
            MPI_Type_commit(&models[i].type);
        }
        /* Each is checked after the types that it is made of have been freed. */
        for (struct model *model = models + 2; model < models + MODELS; model++) {
            check_measures(model);
            check_whole_row(model, rank, size, &seed);
            check_prefix(model, rank, size, &seed);
            MPI_Type_free(&model->type);
        }
    }
    free(models);
}
