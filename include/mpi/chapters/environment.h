/* Starting and ending, errors, info objects and inquiries. */
#ifndef CONVENE_CHAPTERS_ENVIRONMENT_H
#define CONVENE_CHAPTERS_ENVIRONMENT_H

CONVENE_MPI(Init, (int *argc, char ***argv));
CONVENE_MPI(Init_thread, (int *argc, char ***argv, int required, int *provided));
CONVENE_MPI(Initialized, (int *flag));
CONVENE_MPI(Finalize, (void));
CONVENE_MPI(Finalized, (int *flag));
CONVENE_MPI(Abort, (MPI_Comm comm, int code));
CONVENE_MPI(Query_thread, (int *provided));
CONVENE_MPI(Is_thread_main, (int *flag));

/* Inquiries */

CONVENE_MPI(Get_version, (int *version, int *subversion));
CONVENE_MPI(Get_library_version, (char *version, int *length));
CONVENE_MPI(Get_processor_name, (char *name, int *length));
CONVENE_MPI(Get_hw_resource_info, (MPI_Info * info));
CONVENE_MPI(Abi_get_version, (int *major, int *minor));
CONVENE_MPI(Abi_get_info, (MPI_Info * info));
CONVENE_MPI_RETURNING(double, Wtime, (void));
CONVENE_MPI_RETURNING(double, Wtick, (void));
CONVENE_MPI(Pcontrol, (int level, ...));

CONVENE_MPI(Alloc_mem, (MPI_Aint size, MPI_Info info, void *baseptr));
CONVENE_MPI(Free_mem, (void *base));

/* Errors */

#define CONVENE_MPI_HANDLERS(Kind)                                                           \
    typedef void MPI_##Kind##_errhandler_function(MPI_##Kind *handle, int *code, ...);       \
    typedef MPI_##Kind##_errhandler_function MPI_##Kind##_errhandler_fn;                     \
    CONVENE_MPI(Kind##_create_errhandler,                                                    \
                (MPI_##Kind##_errhandler_function * function, MPI_Errhandler * errhandler)); \
    CONVENE_MPI(Kind##_set_errhandler, (MPI_##Kind handle, MPI_Errhandler errhandler));      \
    CONVENE_MPI(Kind##_get_errhandler, (MPI_##Kind handle, MPI_Errhandler * errhandler));    \
    CONVENE_MPI(Kind##_call_errhandler, (MPI_##Kind handle, int code))

CONVENE_MPI_HANDLERS(Comm);
CONVENE_MPI_HANDLERS(Win);
CONVENE_MPI(Errhandler_free, (MPI_Errhandler * errhandler));
CONVENE_MPI_CONVERSIONS(Errhandler);

CONVENE_MPI(Error_class, (int code, int *error_class));
CONVENE_MPI(Error_string, (int code, char *string, int *length));
CONVENE_MPI(Add_error_class, (int *error_class));
CONVENE_MPI(Add_error_code, (int error_class, int *code));
CONVENE_MPI(Add_error_string, (int code, const char *string));
CONVENE_MPI(Remove_error_class, (int error_class));
CONVENE_MPI(Remove_error_code, (int code));
CONVENE_MPI(Remove_error_string, (int code));

/* Info objects */

CONVENE_MPI(Info_create, (MPI_Info * info));
CONVENE_MPI(Info_create_env, (int argc, char *argv[], MPI_Info *info));
CONVENE_MPI(Info_dup, (MPI_Info info, MPI_Info *copy));
CONVENE_MPI(Info_free, (MPI_Info * info));
CONVENE_MPI(Info_set, (MPI_Info info, const char *key, const char *value));
CONVENE_MPI(Info_delete, (MPI_Info info, const char *key));
CONVENE_MPI(Info_get, (MPI_Info info, const char *key, int length, char *value, int *flag));
CONVENE_MPI(Info_get_string, (MPI_Info info, const char *key, int *size, char *value, int *flag));
CONVENE_MPI(Info_get_valuelen, (MPI_Info info, const char *key, int *length, int *flag));
CONVENE_MPI(Info_get_nkeys, (MPI_Info info, int *count));
CONVENE_MPI(Info_get_nthkey, (MPI_Info info, int n, char *key));
CONVENE_MPI_CONVERSIONS(Info);

#endif
