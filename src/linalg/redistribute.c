/* Scatter, gather and transpose of dense matrices. Each moves the elements from one placement to
 * another: a rank sends each peer the overlap of its old block with the peer's new one. */
#include "linalg/grid.h"
#include "linalg/route.h"
#include "linalg/vector.h"

struct placement {
    const convene_dense *matrix;
    int root;       /* holds all of it; CONVENE_UNDEFINED if it lies on its grid */
    double *values; /* this rank's block */
};

struct move {
    struct placement from, to;
    convene_form form; /* `to` gets this form of `from` */
    struct route route;
    double *outgoing, *incoming;
};

static convene_block block_held_by(struct placement placement, int rank)
{
    const convene_dense *a = placement.matrix;
    if (placement.root == CONVENE_UNDEFINED)
        return block_of(a, rank);
    if (placement.root == rank)
        return (convene_block){{0, a->rows}, {0, a->columns}, NULL};
    return (convene_block){0};
}

/* What one rank sends another, as a part of the new matrix. */
static convene_block piece(const struct move *move, int sender, int receiver)
{
    convene_block has = block_in_form(block_held_by(move->from, sender), move->form);
    convene_block wants = block_held_by(move->to, receiver);
    return (convene_block){
        .rows = range_overlap(has.rows, wants.rows),
        .columns = range_overlap(has.columns, wants.columns),
    };
}

/* Where a `part` that is not empty starts in the values of `block`. */
static size_t offset_in(convene_block block, convene_block part)
{
    return range_offset(part.rows, block.rows) * block.columns.count +
           range_offset(part.columns, block.columns);
}

static int plan(struct move *move, convene_comm *comm)
{
    struct route *route = &move->route;
    int error = route_create(comm, route);
    if (error)
        return error;
    for (int peer = 0, rank = convene_rank(comm); peer < (int)route->ranks; peer++) {
        route->send_counts[peer] = block_size(piece(move, rank, peer));
        route->recv_counts[peer] = block_size(piece(move, peer, rank));
    }
    route_lay_out(route);
    move->outgoing = new_array(route->send_total, sizeof(double));
    move->incoming = new_array(route->recv_total, sizeof(double));
    return move->outgoing && move->incoming ? CONVENE_OK : no_memory("moving a dense matrix");
}

static void pack(const struct move *move, int rank, int peer)
{
    convene_block own = block_held_by(move->from, rank), sent = piece(move, rank, peer);
    convene_block part = block_in_form(sent, move->form);
    struct panel panel = {move->from.values + offset_in(own, part), part.rows.count,
                          part.columns.count, own.columns.count};
    blas_copy(panel, move->form, move->outgoing + move->route.send_offsets[peer],
              sent.columns.count);
}

static void unpack(const struct move *move, int rank, int peer)
{
    convene_block own = block_held_by(move->to, rank), part = piece(move, peer, rank);
    part.values = move->incoming + move->route.recv_offsets[peer];
    blas_copy(block_panel(part), CONVENE_PLAIN, move->to.values + offset_in(own, part),
              own.columns.count);
}

/* An `error` that a rank already has is shared instead. */
static int redistribute(convene_comm *comm, int error, struct placement from, convene_form form,
                        struct placement to)
{
    struct move move = {from, to, .form = form};
    int rank = convene_rank(comm), ranks = convene_size(comm);
    error = agree(comm, error ? error : plan(&move, comm));
    for (int peer = 0; !error && peer < ranks; peer++)
        if (move.route.send_counts[peer] > 0)
            pack(&move, rank, peer);
    if (!error)
        error = route_deliver(&move.route, move.outgoing, move.incoming, CONVENE_DOUBLE);
    for (int peer = 0; !error && peer < ranks; peer++)
        if (move.route.recv_counts[peer] > 0)
            unpack(&move, rank, peer);
    free(move.outgoing);
    free(move.incoming);
    route_free(&move.route);
    return error;
}

static struct placement on_grid(const convene_dense *a)
{
    return (struct placement){a, CONVENE_UNDEFINED, a ? a->own.values : NULL};
}

static int check_whole(const convene_dense *a, const double *whole, int root)
{
    convene_comm *comm = a->grid->comm;
    if (root < 0 || root >= convene_size(comm))
        return bad_argument("root %d is not among the %d ranks", root, convene_size(comm));
    if (root == convene_rank(comm) && !whole && a->rows > 0 && a->columns > 0)
        return bad_argument("the root's array for the whole matrix is NULL");
    return CONVENE_OK;
}

int convene_dense_scatter(convene_dense *a, const double *whole, int root)
{
    if (!a)
        return require(a);
    struct placement on_root = {a, root, (double *)whole}; /* only read */
    return redistribute(a->grid->comm, check_whole(a, whole, root), on_root, CONVENE_PLAIN,
                        on_grid(a));
}

int convene_dense_gather(const convene_dense *a, double *whole, int root)
{
    if (!a)
        return require(a);
    struct placement on_root = {a, root, whole};
    return redistribute(a->grid->comm, check_whole(a, whole, root), on_grid(a), CONVENE_PLAIN,
                        on_root);
}

static int check_transpose(const convene_dense *a, const convene_dense *b)
{
    if (!b || b->grid != a->grid)
        return bad_argument("a transpose needs two matrices on one grid");
    if (b->rows != a->columns || b->columns != a->rows)
        return bad_argument("the transpose of a %zu x %zu matrix is not %zu x %zu", a->rows,
                            a->columns, b->rows, b->columns);
    return CONVENE_OK;
}

int convene_dense_transpose(const convene_dense *a, convene_dense *b)
{
    if (!a)
        return require(a);
    return redistribute(a->grid->comm, check_transpose(a, b), on_grid(a), CONVENE_TRANSPOSED,
                        on_grid(b));
}
