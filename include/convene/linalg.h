/* convene-linalg: vectors, matrices and iterative solvers spread over the ranks of a team.
 *
 * Each rank holds its own handle on an object. A call is collective unless it is marked local or
 * returns no error code. An error on one rank is returned on all, with that rank's message, except
 * that a NULL in place of the first argument leaves no way to reach the others.
 *
 * An object is usable while the communicator and the objects that it was made from exist. Free
 * objects in any order before the rank ends; NULL is ignored. Indices start at 0. As in the BLAS,
 * whatever is multiplied by an `alpha` or `beta` of 0 does not count, even if it is NaN.
 *
 * While any ranges or grid exist, OpenBLAS runs on its caller's thread alone. */
#ifndef CONVENE_LINALG_H
#define CONVENE_LINALG_H

#include <convene.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Ranges: which rank owns which indices */

/* The indices from `first` to `first + count - 1`. */
typedef struct convene_range {
    size_t first;
    size_t count;
} convene_range;

/* One range a rank, end to end in rank order. Each has from 0 to INT_MAX indices. */
typedef struct convene_ranges convene_ranges;

/* Gives this rank `count` indices. */
int convene_ranges_create(convene_comm *comm, size_t count, convene_ranges **ranges);

/* Shares `length` indices evenly. Lower ranks take one more if some are left over. */
int convene_ranges_even(convene_comm *comm, size_t length, convene_ranges **ranges);

void convene_ranges_free(convene_ranges *ranges);

/* The indices of all ranks together. */
size_t convene_ranges_length(const convene_ranges *ranges);

/* What `rank` owns; nothing if there is no such rank. */
convene_range convene_ranges_of(const convene_ranges *ranges, int rank);

/* The rank that owns `index`, or CONVENE_UNDEFINED. */
int convene_ranges_owner(const convene_ranges *ranges, size_t index);

/* Vectors
 *
 * The vectors of one call must have equal ranges on one communicator. A sum, dot product or norm
 * has the same bits on every rank. */

typedef struct convene_vector convene_vector;

/* A vector of zeros. */
int convene_vector_create(const convene_ranges *ranges, convene_vector **vector);
void convene_vector_free(convene_vector *vector);

/* This rank's range, and its elements to read and write. */
convene_range convene_vector_range(const convene_vector *vector);
double *convene_vector_values(const convene_vector *vector);

/* Copies all elements from, or to, the array `whole` on `root`. Other ranks' `whole` is ignored. */
int convene_vector_scatter(convene_vector *vector, const double *whole, int root);
int convene_vector_gather(const convene_vector *vector, double *whole, int root);

/* Local. In turn: x = value, y = x, x = alpha x, and y = alpha x + y. */
int convene_vector_fill(convene_vector *x, double value);
int convene_vector_copy(const convene_vector *x, convene_vector *y);
int convene_vector_scale(double alpha, convene_vector *x);
int convene_vector_axpy(double alpha, const convene_vector *x, convene_vector *y);

/* Its last bits may depend on the number of ranks. */
int convene_vector_dot(const convene_vector *x, const convene_vector *y, double *dot);

typedef enum convene_norm {
    CONVENE_NORM_1,         /* of a matrix: the largest sum of magnitudes in a column */
    CONVENE_NORM_2,         /* of vectors only */
    CONVENE_NORM_INFINITY,  /* of a matrix: the largest sum of magnitudes in a row */
    CONVENE_NORM_FROBENIUS, /* the root of the sum of squares */
    CONVENE_NORM_MAX,       /* the largest magnitude */
} convene_norm;

/* NaN if any element is. Squares neither overflow nor underflow on the way. */
int convene_vector_norm(const convene_vector *x, convene_norm kind, double *norm);

/* The true value, rounded once to the nearest double. Its bits depend neither on the number of
 * ranks nor on the order of the elements. */
int convene_vector_exact_sum(const convene_vector *x, double *sum);
int convene_vector_exact_dot(const convene_vector *x, const convene_vector *y, double *dot);

/* Sparse matrices */

typedef struct convene_sparse convene_sparse;

/* Whether a rank stores the rows that it owns, or the columns. */
typedef enum convene_storage { CONVENE_BY_ROWS, CONVENE_BY_COLUMNS } convene_storage;

typedef struct convene_triplet {
    size_t row;
    size_t column;
    double value;
} convene_triplet;

/* Assembles a matrix from every rank's `triplets`, which may lie anywhere in it and come in any
 * order. Those at one place are added, in rank order and then in the order given. */
int convene_sparse_create(const convene_ranges *rows, const convene_ranges *columns,
                          convene_storage storage, const convene_triplet *triplets, size_t count,
                          convene_sparse **matrix);
void convene_sparse_free(convene_sparse *matrix);

/* Any kind but CONVENE_NORM_2. */
int convene_sparse_norm(const convene_sparse *a, convene_norm kind, double *norm);

typedef enum convene_form { CONVENE_PLAIN, CONVENE_TRANSPOSED } convene_form;

/* y = alpha A x + beta y, where x has the ranges of A's columns and y those of its rows; or the
 * same for A transposed. A rank waits only for those whose data it needs, so only they share its
 * error. */
int convene_sparse_multiply(const convene_sparse *a, convene_form form, double alpha,
                            const convene_vector *x, double beta, convene_vector *y);

/* Preconditioners, for a matrix whose rows and columns have equal ranges */

typedef struct convene_preconditioner convene_preconditioner;

/* Compressed sparse rows. Row i has entries starts[i] to starts[i + 1] - 1, by rising column. */
typedef struct convene_csr {
    size_t row_count;
    size_t column_count;
    size_t *starts;
    uint32_t *columns;
    double *values;
} convene_csr;

/* The user's own solver for a rank's diagonal block, which is numbered from 0. Both functions
 * return 0 or an error code, and are not called on a rank that owns nothing. */
typedef struct convene_block_solver {
    /* Called once, unless NULL. `block` lasts until it returns. */
    int (*prepare)(const convene_csr *block, void *context);
    /* Sets z to an approximation, linear in r, of the solution of block z = r. */
    int (*solve)(const double *r, double *z, size_t count, void *context);
    void *context;
} convene_block_solver;

/* Divides by the diagonal, or by 1 where that is 0. */
int convene_preconditioner_jacobi(const convene_sparse *a, convene_preconditioner **m);

/* Solves each rank's diagonal block with `solver`, or with ILU(0) if that is NULL. */
int convene_preconditioner_blocks(const convene_sparse *a, const convene_block_solver *solver,
                                  convene_preconditioner **m);

/* The same, damped, before and after a correction by a coarse system with one unknown per rank,
 * which rank 0 solves by LU. It is symmetric if A and `solver` are. This call already uses
 * `solver`, to choose the damping. */
enum { CONVENE_TWO_LEVEL_MAX_RANKS = 1 << 14 };
int convene_preconditioner_two_level(const convene_sparse *a, const convene_block_solver *solver,
                                     convene_preconditioner **m);

void convene_preconditioner_free(convene_preconditioner *m);

/* Sets z to the preconditioner's approximation of the solution of A z = r. */
int convene_preconditioner_apply(const convene_preconditioner *m, const convene_vector *r,
                                 convene_vector *z);

/* Solvers */

typedef enum convene_method {
    CONVENE_GMRES,
    CONVENE_CG, /* for a symmetric, definite matrix */
    CONVENE_BICGSTAB,
} convene_method;

#define CONVENE_DEFAULT_TOLERANCE 1e-10
enum { CONVENE_DEFAULT_MAX_ITERATIONS = 10000 };

/* By default GMRES starts with the first, and doubles it whenever that many iterations fail to
 * halve the residual, up to the longest or to 1 GiB of vectors. */
enum { CONVENE_FIRST_RESTART = 50, CONVENE_LONGEST_RESTART = 1000 };

/* A member left at 0 takes its default. Ranks may differ only in `monitor` and `context`. */
typedef struct convene_solve_options {
    convene_method method;
    const convene_preconditioner *preconditioner;
    double tolerance; /* on the relative residual, |b - A x| / |b| in the 2-norm */
    size_t max_iterations;
    size_t restart; /* GMRES restarts after this many iterations, and keeps a vector for each */
    /* Is told the relative residual at the start, and its estimate after each iteration. */
    void (*monitor)(size_t iteration, double residual, void *context);
    void *context;
} convene_solve_options;

typedef enum convene_stop {
    CONVENE_STOP_CONVERGED,
    CONVENE_STOP_BREAKDOWN, /* the matrix is singular, or does not suit the method */
    CONVENE_STOP_LIMIT,     /* max_iterations were not enough */
    CONVENE_STOP_NAN,       /* a NaN or an infinity came up */
    CONVENE_STOP_ROUNDING,  /* the tolerance asks for more than the digits of x can give */
} convene_stop;

/* The same on every rank. */
typedef struct convene_solve_result {
    convene_stop reason;
    size_t iterations;
    double residual; /* the true relative residual of x, which alone decides convergence */
} convene_solve_result;

/* Solves A x = b, starting from the x given. `options` may be NULL. Failing to converge is not an
 * error: look at result->reason. */
int convene_solve(const convene_sparse *a, const convene_vector *b, convene_vector *x,
                  const convene_solve_options *options, convene_solve_result *result);

/* "converged", "breakdown", "limit", "NaN" or "rounding". */
const char *convene_stop_name(convene_stop reason);

/* Dense matrices */

/* The ranks of a team in rows and columns, numbered row by row. */
typedef struct convene_grid convene_grid;

/* `rows` must divide the number of ranks; 0 asks for the squarest grid. */
int convene_grid_create(convene_comm *comm, int rows, convene_grid **grid);
void convene_grid_free(convene_grid *grid);

/* The teams of this rank's row and column. Its rank in one is its place along it. */
convene_comm *convene_grid_row(const convene_grid *grid);
convene_comm *convene_grid_column(const convene_grid *grid);

/* A matrix cut evenly into one block a rank. The matrices of one call must share a grid. */
typedef struct convene_dense convene_dense;

/* Element (rows.first + i, columns.first + j) is values[i * columns.count + j]. */
typedef struct convene_block {
    convene_range rows;
    convene_range columns;
    double *values;
} convene_block;

/* A matrix of zeros, with 0 to INT_MAX rows and columns. */
int convene_dense_create(const convene_grid *grid, size_t rows, size_t columns,
                         convene_dense **matrix);
void convene_dense_free(convene_dense *matrix);

/* This rank's block, to read and write. */
convene_block convene_dense_block(const convene_dense *a);

/* Copies all elements from, or to, the array `whole` on `root`, which holds them row by row. */
int convene_dense_scatter(convene_dense *a, const double *whole, int root);
int convene_dense_gather(const convene_dense *a, double *whole, int root);

/* B = A transposed. B may be A itself if that is square. */
int convene_dense_transpose(const convene_dense *a, convene_dense *b);

/* y = alpha A x + beta y, or the same for A transposed. The vectors may have any ranges on the
 * grid's communicator. */
int convene_dense_gemv(const convene_dense *a, convene_form form, double alpha,
                       const convene_vector *x, double beta, convene_vector *y);

/* C = alpha A B + beta C, where C is neither A nor B. */
int convene_dense_gemm(double alpha, const convene_dense *a, const convene_dense *b, double beta,
                       convene_dense *c);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
