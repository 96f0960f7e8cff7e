/* What communicators, datatypes and windows have in common. */
#ifndef CONVENE_MPI_OBJECT_H
#define CONVENE_MPI_OBJECT_H

#include "mpi/handle.h"
#include "os/list.h"

/* A user's error handler of any kind, or a predefined MPI_Errhandler cast to one. */
typedef void error_function(void *handle, int *code, ...);

static inline error_function *predefined_handler(MPI_Errhandler handle)
{
    return (error_function *)(uintptr_t)handle;
}

static inline bool is_fatal(error_function *handler)
{
    return handler == predefined_handler(MPI_ERRORS_ARE_FATAL) ||
           handler == predefined_handler(MPI_ERRORS_ABORT);
}

struct mpi_object {
    void *handle;
    const struct handle_kind *kind;
    char *name;                        /* NULL if it has none */
    struct mpi_attribute *attributes;  /* newest first */
    struct mpi_errhandler *errhandler; /* NULL while `on_error` is predefined */
    error_function *on_error;
    bool handler_was_set; /* on this object, or on one that it inherited from */
};

/* It has no name or attributes, and its errors are fatal. */
static inline void mpi_object_init(struct mpi_object *object, const struct handle_kind *kind,
                                   void *handle)
{
    *object = (struct mpi_object){
        .handle = handle, .kind = kind, .on_error = predefined_handler(MPI_ERRORS_ARE_FATAL)};
}

/* Frees the above, without calling the program. */
void mpi_object_destroy(struct mpi_rank *self, struct mpi_object *object);

/* Gives the program a string, cut to fit `size` bytes, and its length. */
int mpi_give_string(const char *text, size_t size, char *string, int *length);

/* Names: the bodies of MPI_*_set_name and MPI_*_get_name */

int mpi_name_set(struct mpi_object *object, const char *name);
/* `preset` stands for a name that was never set. */
int mpi_name_get(const struct mpi_object *object, const char *preset, char *name, int *length);

/* Attributes: the bodies of MPI_*_create_keyval and the rest. A key serves one kind of object. */

typedef int attribute_copier(void *handle, int keyval, void *extra_state, void *value, void *copy,
                             int *answer);
typedef int attribute_deleter(void *handle, int keyval, void *value, void *extra_state);

int mpi_keyval_create(struct mpi_rank *self, const struct handle_kind *kind,
                      attribute_copier *copier, attribute_deleter *deleter, int *keyval,
                      void *extra_state);
int mpi_keyval_free(struct mpi_rank *self, const struct handle_kind *kind, int *keyval);
int mpi_attribute_set(struct mpi_rank *self, struct mpi_object *object, int keyval, void *value);
/* The caller answers for predefined keys first. */
int mpi_attribute_get(struct mpi_rank *self, struct mpi_object *object, int keyval, void *value,
                      int *answer);
int mpi_attribute_delete(struct mpi_rank *self, struct mpi_object *object, int keyval);

/* For a duplicate: asks each key's copier. After a failure `to` has no attributes. */
int mpi_attributes_copy(struct mpi_rank *self, struct mpi_object *to, struct mpi_object *from);

/* Before a handle is freed: calls the deleters, newest first, and stops at one that fails. */
int mpi_attributes_delete(struct mpi_rank *self, struct mpi_object *object);

/* Drops them without calling the deleters. */
void mpi_attributes_discard(struct mpi_rank *self, struct mpi_object *object);

/* Error handlers: the bodies of MPI_*_create_errhandler and the rest */

int mpi_errhandler_create(struct mpi_rank *self, const struct handle_kind *kind,
                          error_function *function, MPI_Errhandler *errhandler);
int mpi_errhandler_set(struct mpi_rank *self, struct mpi_object *object, MPI_Errhandler errhandler);
int mpi_errhandler_get(struct mpi_rank *self, const struct mpi_object *object,
                       MPI_Errhandler *errhandler);
int mpi_errhandler_call(struct mpi_rank *self, const struct mpi_object *object, int code);

/* Gives a new object the handler of `from`. */
void mpi_errhandler_inherit(struct mpi_rank *self, struct mpi_object *to,
                            const struct mpi_object *from);

/* Lets go of the object's handler. */
void mpi_errhandler_drop(struct mpi_rank *self, struct mpi_object *object);

#endif
