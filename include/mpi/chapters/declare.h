/* How the chapters declare a function in all its forms, each with its PMPI_ twin. */
#ifndef CONVENE_CHAPTERS_DECLARE_H
#define CONVENE_CHAPTERS_DECLARE_H

#define CONVENE_MPI_RETURNING(type, name, parameters) \
    type MPI_##name parameters;                       \
    type PMPI_##name parameters

/* `parameters` is a list in parentheses, which CONVENE_MPI_TYPED() may follow. */
#define CONVENE_MPI(name, parameters) CONVENE_MPI_RETURNING(int, name, parameters)

/* MPI_name and MPI_name_c. `list` names a macro that gives the parameters from the types of a count
 * and of a displacement. `checks` is CONVENE_MPI_TYPED() once or more, or empty. */
#define CONVENE_MPI_COUNTED(name, list, checks) \
    CONVENE_MPI(name, (list(int, int))checks);  \
    CONVENE_MPI(name##_c, (list(MPI_Count, MPI_Aint))checks)

/* The same, with more parameters after the list. */
#define CONVENE_MPI_COUNTED_WITH(name, list, checks, ...)   \
    CONVENE_MPI(name, (list(int, int), __VA_ARGS__)checks); \
    CONVENE_MPI(name##_c, (list(MPI_Count, MPI_Aint), __VA_ARGS__)checks)

/* MPI_Kind_toint and MPI_Kind_fromint. */
#define CONVENE_MPI_CONVERSIONS(Kind)               \
    CONVENE_MPI(Kind##_toint, (MPI_##Kind handle)); \
    CONVENE_MPI_RETURNING(MPI_##Kind, Kind##_fromint, (int number))

/* CONVENE_MPI_TYPED() has Clang compare a buffer's C type with its datatype. Both are positions,
 * counted from 1. Clang takes `const int` for another type than `int`, so a buffer that may be
 * const is checked only through CONVENE_MPI_IF_WRITABLE(): a second declaration of the same
 * function, which is chosen for a buffer that is not const and a constant `datatype`. */
#ifdef __clang__
#define CONVENE_MPI_TYPED(buffer, datatype) \
    __attribute__((pointer_with_type_tag(convene_mpi, buffer, datatype)))
#define CONVENE_MPI_IF_WRITABLE(name, parameters)   \
    int MPI_##name parameters __asm__("MPI_" #name) \
        __attribute__((overloadable, enable_if(datatype != 0, ""))) CONVENE_MPI_TYPED(1, 3);
#else
#define CONVENE_MPI_TYPED(buffer, datatype)
#define CONVENE_MPI_IF_WRITABLE(name, parameters)
#endif

#endif
