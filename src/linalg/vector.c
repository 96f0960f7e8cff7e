#include "linalg/vector.h"

#include "linalg/blas.h"
#include "linalg/norm.h"

static int allocate_vector(const convene_ranges *ranges, convene_vector **made)
{
    convene_vector *vector = *made = malloc(sizeof *vector);
    if (vector)
        *vector = (convene_vector){ranges, new_doubles(ranges->own.count)};
    return vector && vector->values ? CONVENE_OK : no_memory("a vector");
}

int convene_vector_create(const convene_ranges *ranges, convene_vector **vector)
{
    if (!ranges)
        return require(ranges);
    convene_vector *made = NULL;
    int error = agree(ranges->comm, vector ? allocate_vector(ranges, &made) : require(vector));
    if (error)
        convene_vector_free(made);
    else
        *vector = made;
    return error;
}

void convene_vector_free(convene_vector *vector)
{
    if (vector)
        free(vector->values);
    free(vector);
}

convene_range convene_vector_range(const convene_vector *vector)
{
    return vector ? vector->ranges->own : (convene_range){0};
}

double *convene_vector_values(const convene_vector *vector)
{
    return vector ? vector->values : NULL;
}

int convene_vector_scatter(convene_vector *vector, const double *whole, int root)
{
    if (!vector)
        return require(vector);
    const convene_ranges *ranges = vector->ranges;
    return convene_scatterv(ranges->comm, whole, ranges->counts, ranges->firsts, vector->values,
                            ranges->own.count, CONVENE_DOUBLE, root);
}

int convene_vector_gather(const convene_vector *vector, double *whole, int root)
{
    if (!vector)
        return require(vector);
    const convene_ranges *ranges = vector->ranges;
    return convene_gatherv(ranges->comm, vector->values, ranges->own.count, whole, ranges->counts,
                           ranges->firsts, CONVENE_DOUBLE, root);
}

int convene_vector_fill(convene_vector *x, double value)
{
    if (!x)
        return require(x);
    for (size_t i = 0; i < x->ranges->own.count; i++)
        x->values[i] = value;
    return CONVENE_OK;
}

int convene_vector_copy(const convene_vector *x, convene_vector *y)
{
    int error = x ? check_vector(y, x->ranges, "y and x") : require(x);
    if (!error)
        memmove(y->values, x->values, x->ranges->own.count * sizeof(double));
    return error;
}

int convene_vector_scale(double alpha, convene_vector *x)
{
    if (!x)
        return require(x);
    blas_scale(x->ranges->own.count, alpha, x->values);
    return CONVENE_OK;
}

int convene_vector_axpy(double alpha, const convene_vector *x, convene_vector *y)
{
    int error = x ? check_vector(y, x->ranges, "y and x") : require(x);
    if (!error)
        blas_axpy(x->ranges->own.count, alpha, x->values, y->values);
    return error;
}

int convene_vector_dot(const convene_vector *x, const convene_vector *y, double *dot)
{
    if (!x)
        return require(x);
    int error = dot ? check_vector(y, x->ranges, "y and x") : require(dot);
    double sum = error ? 0 : blas_dot(x->ranges->own.count, x->values, y->values);
    error = agree_and_reduce(x->ranges->comm, error, &sum, CONVENE_SUM);
    if (!error)
        *dot = sum;
    return error;
}

int convene_vector_norm(const convene_vector *x, convene_norm kind, double *norm)
{
    if (!x)
        return require(x);
    struct span own = {x->values, x->ranges->own.count};
    return norm_of_spans(x->ranges->comm, require(norm), &own, 1, kind, norm);
}
