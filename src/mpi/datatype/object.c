/* Committing, duplicating and freeing a datatype, and its name and attributes. */
#include <search.h>

#include "mpi/datatype/derived.h"

int rank_types_find(struct mpi_rank *self, struct rank_types **types)
{
    if (!self->types) {
        if (!(self->types = calloc(1, sizeof *self->types)))
            return fail_no_memory();
        for (uintptr_t i = 0; i < PREDEFINED_TYPE_END; i++)
            mpi_object_init(&self->types->predefined[i], &datatype_kind,
                            (void *)(FIRST_PREDEFINED_TYPE + i));
    }
    *types = self->types;
    return MPI_SUCCESS;
}

/* The table of handles frees the types in the tree. */
static void leave_alone(void *type __attribute__((unused)))
{
}

void rank_types_free(struct mpi_rank *self)
{
    if (!self->types)
        return;
    for (int i = 0; i < PREDEFINED_TYPE_END; i++)
        mpi_object_destroy(self, &self->types->predefined[i]);
    tdestroy(self->types->fortran_kinds, leave_alone);
    free(self->types);
    self->types = NULL;
}

static int object_find(struct mpi_rank *self, MPI_Datatype datatype, struct mpi_object **object)
{
    const struct datatype *type;
    struct rank_types *types;
    TRY(datatype_find(self, datatype, &type));
    if (!datatype_is_predefined(type)) {
        *object = &derived_of(type)->object;
        return MPI_SUCCESS;
    }
    TRY(rank_types_find(self, &types));
    *object = &types->predefined[(uintptr_t)datatype - FIRST_PREDEFINED_TYPE];
    return MPI_SUCCESS;
}

MPI_FUNCTION(Type_commit, (MPI_Datatype *, datatype))
{
    const struct datatype *type;
    TRY(need(datatype));
    TRY(datatype_find(self, *datatype, &type));
    if (!type->committed)
        derived_of(type)->type.committed = true;
    return MPI_SUCCESS;
}

MPI_FUNCTION(Type_free, (MPI_Datatype *, datatype))
{
    const struct datatype *type;
    TRY(need(datatype));
    TRY(datatype_find(self, *datatype, &type));
    if (datatype_is_permanent(type))
        return fail(MPI_ERR_TYPE, "%s is predefined, and cannot be freed",
                    type->name ? type->name : "the datatype for a Fortran kind");
    struct derived *derived = derived_of(type);
    if (derived->program_references == 1)
        TRY(mpi_attributes_delete(self, &derived->object));
    derived_take_back(derived);
    *datatype = MPI_DATATYPE_NULL;
    return MPI_SUCCESS;
}

static int make_duplicate(struct mpi_rank *self, struct recipe *recipe, MPI_Datatype oldtype)
{
    const struct datatype *old;
    TRY(recipe_use_type(self, recipe, oldtype, &old));
    TRY(shape_row(&recipe->shapes, old, 1, 0));
    recipe->shapes->type.committed = old->committed;
    return MPI_SUCCESS;
}

MPI_FUNCTION(Type_dup, (MPI_Datatype, oldtype), (MPI_Datatype *, newtype))
{
    struct mpi_object *original;
    struct recipe recipe = {.combiner = MPI_COMBINER_DUP};
    TRY(object_find(self, oldtype, &original));
    TRY(derived_publish(self, &recipe, make_duplicate(self, &recipe, oldtype), newtype));
    struct derived *copy = derived_of(derived_type(self, *newtype));
    int error = mpi_attributes_copy(self, &copy->object, original);
    if (error) {
        derived_take_back(copy);
        *newtype = MPI_DATATYPE_NULL;
    }
    return error;
}

MPI_CONVERSIONS(Type, MPI_Datatype);

/* Names */

MPI_FUNCTION(Type_set_name, (MPI_Datatype, datatype), (const char *, name))
{
    struct mpi_object *object;
    TRY(object_find(self, datatype, &object));
    return mpi_name_set(object, name);
}

MPI_FUNCTION(Type_get_name, (MPI_Datatype, datatype), (char *, name), (int *, length))
{
    struct mpi_object *object;
    if (datatype == MPI_DATATYPE_NULL)
        return mpi_name_get(&(struct mpi_object){0}, datatype_kind.null_name, name, length);
    TRY(object_find(self, datatype, &object));
    const struct datatype *predefined = predefined_type(datatype);
    return mpi_name_get(object, predefined ? predefined->name : "", name, length);
}

/* Attributes */

MPI_FUNCTION(Type_create_keyval, (MPI_Type_copy_attr_function *, copy_fn),
             (MPI_Type_delete_attr_function *, delete_fn), (int *, keyval), (void *, extra_state))
{
    return mpi_keyval_create(self, &datatype_kind, (attribute_copier *)copy_fn,
                             (attribute_deleter *)delete_fn, keyval, extra_state);
}

MPI_FUNCTION(Type_free_keyval, (int *, keyval))
{
    return mpi_keyval_free(self, &datatype_kind, keyval);
}

MPI_FUNCTION(Type_set_attr, (MPI_Datatype, datatype), (int, keyval), (void *, value))
{
    struct mpi_object *object;
    TRY(object_find(self, datatype, &object));
    return mpi_attribute_set(self, object, keyval, value);
}

MPI_FUNCTION(Type_get_attr, (MPI_Datatype, datatype), (int, keyval), (void *, value),
             (int *, found))
{
    struct mpi_object *object;
    TRY(object_find(self, datatype, &object));
    return mpi_attribute_get(self, object, keyval, value, found);
}

MPI_FUNCTION(Type_delete_attr, (MPI_Datatype, datatype), (int, keyval))
{
    struct mpi_object *object;
    TRY(object_find(self, datatype, &object));
    return mpi_attribute_delete(self, object, keyval);
}
