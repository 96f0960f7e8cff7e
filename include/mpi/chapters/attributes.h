/* Attributes and names of communicators, datatypes and windows. */
#ifndef CONVENE_CHAPTERS_ATTRIBUTES_H
#define CONVENE_CHAPTERS_ATTRIBUTES_H

#define CONVENE_MPI_CACHING(Kind, Handle)                                                         \
    typedef int MPI_##Kind##_copy_attr_function(Handle handle, int keyval, void *extra_state,     \
                                                void *value, void *copy, int *flag);              \
    typedef int MPI_##Kind##_delete_attr_function(Handle handle, int keyval, void *value,         \
                                                  void *extra_state);                             \
    CONVENE_MPI(Kind##_create_keyval,                                                             \
                (MPI_##Kind##_copy_attr_function * copy_fn,                                       \
                 MPI_##Kind##_delete_attr_function * delete_fn, int *keyval, void *extra_state)); \
    CONVENE_MPI(Kind##_free_keyval, (int *keyval));                                               \
    CONVENE_MPI(Kind##_set_attr, (Handle handle, int keyval, void *value));                       \
    CONVENE_MPI(Kind##_get_attr, (Handle handle, int keyval, void *value, int *flag));            \
    CONVENE_MPI(Kind##_delete_attr, (Handle handle, int keyval));                                 \
    CONVENE_MPI(Kind##_set_name, (Handle handle, const char *name));                              \
    CONVENE_MPI(Kind##_get_name, (Handle handle, char *name, int *length))

CONVENE_MPI_CACHING(Comm, MPI_Comm);
#define MPI_COMM_NULL_COPY_FN ((MPI_Comm_copy_attr_function *)0)
#define MPI_COMM_DUP_FN ((MPI_Comm_copy_attr_function *)1)
#define MPI_COMM_NULL_DELETE_FN ((MPI_Comm_delete_attr_function *)0)

CONVENE_MPI_CACHING(Type, MPI_Datatype);
#define MPI_TYPE_NULL_COPY_FN ((MPI_Type_copy_attr_function *)0)
#define MPI_TYPE_DUP_FN ((MPI_Type_copy_attr_function *)1)
#define MPI_TYPE_NULL_DELETE_FN ((MPI_Type_delete_attr_function *)0)

CONVENE_MPI_CACHING(Win, MPI_Win);
#define MPI_WIN_NULL_COPY_FN ((MPI_Win_copy_attr_function *)0)
#define MPI_WIN_DUP_FN ((MPI_Win_copy_attr_function *)1)
#define MPI_WIN_NULL_DELETE_FN ((MPI_Win_delete_attr_function *)0)

/* MPI-1's names for those of communicators */

typedef MPI_Comm_copy_attr_function MPI_Copy_function;
typedef MPI_Comm_delete_attr_function MPI_Delete_function;
#define MPI_NULL_COPY_FN MPI_COMM_NULL_COPY_FN
#define MPI_DUP_FN MPI_COMM_DUP_FN
#define MPI_NULL_DELETE_FN MPI_COMM_NULL_DELETE_FN

CONVENE_MPI(Keyval_create, (MPI_Copy_function * copy_fn, MPI_Delete_function *delete_fn,
                            int *keyval, void *extra_state));
CONVENE_MPI(Keyval_free, (int *keyval));
CONVENE_MPI(Attr_put, (MPI_Comm comm, int keyval, void *value));
CONVENE_MPI(Attr_get, (MPI_Comm comm, int keyval, void *value, int *flag));
CONVENE_MPI(Attr_delete, (MPI_Comm comm, int keyval));

#endif
