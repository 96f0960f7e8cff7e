/* The life of a derived datatype. Its handle keeps its slot until the last reference goes, because
 * MPI_Type_get_contents and a pending reduction can both show it to the program again. */
#include "mpi/datatype/derived.h"

#include <limits.h>

int recipe_record(struct recipe *recipe, const struct argument *arguments)
{
    for (const struct argument *argument = arguments; argument->name; argument++) {
        if (argument->length == 0)
            continue;
        if (argument->length > INT_MAX)
            return fail(MPI_ERR_COUNT, "%s cannot have more than %d entries", argument->name,
                        INT_MAX);
        if (!argument->numbers.array)
            return fail(MPI_ERR_ARG, "%s is NULL", argument->name);
        __auto_type section = &recipe->sections[recipe->large ? argument->large : argument->plain];
        int64_t *numbers = reallocarray(
            section->numbers, section->length + (size_t)argument->length, sizeof *numbers);
        if (!numbers)
            return fail_no_memory();
        section->numbers = numbers;
        for (int i = 0; i < argument->length; i++)
            numbers[section->length++] = numbers_at(argument->numbers, i);
    }
    return MPI_SUCCESS;
}

int recipe_use_types(struct mpi_rank *self, struct recipe *recipe, size_t count,
                     const MPI_Datatype *handles)
{
    if (count > 0 && !(recipe->ingredients = calloc(count, sizeof *recipe->ingredients)))
        return fail_no_memory();
    for (size_t i = 0; i < count; i++) {
        TRY(datatype_find(self, handles[i], &recipe->ingredients[i].type));
        datatype_retain(recipe->ingredients[i].type);
        recipe->ingredient_count++;
    }
    return MPI_SUCCESS;
}

int recipe_use_type(struct mpi_rank *self, struct recipe *recipe, MPI_Datatype handle,
                    const struct datatype **old)
{
    TRY(recipe_use_types(self, recipe, 1, &handle));
    *old = recipe->ingredients->type;
    return MPI_SUCCESS;
}

static void recipe_free(struct recipe *recipe)
{
    for (int i = 0; i < SECTION_END; i++)
        free(recipe->sections[i].numbers);
    for (size_t i = 0; i < recipe->ingredient_count; i++)
        datatype_release(recipe->ingredients[i].type);
    free(recipe->ingredients);
    shapes_free(recipe->shapes);
}

static int derived_create(struct mpi_rank *self, struct recipe *recipe, MPI_Datatype *newtype)
{
    TRY(need(newtype));
    void *handle;
    struct derived *derived =
        handle_allocate(&self->handles, &datatype_kind, sizeof *derived, &handle);
    if (!derived)
        return MPI_ERR_NO_MEM;
    *derived = (struct derived){.type = recipe->shapes->type, .owner = self, .recipe = *recipe};
    mpi_object_init(&derived->object, &datatype_kind, handle);

    struct datatype *type = &derived->type;
    struct ingredient *only = recipe->ingredient_count == 1 ? recipe->ingredients : NULL;
    if (only && only->type->layout.size > 0)
        only->count = type->layout.size / only->type->layout.size;
    type->ingredients = recipe->ingredients;
    type->ingredient_count = recipe->ingredient_count;
    type->handle = handle;
    *newtype = derived_lend(type);
    return MPI_SUCCESS;
}

int derived_publish(struct mpi_rank *self, struct recipe *recipe, int error, MPI_Datatype *newtype)
{
    if (!error)
        error = derived_create(self, recipe, newtype);
    if (error)
        recipe_free(recipe);
    return error;
}

const struct datatype *derived_type(struct mpi_rank *self, MPI_Datatype handle)
{
    const struct derived *derived = handle_object(&self->handles, &datatype_kind, handle);
    if (likely(derived && (derived->program_references > 0 || mpi_thread.in_operator)))
        return &derived->type;
    if (derived)
        convene_set_error(MPI_ERR_TYPE, "the datatype has been freed");
    else
        handle_explain(&self->handles, &datatype_kind, handle);
    return NULL;
}

void derived_retain(const struct datatype *type)
{
    derived_of(type)->references++;
}

void derived_release(const struct datatype *type)
{
    struct derived *derived = derived_of(type);
    if (--derived->references > 0)
        return;
    if (derived->owner) {
        mpi_object_destroy(derived->owner, &derived->object);
        handle_destroy(&derived->owner->handles, type->handle);
    }
    recipe_free(&derived->recipe);
    free(derived);
}

MPI_Datatype derived_lend(const struct datatype *type)
{
    if (derived_of(type)->program_references++ == 0)
        derived_retain(type);
    return type->handle;
}

void derived_take_back(struct derived *derived)
{
    if (--derived->program_references == 0)
        derived_release(&derived->type);
}

static void discard(struct mpi_rank *self, void *object)
{
    struct derived *derived = object;
    mpi_object_destroy(self, &derived->object);
    derived->owner = NULL;
    if (derived->program_references > 0)
        derived_release(&derived->type);
}

static bool is_held(const void *object)
{
    const struct derived *derived = object;
    return derived->program_references > 0 && !datatype_is_permanent(&derived->type);
}

const struct handle_kind datatype_kind = {.noun = "datatype",
                                          .null_name = "MPI_DATATYPE_NULL",
                                          .null = MPI_DATATYPE_NULL,
                                          .error = MPI_ERR_TYPE,
                                          .discard = discard,
                                          .is_held = is_held};
