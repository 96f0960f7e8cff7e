#include "linalg/csr.h"

#include <math.h>
#include <string.h>

#include "linalg/agree.h"
#include "linalg/blas.h"

static int allocate(size_t row_count, size_t column_count, size_t entries, convene_csr *a)
{
    *a = (convene_csr){
        .row_count = row_count,
        .column_count = column_count,
        .starts = new_array(row_count + 2, sizeof *a->starts), /* see reserve() */
        .columns = new_array(entries, sizeof *a->columns),
        .values = new_array(entries, sizeof *a->values),
    };
    return a->starts && a->columns && a->values ? CONVENE_OK : no_memory("a sparse matrix");
}

void csr_free(convene_csr *a)
{
    free(a->starts);
    free(a->columns);
    free(a->values);
    *a = (convene_csr){0};
}

/* A stable counting sort by row: reserve() every entry, open_rows(), then append() every entry.
 * Meanwhile starts[row + 1] is where the row's next entry goes, so it ends as the row's end. */
static void reserve(convene_csr *a, size_t row)
{
    a->starts[row + 2]++;
}

static void open_rows(convene_csr *a)
{
    for (size_t i = 2; i <= a->row_count; i++)
        a->starts[i] += a->starts[i - 1];
}

static void append(convene_csr *a, size_t row, size_t column, double value)
{
    size_t place = a->starts[row + 1]++;
    a->columns[place] = (uint32_t)column;
    a->values[place] = value;
}

/* The result's rows are sorted even if those of `a` are not. */
static int transpose(const convene_csr *a, convene_csr *result)
{
    int error = allocate(a->column_count, a->row_count, csr_entry_count(a), result);
    if (error)
        return error;
    for (size_t k = 0; k < csr_entry_count(a); k++)
        reserve(result, a->columns[k]);
    open_rows(result);
    for (size_t row = 0; row < a->row_count; row++)
        for (size_t k = a->starts[row]; k < a->starts[row + 1]; k++)
            append(result, a->columns[k], row, a->values[k]);
    return CONVENE_OK;
}

int csr_copy(const convene_csr *a, convene_form form, convene_csr *copy)
{
    if (form == CONVENE_TRANSPOSED)
        return transpose(a, copy);
    size_t entries = csr_entry_count(a);
    int error = allocate(a->row_count, a->column_count, entries, copy);
    if (error)
        return error;
    memcpy(copy->starts, a->starts, (a->row_count + 1) * sizeof *a->starts);
    memcpy(copy->columns, a->columns, entries * sizeof *a->columns);
    memcpy(copy->values, a->values, entries * sizeof *a->values);
    return CONVENE_OK;
}

static void add_duplicates(convene_csr *a)
{
    size_t kept = 0, k = 0;
    for (size_t row = 0; row < a->row_count; row++) {
        for (; k < a->starts[row + 1]; k++) {
            if (kept > a->starts[row] && a->columns[kept - 1] == a->columns[k]) {
                a->values[kept - 1] += a->values[k];
            } else {
                a->columns[kept] = a->columns[k];
                a->values[kept++] = a->values[k];
            }
        }
        a->starts[row + 1] = kept;
    }
}

int csr_assemble(size_t row_count, size_t column_count, const convene_triplet *triplets,
                 size_t count, convene_csr *a)
{
    convene_csr by_column;
    int error = allocate(column_count, row_count, count, &by_column);
    if (!error) {
        for (size_t k = 0; k < count; k++)
            reserve(&by_column, triplets[k].column);
        open_rows(&by_column);
        for (size_t k = 0; k < count; k++)
            append(&by_column, triplets[k].column, triplets[k].row, triplets[k].value);
        error = transpose(&by_column, a);
    }
    if (!error)
        add_duplicates(a);
    csr_free(&by_column);
    return error;
}

double *csr_diagonal(const convene_csr *a, size_t row)
{
    for (size_t k = a->starts[row]; k < a->starts[row + 1]; k++)
        if (a->columns[k] == row)
            return &a->values[k];
    return NULL;
}

void csr_multiply(const convene_csr *a, double alpha, const double *x, double beta, double *y)
{
    if (alpha == 0) {
        blas_scale(a->row_count, beta, y);
        return;
    }
    for (size_t row = 0; row < a->row_count; row++) {
        double sum = 0;
        for (size_t k = a->starts[row]; k < a->starts[row + 1]; k++)
            sum += a->values[k] * x[a->columns[k]];
        y[row] = beta == 0 ? alpha * sum : alpha * sum + beta * y[row];
    }
}

void csr_add_transposed_product(const convene_csr *a, double alpha, const double *x, double *y)
{
    if (alpha == 0)
        return;
    for (size_t row = 0; row < a->row_count; row++) {
        double factor = alpha * x[row];
        for (size_t k = a->starts[row]; k < a->starts[row + 1]; k++)
            y[a->columns[k]] += a->values[k] * factor;
    }
}

void csr_add_magnitudes(const convene_csr *a, double *row_sums, double *column_sums)
{
    for (size_t row = 0; row < a->row_count; row++) {
        for (size_t k = a->starts[row]; k < a->starts[row + 1]; k++) {
            row_sums[row] += fabs(a->values[k]);
            column_sums[a->columns[k]] += fabs(a->values[k]);
        }
    }
}
