/* Collectives on one value, whose type the compiler works out. Part of <convene.h>.
 *
 *     double total;
 *     convene_allreduce_value(comm, local, &total, CONVENE_SUM);
 *
 * The value is converted to the type that the result points at, and evaluated once. */
#ifndef CONVENE_VALUE_H
#define CONVENE_VALUE_H

#include <limits.h>

/* X(C type, convene type) for every arithmetic type that C and C++ share. */
#define CONVENE_ARITHMETIC_TYPES(X)                                       \
    X(bool, CONVENE_BOOL)                                                 \
    X(char, CHAR_MIN < 0 ? CONVENE_INT8 : CONVENE_UINT8)                  \
    X(signed char, CONVENE_INT8)                                          \
    X(unsigned char, CONVENE_UINT8)                                       \
    X(short, CONVENE_INT16)                                               \
    X(unsigned short, CONVENE_UINT16)                                     \
    X(int, CONVENE_INT32)                                                 \
    X(unsigned, CONVENE_UINT32)                                           \
    X(long, sizeof(long) == 8 ? CONVENE_INT64 : CONVENE_INT32)            \
    X(unsigned long, sizeof(long) == 8 ? CONVENE_UINT64 : CONVENE_UINT32) \
    X(long long, CONVENE_INT64)                                           \
    X(unsigned long long, CONVENE_UINT64)                                 \
    X(float, CONVENE_FLOAT)                                               \
    X(double, CONVENE_DOUBLE)                                             \
    X(long double, CONVENE_LONG_DOUBLE)

/* CONVENE_TYPE_AT(pointer) is the convene type of what `pointer` points at. */
#ifdef __cplusplus

#define CONVENE_OVERLOAD_(c_type, type)                  \
    inline convene_type convene_type_at_(const c_type *) \
    {                                                    \
        return type;                                     \
    }
extern "C++" {
CONVENE_ARITHMETIC_TYPES(CONVENE_OVERLOAD_)
template <typename T> struct convene_value_ {
    T value;
    const T *address() const
    {
        return &value;
    }
};
template <typename T, typename V> convene_value_<T> convene_value_like_(T *, V value)
{
    return convene_value_<T>{static_cast<T>(value)};
}
}
#define CONVENE_TYPE_AT(pointer) convene_type_at_(static_cast<decltype(&*(pointer))>(nullptr))
#define CONVENE_VALUE_(value, like) \
    convene_value_like_(static_cast<decltype(&*(like))>(nullptr), value).address()

#else

/* clang-format off */
#define CONVENE_CASE_(c_type, type) c_type: (type), /* NOLINT(bugprone-macro-parentheses) */
#define CONVENE_TYPE_AT(pointer)                                  \
    ((convene_type)_Generic(*(pointer),                           \
        CONVENE_ARITHMETIC_TYPES(CONVENE_CASE_)                   \
        float _Complex: CONVENE_FLOAT_COMPLEX,                    \
        double _Complex: CONVENE_DOUBLE_COMPLEX,                  \
        long double _Complex: CONVENE_LONG_DOUBLE_COMPLEX))
/* clang-format on */
#define CONVENE_VALUE_(value, like) (&(__typeof__(*(like))){(value)})

#endif

#define convene_bcast_value(comm, pointer, root) \
    convene_bcast(comm, pointer, 1, CONVENE_TYPE_AT(pointer), root)
#define convene_gather_value(comm, value, all, root) \
    convene_gather(comm, CONVENE_VALUE_(value, all), all, 1, CONVENE_TYPE_AT(all), root)
#define convene_allgather_value(comm, value, all) \
    convene_allgather(comm, CONVENE_VALUE_(value, all), all, 1, CONVENE_TYPE_AT(all))
#define convene_reduce_value(comm, value, result, op, root)                                     \
    convene_reduce(comm, CONVENE_VALUE_(value, result), result, 1, CONVENE_TYPE_AT(result), op, \
                   root)
#define convene_allreduce_value(comm, value, result, op) \
    convene_allreduce(comm, CONVENE_VALUE_(value, result), result, 1, CONVENE_TYPE_AT(result), op)

#endif
