/* Derived datatypes: how one is made, and what it remembers of that. */
#ifndef CONVENE_MPI_DATATYPE_DERIVED_H
#define CONVENE_MPI_DATATYPE_DERIVED_H

#include "mpi/binding.h"
#include "mpi/datatype/shape.h"

/* The arrays in which MPI_Type_get_contents hands a constructor's numbers back. */
enum section { INTEGERS, ADDRESSES, LARGE_COUNTS, SECTION_END };

/* A constructor's arguments, and all that the type made from them owns. */
struct recipe {
    int combiner;
    bool large; /* the _c form was called */
    struct {
        int64_t *numbers;
        size_t length;
    } sections[SECTION_END];
    struct ingredient *ingredients; /* each retained */
    size_t ingredient_count;
    struct shape *shapes; /* the newest is the type itself */
};

struct derived {
    struct datatype type;
    struct mpi_rank *owner;    /* NULL once its table of handles is gone */
    size_t references;         /* the program's, and each operation and type that uses it */
    size_t program_references; /* its constructor gives one, and MPI_Type_get_contents more */
    struct mpi_object object;
    struct recipe recipe;
};

extern const struct handle_kind datatype_kind;

static inline struct derived *derived_of(const struct datatype *type)
{
    return container_of(type, struct derived, type);
}

/* What a rank keeps about permanent types, from when it first needs to. */
struct rank_types {
    struct mpi_object predefined[PREDEFINED_TYPE_END]; /* their names and attributes */
    void *fortran_kinds;                               /* a tsearch() tree of derived types */
};

int rank_types_find(struct mpi_rank *self, struct rank_types **types);

/* One argument of a constructor, and its section in the plain form and in the _c form. */
struct argument {
    enum section plain, large;
    struct numbers numbers;
    MPI_Count length;
    const char *name;
};
#define AN_INTEGER(number)                                    \
    {                                                         \
        INTEGERS, INTEGERS, AS_NUMBERS(&(number)), 1, #number \
    }
#define A_COUNT(number)                                           \
    {                                                             \
        INTEGERS, LARGE_COUNTS, AS_NUMBERS(&(number)), 1, #number \
    }
#define AN_ADDRESS(number)                                         \
    {                                                              \
        ADDRESSES, LARGE_COUNTS, AS_NUMBERS(&(number)), 1, #number \
    }
#define SOME_INTEGERS(array, length)                          \
    {                                                         \
        INTEGERS, INTEGERS, AS_NUMBERS(array), length, #array \
    }
#define SOME_COUNTS(numbers, length)                      \
    {                                                     \
        INTEGERS, LARGE_COUNTS, numbers, length, #numbers \
    }
#define SOME_ADDRESSES(numbers, length)                    \
    {                                                      \
        ADDRESSES, LARGE_COUNTS, numbers, length, #numbers \
    }

/* Keeps a copy of the arguments, and checks that each array is there. */
#define RECORD(recipe, ...) recipe_record(recipe, (struct argument[]){__VA_ARGS__, {.name = NULL}})
int recipe_record(struct recipe *recipe, const struct argument *arguments);

/* Looks up and retains the old types. */
int recipe_use_types(struct mpi_rank *self, struct recipe *recipe, size_t count,
                     const MPI_Datatype *handles);

/* The same for a constructor that has one, which this gives. */
int recipe_use_type(struct mpi_rank *self, struct recipe *recipe, MPI_Datatype handle,
                    const struct datatype **old);

/* Hands the program the type, unless making it gave an `error`. Takes over the recipe either way.
 */
int derived_publish(struct mpi_rank *self, struct recipe *recipe, int error, MPI_Datatype *newtype);

/* Gives the program one more reference to free, or takes one back. */
MPI_Datatype derived_lend(const struct datatype *type);
void derived_take_back(struct derived *derived);

/* MPI_name and MPI_name_c, each with `newtype` after the given parameters. The body fills `recipe`,
 * and may fail at any point. */
#define TYPE_CONSTRUCTOR(name, combiner, ...)                             \
    BODY(name, __VA_ARGS__, (struct recipe *, recipe));                   \
    CONSTRUCTOR_FORM(name, name, PLAIN, combiner, false, __VA_ARGS__);    \
    CONSTRUCTOR_FORM(name##_c, name, LARGE, combiner, true, __VA_ARGS__); \
    BODY(name, __VA_ARGS__, (struct recipe *, recipe))

#define CONSTRUCTOR_FORM(name, of, way, how, is_large, ...)                         \
    ENTRY(name, WHILE_RUNNING, (EACH(way, __VA_ARGS__), MPI_Datatype * newtype), ({ \
              struct recipe recipe = {.combiner = (how), .large = (is_large)};      \
              int error = of##_body(self, EACH(ARGUMENT, __VA_ARGS__), &recipe);    \
              derived_publish(self, &recipe, error, newtype);                       \
          }))

#endif
