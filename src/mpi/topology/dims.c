/* MPI_Dims_create: factors that are as close to each other as possible. */
#include <limits.h>

#include "mpi/binding.h"

/* No int has more prime factors, or more divisors. */
enum { MOST_FACTORS = 31, MOST_DIVISORS = 1600 };

struct search {
    int divisors[MOST_DIVISORS], divisor_count;  /* ascending */
    int count;                                   /* of factors */
    int trial[MOST_FACTORS], best[MOST_FACTORS]; /* descending */
    int best_spread;                             /* largest less smallest */
};

static void find_divisors(struct search *search, int number)
{
    int count = 0;
    for (int divisor = 1; divisor <= number / divisor; divisor++)
        if (number % divisor == 0)
            search->divisors[count++] = divisor;
    search->divisor_count = count;
    for (int i = count - 1; i >= 0; i--)
        if (number / search->divisors[i] != search->divisors[i])
            search->divisors[search->divisor_count++] = number / search->divisors[i];
}

/* base to the power of exponent, or just something above INT_MAX. */
static int64_t power(int base, int exponent)
{
    int64_t result = 1;
    while (exponent-- > 0 && result <= INT_MAX)
        result *= base;
    return result;
}

/* Of equal spreads, the one whose small factors are larger wins. */
static void consider_trial(struct search *search)
{
    int last = search->count - 1, spread = search->trial[0] - search->trial[last];
    while (last > 0 && search->trial[last] == search->best[last])
        last--;
    if (spread < search->best_spread || search->trial[last] > search->best[last]) {
        search->best_spread = spread;
        memcpy(search->best, search->trial, sizeof search->best);
    }
}

/* Tries each way to finish the trial from `place` on, with factors whose product is `rest`, that
 * has no more spread than the best so far. */
static void complete_trial(struct search *search, int place, int rest)
{
    if (place == search->count) {
        consider_trial(search);
        return;
    }
    int most = place > 0 ? search->trial[place - 1] : rest, left = search->count - place;
    for (int i = 0; i < search->divisor_count && search->divisors[i] <= most; i++) {
        int factor = search->trial[place] = search->divisors[i];
        if (rest % factor != 0 || power(factor, left) < rest)
            continue;
        int least = search->trial[0] - search->best_spread;
        if (least <= 1 || (factor >= least && power(least, left - 1) <= rest / factor))
            complete_trial(search, place + 1, rest / factor);
    }
}

MPI_FUNCTION(Dims_create, (int, nnodes), (int, ndims), (int *, dims))
{
    TRY(not_negative(MPI_ERR_DIMS, ndims));
    TRY(need_array(dims, ndims));
    if (nnodes < 1)
        return fail(MPI_ERR_ARG, "nnodes is %d, but must be at least 1", nnodes);
    int rest = nnodes, free_count = 0;
    for (int d = 0; d < ndims; d++) {
        if (dims[d] < 0 || (dims[d] > 0 && rest % dims[d] != 0))
            return fail(MPI_ERR_DIMS, "dims[%d] is %d, which does not divide the %d nodes left", d,
                        dims[d], rest);
        rest /= dims[d] > 0 ? dims[d] : 1;
        free_count += dims[d] == 0;
    }
    if (free_count == 0)
        return rest == 1 ? MPI_SUCCESS
                         : fail(MPI_ERR_DIMS, "the dimensions hold %d nodes, not %d", nnodes / rest,
                                nnodes);

    struct search search = {.count = free_count < MOST_FACTORS ? free_count : MOST_FACTORS,
                            .best_spread = INT_MAX};
    find_divisors(&search, rest);
    complete_trial(&search, 0, rest);
    for (int d = 0, next = 0; d < ndims; d++)
        if (dims[d] == 0)
            dims[d] = next < search.count ? search.best[next++] : 1;
    return MPI_SUCCESS;
}
