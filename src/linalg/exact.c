/* Exactly rounded sums and dot products.
 *
 * Terms are added into a fixed-point number wide enough for any product of two doubles (Kulisch's
 * long accumulator). Integer addition is associative, so neither the order of the terms nor their
 * spread over ranks can change the total, which is rounded once. */
#include <float.h>
#include <math.h>

#include "linalg/vector.h"

enum {
    FRACTION_BITS = DBL_MANT_DIG - 1,
    LEAST_EXPONENT = DBL_MIN_EXP - DBL_MANT_DIG, /* of a subnormal's last bit */
    POINT = -2 * LEAST_EXPONENT,                 /* the accumulator's bit that is worth 1 */
    /* A digit keeps half its word free, so INT_MAX terms can be added before any carry. */
    DIGIT_BITS = 32,
    DIGITS_PER_TERM = 5,
    DIGITS = (POINT + 2 * DBL_MAX_EXP + 64) / DIGIT_BITS + 2,
};

__extension__ typedef unsigned __int128 uint128;

/* All int64_t, so that one reduction adds the ranks' accumulators. */
struct accumulator {
    int64_t digits[DIGITS]; /* lowest first; the last carries the sign */
    int64_t nans, positive_infinities, negative_infinities;
};

/* The magnitude of a finite double is significand * 2^(shift + LEAST_EXPONENT). */
struct magnitude {
    uint64_t significand;
    unsigned shift;
};

static inline struct magnitude magnitude_of(double value)
{
    uint64_t bits, hidden_bit = UINT64_C(1) << FRACTION_BITS;
    value = fabs(value);
    memcpy(&bits, &value, sizeof bits);
    unsigned exponent = (unsigned)(bits >> FRACTION_BITS);
    if (exponent == 0)
        return (struct magnitude){bits, 0};
    return (struct magnitude){bits % hidden_bit + hidden_bit, exponent - 1};
}

static inline void add_product(struct accumulator *total, double x, double y)
{
    if (unlikely(!isfinite(x) || !isfinite(y))) {
        total->nans += isnan(x * y) != 0;
        total->positive_infinities += x * y > 0;
        total->negative_infinities += x * y < 0;
        return;
    }
    struct magnitude a = magnitude_of(x), b = magnitude_of(y);
    uint128 product = (uint128)a.significand * b.significand;
    int64_t sign = !signbit(x) == !signbit(y) ? 1 : -1;
    int64_t *digits = &total->digits[(a.shift + b.shift) / DIGIT_BITS];
    unsigned offset = (a.shift + b.shift) % DIGIT_BITS;

    digits[0] += sign * (uint32_t)(product << offset);
    product >>= DIGIT_BITS - offset;
#pragma GCC unroll 4
    for (int i = 1; i < DIGITS_PER_TERM; i++, product >>= DIGIT_BITS)
        digits[i] += sign * (uint32_t)product;
}

/* Leaves every digit but the last between 0 and 2^DIGIT_BITS - 1. */
static void carry(int64_t *digits)
{
    for (int i = 0; i < DIGITS - 1; i++) {
        digits[i + 1] += digits[i] >> DIGIT_BITS;
        digits[i] &= UINT32_MAX;
    }
}

static bool bit_at(const int64_t *digits, int position)
{
    return digits[position / DIGIT_BITS] >> position % DIGIT_BITS & 1;
}

static bool any_bit_below(const int64_t *digits, int position)
{
    for (int i = 0; i < position / DIGIT_BITS; i++)
        if (digits[i])
            return true;
    return digits[position / DIGIT_BITS] % (INT64_C(1) << position % DIGIT_BITS) != 0;
}

/* The double nearest to a carried number that is not negative; of two, the even one. */
static double round_to_nearest(const int64_t *digits)
{
    int top_digit = DIGITS - 1;
    while (top_digit > 0 && digits[top_digit] == 0)
        top_digit--;

    /* Takes bits from the top until the significand is full, or as fine as a subnormal's. */
    uint64_t significand = 0;
    int last = (top_digit + 1) * DIGIT_BITS;
    if (last < POINT + LEAST_EXPONENT)
        return 0;
    while (significand >> FRACTION_BITS == 0 && last > POINT + LEAST_EXPONENT)
        significand = 2 * significand + bit_at(digits, --last);

    if (bit_at(digits, last - 1) && (significand % 2 || any_bit_below(digits, last - 1)))
        significand++;
    return ldexp((double)significand, last - POINT);
}

static double value_of(struct accumulator *total)
{
    if (total->nans || (total->positive_infinities && total->negative_infinities))
        return NAN;
    if (total->positive_infinities || total->negative_infinities)
        return total->positive_infinities ? INFINITY : -INFINITY;

    carry(total->digits);
    if (total->digits[DIGITS - 1] >= 0)
        return round_to_nearest(total->digits);
    for (int i = 0; i < DIGITS; i++)
        total->digits[i] = -total->digits[i];
    carry(total->digits);
    return -round_to_nearest(total->digits);
}

static int add_up_ranks(convene_comm *comm, struct accumulator *total, double *result)
{
    carry(total->digits);
    int error = convene_allreduce(comm, CONVENE_IN_PLACE, total, sizeof *total / sizeof(int64_t),
                                  CONVENE_INT64, CONVENE_SUM);
    if (!error)
        *result = value_of(total);
    return error;
}

int convene_vector_exact_sum(const convene_vector *x, double *sum)
{
    int error = x ? agree(x->ranges->comm, require(sum)) : require(x);
    if (error)
        return error;
    struct accumulator total = {0};
    for (size_t i = 0, count = x->ranges->own.count; i < count; i++)
        add_product(&total, x->values[i], 1);
    return add_up_ranks(x->ranges->comm, &total, sum);
}

int convene_vector_exact_dot(const convene_vector *x, const convene_vector *y, double *dot)
{
    if (!x)
        return require(x);
    int error = agree(x->ranges->comm, dot ? check_vector(y, x->ranges, "y and x") : require(dot));
    if (error)
        return error;
    struct accumulator total = {0};
    for (size_t i = 0, count = x->ranges->own.count; i < count; i++)
        add_product(&total, x->values[i], y->values[i]);
    return add_up_ranks(x->ranges->comm, &total, dot);
}
