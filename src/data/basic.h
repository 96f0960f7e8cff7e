/* The one list of basic types. They are numbered as in <convene.h>. */
#ifndef CONVENE_DATA_BASIC_H
#define CONVENE_DATA_BASIC_H

#include <convene.h>

#include "data/layout.h"

typedef CONVENE_PAIR(int16_t) int16_pair;
typedef CONVENE_PAIR(int32_t) int32_pair;
typedef CONVENE_PAIR(int64_t) int64_pair;
typedef CONVENE_PAIR(float) float_pair;
typedef CONVENE_PAIR(double) double_pair;
typedef CONVENE_PAIR(long double) long_double_pair;
typedef struct {
    float value, index;
} two_floats;
typedef struct {
    double value, index;
} two_doubles;

/* X(name, C type, family, ...). The family decides which operators apply; see kernels.c. */
#define FOR_EACH_BASIC_TYPE(X, ...)                                         \
    X(BYTE, uint8_t, BITS, __VA_ARGS__)                                     \
    X(BOOL, uint8_t, TRUTH, __VA_ARGS__)                                    \
    X(INT8, int8_t, INTEGER, __VA_ARGS__)                                   \
    X(INT16, int16_t, INTEGER, __VA_ARGS__)                                 \
    X(INT32, int32_t, INTEGER, __VA_ARGS__)                                 \
    X(INT64, int64_t, INTEGER, __VA_ARGS__)                                 \
    X(UINT8, uint8_t, INTEGER, __VA_ARGS__)                                 \
    X(UINT16, uint16_t, INTEGER, __VA_ARGS__)                               \
    X(UINT32, uint32_t, INTEGER, __VA_ARGS__)                               \
    X(UINT64, uint64_t, INTEGER, __VA_ARGS__)                               \
    X(FLOAT, float, REAL, __VA_ARGS__)                                      \
    X(DOUBLE, double, REAL, __VA_ARGS__)                                    \
    X(LONG_DOUBLE, long double, LONG_REAL, __VA_ARGS__)                     \
    X(FLOAT_COMPLEX, float _Complex, COMPLEX, __VA_ARGS__)                  \
    X(DOUBLE_COMPLEX, double _Complex, COMPLEX, __VA_ARGS__)                \
    X(LONG_DOUBLE_COMPLEX, long double _Complex, LONG_COMPLEX, __VA_ARGS__) \
    X(INT16_INT, int16_pair, PAIR, __VA_ARGS__)                             \
    X(INT32_INT, int32_pair, PAIR, __VA_ARGS__)                             \
    X(INT64_INT, int64_pair, PAIR, __VA_ARGS__)                             \
    X(FLOAT_INT, float_pair, PAIR, __VA_ARGS__)                             \
    X(DOUBLE_INT, double_pair, PAIR, __VA_ARGS__)                           \
    X(LONG_DOUBLE_INT, long_double_pair, PAIR, __VA_ARGS__)                 \
    X(FLOAT_FLOAT, two_floats, PAIR, __VA_ARGS__)                           \
    X(DOUBLE_DOUBLE, two_doubles, PAIR, __VA_ARGS__)

enum { BASIC_TYPE_END = CONVENE_DOUBLE_DOUBLE + 1 };

/* By convene_type. All are dense: a pair counts its padding as data. */
extern const struct layout basic_layouts[BASIC_TYPE_END];

/* The layout of an element that is `size` bytes and nothing more. */
struct layout sized_layout(size_t size);

/* For messages, by signature. The MPI library replaces the table with its own. */
extern const struct named_type {
    const char *name;
    size_t size;
} named_types[NAMED_SIGNATURES];

/* "DOUBLE", or a phrase if the signature is not that of one basic type. */
const char *signature_name(uint32_t signature);

#endif
