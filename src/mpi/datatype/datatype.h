/* Datatypes, as the other chapters see them. */
#ifndef CONVENE_MPI_DATATYPE_DATATYPE_H
#define CONVENE_MPI_DATATYPE_DATATYPE_H

#include <mpi.h>

#include "data/kernels.h"
#include "data/view.h"

struct datatype {
    struct layout layout; /* exact: a pair's padding is a gap, as it is in a struct type */
    bool committed;
    uint8_t basic;      /* a predefined type's convene_type in reductions; 0 if it has none */
    uint16_t operators; /* a bit for each builtin_operator that MPI allows on it */
    uint32_t mark;      /* DERIVED_MARK while a derived type lives */

    /* The one predefined type that all its data has, or NULL if there are several. */
    const struct datatype *element;
    size_t elements;      /* basic ones, of which a pair has two */
    size_t external_size; /* in the external32 representation */
    size_t alignment;
    ptrdiff_t lower_bound;
    bool resized;     /* its bounds were given, and so prevail in the types built from it */
    const char *name; /* a predefined type's, as in "MPI_INT"; NULL for a derived one */
};

/* The standard ABI numbers predefined types from MPI_DATATYPE_NULL. Any other handle is the address
 * of a derived type, and none lies in the first page. */
enum {
    FIRST_PREDEFINED_TYPE = 0x200,
    PREDEFINED_TYPE_END = 0x100,
    LOWEST_DERIVED_TYPE = 0x1000,
    DERIVED_MARK = 0x74797065
};

/* By handle; NULL where there is no such type. */
extern const struct datatype *const predefined_types[PREDEFINED_TYPE_END];

/* NULL if the handle is null or not a datatype's. Communication also needs it `committed`. */
static inline const struct datatype *datatype_of(MPI_Datatype handle)
{
    uintptr_t index = (uintptr_t)handle - FIRST_PREDEFINED_TYPE;
    if (likely(index < PREDEFINED_TYPE_END))
        return predefined_types[index];
    const struct datatype *type = (const struct datatype *)handle;
    bool is_address = (uintptr_t)handle >= LOWEST_DERIVED_TYPE &&
                      (uintptr_t)handle % _Alignof(struct datatype) == 0;
    return is_address && type->mark == DERIVED_MARK ? type : NULL;
}

static inline bool datatype_is_predefined(const struct datatype *type)
{
    return type->name != NULL;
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

/* Keeps a type, its layout and its handle alive after MPI_Type_free, for a pending operation. */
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

/* One rank's derived types, and its names and attributes on predefined ones. It starts as NULL. */
struct rank_types;

/* Frees the types that a rank still holds, once none of its operations is pending. */
void rank_types_free(struct rank_types *types);

#endif
