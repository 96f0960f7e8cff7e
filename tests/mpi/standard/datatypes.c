/* Bounds, decoding, external32 and the other particulars of datatypes. */
#include <float.h>

#include "case.h"

static void expect_bounds(MPI_Datatype type, MPI_Aint lb, MPI_Aint extent)
{
    MPI_Aint found_lb, found_extent;
    MPI_Type_get_extent(type, &found_lb, &found_extent);
    EXPECT_EQUAL(found_lb, lb);
    EXPECT_EQUAL(found_extent, extent);
}

MPI_CASE(bounds_are_padded_unless_given, 1)
{
    MPI_Datatype padded, odd, row, backwards, empty;
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 8},
                           (MPI_Datatype[]){MPI_DOUBLE, MPI_CHAR}, &padded);
    expect_bounds(padded, 0, 16);
    MPI_Type_create_resized(MPI_INT, -3, 9, &odd);
    MPI_Type_contiguous(2, odd, &row);
    expect_bounds(row, -3, 18);
    MPI_Type_vector(3, 1, -2, MPI_INT, &backwards);
    expect_bounds(backwards, -16, 20);
    MPI_Type_contiguous(0, MPI_INT, &empty);
    expect_bounds(empty, 0, 0);
    MPI_Datatype types[] = {padded, odd, row, backwards, empty};
    for (size_t i = 0; i < sizeof types / sizeof(MPI_Datatype); i++)
        MPI_Type_free(&types[i]);
}

MPI_CASE(a_pair_has_padding_but_does_not_send_it, 1)
{
    int bytes;
    MPI_Datatype pair;
    MPI_Type_get_value_index(MPI_SHORT, MPI_INT, &pair);
    MPI_Type_size(pair, &bytes);
    EXPECT(pair == MPI_SHORT_INT && bytes == 6);
    expect_bounds(pair, 0, 8);
}

MPI_CASE(huge_types_need_no_memory, 1)
{
    MPI_Datatype huge;
    MPI_Count count = (MPI_Count)1 << 40, bytes, lb, extent;
    int narrow;
    MPI_Type_vector_c(count, 1, 2, MPI_DOUBLE, &huge);
    MPI_Type_size(huge, &narrow);
    MPI_Type_size_c(huge, &bytes);
    MPI_Type_get_extent_c(huge, &lb, &extent);
    EXPECT(narrow == MPI_UNDEFINED && bytes == 8 * count && extent == 16 * count - 8);
    MPI_Type_free(&huge);
}

MPI_CASE(decoding_outlives_the_old_type, 1)
{
    MPI_Datatype inner, outer, old;
    int integers[3], counts[3], combiner;
    MPI_Aint addresses[2];
    MPI_Type_vector(2, 3, 4, MPI_INT, &inner);
    MPI_Type_create_hindexed(2, (int[]){5, 6}, (MPI_Aint[]){-8, 800}, inner, &outer);
    MPI_Type_free(&inner);

    MPI_Type_get_envelope(outer, &counts[0], &counts[1], &counts[2], &combiner);
    EXPECT(combiner == MPI_COMBINER_HINDEXED &&
           memcmp(counts, (int[]){3, 2, 1}, sizeof counts) == 0);
    MPI_Type_get_contents(outer, 3, 2, 1, integers, addresses, &inner);
    EXPECT(memcmp(integers, (int[]){2, 5, 6}, sizeof integers) == 0);
    EXPECT(addresses[0] == -8 && addresses[1] == 800);
    MPI_Type_free(&outer);

    MPI_Type_get_contents(inner, 3, 0, 1, integers, addresses, &old);
    EXPECT(old == MPI_INT && memcmp(integers, (int[]){2, 3, 4}, sizeof integers) == 0);
    MPI_Type_free(&inner);
}

MPI_CASE(large_counts_decode_apart_from_integers, 1)
{
    MPI_Datatype type, old;
    MPI_Count given[] = {9, 8, 3, 2, 1, 0}, large[6], counts[4];
    int integers[2], combiner;
    MPI_Aint none;
    MPI_Type_create_subarray_c(2, given, given + 2, given + 4, MPI_ORDER_C, MPI_FLOAT, &type);
    MPI_Type_get_envelope_c(type, &counts[0], &counts[1], &counts[2], &counts[3], &combiner);
    EXPECT(memcmp(counts, (MPI_Count[]){2, 0, 6, 1}, sizeof counts) == 0);
    MPI_Type_get_contents_c(type, 2, 0, 6, 1, integers, &none, large, &old);
    EXPECT(integers[0] == 2 && integers[1] == MPI_ORDER_C && old == MPI_FLOAT);
    EXPECT(memcmp(large, given, sizeof large) == 0);
    MPI_Type_free(&type);
}

static void expect_external(const void *value, MPI_Datatype type, const char *bytes,
                            MPI_Aint length)
{
    char packed[16], unpacked[16] = {0}, repacked[16];
    MPI_Aint needed, in = 0, out = 0, again = 0;
    MPI_Pack_external_size("external32", 1, type, &needed);
    MPI_Pack_external("external32", value, 1, type, packed, sizeof packed, &in);
    EXPECT(needed == length && in == length && memcmp(packed, bytes, (size_t)length) == 0);
    MPI_Unpack_external("external32", packed, in, &out, unpacked, 1, type);
    MPI_Pack_external("external32", unpacked, 1, type, repacked, sizeof repacked, &again);
    EXPECT(out == length && memcmp(repacked, bytes, (size_t)length) == 0);
}

MPI_CASE(external32_is_big_endian_with_fixed_sizes, 1)
{
    expect_external(&(short){0x0102}, MPI_SHORT, "\x01\x02", 2);
    expect_external(&(long){-2}, MPI_LONG, "\xff\xff\xff\xfe", 4);
    expect_external(&(unsigned long){0xfffffffe}, MPI_UNSIGNED_LONG, "\xff\xff\xff\xfe", 4);
    expect_external(&(double){1.5}, MPI_DOUBLE, "\x3f\xf8\0\0\0\0\0", 8);
}

MPI_CASE(external32_has_quadruple_precision_and_complex_numbers, 1)
{
    expect_external(&(long double){-1.5L}, MPI_LONG_DOUBLE, "\xbf\xff\x80\0\0\0\0\0\0\0\0\0\0\0\0",
                    16);
    expect_external((float[]){1, -2}, MPI_C_FLOAT_COMPLEX, "\x3f\x80\0\0\xc0\0\0", 8);
}

static int count_deletion(MPI_Datatype type, int keyval, void *value, void *deletions)
{
    (void)type, (void)keyval, (void)value;
    ++*(int *)deletions;
    return MPI_SUCCESS;
}

MPI_CASE(names_and_attributes_belong_to_one_rank, 2)
{
    int keyval, deletions = 0, found, length, *value;
    char name[MPI_MAX_OBJECT_NAME];
    MPI_Datatype copy;
    MPI_Type_create_keyval(MPI_TYPE_DUP_FN, count_deletion, &keyval, &deletions);
    if (rank == 0) {
        MPI_Type_set_name(MPI_FLOAT, "single");
        MPI_Type_set_attr(MPI_FLOAT, keyval, &length);
    }
    MPI_Barrier(WORLD);
    MPI_Type_get_name(MPI_FLOAT, name, &length);
    EXPECT(strcmp(name, rank == 0 ? "single" : "MPI_FLOAT") == 0);

    MPI_Type_dup(MPI_FLOAT, &copy);
    MPI_Type_get_attr(copy, keyval, &value, &found);
    EXPECT(rank == 0 ? found && value == &length : !found);
    MPI_Type_free(&copy);
    EXPECT(deletions == (rank == 0));
    MPI_Type_set_name(MPI_FLOAT, "MPI_FLOAT");
    if (rank == 0)
        MPI_Type_delete_attr(MPI_FLOAT, keyval);
    MPI_Type_free_keyval(&keyval);
}

MPI_CASE(fortran_kinds_are_found_once_and_can_be_reduced, 1)
{
    MPI_Datatype first, second, sized;
    double sum = 1, term = 2;
    MPI_Type_create_f90_real(FLT_DIG + 1, MPI_UNDEFINED, &first);
    MPI_Type_create_f90_real(FLT_DIG + 1, MPI_UNDEFINED, &second);
    MPI_Type_match_size(MPI_TYPECLASS_REAL, sizeof sum, &sized);
    MPI_Reduce_local(&term, &sum, 1, first, MPI_SUM);
    MPI_Reduce_local(&term, &sum, 1, sized, MPI_SUM);
    EXPECT(first == second && sum == 5);
}
