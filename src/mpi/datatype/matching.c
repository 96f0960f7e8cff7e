/* Finding the predefined type that has some property. */
#include <float.h>
#include <search.h>

#include "mpi/datatype/derived.h"

MPI_FUNCTION(Type_get_value_index, (MPI_Datatype, value_type), (MPI_Datatype, index_type),
             (MPI_Datatype *, pair_type))
{
    const struct datatype *value, *index;
    TRY(datatype_find(self, value_type, &value));
    TRY(datatype_find(self, index_type, &index));
    TRY(need(pair_type));
    *pair_type = MPI_DATATYPE_NULL;
    for (int i = 0; i < PREDEFINED_TYPE_END; i++) {
        const struct datatype *pair = predefined_types[i];
        if (pair && datatype_allows(pair, OPERATOR_MINLOC) && pair->ingredients[0].type == value &&
            pair->ingredients[1].type == index)
            *pair_type = pair->handle;
    }
    return MPI_SUCCESS;
}

/* The numbers that can be reduced, smallest first, with the decimal digits and range of exponents
 * by which Fortran chooses a kind. */
static const struct number_kind {
    int typeclass;
    MPI_Datatype handle;
    int digits, range;
} number_kinds[] = {
    {MPI_TYPECLASS_INTEGER, MPI_INTEGER1, 0, 2},
    {MPI_TYPECLASS_INTEGER, MPI_INTEGER2, 0, 4},
    {MPI_TYPECLASS_INTEGER, MPI_INTEGER4, 0, 9},
    {MPI_TYPECLASS_INTEGER, MPI_INTEGER8, 0, 18},
    {MPI_TYPECLASS_REAL, MPI_REAL4, FLT_DIG, -FLT_MIN_10_EXP},
    {MPI_TYPECLASS_REAL, MPI_REAL8, DBL_DIG, -DBL_MIN_10_EXP},
    {MPI_TYPECLASS_REAL, MPI_LONG_DOUBLE, LDBL_DIG, -LDBL_MIN_10_EXP},
    {MPI_TYPECLASS_COMPLEX, MPI_COMPLEX8, FLT_DIG, -FLT_MIN_10_EXP},
    {MPI_TYPECLASS_COMPLEX, MPI_COMPLEX16, DBL_DIG, -DBL_MIN_10_EXP},
    {MPI_TYPECLASS_COMPLEX, MPI_C_LONG_DOUBLE_COMPLEX, LDBL_DIG, -LDBL_MIN_10_EXP},
};

MPI_FUNCTION(Type_match_size, (int, typeclass), (int, size), (MPI_Datatype *, datatype))
{
    TRY(need(datatype));
    for (size_t i = 0; i < array_length(number_kinds); i++) {
        const struct datatype *type = predefined_type(number_kinds[i].handle);
        if (number_kinds[i].typeclass == typeclass && type->layout.size == (size_t)size) {
            *datatype = type->handle;
            return MPI_SUCCESS;
        }
    }
    return fail(MPI_ERR_ARG, "no datatype of typeclass %d has %d bytes", typeclass, size);
}

/* Fortran's kinds. Each is a copy of a predefined type that remembers how it was asked for. */

/* MPI_UNDEFINED is negative, so it asks for nothing. */
static int make_kind(struct recipe *recipe, int typeclass, int digits, int range)
{
    if (digits == MPI_UNDEFINED && range == MPI_UNDEFINED)
        return fail(MPI_ERR_ARG, "neither a precision nor a range is given");
    for (size_t i = 0; i < array_length(number_kinds); i++) {
        struct number_kind kind = number_kinds[i];
        if (kind.typeclass == typeclass && kind.digits >= digits && kind.range >= range) {
            TRY(shape_begin(&recipe->shapes, 0, 0));
            recipe->shapes->type = *predefined_type(kind.handle);
            recipe->shapes->type.name = NULL;
            return MPI_SUCCESS;
        }
    }
    return fail(MPI_ERR_ARG, "no datatype has so much precision or range");
}

static int compare_kinds(const void *a, const void *b)
{
    const struct recipe *left = &((const struct derived *)a)->recipe;
    const struct recipe *right = &((const struct derived *)b)->recipe;
    if (left->combiner != right->combiner)
        return left->combiner - right->combiner;
    return memcmp(left->sections[INTEGERS].numbers, right->sections[INTEGERS].numbers,
                  left->sections[INTEGERS].length * sizeof(int64_t));
}

/* The program cannot free these, so the same request gets the same type again. */
static int publish_kind(struct mpi_rank *self, int combiner, int typeclass, int digits, int range,
                        MPI_Datatype *newtype)
{
    struct rank_types *types;
    struct recipe recipe = {.combiner = combiner};
    TRY(rank_types_find(self, &types));
    int error = typeclass == MPI_TYPECLASS_INTEGER
                    ? RECORD(&recipe, AN_INTEGER(range))
                    : RECORD(&recipe, AN_INTEGER(digits), AN_INTEGER(range));
    if (!error)
        error = make_kind(&recipe, typeclass, digits, range);
    TRY(derived_publish(self, &recipe, error, newtype));

    struct derived *made = derived_of(derived_type(self, *newtype));
    struct derived **first = tsearch(made, &types->fortran_kinds, compare_kinds);
    if (!first || *first != made)
        derived_take_back(made);
    *newtype = first ? (*first)->type.handle : MPI_DATATYPE_NULL;
    return first ? MPI_SUCCESS : fail_no_memory();
}

MPI_FUNCTION(Type_create_f90_integer, (int, r), (MPI_Datatype *, newtype))
{
    return publish_kind(self, MPI_COMBINER_F90_INTEGER, MPI_TYPECLASS_INTEGER, MPI_UNDEFINED, r,
                        newtype);
}

MPI_FUNCTION(Type_create_f90_real, (int, p), (int, r), (MPI_Datatype *, newtype))
{
    return publish_kind(self, MPI_COMBINER_F90_REAL, MPI_TYPECLASS_REAL, p, r, newtype);
}

MPI_FUNCTION(Type_create_f90_complex, (int, p), (int, r), (MPI_Datatype *, newtype))
{
    return publish_kind(self, MPI_COMBINER_F90_COMPLEX, MPI_TYPECLASS_COMPLEX, p, r, newtype);
}
