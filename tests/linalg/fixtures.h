/* What the linalg tests share. Every rank builds the same whole problem from the same seed, and
 * checks its own part of the answer against a serial loop. */
#ifndef CONVENE_TESTS_LINALG_FIXTURES_H
#define CONVENE_TESTS_LINALG_FIXTURES_H

#include <convene/linalg.h>
#include <math.h>
#include <string.h>

#include "support/ranks.h"

/* The longest vector and the most triplets in any test. */
enum { MOST = 1024, MOST_TRIPLETS = 5 * MOST };

/* run_ranks(), for a body that takes a seed or some other number. */
void on_team(int ranks, void (*body)(convene_comm *comm, uint64_t seed), uint64_t seed);

static inline size_t random_below(uint64_t *seed, size_t limit)
{
    return (size_t)(test_random(seed) % limit);
}

/* Small whole numbers, whose sums are exact in any order. */
void fill_randomly(uint64_t *seed, double *values, size_t count);

convene_ranges *even_ranges(convene_comm *comm, size_t length);

/* Uneven, and often with empty ranks. */
convene_ranges *random_ranges(convene_comm *comm, size_t length, uint64_t *seed);

/* `whole` may be NULL, for zeros. */
convene_vector *vector_of(const convene_ranges *ranges, const double *whole);
bool vector_equals(const convene_vector *x, const double *whole);

/* Whether `value` has the same bits on every rank. */
bool same_everywhere(convene_comm *comm, double value);

struct entries {
    size_t rows, columns, count;
    convene_triplet items[MOST_TRIPLETS];
};

static inline void add_entry(struct entries *a, size_t row, size_t column, double value)
{
    a->items[a->count++] = (convene_triplet){row, column, value};
}

/* Each rank gives a share of the entries, whatever rows they lie in. */
convene_sparse *sparse_of(convene_comm *comm, const convene_ranges *rows,
                          const convene_ranges *columns, convene_storage storage,
                          const struct entries *entries);

/* Diffusion on a grid: 2 on the diagonal for each dimension, and -1 between neighbours. A `wind`
 * makes it unsymmetric. */
void diffusion(size_t width, size_t height, double wind, struct entries *a);

/* y = alpha A x + beta y, or the same for A transposed. */
void serial_product(const struct entries *a, convene_form form, double alpha, const double *x,
                    double beta, double *y);

TCase *vector_tests(void);
TCase *exact_tests(void);
TCase *sparse_tests(void);
TCase *solver_tests(void);
TCase *dense_tests(void);
TCase *memory_tests(void);

#endif
