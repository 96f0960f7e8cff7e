/* The dense matrix product, by SUMMA (van de Geijn and Watts).
 *
 * A rank's block of C needs the blocks of A in its grid row and those of B in its grid column. It
 * borrows them in turn and multiplies them where they lie. The inner dimension is cut differently
 * in A and in B, so each step takes the overlap of the two blocks on loan. */
#include "linalg/agree.h"
#include "linalg/grid.h"

/* Walks along the inner dimension, through the blocks of one team. */
struct loan {
    convene_comm *team;
    const double *own;   /* what this rank lends when its turn comes */
    size_t width;        /* of every block in the team, across the inner dimension */
    size_t inner_length; /* of the whole matrix */
    int next_lender;
    convene_range inner; /* of the block on loan; empty if there is none */
    const void *values;
};

static int give_back(struct loan *loan)
{
    int error = loan->inner.count ? convene_give_back(loan->team, loan->values) : CONVENE_OK;
    loan->inner.count = 0;
    return error;
}

/* Makes sure that the block on loan has index `k`, which follows the last one used. */
static int reach(struct loan *loan, size_t k)
{
    if (range_holds(loan->inner, k))
        return CONVENE_OK;
    int lender = loan->next_lender++;
    convene_range inner = even_share(loan->inner_length, convene_size(loan->team), lender);
    int error = give_back(loan);
    if (!error)
        error = convene_borrow(loan->team, loan->own, inner.count * loan->width, CONVENE_DOUBLE,
                               lender, &loan->values);
    if (!error)
        loan->inner = inner;
    return error;
}

static void add_product(double alpha, const struct loan *a, const struct loan *b,
                        convene_range inner, convene_block c)
{
    if (block_size(c) == 0)
        return;
    const double *a_values = a->values, *b_values = b->values;
    struct panel columns_of_a = {a_values + range_offset(inner, a->inner), a->width, inner.count,
                                 a->inner.count};
    struct panel rows_of_b = {b_values + range_offset(inner, b->inner) * b->width, inner.count,
                              b->width, b->width};
    blas_gemm(alpha, columns_of_a, rows_of_b, c.values);
}

static int summa(double alpha, const convene_dense *a, const convene_dense *b, convene_block c)
{
    size_t length = a->columns;
    struct loan left = {a->grid->row_team, a->own.values, c.rows.count, .inner_length = length};
    struct loan right = {a->grid->column_team, b->own.values, c.columns.count,
                         .inner_length = length};
    int error = CONVENE_OK;
    for (size_t k = 0; k < length;) {
        if ((error = reach(&left, k)) || (error = reach(&right, k)))
            break;
        convene_range inner = range_overlap(left.inner, right.inner);
        add_product(alpha, &left, &right, inner, c);
        k = range_end(inner);
    }
    int left_error = give_back(&left), right_error = give_back(&right);
    return error ? error : left_error ? left_error : right_error;
}

static int check_operands(const convene_dense *a, const convene_dense *b, const convene_dense *c)
{
    if (!b || !c || b->grid != a->grid || c->grid != a->grid)
        return bad_argument("a product needs three matrices on one grid");
    if (c == a || c == b)
        return bad_argument("a product cannot overwrite one of its factors");
    if (a->columns != b->rows || c->rows != a->rows || c->columns != b->columns)
        return bad_argument("%zu x %zu times %zu x %zu does not give %zu x %zu", a->rows,
                            a->columns, b->rows, b->columns, c->rows, c->columns);
    return CONVENE_OK;
}

int convene_dense_gemm(double alpha, const convene_dense *a, const convene_dense *b, double beta,
                       convene_dense *c)
{
    int error = a ? agree(a->grid->comm, check_operands(a, b, c)) : require(a);
    if (error)
        return error;
    blas_scale(block_size(c->own), beta, c->own.values);
    return summa(alpha, a, b, c->own);
}
