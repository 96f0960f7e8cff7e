/* Solves tridiag(-1, 2, -1) x = 1 by conjugate gradients on four ranks.
 *
 *     cc cg.c $(pkg-config --cflags --libs convene-linalg) */
#include <convene/linalg.h>
#include <stdio.h>

enum { RANKS = 4, N = 100 };

/* Any rank may give any entry. Here each gives the rows that it owns. */
static int assemble(const convene_ranges *ranges, int rank, convene_sparse **a)
{
    convene_range own = convene_ranges_of(ranges, rank);
    convene_triplet entries[3 * N];
    size_t count = 0;
    for (size_t i = own.first; i < own.first + own.count; i++) {
        entries[count++] = (convene_triplet){i, i, 2};
        if (i > 0)
            entries[count++] = (convene_triplet){i, i - 1, -1};
        if (i < N - 1)
            entries[count++] = (convene_triplet){i, i + 1, -1};
    }
    return convene_sparse_create(ranges, ranges, CONVENE_BY_ROWS, entries, count, a);
}

static int solve(convene_comm *comm, void *unused)
{
    (void)unused;
    double whole_x[N];
    int rank = convene_rank(comm);
    convene_ranges *ranges = NULL;
    convene_sparse *a = NULL;
    convene_vector *b = NULL, *x = NULL;
    convene_solve_options options = {.method = CONVENE_CG};
    convene_solve_result result;

    /* An error on one rank is returned on all, so all stop at the same call. */
    bool failed = convene_ranges_even(comm, N, &ranges) || assemble(ranges, rank, &a) ||
                  convene_vector_create(ranges, &b) || convene_vector_create(ranges, &x) ||
                  convene_vector_fill(b, 1) || convene_solve(a, b, x, &options, &result) ||
                  convene_vector_gather(x, whole_x, 0);
    if (rank == 0 && failed)
        fprintf(stderr, "%s\n", convene_error_message());
    else if (rank == 0)
        printf("%s after %zu iterations\nx runs from %g up to %g and back to %g\n",
               convene_stop_name(result.reason), result.iterations, whole_x[0], whole_x[N / 2],
               whole_x[N - 1]);

    convene_vector_free(x);
    convene_vector_free(b);
    convene_sparse_free(a);
    convene_ranges_free(ranges);
    return failed || result.reason != CONVENE_STOP_CONVERGED;
}

int main(void)
{
    return convene_run(RANKS, solve, NULL) != 0;
}
