/* The constructors that list blocks of older types. */
#include "mpi/datatype/derived.h"

/* What a stride or displacement counts. */
enum unit { IN_BYTES, IN_EXTENTS };

TYPE_CONSTRUCTOR(Type_contiguous, MPI_COMBINER_CONTIGUOUS, (COUNT, count), (MPI_Datatype, oldtype))
{
    const struct datatype *old;
    TRY(not_negative(MPI_ERR_COUNT, count));
    TRY(RECORD(recipe, A_COUNT(count)));
    TRY(recipe_use_type(self, recipe, oldtype, &old));
    return shape_row(&recipe->shapes, old, count, old->layout.extent);
}

static int make_vector(struct mpi_rank *self, struct recipe *recipe, MPI_Count count,
                       MPI_Count blocklength, MPI_Count stride, enum unit unit,
                       MPI_Datatype oldtype)
{
    const struct datatype *old;
    TRY(not_negative(MPI_ERR_COUNT, count));
    TRY(not_negative(MPI_ERR_ARG, blocklength));
    TRY(recipe_use_type(self, recipe, oldtype, &old));
    if (unit == IN_EXTENTS)
        TRY(datatype_distance(old, stride, &stride));
    TRY(shape_row(&recipe->shapes, old, blocklength, old->layout.extent));
    return shape_row(&recipe->shapes, &recipe->shapes->type, count, stride);
}

TYPE_CONSTRUCTOR(Type_vector, MPI_COMBINER_VECTOR, (COUNT, count), (COUNT, blocklength),
                 (COUNT, stride), (MPI_Datatype, oldtype))
{
    TRY(RECORD(recipe, A_COUNT(count), A_COUNT(blocklength), A_COUNT(stride)));
    return make_vector(self, recipe, count, blocklength, stride, IN_EXTENTS, oldtype);
}

TYPE_CONSTRUCTOR(Type_create_hvector, MPI_COMBINER_HVECTOR, (COUNT, count), (COUNT, blocklength),
                 (AINT_COUNT, stride), (MPI_Datatype, oldtype))
{
    TRY(RECORD(recipe, A_COUNT(count), A_COUNT(blocklength), AN_ADDRESS(stride)));
    return make_vector(self, recipe, count, blocklength, stride, IN_BYTES, oldtype);
}

/* The blocks of an indexed or struct type. */
struct block_list {
    MPI_Count count;
    struct numbers lengths; /* or, without an array, each has `length` */
    MPI_Count length;
    struct numbers displacements;
    enum unit unit;
};

/* Each block has its own of the recipe's types, unless there is just one. */
static int make_blocks(struct recipe *recipe, struct block_list blocks)
{
    TRY(shape_begin(&recipe->shapes, (size_t)blocks.count, recipe->ingredient_count));
    for (int i = 0; i < blocks.count; i++) {
        struct ingredient *old = &recipe->ingredients[recipe->ingredient_count > 1 ? i : 0];
        MPI_Count length = blocks.lengths.array ? numbers_at(blocks.lengths, i) : blocks.length;
        MPI_Count offset = numbers_at(blocks.displacements, i);
        if (length < 0)
            return fail(MPI_ERR_ARG, "the length of block %d is negative (%lld)", i,
                        (long long)length);
        if (blocks.unit == IN_EXTENTS)
            TRY(datatype_distance(old->type, offset, &offset));
        TRY(shape_add(recipe->shapes, old->type, offset, length, old->type->layout.extent));
        old->count += (size_t)length;
    }
    return shape_end(recipe->shapes);
}

TYPE_CONSTRUCTOR(Type_indexed, MPI_COMBINER_INDEXED, (COUNT, count), (COUNTS, blocklengths),
                 (COUNTS, displacements), (MPI_Datatype, oldtype))
{
    TRY(not_negative(MPI_ERR_COUNT, count));
    TRY(RECORD(recipe, A_COUNT(count), SOME_COUNTS(blocklengths, count),
               SOME_COUNTS(displacements, count)));
    TRY(recipe_use_types(self, recipe, 1, &oldtype));
    return make_blocks(recipe,
                       (struct block_list){count, blocklengths, 0, displacements, IN_EXTENTS});
}

TYPE_CONSTRUCTOR(Type_create_hindexed, MPI_COMBINER_HINDEXED, (COUNT, count),
                 (COUNTS, blocklengths), (AINT_COUNTS, displacements), (MPI_Datatype, oldtype))
{
    TRY(not_negative(MPI_ERR_COUNT, count));
    TRY(RECORD(recipe, A_COUNT(count), SOME_COUNTS(blocklengths, count),
               SOME_ADDRESSES(displacements, count)));
    TRY(recipe_use_types(self, recipe, 1, &oldtype));
    return make_blocks(recipe,
                       (struct block_list){count, blocklengths, 0, displacements, IN_BYTES});
}

TYPE_CONSTRUCTOR(Type_create_indexed_block, MPI_COMBINER_INDEXED_BLOCK, (COUNT, count),
                 (COUNT, blocklength), (COUNTS, displacements), (MPI_Datatype, oldtype))
{
    TRY(not_negative(MPI_ERR_COUNT, count));
    TRY(RECORD(recipe, A_COUNT(count), A_COUNT(blocklength), SOME_COUNTS(displacements, count)));
    TRY(recipe_use_types(self, recipe, 1, &oldtype));
    return make_blocks(recipe,
                       (struct block_list){count, {0}, blocklength, displacements, IN_EXTENTS});
}

TYPE_CONSTRUCTOR(Type_create_hindexed_block, MPI_COMBINER_HINDEXED_BLOCK, (COUNT, count),
                 (COUNT, blocklength), (AINT_COUNTS, displacements), (MPI_Datatype, oldtype))
{
    TRY(not_negative(MPI_ERR_COUNT, count));
    TRY(RECORD(recipe, A_COUNT(count), A_COUNT(blocklength), SOME_ADDRESSES(displacements, count)));
    TRY(recipe_use_types(self, recipe, 1, &oldtype));
    return make_blocks(recipe,
                       (struct block_list){count, {0}, blocklength, displacements, IN_BYTES});
}

TYPE_CONSTRUCTOR(Type_create_struct, MPI_COMBINER_STRUCT, (COUNT, count), (COUNTS, blocklengths),
                 (AINT_COUNTS, displacements), (const MPI_Datatype *, types))
{
    TRY(not_negative(MPI_ERR_COUNT, count));
    TRY(RECORD(recipe, A_COUNT(count), SOME_COUNTS(blocklengths, count),
               SOME_ADDRESSES(displacements, count)));
    if (count > 0)
        TRY(need(types));
    TRY(recipe_use_types(self, recipe, (size_t)count, types));
    return make_blocks(recipe,
                       (struct block_list){count, blocklengths, 0, displacements, IN_BYTES});
}

TYPE_CONSTRUCTOR(Type_create_resized, MPI_COMBINER_RESIZED, (MPI_Datatype, oldtype),
                 (AINT_COUNT, lb), (AINT_COUNT, extent))
{
    const struct datatype *old;
    TRY(RECORD(recipe, AN_ADDRESS(lb), AN_ADDRESS(extent)));
    TRY(recipe_use_type(self, recipe, oldtype, &old));
    TRY(shape_begin(&recipe->shapes, 1, 1));
    TRY(shape_add(recipe->shapes, old, 0, 1, 0));
    return shape_end_resized(recipe->shapes, lb, extent);
}
