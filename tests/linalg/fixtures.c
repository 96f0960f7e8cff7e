#include "linalg/fixtures.h"

struct job {
    void (*body)(convene_comm *comm, uint64_t seed);
    uint64_t seed;
};

static void run_job(convene_comm *comm, const void *argument)
{
    const struct job *job = argument;
    job->body(comm, job->seed);
}

void on_team(int ranks, void (*body)(convene_comm *comm, uint64_t seed), uint64_t seed)
{
    run_ranks(ranks, run_job, &(struct job){body, seed});
}

void fill_randomly(uint64_t *seed, double *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        values[i] = (double)random_below(seed, 19) - 9;
}

convene_ranges *even_ranges(convene_comm *comm, size_t length)
{
    convene_ranges *ranges;
    EXPECT_OK(convene_ranges_even(comm, length, &ranges));
    return ranges;
}

convene_ranges *random_ranges(convene_comm *comm, size_t length, uint64_t *seed)
{
    size_t own = 0;
    for (int rank = 0, last = convene_size(comm) - 1; rank <= last; rank++) {
        size_t count = random_below(seed, 4) == 0 ? 0 : random_below(seed, length / 2 + 1);
        if (rank == convene_rank(comm))
            own = rank == last ? length : count;
        length -= count;
    }
    convene_ranges *ranges;
    EXPECT_OK(convene_ranges_create(comm, own, &ranges));
    return ranges;
}

convene_vector *vector_of(const convene_ranges *ranges, const double *whole)
{
    convene_vector *x;
    EXPECT_OK(convene_vector_create(ranges, &x));
    convene_range own = convene_vector_range(x);
    if (whole)
        memcpy(convene_vector_values(x), whole + own.first, own.count * sizeof *whole);
    return x;
}

bool vector_equals(const convene_vector *x, const double *whole)
{
    convene_range own = convene_vector_range(x);
    for (size_t i = 0; i < own.count; i++)
        if (convene_vector_values(x)[i] != whole[own.first + i])
            return false;
    return true;
}

bool same_everywhere(convene_comm *comm, double value)
{
    uint64_t bits, first;
    memcpy(&bits, &value, sizeof bits);
    first = bits;
    EXPECT_OK(convene_bcast(comm, &first, 1, CONVENE_UINT64, 0));
    return bits == first;
}

convene_sparse *sparse_of(convene_comm *comm, const convene_ranges *rows,
                          const convene_ranges *columns, convene_storage storage,
                          const struct entries *entries)
{
    size_t ranks = (size_t)convene_size(comm), share = ranks - 1 - (size_t)convene_rank(comm);
    size_t first = entries->count * share / ranks, end = entries->count * (share + 1) / ranks;
    convene_sparse *a;
    EXPECT_OK(
        convene_sparse_create(rows, columns, storage, entries->items + first, end - first, &a));
    return a;
}

void diffusion(size_t width, size_t height, double wind, struct entries *a)
{
    EXPECT(width > 0 && width * height <= MOST);
    a->rows = a->columns = width * height;
    a->count = 0;
    for (size_t i = 0; i < a->rows; i++) {
        add_entry(a, i, i, height == 1 ? 2 : 4);
        if (i % width > 0) {
            add_entry(a, i, i - 1, -1 - wind);
            add_entry(a, i - 1, i, -1 + wind);
        }
        if (i >= width) {
            add_entry(a, i, i - width, -1 - wind);
            add_entry(a, i - width, i, -1 + wind);
        }
    }
}

void serial_product(const struct entries *a, convene_form form, double alpha, const double *x,
                    double beta, double *y)
{
    for (size_t i = 0; i < (form == CONVENE_PLAIN ? a->rows : a->columns); i++)
        y[i] = beta == 0 ? 0 : beta * y[i];
    for (const convene_triplet *e = a->items; alpha != 0 && e < a->items + a->count; e++) {
        if (form == CONVENE_PLAIN)
            y[e->row] += alpha * e->value * x[e->column];
        else
            y[e->column] += alpha * e->value * x[e->row];
    }
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("linalg");
    suite_add_tcase(suite, vector_tests());
    suite_add_tcase(suite, exact_tests());
    suite_add_tcase(suite, sparse_tests());
    suite_add_tcase(suite, solver_tests());
    suite_add_tcase(suite, dense_tests());
    suite_add_tcase(suite, memory_tests());
    return suite;
}
