/* Defines an MPI function in all its forms from one description:
 *
 *     MPI_FUNCTION(Comm_size, (MPI_Comm, comm), (int *, size))
 *     {
 *         ...
 *     }
 *
 * The body sees the parameters and `self`, the calling rank, and returns an error class. Around it
 * go entering the rank, raising the error, and the two symbols PMPI_name and MPI_name. */
#ifndef CONVENE_MPI_BINDING_H
#define CONVENE_MPI_BINDING_H

#include "data/view.h"
#include "mpi/call.h"

/* A parameter is (type, name). One whose type differs in the _c form has one of these as its type,
 * each giving: the plain type, the _c type, the type that the body sees, and how to get there. */
#define COUNT int, MPI_Count, MPI_Count, AS_IS
#define AINT_COUNT MPI_Aint, MPI_Count, MPI_Count, AS_IS
#define DISPLACEMENT int, MPI_Aint, MPI_Aint, AS_IS
#define COUNTS const int *, const MPI_Count *, struct numbers, AS_NUMBERS
#define AINT_COUNTS const MPI_Aint *, const MPI_Count *, struct numbers, AS_NUMBERS
#define DISPLACEMENTS const int *, const MPI_Aint *, struct numbers, AS_NUMBERS
#define COUNT_RESULT int *, MPI_Count *, struct result, AS_RESULT
#define AINT_COUNT_RESULT MPI_Aint *, MPI_Count *, struct result, AS_RESULT
#define DISPLACEMENT_RESULT int *, MPI_Aint *, struct result, AS_RESULT

#define AS_IS(value) value
#define AS_NUMBERS(array) ((struct numbers){array, sizeof *(array) == sizeof(int64_t)})
#define AS_RESULT(place) ((struct result){place, sizeof *(place) == sizeof(int64_t)})

/* Where a number goes: an int, or a 64-bit integer if `wide`. */
struct result {
    void *place;
    bool wide;
};

/* A number that does not fit becomes MPI_UNDEFINED. */
static inline void result_set(struct result result, int64_t number)
{
    if (result.wide)
        *(int64_t *)result.place = number;
    else
        *(int *)result.place = number == (int)number ? (int)number : MPI_UNDEFINED;
}

/* Which form of an operation the program called. */
struct form {
    enum { BLOCKING, NONBLOCKING, PERSISTENT } mode;
    MPI_Request *request; /* unless blocking */
    MPI_Status *status;   /* of a blocking receive */
    MPI_Info info;        /* of a persistent collective */
};

/* MPI_name. */
#define MPI_FUNCTION(name, ...) PLAIN_FUNCTION(name, WHILE_RUNNING, __VA_ARGS__)

/* The same, for one that starts MPI. */
#define MPI_STARTING_FUNCTION(name, ...) PLAIN_FUNCTION(name, AT_ANY_TIME, __VA_ARGS__)

/* The same, for one that any thread may call at any time. It does not enter the rank, so its body
 * may touch only `self->commons`, which is locked. */
#define MPI_ANYTIME_FUNCTION(name, ...)                                 \
    BODY(name, __VA_ARGS__);                                            \
    int PMPI_##name(EACH(PLAIN, __VA_ARGS__))                           \
    {                                                                   \
        struct call call = {"MPI_" #name, __builtin_return_address(0)}; \
        TRY(mpi_enter_commons(call));                                   \
        struct mpi_rank *self = mpi_thread.rank;                        \
        return mpi_exit_commons(self, call, CALL(name, __VA_ARGS__));   \
    }                                                                   \
    MPI_TWIN(name);                                                     \
    BODY(name, __VA_ARGS__)

/* MPIX_name, an extension. */
#define MPIX_FUNCTION(name, ...)                                                                  \
    BODY(name, __VA_ARGS__);                                                                      \
    NAMED_ENTRY(MPIX_##name, WHILE_RUNNING, (EACH(PLAIN, __VA_ARGS__)), CALL(name, __VA_ARGS__)); \
    BODY(name, __VA_ARGS__)

/* Like MPI_FUNCTION(), for one whose speed counts: all that it calls in its own file is inlined. */
#define MPI_HOT_FUNCTION(name, ...)                                                       \
    BODY(name, __VA_ARGS__);                                                              \
    FLAT ENTRY(name, WHILE_RUNNING, (EACH(PLAIN, __VA_ARGS__)), CALL(name, __VA_ARGS__)); \
    BODY(name, __VA_ARGS__)

/* The same, without parameters. */
#define MPI_NULLARY_FUNCTION(name)                         \
    static int name##_body(struct mpi_rank *self);         \
    ENTRY(name, WHILE_RUNNING, (void), name##_body(self)); \
    static int name##_body(struct mpi_rank *self)

/* MPI_name and MPI_name_c. */
#define MPI_COUNTED_FUNCTION(name, ...)                                                  \
    BODY(name, __VA_ARGS__);                                                             \
    ENTRY(name, WHILE_RUNNING, (EACH(PLAIN, __VA_ARGS__)), CALL(name, __VA_ARGS__));     \
    ENTRY(name##_c, WHILE_RUNNING, (EACH(LARGE, __VA_ARGS__)), CALL(name, __VA_ARGS__)); \
    BODY(name, __VA_ARGS__)

/* The next three define MPI_name, its nonblocking and persistent forms, and the _c form of each.
 * Their bodies also see `form`. */

#define MPI_COLLECTIVE(name, nonblocking, ...)                                 \
    BODY_OF_FORMS(name, __VA_ARGS__);                                          \
    FLAT FORM(name, name, (), (.mode = BLOCKING), __VA_ARGS__);                \
    REQUEST_FORM(nonblocking, name, NONBLOCKING, __VA_ARGS__);                 \
    FORM(name##_init, name, (, MPI_Info info, MPI_Request * request),          \
         (.mode = PERSISTENT, .request = request, .info = info), __VA_ARGS__); \
    BODY_OF_FORMS(name, __VA_ARGS__)

#define MPI_SEND_FUNCTION(name, nonblocking, ...)                   \
    BODY_OF_FORMS(name, __VA_ARGS__);                               \
    FLAT FORM(name, name, (), (.mode = BLOCKING), __VA_ARGS__);     \
    FLAT REQUEST_FORM(nonblocking, name, NONBLOCKING, __VA_ARGS__); \
    REQUEST_FORM(name##_init, name, PERSISTENT, __VA_ARGS__);       \
    BODY_OF_FORMS(name, __VA_ARGS__)

/* Only MPI_Recv has a persistent form, so that is left to REQUEST_FORM(). */
#define MPI_RECEIVE_FUNCTION(name, nonblocking, ...)                                     \
    BODY_OF_FORMS(name, __VA_ARGS__);                                                    \
    FLAT FORM(name, name, (, MPI_Status * status), (.mode = BLOCKING, .status = status), \
              __VA_ARGS__);                                                              \
    FLAT REQUEST_FORM(nonblocking, name, NONBLOCKING, __VA_ARGS__);                      \
    BODY_OF_FORMS(name, __VA_ARGS__)

/* Makes MPI_name a twin of PMPI_name that a profiling tool may replace. */
#define MPI_TWIN(name) TWIN(MPI_##name)
#define TWIN(symbol) extern __typeof__(P##symbol)(symbol) __attribute__((weak, alias("P" #symbol)))

/* MPI_Kind_toint and MPI_Kind_fromint, where handles have the type `Handle`. */
#define MPI_CONVERSIONS(Kind, Handle) CONVERSIONS(Kind, Handle, mpi_handle_from_int)

/* The same, for a kind that is kept in the commons. */
#define MPI_COMMON_CONVERSIONS(Kind, Handle) CONVERSIONS(Kind, Handle, mpi_common_handle_from_int)

void *mpi_handle_from_int(int number);
void *mpi_common_handle_from_int(int number);

/* The machinery */

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and parameter lists
#define ENTRY(name, time, parameters, body) NAMED_ENTRY(MPI_##name, time, parameters, body)
#define NAMED_ENTRY(symbol, time, parameters, body)                                \
    int P##symbol parameters                                                       \
    {                                                                              \
        TRY(mpi_enter((struct call){#symbol, __builtin_return_address(0)}, time)); \
        struct mpi_rank *self = mpi_thread.rank;                                   \
        return mpi_exit(self, #symbol, body);                                      \
    }                                                                              \
    TWIN(symbol)

#define CONVERSIONS(Kind, Handle, from_int)  \
    int PMPI_##Kind##_toint(Handle handle)   \
    {                                        \
        return handle_to_int(handle);        \
    }                                        \
    Handle PMPI_##Kind##_fromint(int number) \
    {                                        \
        return from_int(number);             \
    }                                        \
    MPI_TWIN(Kind##_toint);                  \
    MPI_TWIN(Kind##_fromint)

#define PLAIN_FUNCTION(name, time, ...)                                     \
    BODY(name, __VA_ARGS__);                                                \
    ENTRY(name, time, (EACH(PLAIN, __VA_ARGS__)), CALL(name, __VA_ARGS__)); \
    BODY(name, __VA_ARGS__)

#define BODY(name, ...)                                                          \
    static inline int name##_body(struct mpi_rank *self __attribute__((unused)), \
                                  EACH(INNER, __VA_ARGS__))
#define BODY_OF_FORMS(name, ...) BODY(name, __VA_ARGS__, (const struct form *, form))
#define CALL(name, ...) name##_body(self, EACH(ARGUMENT, __VA_ARGS__))

/* `more` is the form's extra parameters, and `fields` fills its struct form from them. */
#define FORM(name, of, more, fields, ...)                                  \
    ENTRY(name, WHILE_RUNNING, (EACH(PLAIN, __VA_ARGS__) UNWRAP more),     \
          FORM_CALL(of, fields, __VA_ARGS__));                             \
    ENTRY(name##_c, WHILE_RUNNING, (EACH(LARGE, __VA_ARGS__) UNWRAP more), \
          FORM_CALL(of, fields, __VA_ARGS__))
#define FORM_CALL(of, fields, ...) \
    of##_body(self, EACH(ARGUMENT, __VA_ARGS__), &(struct form){UNWRAP fields})
#define REQUEST_FORM(name, of, how, ...) \
    FORM(name, of, (, MPI_Request * request), (.mode = how, .request = request), __VA_ARGS__)
#define UNWRAP(...) __VA_ARGS__

/* The four ways to write a parameter, each for a simple one and for one that differs by form. */
#define PLAIN(...) SIXTH(__VA_ARGS__, PLAIN_OF, , , DECLARED, )(__VA_ARGS__)
#define LARGE(...) SIXTH(__VA_ARGS__, LARGE_OF, , , DECLARED, )(__VA_ARGS__)
#define INNER(...) SIXTH(__VA_ARGS__, INNER_OF, , , DECLARED, )(__VA_ARGS__) __attribute__((unused))
#define ARGUMENT(...) SIXTH(__VA_ARGS__, CONVERTED, , , NAMED, )(__VA_ARGS__)
#define SIXTH(a, b, c, d, e, sixth, ...) sixth
#define DECLARED(type, name) __typeof__(type) name
#define NAMED(type, name) name
#define PLAIN_OF(plain, large, inner, convert, name) plain name
#define LARGE_OF(plain, large, inner, convert, name) large name
#define INNER_OF(plain, large, inner, convert, name) inner name
#define CONVERTED(plain, large, inner, convert, name) convert(name)

/* `way` applied to each of up to 14 parameters, with commas between. */
#define EACH(way, ...)                                                                         \
    FIFTEENTH(__VA_ARGS__, EACH14, EACH13, EACH12, EACH11, EACH10, EACH9, EACH8, EACH7, EACH6, \
              EACH5, EACH4, EACH3, EACH2, EACH1, )                                             \
    (way, __VA_ARGS__)
#define FIFTEENTH(a, b, c, d, e, f, g, h, i, j, k, l, m, n, fifteenth, ...) fifteenth
#define EACH1(way, first) way first
#define EACH2(way, first, ...) way first, EACH1(way, __VA_ARGS__)
#define EACH3(way, first, ...) way first, EACH2(way, __VA_ARGS__)
#define EACH4(way, first, ...) way first, EACH3(way, __VA_ARGS__)
#define EACH5(way, first, ...) way first, EACH4(way, __VA_ARGS__)
#define EACH6(way, first, ...) way first, EACH5(way, __VA_ARGS__)
#define EACH7(way, first, ...) way first, EACH6(way, __VA_ARGS__)
#define EACH8(way, first, ...) way first, EACH7(way, __VA_ARGS__)
#define EACH9(way, first, ...) way first, EACH8(way, __VA_ARGS__)
#define EACH10(way, first, ...) way first, EACH9(way, __VA_ARGS__)
#define EACH11(way, first, ...) way first, EACH10(way, __VA_ARGS__)
#define EACH12(way, first, ...) way first, EACH11(way, __VA_ARGS__)
#define EACH13(way, first, ...) way first, EACH12(way, __VA_ARGS__)
#define EACH14(way, first, ...) way first, EACH13(way, __VA_ARGS__)
// NOLINTEND(bugprone-macro-parentheses)

#endif
