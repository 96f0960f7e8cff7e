#include "linalg/norm.h"

#include <float.h>
#include <math.h>

#include "linalg/agree.h"

/* In a sum of squares above this, those that underflowed were too small to count. */
#define LEAST_SAFE_SUM (DBL_MIN / DBL_EPSILON / DBL_EPSILON)

/* Brings the squares of numbers that were too large, or too small, into range without rounding. */
#define RESCALE 0x1p600

static double sum_of_magnitudes(const struct span *spans, size_t span_count)
{
    double sum = 0;
    for (const struct span *span = spans; span < spans + span_count; span++) {
#pragma omp simd reduction(+ : sum)
        for (size_t i = 0; i < span->count; i++)
            sum += fabs(span->values[i]);
    }
    return sum;
}

static double sum_of_squares(const struct span *spans, size_t span_count, double scale)
{
    double sum = 0;
    for (const struct span *span = spans; span < spans + span_count; span++) {
#pragma omp simd reduction(+ : sum)
        for (size_t i = 0; i < span->count; i++)
            sum += (scale * span->values[i]) * (scale * span->values[i]);
    }
    return sum;
}

static double largest_magnitude(const struct span *spans, size_t span_count)
{
    double largest = 0;
    for (const struct span *span = spans; span < spans + span_count; span++) {
        for (size_t i = 0; i < span->count; i++) {
            double magnitude = fabs(span->values[i]);
            if (magnitude > largest || isnan(magnitude))
                largest = magnitude;
        }
    }
    return largest;
}

static int euclidean_norm(convene_comm *comm, int error, const struct span *spans,
                          size_t span_count, double *norm)
{
    double scale = 1, sum = sum_of_squares(spans, span_count, scale);
    error = agree_and_reduce(comm, error, &sum, CONVENE_SUM);
    if (!error && (isinf(sum) || sum < LEAST_SAFE_SUM)) {
        scale = isinf(sum) ? 1 / RESCALE : RESCALE;
        sum = sum_of_squares(spans, span_count, scale);
        error = agree_and_reduce(comm, error, &sum, CONVENE_SUM);
    }
    *norm = sqrt(sum) / scale;
    return error;
}

int norm_of_spans(convene_comm *comm, int error, const struct span *spans, size_t span_count,
                  convene_norm kind, double *norm)
{
    double value = 0;
    switch (kind) {
    case CONVENE_NORM_1:
        value = sum_of_magnitudes(spans, span_count);
        error = agree_and_reduce(comm, error, &value, CONVENE_SUM);
        break;
    case CONVENE_NORM_2:
    case CONVENE_NORM_FROBENIUS:
        error = euclidean_norm(comm, error, spans, span_count, &value);
        break;
    case CONVENE_NORM_INFINITY:
    case CONVENE_NORM_MAX:
        value = largest_magnitude(spans, span_count);
        error = agree_and_reduce(comm, error, &value, CONVENE_MAX);
        break;
    default:
        error = bad_argument("%d is not a kind of norm", (int)kind);
        error = agree_and_reduce(comm, error, &value, CONVENE_SUM);
    }
    if (!error)
        *norm = value;
    return error;
}
