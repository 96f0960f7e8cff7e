/* From triplets given on any rank to a sparse matrix with its halo planned. */
#include <limits.h>

#include "linalg/agree.h"
#include "linalg/csr.h"
#include "linalg/route.h"
#include "linalg/sparse.h"

struct triplets {
    convene_triplet *items;
    size_t count;
};

struct indices {
    size_t *items;
    size_t count;
};

static int allocate_triplets(size_t count, struct triplets *triplets)
{
    *triplets = (struct triplets){new_array(count, sizeof(convene_triplet)), count};
    return triplets->items ? CONVENE_OK : no_memory("the triplets of a sparse matrix");
}

static convene_triplet as_stored(const convene_sparse *s, convene_triplet entry)
{
    if (s->stored == CONVENE_PLAIN)
        return entry;
    return (convene_triplet){entry.column, entry.row, entry.value};
}

/* Copies the triplets, as entries of the stored matrix, in the order of their rows' owners. */
static int sort_by_owner(const convene_sparse *s, const convene_triplet *given, size_t count,
                         struct route *route, struct triplets *sorted)
{
    int error = route_create(s->rows->comm, route);
    if (!error)
        error = allocate_triplets(count, sorted);
    if (error)
        return error;
    for (size_t k = 0; k < count; k++)
        route->send_counts[convene_ranges_owner(s->rows, as_stored(s, given[k]).row)]++;
    route_lay_out(route);
    for (size_t k = 0; k < count; k++) {
        convene_triplet entry = as_stored(s, given[k]);
        sorted->items[route->send_offsets[convene_ranges_owner(s->rows, entry.row)]++] = entry;
    }
    return CONVENE_OK;
}

static int send_to_owners(const convene_sparse *s, const convene_triplet *given, size_t count,
                          struct triplets *own)
{
    convene_comm *comm = s->rows->comm;
    struct route route;
    struct triplets sorted = {0};
    int error = agree(comm, sort_by_owner(s, given, count, &route, &sorted));
    if (!error)
        error = route_announce(&route);
    if (!error)
        error = agree(comm, allocate_triplets(route.recv_total, own));
    if (!error)
        error = route_deliver(&route, sorted.items, own->items, CONVENE_SIZED(sizeof *given));
    free(sorted.items);
    route_free(&route);
    return error;
}

/* Moves the entries in other ranks' columns to `outer`. Both lists keep their order. */
static int split_off_outer(convene_range columns, struct triplets *inner, struct triplets *outer)
{
    size_t outside = 0;
    for (size_t k = 0; k < inner->count; k++)
        outside += !range_holds(columns, inner->items[k].column);
    int error = allocate_triplets(outside, outer);
    if (error)
        return error;
    size_t total = inner->count;
    inner->count = outer->count = 0;
    for (size_t k = 0; k < total; k++) {
        struct triplets *list = range_holds(columns, inner->items[k].column) ? inner : outer;
        list->items[list->count++] = inner->items[k];
    }
    return CONVENE_OK;
}

static int compare_indices(const void *left, const void *right)
{
    size_t a = *(const size_t *)left, b = *(const size_t *)right;
    return (a > b) - (a < b);
}

/* The distinct columns of `outer`, rising. */
static int list_ghosts(struct triplets outer, struct indices *ghosts)
{
    size_t *columns = ghosts->items = new_array(outer.count, sizeof *columns);
    if (!columns)
        return no_memory("a halo");
    for (size_t k = 0; k < outer.count; k++)
        columns[k] = outer.items[k].column;
    qsort(columns, outer.count, sizeof *columns, compare_indices);
    for (size_t k = 0; k < outer.count; k++)
        if (k == 0 || columns[k] != columns[ghosts->count - 1])
            columns[ghosts->count++] = columns[k];
    if (ghosts->count > INT_MAX)
        return bad_argument("a rank may use at most %d elements that others own", INT_MAX);
    return CONVENE_OK;
}

static int compress_inner(convene_sparse *s, struct triplets inner)
{
    convene_range rows = s->rows->own, columns = s->columns->own;
    for (size_t k = 0; k < inner.count; k++) {
        inner.items[k].row -= rows.first;
        inner.items[k].column -= columns.first;
    }
    int error = csr_assemble(rows.count, columns.count, inner.items, inner.count, &s->inner);
    return error ? error : bands_create(&s->inner, &s->bands);
}

static int compress_outer(convene_sparse *s, struct triplets outer, struct indices ghosts)
{
    convene_range rows = s->rows->own;
    for (convene_triplet *entry = outer.items; entry < outer.items + outer.count; entry++) {
        const size_t *ghost =
            bsearch(&entry->column, ghosts.items, ghosts.count, sizeof *ghost, compare_indices);
        entry->column = entry->row - rows.first;
        entry->row = (size_t)(ghost - ghosts.items);
    }
    return csr_assemble(ghosts.count, rows.count, outer.items, outer.count, &s->outer);
}

/* Local. Uses up the entries of this rank's rows. */
static int compress(convene_sparse *s, struct triplets own, struct indices *ghosts)
{
    struct triplets outer;
    int error = split_off_outer(s->columns->own, &own, &outer);
    if (!error)
        error = list_ghosts(outer, ghosts);
    if (!error)
        error = compress_inner(s, own);
    if (!error)
        error = compress_outer(s, outer, *ghosts);
    free(outer.items);
    return error;
}

static int assemble(convene_sparse *s, const convene_triplet *given, size_t count)
{
    struct triplets own = {0};
    struct indices ghosts = {0};
    int error = send_to_owners(s, given, count, &own);
    if (!error)
        error = agree(s->rows->comm, compress(s, own, &ghosts));
    if (!error)
        error = halo_plan(s->columns, ghosts.items, ghosts.count, &s->halo);
    free(ghosts.items);
    free(own.items);
    return error;
}

static int check_input(const convene_ranges *rows, const convene_ranges *columns,
                       const convene_triplet *triplets, size_t count)
{
    if (!columns || columns->comm != rows->comm)
        return bad_argument("a matrix needs ranges of rows and of columns on one communicator");
    if (count > 0 && !triplets)
        return bad_argument("the %zu triplets are NULL", count);
    for (size_t k = 0; k < count; k++)
        if (triplets[k].row >= rows->length || triplets[k].column >= columns->length)
            return bad_argument("triplet %zu, at (%zu, %zu), lies outside the %zu x %zu matrix", k,
                                triplets[k].row, triplets[k].column, rows->length, columns->length);
    return CONVENE_OK;
}

static int allocate_matrix(const convene_ranges *rows, const convene_ranges *columns,
                           convene_storage storage, convene_sparse **made)
{
    if (storage != CONVENE_BY_ROWS && storage != CONVENE_BY_COLUMNS)
        return bad_argument("%d is neither CONVENE_BY_ROWS nor CONVENE_BY_COLUMNS", (int)storage);
    if (!(*made = malloc(sizeof **made)))
        return no_memory("a sparse matrix");
    if (storage == CONVENE_BY_ROWS)
        **made = (convene_sparse){CONVENE_PLAIN, .rows = rows, .columns = columns};
    else
        **made = (convene_sparse){CONVENE_TRANSPOSED, .rows = columns, .columns = rows};
    return CONVENE_OK;
}

int convene_sparse_create(const convene_ranges *rows, const convene_ranges *columns,
                          convene_storage storage, const convene_triplet *triplets, size_t count,
                          convene_sparse **matrix)
{
    if (!rows)
        return require(rows);
    convene_sparse *made = NULL;
    int error = matrix ? check_input(rows, columns, triplets, count) : require(matrix);
    error = agree(rows->comm, error ? error : allocate_matrix(rows, columns, storage, &made));
    if (!error) {
        struct setting settings[] = {
            {"the storage", storage},
            {"the number of rows", (double)rows->length},
            {"the number of columns", (double)columns->length},
        };
        error = check_settings(rows->comm, settings, array_length(settings));
    }
    if (!error)
        error = assemble(made, triplets, count);
    if (error)
        convene_sparse_free(made);
    else
        *matrix = made;
    return error;
}

void convene_sparse_free(convene_sparse *matrix)
{
    if (!matrix)
        return;
    csr_free(&matrix->inner);
    bands_free(&matrix->bands);
    csr_free(&matrix->outer);
    halo_free(&matrix->halo);
    free(matrix);
}
