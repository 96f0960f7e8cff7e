#include "data/kernels.h"

// NOLINTBEGIN(bugprone-macro-parentheses, misc-redundant-expression): types; x != x tests for NaN

/* What each operator makes of a (from the lower ranks) and b. Integers are added and multiplied as
 * unsigned, which wraps. A NaN wins a minimum or maximum from either side; a tie keeps a. */
#define ADD(T) (a + b)
#define MULTIPLY(T) (a * b)
#define WRAPPING_ADD(T) (T)((uint64_t)a + (uint64_t)b)
#define WRAPPING_MULTIPLY(T) (T)((uint64_t)a * (uint64_t)b)
#define LESSER(T) (T)(((b < a) | (b != b)) ? b : a)
#define GREATER(T) (T)(((b > a) | (b != b)) ? b : a)
#define BOTH(T) (T)((a != 0) & (b != 0))
#define EITHER(T) (T)((a != 0) | (b != 0))
#define JUST_ONE(T) (T)((a != 0) ^ (b != 0))
#define AND(T) (T)(a & b)
#define OR(T) (T)(a | b)
#define XOR(T) (T)(a ^ b)
#define PAIR_WINS(x, beats, y) (x.value beats y.value || (x.value != x.value && y.value == y.value))
#define BEST_PAIR(beats) \
    (PAIR_WINS(b, beats, a) || (!PAIR_WINS(a, beats, b) && b.index < a.index) ? b : a)
#define LESSER_PAIR(T) BEST_PAIR(<)
#define GREATER_PAIR(T) BEST_PAIR(>)

/* Each family's operators, as K(operator, expression, ...). Those that vector units cannot do, or
 * would round differently (the complex product), go to SCALAR and are built once. */
#define BITS(VECTOR, SCALAR, ...) \
    VECTOR(BAND, AND, __VA_ARGS__) VECTOR(BOR, OR, __VA_ARGS__) VECTOR(BXOR, XOR, __VA_ARGS__)
#define TRUTH(VECTOR, SCALAR, ...)   \
    VECTOR(LAND, BOTH, __VA_ARGS__)  \
    VECTOR(LOR, EITHER, __VA_ARGS__) \
    VECTOR(LXOR, JUST_ONE, __VA_ARGS__)
#define ORDERED(K, ...) K(MIN, LESSER, __VA_ARGS__) K(MAX, GREATER, __VA_ARGS__)
#define INTEGER(VECTOR, SCALAR, ...)             \
    VECTOR(SUM, WRAPPING_ADD, __VA_ARGS__)       \
    VECTOR(PROD, WRAPPING_MULTIPLY, __VA_ARGS__) \
    ORDERED(VECTOR, __VA_ARGS__)                 \
    TRUTH(VECTOR, SCALAR, __VA_ARGS__)           \
    BITS(VECTOR, SCALAR, __VA_ARGS__)
#define COMPLEX(VECTOR, SCALAR, ...) \
    VECTOR(SUM, ADD, __VA_ARGS__) SCALAR(PROD, MULTIPLY, __VA_ARGS__)
#define REAL(VECTOR, SCALAR, ...) COMPLEX(VECTOR, VECTOR, __VA_ARGS__) ORDERED(VECTOR, __VA_ARGS__)
#define LONG_REAL(VECTOR, SCALAR, ...) REAL(SCALAR, SCALAR, __VA_ARGS__)
#define LONG_COMPLEX(VECTOR, SCALAR, ...) COMPLEX(SCALAR, SCALAR, __VA_ARGS__)
#define PAIR(VECTOR, SCALAR, ...) \
    SCALAR(MINLOC, LESSER_PAIR, __VA_ARGS__) SCALAR(MAXLOC, GREATER_PAIR, __VA_ARGS__)

/* Elements may lie at any alignment, as they do in a buffer of packed data. */
#define DEFINE_KERNEL(function, attribute, loop_pragma, expression, T)                           \
    attribute static void function(void *out, const void *left, const void *right, size_t count) \
    {                                                                                            \
        typedef T unaligned __attribute__((aligned(1)));                                         \
        loop_pragma for (size_t i = 0; i < count; i++)                                           \
        {                                                                                        \
            T a = ((const unaligned *)left)[i], b = ((const unaligned *)right)[i];               \
            ((unaligned *)out)[i] = expression(T);                                               \
        }                                                                                        \
    }
#define DEFINE_VECTOR(op, expression, type, T, isa, attribute) \
    DEFINE_KERNEL(op##_##type##_##isa, attribute, _Pragma("omp simd"), expression, T)
#define DEFINE_SCALAR(op, expression, type, T, ...) DEFINE_KERNEL(op##_##type, , , expression, T)
#define VECTOR_ENTRY(op, expression, type, T, isa, attribute) \
    [CONVENE_##type][OPERATOR_##op] = op##_##type##_##isa,
#define SCALAR_ENTRY(op, expression, type, ...) [CONVENE_##type][OPERATOR_##op] = op##_##type,
#define SKIP(...)

#define EACH_OPERATOR_OF(type, T, family, VECTOR, SCALAR, ...) \
    family(VECTOR, SCALAR, type, T, __VA_ARGS__)
#define DEFINE_ISA(isa, attribute, width) \
    FOR_EACH_BASIC_TYPE(EACH_OPERATOR_OF, DEFINE_VECTOR, SKIP, isa, attribute)
#define ISA_TABLE(isa, attribute, width) \
    {FOR_EACH_BASIC_TYPE(EACH_OPERATOR_OF, VECTOR_ENTRY, SCALAR_ENTRY, isa, )},

FOR_EACH_BASIC_TYPE(EACH_OPERATOR_OF, SKIP, DEFINE_SCALAR, )
FOR_EACH_ISA(DEFINE_ISA)

// NOLINTEND(bugprone-macro-parentheses, misc-redundant-expression)

reduction_kernel *const reduction_kernels[ISA_COUNT][BASIC_TYPE_END][OPERATOR_END] = {
    FOR_EACH_ISA(ISA_TABLE)};

const char *operator_name(uint32_t identity)
{
#define OPERATOR_NAME(name) #name,
    static const char *const names[] = {"no operator", FOR_EACH_OPERATOR(OPERATOR_NAME)};
    return identity < OPERATOR_END ? names[identity] : "a user operator";
}
