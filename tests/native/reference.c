#include "native/reference.h"

#include <complex.h>
#include <float.h>
#include <math.h>
#include <string.h>

#include "support/suite.h"

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type

static void generate_bytes(void *value, size_t size, uint64_t *random)
{
    for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
        uint64_t bits = test_random(random);
        memcpy((char *)value + at, &bits, size - at < sizeof bits ? size - at : sizeof bits);
    }
}

static void generate_bool(void *value, size_t size, uint64_t *random)
{
    memset(value, test_random(random) % 4 != 0, size);
}

/* Mostly odd, so that the product of many is not always zero. */
static uint64_t random_integer(size_t size, uint64_t *random)
{
    uint64_t sign = (uint64_t)1 << (8 * size - 1), choice = test_random(random) % 32;
    const uint64_t extremes[] = {0, 2, UINT64_MAX, sign, sign - 1};
    return choice < 5 ? extremes[choice] : test_random(random) | 1;
}

/* Of mixed magnitudes, so that adding in another order gives other bits. */
static double random_real(uint64_t *random)
{
    static const double extremes[] = {0.0, -0.0, INFINITY, -INFINITY, NAN, FLT_MAX, FLT_TRUE_MIN};
    uint64_t choice = test_random(random) % 256;
    if (choice < 7)
        return extremes[choice];
    return (double)(int64_t)test_random(random) * 0x1p-58 / (double)(1 + choice % 64);
}

static bool is_same_real(long double a, long double b)
{
    return (isnan(a) && isnan(b)) || (a == b && !signbit(a) == !signbit(b));
}

/* Whether `b` takes the place of `a` in a minimum or maximum. */
#define DISPLACES(op, a, b) ((op) == MIN || (op) == MINLOC ? (b) < (a) : (b) > (a))

static uint64_t combine_bits(enum op op, uint64_t a, uint64_t b)
{
    const uint64_t results[OPS] = {
        [SUM] = a + b,     [PROD] = a * b, [LAND] = a && b, [LOR] = a || b,
        [LXOR] = !a != !b, [BAND] = a & b, [BOR] = a | b,   [BXOR] = a ^ b,
    };
    return results[op];
}

#define DEFINE_INTEGER(name, T)                                             \
    static void generate_##name(void *value, size_t size, uint64_t *random) \
    {                                                                       \
        *(T *)value = (T)random_integer(size, random);                      \
    }                                                                       \
    static void combine_##name(enum op op, void *left, const void *right)   \
    {                                                                       \
        T *a = left, b = *(const T *)right;                                 \
        if (op != MIN && op != MAX)                                         \
            *a = (T)combine_bits(op, (uint64_t)*a, (uint64_t)b);            \
        else if (DISPLACES(op, *a, b))                                      \
            *a = b;                                                         \
    }

#define DEFINE_REAL(name, T)                                                \
    static void generate_##name(void *value, size_t size, uint64_t *random) \
    {                                                                       \
        memset(value, 0, size);                                             \
        *(T *)value = (T)random_real(random);                               \
    }                                                                       \
    static void combine_##name(enum op op, void *left, const void *right)   \
    {                                                                       \
        T *a = left, b = *(const T *)right;                                 \
        if (op == SUM || op == PROD)                                        \
            *a = op == SUM ? *a + b : *a * b;                               \
        else if (isnan(b) || DISPLACES(op, *a, b))                          \
            *a = b;                                                         \
    }                                                                       \
    static bool is_same_##name(const void *a, const void *b)                \
    {                                                                       \
        return is_same_real(*(const T *)a, *(const T *)b);                  \
    }

#define DEFINE_COMPLEX(name, part, T)                                                      \
    static void generate_##name(void *value, size_t size, uint64_t *random)                \
    {                                                                                      \
        generate_##part(value, size / 2, random);                                          \
        generate_##part((T *)value + 1, size / 2, random);                                 \
    }                                                                                      \
    static void combine_##name(enum op op, void *left, const void *right)                  \
    {                                                                                      \
        T complex *a = left, b = *(const T complex *)right;                                \
        *a = op == SUM ? *a + b : *a * b;                                                  \
    }                                                                                      \
    static bool is_same_##name(const void *a, const void *b)                               \
    {                                                                                      \
        return is_same_##part(a, b) && is_same_##part((const T *)a + 1, (const T *)b + 1); \
    }

/* Values are few, so that ties are common. */
#define DEFINE_PAIR(name, T)                                                                \
    typedef CONVENE_PAIR(T) name;                                                           \
    static void generate_##name(void *value, size_t size, uint64_t *random)                 \
    {                                                                                       \
        name *pair = memset(value, 0, size);                                                \
        pair->value = (T)((int)(test_random(random) % 7) - 3);                              \
        pair->index = (int)(test_random(random) % 100) - 50;                                \
    }                                                                                       \
    static void combine_##name(enum op op, void *left, const void *right)                   \
    {                                                                                       \
        name *a = left;                                                                     \
        const name *b = right;                                                              \
        if (a->value == b->value ? b->index < a->index : DISPLACES(op, a->value, b->value)) \
            *a = *b;                                                                        \
    }                                                                                       \
    static bool is_same_##name(const void *left, const void *right)                         \
    {                                                                                       \
        const name *a = left, *b = right;                                                   \
        return a->value == b->value && a->index == b->index;                                \
    }

// NOLINTEND(bugprone-macro-parentheses)

DEFINE_INTEGER(int8, int8_t)
DEFINE_INTEGER(int16, int16_t)
DEFINE_INTEGER(int32, int32_t)
DEFINE_INTEGER(int64, int64_t)
DEFINE_INTEGER(uint8, uint8_t)
DEFINE_INTEGER(uint16, uint16_t)
DEFINE_INTEGER(uint32, uint32_t)
DEFINE_INTEGER(uint64, uint64_t)
DEFINE_REAL(float, float)
DEFINE_REAL(double, double)
DEFINE_REAL(long_double, long double)
DEFINE_COMPLEX(float_complex, float, float)
DEFINE_COMPLEX(double_complex, double, double)
DEFINE_COMPLEX(long_double_complex, long_double, long double)
DEFINE_PAIR(int16_int, int16_t)
DEFINE_PAIR(int32_int, int32_t)
DEFINE_PAIR(int64_int, int64_t)
DEFINE_PAIR(float_int, float)
DEFINE_PAIR(double_int, double)
DEFINE_PAIR(long_double_int, long double)

/* The user operator, whose context is the element's size. It reads `right` backwards, and so goes
 * wrong if it is given part of an element. */
static void scramble(void *left, const void *right, size_t count, void *context)
{
    size_t size = (size_t)context;
    uint8_t *a = left;
    const uint8_t *b = right;
    for (size_t first = 0; first < count * size; first += size)
        for (size_t i = 0; i < size; i++)
            a[first + i] = (uint8_t)(3 * a[first + i] + b[first + size - 1 - i]);
}

enum {
    ARITHMETIC = 1 << SUM | 1 << PROD,
    ORDERED = 1 << MIN | 1 << MAX,
    LOGICAL = 1 << LAND | 1 << LOR | 1 << LXOR,
    BITWISE = 1 << BAND | 1 << BOR | 1 << BXOR,
    LOCATING = 1 << MINLOC | 1 << MAXLOC,
};

/* clang-format off */
#define ELEMENT(type, size, ops, generate, combine, is_same) \
    {#type, CONVENE_##type, size, (ops) | 1 << USER, generate, combine, is_same, \
     {scramble, (void *)(size)}}
/* clang-format on */
#define INTEGER(type, name)                                                                    \
    ELEMENT(type, sizeof(name##_t), ARITHMETIC | ORDERED | LOGICAL | BITWISE, generate_##name, \
            combine_##name, NULL)
#define INEXACT(type, T, ops, name) \
    ELEMENT(type, sizeof(T), ops, generate_##name, combine_##name, is_same_##name)
#define PAIR(type, name) INEXACT(type, name, LOCATING, name)
#define OPAQUE(size) ELEMENT(SIZED(size), size, 0, generate_bytes, NULL, NULL)

const struct element elements[ELEMENTS] = {
    ELEMENT(BYTE, 1, BITWISE, generate_bytes, combine_uint8, NULL),
    ELEMENT(BOOL, 1, LOGICAL, generate_bool, combine_uint8, NULL),
    INTEGER(INT8, int8),
    INTEGER(INT16, int16),
    INTEGER(INT32, int32),
    INTEGER(INT64, int64),
    INTEGER(UINT8, uint8),
    INTEGER(UINT16, uint16),
    INTEGER(UINT32, uint32),
    INTEGER(UINT64, uint64),
    INEXACT(FLOAT, float, ARITHMETIC | ORDERED, float),
    INEXACT(DOUBLE, double, ARITHMETIC | ORDERED, double),
    INEXACT(LONG_DOUBLE, long double, ARITHMETIC | ORDERED, long_double),
    INEXACT(FLOAT_COMPLEX, float complex, ARITHMETIC, float_complex),
    INEXACT(DOUBLE_COMPLEX, double complex, ARITHMETIC, double_complex),
    INEXACT(LONG_DOUBLE_COMPLEX, long double complex, ARITHMETIC, long_double_complex),
    PAIR(INT16_INT, int16_int),
    PAIR(INT32_INT, int32_int),
    PAIR(INT64_INT, int64_int),
    PAIR(FLOAT_INT, float_int),
    PAIR(DOUBLE_INT, double_int),
    PAIR(LONG_DOUBLE_INT, long_double_int),
    OPAQUE(3),    /* divides no threshold */
    OPAQUE(40),   /* larger than a slot */
    OPAQUE(8200), /* larger than a tile */
};

convene_op op_handle(const struct element *element, enum op op)
{
    static const convene_op builtin[] = {
        CONVENE_SUM,  CONVENE_PROD, CONVENE_MIN, CONVENE_MAX,  CONVENE_LAND,   CONVENE_LOR,
        CONVENE_LXOR, CONVENE_BAND, CONVENE_BOR, CONVENE_BXOR, CONVENE_MINLOC, CONVENE_MAXLOC,
    };
    return op == USER ? &element->user : builtin[op];
}

void repeat_period(const struct element *element, void *values, size_t count)
{
    for (size_t done = PERIOD; done < count; done *= 2)
        memcpy((char *)values + done * element->size, values,
               (count - done < done ? count - done : done) * element->size);
}

void fill_values(const struct element *element, uint64_t seed, void *values, size_t count)
{
    for (size_t i = 0; i < count && i < PERIOD; i++)
        element->generate((char *)values + i * element->size, element->size, &seed);
    repeat_period(element, values, count);
}

void reference_combine(const struct element *element, enum op op, void *left, const void *right,
                       size_t count)
{
    if (op == USER)
        scramble(left, right, count, element->user.context);
    else
        for (size_t at = 0; at < count * element->size; at += element->size)
            element->combine(op, (char *)left + at, (const char *)right + at);
}

size_t first_difference(const struct element *element, const void *a, const void *b, size_t count)
{
    if (memcmp(a, b, count * element->size) == 0)
        return count;
    for (size_t i = 0; i < count; i++) {
        const char *x = (const char *)a + i * element->size,
                   *y = (const char *)b + i * element->size;
        if (memcmp(x, y, element->size) != 0 && !(element->is_same && element->is_same(x, y)))
            return i;
    }
    return count;
}
