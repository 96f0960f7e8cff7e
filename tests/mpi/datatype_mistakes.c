/* Mistakes with datatypes, and what convene does where MPIs differ. mistakes.c runs these. */
#include <limits.h>

#include "standard/case.h"

static MPI_Datatype two_fields(MPI_Datatype first, MPI_Aint offset, MPI_Datatype second)
{
    MPI_Datatype type;
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, offset},
                           (MPI_Datatype[]){first, second}, &type);
    return type;
}

/* The standard says so; MPICH lets the other fields widen them. */
MPI_CASE(older_names_give_the_bounds, 1)
{
    MPI_Datatype type;
    MPI_Aint lower, upper, extent;
    MPI_Type_create_resized(MPI_INT, -4, 12, &type);
    MPI_Type_lb(type, &lower);
    MPI_Type_ub(type, &upper);
    MPI_Type_extent(type, &extent);
    EXPECT(lower == -4 && upper == 8 && extent == 12);
    EXPECT_CLASS(MPI_Type_ub(type, NULL), MPI_ERR_ARG);
}

MPI_CASE(given_bounds_prevail_in_a_struct, 1)
{
    MPI_Datatype given;
    MPI_Type_create_resized(MPI_INT, 0, 6, &given);
    MPI_Aint lb, extent;
    MPI_Type_get_extent(two_fields(given, 16, MPI_DOUBLE), &lb, &extent);
    EXPECT(lb == 0 && extent == 6);
}

MPI_CASE(an_empty_field_has_no_bounds_and_no_data, 1)
{
    MPI_Datatype empty, type;
    MPI_Aint lb, extent;
    int numbers[2] = {1, 2}, packed = 0, position = 0;
    MPI_Type_vector(3, 0, 5, MPI_DOUBLE, &empty);
    type = two_fields(empty, sizeof(int), MPI_INT);
    MPI_Type_commit(&type);
    MPI_Type_get_extent(type, &lb, &extent);
    MPI_Pack(numbers, 1, type, &packed, sizeof packed, &position, MPI_COMM_SELF);
    EXPECT(lb == sizeof(int) && extent == sizeof(int) && packed == 2);
}

MPI_CASE(bad_constructions_are_named, 1)
{
    MPI_Datatype type = MPI_INT, freed, row;
    EXPECT_ERROR(MPI_Type_free(&type), TYPE, "MPI_INT is predefined");
    EXPECT_ERROR(MPI_Type_contiguous(-1, MPI_INT, &type), COUNT, "count is negative (-1)");
    EXPECT_ERROR(MPI_Type_contiguous(1, MPI_INT, NULL), ARG, "newtype is NULL");
    EXPECT_ERROR(MPI_Type_contiguous_c(INT64_MAX / 2, MPI_INT, &type), ARG, "would not fit");
    EXPECT_ERROR(MPI_Type_indexed(2, (int[]){1, -4}, (int[]){0, 1}, MPI_INT, &type), ARG,
                 "block 1 is negative (-4)");
    EXPECT_ERROR(MPI_Type_indexed(1, (int[]){1}, NULL, MPI_INT, &type), ARG,
                 "displacements is NULL");
    EXPECT_ERROR(MPI_Type_create_subarray(1, (int[]){8}, (int[]){4}, (int[]){5}, MPI_ORDER_C,
                                          MPI_INT, &type),
                 ARG, "4 elements from index 5");
    EXPECT_ERROR(MPI_Type_create_darray(2, 0, 1, (int[]){9}, (int[]){MPI_DISTRIBUTE_BLOCK},
                                        (int[]){4}, (int[]){2}, MPI_ORDER_C, MPI_INT, &type),
                 ARG, "blocks of at least 5");

    MPI_Type_contiguous(2, MPI_INT, &type);
    MPI_Type_contiguous(2, freed = type, &row);
    MPI_Type_free(&type);
    EXPECT_ERROR(MPI_Type_commit(&freed), TYPE, "has been freed");
    MPI_Type_free(&row);
    EXPECT_ERROR(MPI_Type_commit(&freed), TYPE, "has been freed");
}

MPI_CASE(types_nest_up_to_a_stated_depth, 1)
{
    enum { DEEPEST = 4096 };
    MPI_Datatype type = MPI_CHAR, deeper;
    char spread[3 * DEEPEST], packed[DEEPEST + 1];
    int position = 0;
    for (int depth = 1; depth <= DEEPEST; depth++)
        type = two_fields(type, 2 * depth + depth / 2, MPI_CHAR);
    for (size_t i = 0; i < sizeof spread; i++)
        spread[i] = (char)(i % 101);
    MPI_Type_commit(&type);
    MPI_Pack(spread, 1, type, packed, sizeof packed, &position, MPI_COMM_SELF);
    for (int i = 0; i <= DEEPEST; i++)
        EXPECT(packed[i] == spread[2 * i + i / 2]);
    EXPECT_ERROR(MPI_Type_dup(type, &deeper), TYPE, "more than 4096 deep");
}

MPI_CASE(packing_loses_nothing_silently, 1)
{
    char packed[7];
    int numbers[2] = {0}, position = 0;
    long wide = LONG_MAX;
    MPI_Aint external = 0;
    EXPECT_ERROR(MPI_Pack(numbers, 2, MPI_INT, packed, sizeof packed, &position, MPI_COMM_SELF),
                 TRUNCATE, "takes 8 bytes from position 0 on, but the packed buffer has 7");
    if (sizeof wide > 4)
        EXPECT_ERROR(
            MPI_Pack_external("external32", &wide, 1, MPI_LONG, packed, sizeof packed, &external),
            CONVERSION, "does not fit");
    EXPECT(position == 0);
}
