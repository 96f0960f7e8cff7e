#include "linalg/ranges.h"

#include <limits.h>

#include "linalg/agree.h"
#include "linalg/blas.h"

size_t lay_end_to_end(const size_t *counts, size_t *offsets, size_t parts)
{
    size_t total = 0;
    for (size_t i = 0; i < parts; i++) {
        offsets[i] = total;
        total += counts[i];
    }
    return total;
}

static int allocate_ranges(convene_comm *comm, size_t count, convene_ranges **made)
{
    if (count > INT_MAX)
        return bad_argument("a rank may own at most %d indices, not %zu", INT_MAX, count);
    size_t ranks = (size_t)convene_size(comm);
    convene_ranges *ranges = *made = malloc(sizeof *ranges + 2 * ranks * sizeof(size_t));
    if (!ranges)
        return no_memory("ranges");
    size_t *tables = (size_t *)(ranges + 1);
    *ranges = (convene_ranges){comm, ranks, .counts = tables, .firsts = tables + ranks};
    return CONVENE_OK;
}

int convene_ranges_create(convene_comm *comm, size_t count, convene_ranges **ranges)
{
    if (!comm)
        return require(comm);
    convene_ranges *made = NULL;
    int error = agree(comm, ranges ? allocate_ranges(comm, count, &made) : require(ranges));
    if (!error)
        error = convene_allgather(comm, &count, made->counts, 1, CONVENE_TYPE_AT(&count));
    if (error) {
        free(made);
        return error;
    }
    made->length = lay_end_to_end(made->counts, made->firsts, made->ranks);
    made->own = convene_ranges_of(made, convene_rank(comm));
    blas_hold_threads();
    *ranges = made;
    return CONVENE_OK;
}

int convene_ranges_even(convene_comm *comm, size_t length, convene_ranges **ranges)
{
    if (!comm)
        return require(comm);
    int error = check_settings(comm, &(struct setting){"the length", (double)length}, 1);
    convene_range own = even_share(length, convene_size(comm), convene_rank(comm));
    return error ? error : convene_ranges_create(comm, own.count, ranges);
}

void convene_ranges_free(convene_ranges *ranges)
{
    if (ranges)
        blas_release_threads();
    free(ranges);
}

size_t convene_ranges_length(const convene_ranges *ranges)
{
    return ranges ? ranges->length : 0;
}

convene_range convene_ranges_of(const convene_ranges *ranges, int rank)
{
    if (!ranges || (size_t)rank >= ranges->ranks)
        return (convene_range){0};
    return (convene_range){ranges->firsts[rank], ranges->counts[rank]};
}

int convene_ranges_owner(const convene_ranges *ranges, size_t index)
{
    if (!ranges || index >= ranges->length)
        return CONVENE_UNDEFINED;
    /* The last rank that starts at or before the index: earlier ones that start there are empty. */
    size_t low = 0, high = ranges->ranks;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        if (ranges->firsts[middle] <= index)
            low = middle;
        else
            high = middle;
    }
    return (int)low;
}

int check_equal_ranges(const convene_ranges *a, const convene_ranges *b, const char *what)
{
    if (a == b)
        return CONVENE_OK;
    if (a->comm != b->comm)
        return bad_argument("%s belong to different communicators", what);
    if (a->length != b->length)
        return bad_argument("%s differ in length: %zu and %zu", what, a->length, b->length);
    for (size_t rank = 0; rank < a->ranks; rank++)
        if (a->counts[rank] != b->counts[rank])
            return bad_argument("%s have different ranges: rank %zu owns %zu and %zu indices", what,
                                rank, a->counts[rank], b->counts[rank]);
    return CONVENE_OK;
}
