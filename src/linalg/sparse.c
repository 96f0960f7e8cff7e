#include "linalg/sparse.h"

#include "linalg/blas.h"
#include "linalg/csr.h"
#include "linalg/norm.h"
#include "linalg/vector.h"

static int multiply_stored(const convene_sparse *s, double alpha, const double *x, double beta,
                           double *y)
{
    int error = halo_start_fetch(&s->halo, x);
    if (error)
        return error;
    bands_multiply(&s->bands, &s->inner, alpha, x, beta, y);
    error = halo_finish_fetch(&s->halo);
    if (!error)
        csr_add_transposed_product(&s->outer, alpha, s->halo.ghosts.values, y);
    return error;
}

static int multiply_stored_transposed(const convene_sparse *s, double alpha, const double *x,
                                      double beta, double *y)
{
    csr_multiply(&s->outer, 1, x, 0, s->halo.ghosts.values);
    int error = halo_start_return(&s->halo);
    if (error)
        return error;
    blas_scale(s->columns->own.count, beta, y);
    csr_add_transposed_product(&s->inner, alpha, x, y);
    return halo_finish_return(&s->halo, alpha, y);
}

int sparse_multiply(const convene_sparse *a, convene_form form, double alpha, const double *x,
                    double beta, double *y)
{
    return form == a->stored ? multiply_stored(a, alpha, x, beta, y)
                             : multiply_stored_transposed(a, alpha, x, beta, y);
}

static const convene_ranges *rows_of(const convene_sparse *a, convene_form form)
{
    return form == a->stored ? a->rows : a->columns;
}

static const convene_ranges *columns_of(const convene_sparse *a, convene_form form)
{
    return form == a->stored ? a->columns : a->rows;
}

int check_square(const convene_sparse *a)
{
    return check_equal_ranges(rows_of(a, CONVENE_PLAIN), columns_of(a, CONVENE_PLAIN),
                              "the matrix's rows and columns");
}

static int check_product(const convene_sparse *a, convene_form form, const convene_vector *x,
                         const convene_vector *y)
{
    int error = check_form(form);
    if (!error)
        error = check_vector(x, columns_of(a, form), "x and what the matrix takes");
    if (!error)
        error = check_vector(y, rows_of(a, form), "y and what the matrix gives");
    if (!error && x == y)
        error = bad_argument("x and y of a sparse product must be different vectors");
    return error;
}

int convene_sparse_multiply(const convene_sparse *a, convene_form form, double alpha,
                            const convene_vector *x, double beta, convene_vector *y)
{
    if (!a)
        return require(a);
    int error = check_product(a, form, x, y);
    if (!error)
        return sparse_multiply(a, form, alpha, x->values, beta, y->values);
    halo_refuse(&a->halo, form == a->stored);
    return error;
}

/* The largest sum of magnitudes in a row of A in this `form`. */
static int largest_row_sum(const convene_sparse *a, convene_form form, int error, double *norm)
{
    convene_comm *comm = a->rows->comm;
    size_t rows = a->rows->own.count, columns = a->columns->own.count;
    double *row_sums = new_doubles(rows + columns);
    error = agree(comm, row_sums ? error : no_memory("a matrix norm"));
    if (!error) {
        double *column_sums = row_sums + rows, *ghost_sums = a->halo.ghosts.values;
        blas_scale(a->halo.ghosts.count, 0, ghost_sums);
        csr_add_magnitudes(&a->inner, row_sums, column_sums);
        csr_add_magnitudes(&a->outer, ghost_sums, row_sums);
        error = halo_start_return(&a->halo);
        if (!error)
            error = halo_finish_return(&a->halo, 1, column_sums);
        struct span sums =
            form == a->stored ? (struct span){row_sums, rows} : (struct span){column_sums, columns};
        error = norm_of_spans(comm, error, &sums, 1, CONVENE_NORM_MAX, norm);
    }
    free(row_sums);
    return error;
}

int convene_sparse_norm(const convene_sparse *a, convene_norm kind, double *norm)
{
    if (!a)
        return require(a);
    int error = require(norm);
    if (kind == CONVENE_NORM_1)
        return largest_row_sum(a, CONVENE_TRANSPOSED, error, norm);
    if (kind == CONVENE_NORM_INFINITY)
        return largest_row_sum(a, CONVENE_PLAIN, error, norm);
    if (kind == CONVENE_NORM_2)
        error = bad_argument("CONVENE_NORM_2 is for vectors; a matrix has CONVENE_NORM_FROBENIUS");
    struct span entries[] = {
        {a->inner.values, csr_entry_count(&a->inner)},
        {a->outer.values, csr_entry_count(&a->outer)},
    };
    return norm_of_spans(a->rows->comm, error, entries, array_length(entries), kind, norm);
}
