#include "linalg/ilu.h"

#include <math.h>

#include "linalg/agree.h"
#include "linalg/csr.h"
#include "linalg/ranges.h"

/* A row is searched rather than read through if it is this many times longer than what is sought.
 */
enum { SEARCH_RATIO = 16 };

static int compare_columns(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

/* Takes `factor` times the entries `taken` from those of the entries `kept` in the same columns. */
static void subtract_by_search(const convene_csr *a, double factor, convene_range taken,
                               convene_range kept)
{
    for (size_t k = kept.first; k < range_end(kept); k++) {
        const uint32_t *match = bsearch(&a->columns[k], &a->columns[taken.first], taken.count,
                                        sizeof *match, compare_columns);
        if (match)
            a->values[k] -= factor * a->values[match - a->columns];
    }
}

/* `entry_in` has a NULL for every column, before and after. */
static void eliminate(const struct ilu *ilu, size_t row, double **entry_in)
{
    const convene_csr *a = &ilu->factors;
    size_t start = a->starts[row], end = a->starts[row + 1];
    for (size_t k = start; k < end; k++)
        entry_in[a->columns[k]] = &a->values[k];
    for (size_t k = start; k < end && a->columns[k] < row; k++) {
        size_t above = a->columns[k];
        double factor = a->values[k] *= a->values[ilu->diagonal[above]];
        convene_range taken = {ilu->diagonal[above] + 1,
                               a->starts[above + 1] - ilu->diagonal[above] - 1},
                      kept = {k + 1, end - k - 1};
        if (taken.count > SEARCH_RATIO * kept.count) { /* or a full row would cost n squared */
            subtract_by_search(a, factor, taken, kept);
            continue;
        }
        for (size_t j = taken.first; j < range_end(taken); j++)
            if (entry_in[a->columns[j]])
                *entry_in[a->columns[j]] -= factor * a->values[j];
    }
    for (size_t k = start; k < end; k++)
        entry_in[a->columns[k]] = NULL;
}

int ilu_factor(struct ilu *ilu, size_t first_row)
{
    const convene_csr *a = &ilu->factors;
    ilu->diagonal = new_array(a->row_count, sizeof *ilu->diagonal);
    double **entry_in = new_array(a->row_count, sizeof *entry_in);
    int error = ilu->diagonal && entry_in ? CONVENE_OK : no_memory("ILU(0)");
    for (size_t row = 0; !error && row < a->row_count; row++) {
        eliminate(ilu, row, entry_in);
        double *pivot = csr_diagonal(a, row);
        if (!pivot || isinf(1 / *pivot)) {
            error = bad_argument("ILU(0) meets a zero pivot in row %zu, counting from 0",
                                 first_row + row);
        } else {
            ilu->diagonal[row] = (size_t)(pivot - a->values);
            *pivot = 1 / *pivot;
        }
    }
    free(entry_in);
    return error;
}

void ilu_free(struct ilu *ilu)
{
    csr_free(&ilu->factors);
    free(ilu->diagonal);
}

void ilu_solve(const struct ilu *ilu, const double *r, double *z)
{
    const convene_csr *a = &ilu->factors;
    for (size_t row = 0; row < a->row_count; row++) {
        double sum = r[row];
        for (size_t k = a->starts[row]; k < ilu->diagonal[row]; k++)
            sum -= a->values[k] * z[a->columns[k]];
        z[row] = sum;
    }
    for (size_t row = a->row_count; row-- > 0;) {
        double sum = z[row];
        /* From the far end, so that the element found last is needed last. */
        for (size_t k = a->starts[row + 1] - 1; k > ilu->diagonal[row]; k--)
            sum -= a->values[k] * z[a->columns[k]];
        z[row] = sum * a->values[ilu->diagonal[row]];
    }
}
