/* Datatypes, as the other chapters see them. */
#ifndef CONVENE_MPI_DATATYPE_DATATYPE_H
#define CONVENE_MPI_DATATYPE_DATATYPE_H

#include "data/kernels.h"
#include "data/view.h"
#include "mpi/rank.h"

/* One of the types that another is made of, and how many of it are in one element. */
struct ingredient {
    const struct datatype *type;
    size_t count;
};

struct datatype {
    struct layout layout; /* exact: a pair's padding is a gap, as it is in a struct type */
    const char *name;     /* a predefined type's, as in "MPI_INT"; NULL for a derived one */
    bool committed;
    uint8_t basic;      /* a predefined type's convene_type in reductions; 0 if it has none */
    uint16_t operators; /* a bit for each builtin_operator that MPI allows on it */
    uint8_t words;      /* the numbers in a scalar: two if it is complex */
    bool resized;       /* its bounds were given, and so prevail in the types built from it */
    uint16_t nesting;
    MPI_Datatype handle;

    /* The one predefined type that all its data has, or NULL if there are several. */
    const struct datatype *element;
    const struct ingredient *ingredients; /* in order; a scalar has none */
    size_t ingredient_count;
    size_t elements;      /* basic ones, of which a pair has two */
    size_t external_size; /* in the external32 representation */
    size_t alignment;
    ptrdiff_t lower_bound;
};

/* The standard ABI numbers predefined types from MPI_DATATYPE_NULL. */
enum { FIRST_PREDEFINED_TYPE = 0x200, PREDEFINED_TYPE_END = 0x100 };

/* By handle; NULL where there is no such type. */
extern const struct datatype *const predefined_types[PREDEFINED_TYPE_END];

/* NULL for any other handle. */
static inline const struct datatype *predefined_type(MPI_Datatype handle)
{
    uintptr_t index = (uintptr_t)handle - FIRST_PREDEFINED_TYPE;
    return likely(index < PREDEFINED_TYPE_END) ? predefined_types[index] : NULL;
}

/* NULL, with a message for MPI_ERR_TYPE, unless the handle is that of a derived type. */
const struct datatype *derived_type(struct mpi_rank *self, MPI_Datatype handle);

/* Communication also needs it `committed`. */
static ALWAYS_INLINE int datatype_find(struct mpi_rank *self, MPI_Datatype handle,
                                       const struct datatype **type)
{
    *type = predefined_type(handle);
    if (unlikely(!*type))
        *type = derived_type(self, handle);
    return likely(*type) ? MPI_SUCCESS : MPI_ERR_TYPE;
}

static inline bool datatype_is_predefined(const struct datatype *type)
{
    return type->name != NULL;
}

/* Whether the program may not free it. The types for Fortran's kinds count as predefined. */
static inline bool datatype_is_permanent(const struct datatype *type)
{
    return datatype_is_predefined(type) || type->words > 0;
}

/* For messages. */
static inline const char *datatype_name(const struct datatype *type)
{
    return type->name ? type->name : "a derived datatype";
}

/* If so, a reduction takes builtin_reducer(type->basic, op) and basic_layouts[type->basic]. MPI
 * allows no predefined operator on a derived type. */
static inline bool datatype_allows(const struct datatype *type, enum builtin_operator op)
{
    return type->operators >> op & 1;
}

/* For MPI_Get_elements: the basic elements in the first `bytes` of data in a row of `type`, or
 * MPI_UNDEFINED if those bytes end inside one. */
MPI_Count datatype_elements_in(const struct datatype *type, size_t bytes);

/* For MPI_Status_set_elements: the inverse of datatype_elements_in(). */
size_t datatype_bytes_in(const struct datatype *type, size_t elements);

void derived_retain(const struct datatype *type);
void derived_release(const struct datatype *type);

/* Keeps a type alive after MPI_Type_free, for a pending operation. A user's operator may go on
 * using its handle. */
static inline void datatype_retain(const struct datatype *type)
{
    if (unlikely(!datatype_is_predefined(type)))
        derived_retain(type);
}

/* Runs no user code: attributes are deleted by MPI_Type_free. */
static inline void datatype_release(const struct datatype *type)
{
    if (unlikely(!datatype_is_predefined(type)))
        derived_release(type);
}

/* The type whose layout this is. Not for basic_layouts. */
static inline const struct datatype *datatype_of_layout(const struct layout *layout)
{
    return container_of(layout, const struct datatype, layout);
}

/* Frees `self->types`: the rank's names and attributes on predefined types. */
void rank_types_free(struct mpi_rank *self);

#endif
