/* The constructors that cut a piece out of a multidimensional array. Each dimension, from the one
 * that varies fastest, becomes a shape that spans the whole array's length in it. */
#include "mpi/datatype/derived.h"

static int check_array(int ndims, int order)
{
    if (ndims < 1)
        return fail(MPI_ERR_DIMS, "ndims is %d, but an array has at least one dimension", ndims);
    if (order != MPI_ORDER_C && order != MPI_ORDER_FORTRAN)
        return fail(MPI_ERR_ARG, "order is %d, not MPI_ORDER_C or MPI_ORDER_FORTRAN", order);
    return MPI_SUCCESS;
}

static int nth_fastest(int n, int ndims, int order)
{
    return order == MPI_ORDER_C ? ndims - 1 - n : n;
}

TYPE_CONSTRUCTOR(Type_create_subarray, MPI_COMBINER_SUBARRAY, (int, ndims), (COUNTS, sizes),
                 (COUNTS, subsizes), (COUNTS, starts), (int, order), (MPI_Datatype, oldtype))
{
    const struct datatype *old;
    TRY(check_array(ndims, order));
    TRY(RECORD(recipe, AN_INTEGER(ndims), SOME_COUNTS(sizes, ndims), SOME_COUNTS(subsizes, ndims),
               SOME_COUNTS(starts, ndims), AN_INTEGER(order)));
    TRY(recipe_use_type(self, recipe, oldtype, &old));
    for (int n = 0; n < ndims; n++) {
        int i = nth_fastest(n, ndims, order);
        long long size = numbers_at(sizes, i), subsize = numbers_at(subsizes, i);
        long long start = numbers_at(starts, i);
        if (subsize < 0 || subsize > size || start < 0 || start > size - subsize)
            return fail(MPI_ERR_ARG,
                        "in dimension %d, %lld elements from index %lld on do not lie within the "
                        "array's %lld",
                        i, subsize, start, size);
        MPI_Count extent, stride = old->layout.extent;
        TRY(datatype_distance(old, size, &extent));
        TRY(shape_begin(&recipe->shapes, 1, 1));
        TRY(shape_add(recipe->shapes, old, start * stride, subsize, stride));
        TRY(shape_end_resized(recipe->shapes, 0, extent));
        old = &recipe->shapes->type;
    }
    return MPI_SUCCESS;
}

/* One dimension of a distributed array. Every distribution deals blocks out in turn. */
struct deal {
    MPI_Count size, block;
    int players, player;
};

static int choose_block(struct deal *deal, int dimension, int distribution, int darg)
{
    bool is_default = darg == MPI_DISTRIBUTE_DFLT_DARG;
    MPI_Count even_share = (deal->size - 1) / deal->players + 1;
    if (distribution == MPI_DISTRIBUTE_NONE)
        deal->block = deal->size;
    else if (distribution == MPI_DISTRIBUTE_BLOCK)
        deal->block = is_default ? even_share : darg;
    else if (distribution == MPI_DISTRIBUTE_CYCLIC)
        deal->block = is_default ? 1 : darg;
    else
        return fail(MPI_ERR_ARG, "distribs[%d] is %d, which is no MPI_DISTRIBUTE_ constant",
                    dimension, distribution);

    MPI_Count least = distribution == MPI_DISTRIBUTE_BLOCK ? even_share : 1;
    if (deal->block < least)
        return fail(MPI_ERR_ARG,
                    "dargs[%d] is %d, but dealing %lld elements to %d ranks takes blocks of at "
                    "least %lld",
                    dimension, darg, (long long)deal->size, deal->players, (long long)least);
    return MPI_SUCCESS;
}

/* The player's whole blocks, and the short one at the end if that falls to it. */
static int make_hand(struct shape **shapes, const struct datatype *old, struct deal deal)
{
    MPI_Count extent, stride = old->layout.extent, blocks = deal.size / deal.block;
    MPI_Count hand = blocks / deal.players + (deal.player < blocks % deal.players);
    TRY(datatype_distance(old, deal.size, &extent));
    TRY(shape_row(shapes, old, hand > 0 ? deal.block : 0, stride));
    const struct datatype *block = &(*shapes)->type;

    TRY(shape_begin(shapes, 2, 2));
    if (hand > 0)
        TRY(shape_add(*shapes, block, deal.player * deal.block * stride, hand,
                      hand > 1 ? deal.players * deal.block * stride : 0));
    if (deal.player == blocks % deal.players)
        TRY(shape_add(*shapes, old, blocks * deal.block * stride, deal.size % deal.block, stride));
    return shape_end_resized(*shapes, 0, extent);
}

static int check_grid(int size, int rank, int ndims, struct numbers gsizes, const int *psizes)
{
    if (rank < 0 || rank >= size)
        return fail(MPI_ERR_RANK, "rank is %d, but the grid has %d ranks", rank, size);
    long long product = 1;
    for (int i = 0; i < ndims && product <= size; i++) {
        if (psizes[i] < 1 || numbers_at(gsizes, i) < 1)
            return fail(MPI_ERR_ARG,
                        "gsizes[%d] is %lld and psizes[%d] is %d; both must be positive", i,
                        (long long)numbers_at(gsizes, i), i, psizes[i]);
        product *= psizes[i];
    }
    if (product != size)
        return fail(MPI_ERR_ARG, "the product of psizes is %s than size (%d)",
                    product < size ? "less" : "more", size);
    return MPI_SUCCESS;
}

/* The grid of ranks is in row-major order, whatever the order of the array. */
static int coordinate_of(int rank, int dimension, int ndims, const int *psizes)
{
    for (int i = ndims - 1; i > dimension; i--)
        rank /= psizes[i];
    return rank % psizes[dimension];
}

TYPE_CONSTRUCTOR(Type_create_darray, MPI_COMBINER_DARRAY, (int, size), (int, rank), (int, ndims),
                 (COUNTS, gsizes), (const int *, distribs), (const int *, dargs),
                 (const int *, psizes), (int, order), (MPI_Datatype, oldtype))
{
    const struct datatype *old;
    TRY(check_array(ndims, order));
    TRY(RECORD(recipe, AN_INTEGER(size), AN_INTEGER(rank), AN_INTEGER(ndims),
               SOME_COUNTS(gsizes, ndims), SOME_INTEGERS(distribs, ndims),
               SOME_INTEGERS(dargs, ndims), SOME_INTEGERS(psizes, ndims), AN_INTEGER(order)));
    TRY(check_grid(size, rank, ndims, gsizes, psizes));
    TRY(recipe_use_type(self, recipe, oldtype, &old));
    for (int n = 0; n < ndims; n++) {
        int i = nth_fastest(n, ndims, order);
        struct deal deal = {.size = numbers_at(gsizes, i),
                            .players = psizes[i],
                            .player = coordinate_of(rank, i, ndims, psizes)};
        TRY(choose_block(&deal, i, distribs[i], dargs[i]));
        TRY(make_hand(&recipe->shapes, old, deal));
        old = &recipe->shapes->type;
    }
    return MPI_SUCCESS;
}
