/* A kernel of one's own: the field of N points on a line, each pulling on every other.
 * docs/kernels.md walks through it.
 *
 *     cc kernel.c $(pkg-config --cflags --libs convene-linalg) */
#include <convene/linalg.h>
#include <math.h>
#include <stdio.h>

enum { RANKS = 3, N = 1000, PAIRS = N * (N - 1) / 2 };

/* Adds to `field` the pull of some points on this rank's own. */
static void add_pull(const convene_vector *x, const double *others, size_t count, double *field)
{
    const double *own = convene_vector_values(x);
    for (size_t i = 0; i < convene_vector_range(x).count; i++)
        for (size_t j = 0; j < count; j++)
            if (others[j] != own[i])
                field[i] += 1 / (others[j] - own[i]);
}

/* Each rank in turn lends its points, and all read them where they lie. */
static int find_field(convene_comm *comm, const convene_ranges *ranges, const convene_vector *x,
                      convene_vector *field)
{
    int error = convene_vector_fill(field, 0);
    for (int lender = 0; !error && lender < convene_size(comm); lender++) {
        size_t count = convene_ranges_of(ranges, lender).count;
        const void *others;
        error =
            convene_borrow(comm, convene_vector_values(x), count, CONVENE_DOUBLE, lender, &others);
        if (!error) {
            add_pull(x, others, count, convene_vector_values(field));
            error = convene_give_back(comm, others);
        }
    }
    return error;
}

static int place_points(const convene_ranges *ranges, convene_vector **x)
{
    int error = convene_vector_create(ranges, x);
    convene_range own = convene_vector_range(*x);
    for (size_t i = 0; !error && i < own.count; i++)
        convene_vector_values(*x)[i] = (double)(own.first + i);
    return error;
}

static int run_rank(convene_comm *comm, void *unused)
{
    (void)unused;
    convene_ranges *ranges = NULL;
    convene_vector *x = NULL, *field = NULL;
    double virial = 0;
    bool failed = convene_ranges_even(comm, N, &ranges) || place_points(ranges, &x) ||
                  convene_vector_create(ranges, &field) || find_field(comm, ranges, x, field) ||
                  convene_vector_exact_dot(x, field, &virial);
    if (convene_rank(comm) == 0 && failed)
        fprintf(stderr, "%s\n", convene_error_message());
    else if (convene_rank(comm) == 0)
        printf("virial %.3f; each of the %d pairs should add -1\n", virial, PAIRS);
    convene_vector_free(field);
    convene_vector_free(x);
    convene_ranges_free(ranges);
    return failed || fabs(virial + PAIRS) > 1e-3;
}

int main(void)
{
    return convene_run(RANKS, run_rank, NULL) != 0;
}
