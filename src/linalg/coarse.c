#include "linalg/coarse.h"

#include "linalg/agree.h"
#include "linalg/blas.h"
#include "linalg/csr.h"

enum { ROOT = 0 };

static double sum_of(const double *values, size_t count)
{
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    return sum;
}

static double sum_of_rows(const convene_csr *a, convene_range rows)
{
    size_t start = a->starts[rows.first];
    return sum_of(a->values + start, a->starts[range_end(rows)] - start);
}

/* Fills in this rank's row of the stored coarse matrix. An empty rank's is that of the identity. */
static void sum_blocks(const convene_sparse *s, double *row)
{
    const struct halo_side *ghosts = &s->halo.ghosts;
    for (size_t i = 0; i < ghosts->neighbour_count; i++)
        row[ghosts->neighbours[i].rank] = sum_of_rows(&s->outer, ghosts->neighbours[i].part);
    row[convene_rank(s->rows->comm)] =
        s->inner.row_count ? sum_of(s->inner.values, csr_entry_count(&s->inner)) : 1;
}

static int allocate_coarse(size_t ranks, bool is_root, struct coarse *coarse)
{
    if (ranks > CONVENE_TWO_LEVEL_MAX_RANKS)
        return bad_argument("the two-level preconditioner takes at most %d ranks, not %zu",
                            CONVENE_TWO_LEVEL_MAX_RANKS, ranks);
    coarse->unknowns = new_array(ranks, sizeof *coarse->unknowns);
    coarse->factors = new_array(is_root ? ranks * ranks : 0, sizeof *coarse->factors);
    coarse->pivots = new_array(is_root ? ranks : 0, sizeof *coarse->pivots);
    bool complete = coarse->unknowns && coarse->factors && coarse->pivots;
    return complete ? CONVENE_OK : no_memory("the coarse matrix");
}

int coarse_create(const convene_sparse *a, struct coarse *coarse)
{
    convene_comm *comm = a->rows->comm;
    size_t ranks = a->rows->ranks;
    bool is_root = convene_rank(comm) == ROOT;
    coarse->a = a;
    int error = agree(comm, allocate_coarse(ranks, is_root, coarse));
    if (error)
        return error;
    double *row = coarse->unknowns;
    sum_blocks(a, row);
    error = convene_gather(comm, row, coarse->factors, ranks, CONVENE_DOUBLE, ROOT);
    if (!error && is_root && !blas_lu(ranks, coarse->factors, coarse->pivots))
        error = bad_argument("the coarse matrix, of the sums of A's blocks, is singular");
    return agree(comm, error);
}

void coarse_free(struct coarse *coarse)
{
    free(coarse->unknowns);
    free(coarse->factors);
    free(coarse->pivots);
}

int coarse_correct(const struct coarse *coarse, const double *r, double *z)
{
    const convene_ranges *rows = coarse->a->rows;
    double own = sum_of(r, rows->own.count);
    int error = convene_gather(rows->comm, &own, coarse->unknowns, 1, CONVENE_DOUBLE, ROOT);
    if (error)
        return error;
    if (convene_rank(rows->comm) == ROOT)
        blas_lu_solve(rows->ranks, coarse->factors, coarse->pivots, coarse->a->stored,
                      coarse->unknowns);
    error = convene_scatter(rows->comm, coarse->unknowns, &own, 1, CONVENE_DOUBLE, ROOT);
#pragma omp simd
    for (size_t i = 0; i < rows->own.count; i++)
        z[i] += own;
    return error;
}
