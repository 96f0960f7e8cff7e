/* The one list of predefined datatypes. Fortran's have the sizes that compilers give by default. */
#include <limits.h>
#include <wchar.h>

#include "mpi/datatype/datatype.h"

#define ALLOW(name) (1 << OPERATOR_##name)
enum {
    NO_OPERATORS = 0,
    BITWISE = ALLOW(BAND) | ALLOW(BOR) | ALLOW(BXOR),
    LOGICAL = ALLOW(LAND) | ALLOW(LOR) | ALLOW(LXOR),
    COMPLEX = ALLOW(SUM) | ALLOW(PROD),
    REAL = COMPLEX | ALLOW(MIN) | ALLOW(MAX),
    INTEGER = REAL | BITWISE | LOGICAL,
    LOCATING = ALLOW(MINLOC) | ALLOW(MAXLOC),
};

enum {
    CONVENE_NONE = 0,
    CONVENE_CHAR = CHAR_MIN < 0 ? CONVENE_INT8 : CONVENE_UINT8,
    CONVENE_LONG = sizeof(long) == 8 ? CONVENE_INT64 : CONVENE_INT32,
    CONVENE_ULONG = sizeof(long) == 8 ? CONVENE_UINT64 : CONVENE_UINT32,
    CONVENE_LONG_INT = sizeof(long) == 8 ? CONVENE_INT64_INT : CONVENE_INT32_INT,
};

typedef struct {
    _Alignas(16) char bytes[16];
} sixteen_bytes;

/* X(name, low byte of the handle, C type of a word, words, convene type, operators, bytes of a word
 * in external32). A complex number has two words. Like every MPI, this lets MPI_CHAR be reduced. */
#define FOR_EACH_SCALAR(X)                                                             \
    X(AINT, 0x01, MPI_Aint, 1, LONG, INTEGER, 8)                                       \
    X(COUNT, 0x02, MPI_Count, 1, INT64, INTEGER, 8)                                    \
    X(OFFSET, 0x03, MPI_Offset, 1, INT64, INTEGER, 8)                                  \
    X(PACKED, 0x07, char, 1, BYTE, NO_OPERATORS, 1)                                    \
    X(SHORT, 0x08, short, 1, INT16, INTEGER, 2)                                        \
    X(INT, 0x09, int, 1, INT32, INTEGER, 4)                                            \
    X(LONG, 0x0a, long, 1, LONG, INTEGER, 4)                                           \
    X(LONG_LONG_INT, 0x0b, long long, 1, INT64, INTEGER, 8)                            \
    X(UNSIGNED_SHORT, 0x0c, short, 1, UINT16, INTEGER, 2)                              \
    X(UNSIGNED, 0x0d, int, 1, UINT32, INTEGER, 4)                                      \
    X(UNSIGNED_LONG, 0x0e, long, 1, ULONG, INTEGER, 4)                                 \
    X(UNSIGNED_LONG_LONG, 0x0f, long long, 1, UINT64, INTEGER, 8)                      \
    X(FLOAT, 0x10, float, 1, FLOAT, REAL, 4)                                           \
    X(C_COMPLEX, 0x12, float, 2, FLOAT_COMPLEX, COMPLEX, 4)                            \
    X(CXX_FLOAT_COMPLEX, 0x13, float, 2, FLOAT_COMPLEX, COMPLEX, 4)                    \
    X(DOUBLE, 0x14, double, 1, DOUBLE, REAL, 8)                                        \
    X(C_DOUBLE_COMPLEX, 0x16, double, 2, DOUBLE_COMPLEX, COMPLEX, 8)                   \
    X(CXX_DOUBLE_COMPLEX, 0x17, double, 2, DOUBLE_COMPLEX, COMPLEX, 8)                 \
    X(LOGICAL, 0x18, int, 1, INT32, LOGICAL, 4)                                        \
    X(INTEGER, 0x19, int, 1, INT32, INTEGER, 4)                                        \
    X(REAL, 0x1a, float, 1, FLOAT, REAL, 4)                                            \
    X(COMPLEX, 0x1b, float, 2, FLOAT_COMPLEX, COMPLEX, 4)                              \
    X(DOUBLE_PRECISION, 0x1c, double, 1, DOUBLE, REAL, 8)                              \
    X(DOUBLE_COMPLEX, 0x1d, double, 2, DOUBLE_COMPLEX, COMPLEX, 8)                     \
    X(CHARACTER, 0x1e, char, 1, CHAR, INTEGER, 1)                                      \
    X(LONG_DOUBLE, 0x20, long double, 1, LONG_DOUBLE, REAL, 16)                        \
    X(C_LONG_DOUBLE_COMPLEX, 0x24, long double, 2, LONG_DOUBLE_COMPLEX, COMPLEX, 16)   \
    X(CXX_LONG_DOUBLE_COMPLEX, 0x25, long double, 2, LONG_DOUBLE_COMPLEX, COMPLEX, 16) \
    X(C_BOOL, 0x38, bool, 1, BOOL, LOGICAL, 1)                                         \
    X(CXX_BOOL, 0x39, bool, 1, BOOL, LOGICAL, 1)                                       \
    X(WCHAR, 0x3c, wchar_t, 1, UINT32, NO_OPERATORS, 2)                                \
    X(INT8_T, 0x40, int8_t, 1, INT8, INTEGER, 1)                                       \
    X(UINT8_T, 0x41, int8_t, 1, UINT8, INTEGER, 1)                                     \
    X(CHAR, 0x43, char, 1, CHAR, INTEGER, 1)                                           \
    X(SIGNED_CHAR, 0x44, char, 1, INT8, INTEGER, 1)                                    \
    X(UNSIGNED_CHAR, 0x45, char, 1, UINT8, INTEGER, 1)                                 \
    X(BYTE, 0x47, char, 1, BYTE, BITWISE, 1)                                           \
    X(INT16_T, 0x48, int16_t, 1, INT16, INTEGER, 2)                                    \
    X(UINT16_T, 0x49, int16_t, 1, UINT16, INTEGER, 2)                                  \
    X(INT32_T, 0x50, int32_t, 1, INT32, INTEGER, 4)                                    \
    X(UINT32_T, 0x51, int32_t, 1, UINT32, INTEGER, 4)                                  \
    X(INT64_T, 0x58, int64_t, 1, INT64, INTEGER, 8)                                    \
    X(UINT64_T, 0x59, int64_t, 1, UINT64, INTEGER, 8)                                  \
    X(LOGICAL1, 0xc0, int8_t, 1, INT8, LOGICAL, 1)                                     \
    X(INTEGER1, 0xc1, int8_t, 1, INT8, INTEGER, 1)                                     \
    X(LOGICAL2, 0xc8, int16_t, 1, INT16, LOGICAL, 2)                                   \
    X(INTEGER2, 0xc9, int16_t, 1, INT16, INTEGER, 2)                                   \
    X(REAL2, 0xca, int16_t, 1, NONE, NO_OPERATORS, 2)                                  \
    X(LOGICAL4, 0xd0, int32_t, 1, INT32, LOGICAL, 4)                                   \
    X(INTEGER4, 0xd1, int32_t, 1, INT32, INTEGER, 4)                                   \
    X(REAL4, 0xd2, float, 1, FLOAT, REAL, 4)                                           \
    X(COMPLEX4, 0xd3, int16_t, 2, NONE, NO_OPERATORS, 2)                               \
    X(LOGICAL8, 0xd8, int64_t, 1, INT64, LOGICAL, 8)                                   \
    X(INTEGER8, 0xd9, int64_t, 1, INT64, INTEGER, 8)                                   \
    X(REAL8, 0xda, double, 1, DOUBLE, REAL, 8)                                         \
    X(COMPLEX8, 0xdb, float, 2, FLOAT_COMPLEX, COMPLEX, 4)                             \
    X(LOGICAL16, 0xe0, sixteen_bytes, 1, NONE, NO_OPERATORS, 16)                       \
    X(INTEGER16, 0xe1, sixteen_bytes, 1, NONE, NO_OPERATORS, 16)                       \
    X(REAL16, 0xe2, sixteen_bytes, 1, NONE, NO_OPERATORS, 16)                          \
    X(COMPLEX16, 0xe3, double, 2, DOUBLE_COMPLEX, COMPLEX, 8)                          \
    X(COMPLEX32, 0xeb, sixteen_bytes, 2, NONE, NO_OPERATORS, 16)

/* X(name, low byte of the handle, type of the value, type of the index, convene type) */
#define FOR_EACH_PAIR(X)                                                          \
    X(FLOAT_INT, 0x28, FLOAT, INT, FLOAT_INT)                                     \
    X(DOUBLE_INT, 0x29, DOUBLE, INT, DOUBLE_INT)                                  \
    X(LONG_INT, 0x2a, LONG, INT, LONG_INT)                                        \
    X(2INT, 0x2b, INT, INT, INT32_INT)                                            \
    X(SHORT_INT, 0x2c, SHORT, INT, INT16_INT)                                     \
    X(LONG_DOUBLE_INT, 0x2d, LONG_DOUBLE, INT, LONG_DOUBLE_INT)                   \
    X(2REAL, 0x30, REAL, REAL, FLOAT_FLOAT)                                       \
    X(2DOUBLE_PRECISION, 0x31, DOUBLE_PRECISION, DOUBLE_PRECISION, DOUBLE_DOUBLE) \
    X(2INTEGER, 0x32, INTEGER, INTEGER, INT32_INT)

/* Exact signatures follow the basic ones. MPI_PACKED does not use its own: it matches anything. */
#define EXACT_ENUMERATOR(name, ...) EXACT_##name,
enum { BEFORE_EXACT = BASIC_TYPE_END, FOR_EACH_SCALAR(EXACT_ENUMERATOR) };

#define EXACT_NAME(name, index, word, words, ...) \
    [EXACT_##name] = {"MPI_" #name, (words) * sizeof(word)},
const struct named_type named_types[NAMED_SIGNATURES] = {
    [SIGNATURE_ANY] = {"MPI_BYTE", 1},
    [CONVENE_BYTE] = {"MPI_BYTE", 1},
    [CONVENE_BOOL] = {"MPI_C_BOOL", 1},
    [CONVENE_INT8] = {CHAR_MIN < 0 ? "MPI_CHAR" : "MPI_SIGNED_CHAR", 1},
    [CONVENE_INT16] = {"MPI_SHORT", 2},
    [CONVENE_INT32] = {"MPI_INT", 4},
    [CONVENE_INT64] = {"MPI_LONG(_LONG)", 8},
    [CONVENE_UINT8] = {CHAR_MIN < 0 ? "MPI_UNSIGNED_CHAR" : "MPI_CHAR", 1},
    [CONVENE_UINT16] = {"MPI_UNSIGNED_SHORT", 2},
    [CONVENE_UINT32] = {"MPI_UNSIGNED", 4},
    [CONVENE_UINT64] = {"MPI_UNSIGNED_LONG(_LONG)", 8},
    [CONVENE_FLOAT] = {"MPI_FLOAT", sizeof(float)},
    [CONVENE_DOUBLE] = {"MPI_DOUBLE", sizeof(double)},
    [CONVENE_LONG_DOUBLE] = {"MPI_LONG_DOUBLE", sizeof(long double)},
    [CONVENE_FLOAT_COMPLEX] = {"MPI_C_COMPLEX", 2 * sizeof(float)},
    [CONVENE_DOUBLE_COMPLEX] = {"MPI_C_DOUBLE_COMPLEX", 2 * sizeof(double)},
    [CONVENE_LONG_DOUBLE_COMPLEX] = {"MPI_C_LONG_DOUBLE_COMPLEX", 2 * sizeof(long double)},
    FOR_EACH_SCALAR(EXACT_NAME)};

#define SIGNATURE_OF(basic) ((int)(basic) == CONVENE_BYTE ? SIGNATURE_ANY : (int)(basic))
#define DEFINE_SCALAR(type, index, word, word_count, convene, allowed, external)              \
    static const struct datatype type_##type = {                                              \
        .layout =                                                                             \
            DENSE_LAYOUT((word_count) * sizeof(word), SIGNATURE_OF(CONVENE_##convene),        \
                         .exact_signature = EXACT_##type == EXACT_PACKED ? 0 : EXACT_##type), \
        .name = "MPI_" #type,                                                                 \
        .committed = true,                                                                    \
        .basic = CONVENE_##convene,                                                           \
        .operators = (allowed),                                                               \
        .words = (word_count),                                                                \
        .handle = MPI_##type,                                                                 \
        .element = &type_##type,                                                              \
        .elements = 1,                                                                        \
        .external_size = (size_t)(word_count) * (external),                                   \
        .alignment = _Alignof(word)};
FOR_EACH_SCALAR(DEFINE_SCALAR)

/* The rest of a pair's description follows from its halves, when the library loads. */
struct pair {
    struct datatype type;
    struct ingredient halves[2];
    struct layout_step steps[2];
    struct layout_term terms[2];
};

#define DEFINE_PAIR(pair_name, index, value_type, index_type, convene) \
    static struct pair pair_##pair_name = {                            \
        .type = {.name = "MPI_" #pair_name,                            \
                 .basic = CONVENE_##convene,                           \
                 .handle = MPI_##pair_name},                           \
        .halves = {{&type_##value_type, 1}, {&type_##index_type, 1}}};
FOR_EACH_PAIR(DEFINE_PAIR)

static void describe_pair(struct pair *pair)
{
    struct datatype *type = &pair->type;
    const struct datatype *value = pair->halves[0].type, *index = pair->halves[1].type;
    type->committed = true;
    type->operators = LOCATING;
    type->element = type;
    type->ingredients = pair->halves;
    type->ingredient_count = type->elements = array_length(pair->halves);
    type->external_size = value->external_size + index->external_size;
    type->alignment = max_size(value->alignment, index->alignment);

    size_t index_offset = round_up(value->layout.size, index->alignment);
    type->layout = layout_begin(pair->steps, pair->terms);
    layout_append(&type->layout, &value->layout, 0, 1, 0);
    layout_append(&type->layout, &index->layout, (ptrdiff_t)index_offset, 1, 0);
    layout_finish(&type->layout, (ptrdiff_t)round_up(type->layout.span, type->alignment));
}

__attribute__((constructor)) static void describe_pairs(void)
{
#define DESCRIBE_PAIR(name, ...) describe_pair(&pair_##name);
    FOR_EACH_PAIR(DESCRIBE_PAIR)
}

#define SCALAR_ENTRY(name, index, ...) [index] = &type_##name,
#define PAIR_ENTRY(name, index, ...) [index] = &pair_##name.type,
const struct datatype *const predefined_types[PREDEFINED_TYPE_END] = {
    FOR_EACH_SCALAR(SCALAR_ENTRY) FOR_EACH_PAIR(PAIR_ENTRY)};
