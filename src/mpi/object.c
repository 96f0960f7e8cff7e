#include "mpi/object.h"

void mpi_object_destroy(struct mpi_rank *self, struct mpi_object *object)
{
    mpi_attributes_discard(self, object);
    mpi_errhandler_drop(self, object);
    free(object->name);
    object->name = NULL;
}

int mpi_give_string(const char *text, size_t size, char *string, int *length)
{
    TRY(need(string));
    TRY(need(length));
    size_t kept = strnlen(text, size - 1);
    *(char *)mempcpy(string, text, kept) = '\0';
    *length = (int)kept;
    return MPI_SUCCESS;
}

int mpi_name_set(struct mpi_object *object, const char *name)
{
    TRY(need(name));
    size_t length = strnlen(name, MPI_MAX_OBJECT_NAME - 1);
    while (length > 0 && name[length - 1] == ' ') /* trailing blanks are no part of a name */
        length--;
    char *copy = strndup(name, length);
    if (!copy)
        return fail_no_memory();
    free(object->name);
    object->name = copy;
    return MPI_SUCCESS;
}

int mpi_name_get(const struct mpi_object *object, const char *preset, char *name, int *length)
{
    const char *text = object->name ? object->name : preset;
    return mpi_give_string(text ? text : "", MPI_MAX_OBJECT_NAME, name, length);
}
