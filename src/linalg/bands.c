#include "linalg/bands.h"

#include <math.h>

#include "linalg/blas.h"
#include "linalg/csr.h"
#include "linalg/vector.h"
#include "linalg/wide.h"

enum { SLICE = 8 }; /* rows: a band fills a cache line */

/* Goes through a slice's entries one diagonal at a time, from the left. */
struct walk {
    const convene_csr *a;
    const size_t *ends;
    size_t next[SLICE];
};

/* The column at which the diagonal of a row's next entry crosses the slice's first row. */
static int64_t next_diagonal(const struct walk *walk, int row)
{
    if (walk->next[row] == walk->ends[row])
        return INT64_MAX;
    return (int64_t)walk->a->columns[walk->next[row]] - row;
}

/* Fills in the next band and returns its column, or INT64_MAX after the last. */
static int64_t take_band(struct walk *walk, double *values)
{
    int64_t column = INT64_MAX;
    for (int row = 0; row < SLICE; row++)
        if (next_diagonal(walk, row) < column)
            column = next_diagonal(walk, row);
    for (int row = 0; column != INT64_MAX && row < SLICE; row++)
        values[row] = next_diagonal(walk, row) == column ? walk->a->values[walk->next[row]++] : 0;
    return column;
}

static struct walk start_walk(const convene_csr *a, size_t slice)
{
    struct walk walk = {a, .ends = a->starts + slice * SLICE + 1};
    memcpy(walk.next, a->starts + slice * SLICE, sizeof walk.next);
    return walk;
}

/* 0 if the bands would stick out of the matrix, or take more room than the entries do now. */
static size_t count_bands(const convene_csr *a, size_t slice)
{
    size_t entries = a->starts[(slice + 1) * SLICE] - a->starts[slice * SLICE];
    size_t most = entries * (sizeof *a->values + sizeof *a->columns) / sizeof(double[SLICE]);
    struct walk walk = start_walk(a, slice);
    for (size_t count = 0; count <= most; count++) {
        double unused[SLICE];
        int64_t column = take_band(&walk, unused);
        if (column == INT64_MAX)
            return count;
        if (column < 0 || (size_t)column + SLICE > a->column_count)
            break;
    }
    return 0;
}

int bands_create(const convene_csr *a, struct bands *bands)
{
    size_t slices = a->row_count / SLICE;
    size_t *starts = bands->starts = new_array(slices + 1, sizeof *starts);
    if (!starts)
        return no_memory("a sparse matrix");
    for (size_t slice = 0; slice < slices; slice++)
        starts[slice + 1] = starts[slice] + count_bands(a, slice);

    bands->columns = new_array(starts[slices], sizeof *bands->columns);
    bands->values = new_doubles(starts[slices] * SLICE);
    if (!bands->columns || !bands->values)
        return no_memory("a sparse matrix");
    for (size_t slice = 0; slice < slices; slice++) {
        struct walk walk = start_walk(a, slice);
        for (size_t band = starts[slice]; band < starts[slice + 1]; band++)
            bands->columns[band] = (uint32_t)take_band(&walk, bands->values + band * SLICE);
    }
    return CONVENE_OK;
}

void bands_free(struct bands *bands)
{
    free(bands->starts);
    free(bands->columns);
    free(bands->values);
}

struct product {
    const convene_csr *a;
    double alpha;
    const double *x;
    double beta;
    double *y;
};

static void multiply_rows(const struct product *p, size_t first, size_t count)
{
    convene_csr rows = *p->a;
    rows.starts += first;
    rows.row_count = count;
    csr_multiply(&rows, p->alpha, p->x, p->beta, p->y + first);
}

typedef double half_slice
    __attribute__((vector_size(sizeof(double[SLICE / 2])), aligned(sizeof(double))));

WIDE static void multiply_slices(struct bands bands, struct product p)
{
    for (size_t slice = 0, slices = p.a->row_count / SLICE; slice < slices; slice++) {
        size_t band = bands.starts[slice], end = bands.starts[slice + 1];
        if (band == end) {
            multiply_rows(&p, slice * SLICE, SLICE);
            continue;
        }
        half_slice upper = {0}, lower = {0}, *y = (half_slice *)(p.y + slice * SLICE);
        for (; band < end; band++) {
            const half_slice *values = (const half_slice *)(bands.values + band * SLICE);
            const half_slice *x = (const half_slice *)(p.x + bands.columns[band]);
            upper += values[0] * x[0];
            lower += values[1] * x[1];
        }
        y[0] = p.beta == 0 ? p.alpha * upper : p.alpha * upper + p.beta * y[0];
        y[1] = p.beta == 0 ? p.alpha * lower : p.alpha * lower + p.beta * y[1];
    }
}

void bands_multiply(const struct bands *bands, const convene_csr *a, double alpha, const double *x,
                    double beta, double *y)
{
    struct product product = {a, alpha, x, beta, y};
    size_t slices = a->row_count / SLICE, done = 0;
    /* The zeros in a band's gaps do no harm as long as x is finite. */
    if (bands->starts[slices] > 0 && alpha != 0 && isfinite(blas_dot(a->column_count, x, x))) {
        multiply_slices(*bands, product);
        done = slices * SLICE;
    }
    multiply_rows(&product, done, a->row_count - done);
}
