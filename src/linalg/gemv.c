/* The dense matrix-vector product. Each rank fetches the part of x that lies over its block and
 * multiplies; the owners of y then add up the blocks' results in rank order. */
#include "linalg/grid.h"
#include "linalg/route.h"
#include "linalg/vector.h"

struct gemv {
    const convene_dense *a;
    convene_form form;
    const convene_vector *x;
    convene_vector *y;
    struct route fetch, hand_in;
    double *input, *output; /* of this rank's block */
    double *terms;          /* the blocks' results for this rank's part of y */
};

static convene_block block_as_used(const struct gemv *job, int rank)
{
    return block_in_form(block_of(job->a, rank), job->form);
}

static void set_part(convene_range wanted, convene_range held, size_t *count, size_t *offset)
{
    convene_range part = range_overlap(wanted, held);
    *count = part.count;
    *offset = range_offset(part, held);
}

static void plan_routes(struct gemv *job, convene_block own)
{
    const convene_ranges *x = job->x->ranges, *y = job->y->ranges;
    struct route *fetch = &job->fetch, *hand_in = &job->hand_in;
    for (int peer = 0; peer < (int)x->ranks; peer++) {
        convene_block theirs = block_as_used(job, peer);
        set_part(theirs.columns, x->own, &fetch->send_counts[peer], &fetch->send_offsets[peer]);
        set_part(convene_ranges_of(x, peer), own.columns, &fetch->recv_counts[peer],
                 &fetch->recv_offsets[peer]);
        hand_in->send_counts[peer] = range_overlap(own.rows, convene_ranges_of(y, peer)).count;
        hand_in->recv_counts[peer] = range_overlap(theirs.rows, y->own).count;
    }
    route_lay_out(hand_in);
}

static int plan(struct gemv *job)
{
    convene_comm *comm = job->a->grid->comm;
    int error = route_create(comm, &job->fetch);
    if (!error)
        error = route_create(comm, &job->hand_in);
    if (error)
        return error;
    convene_block own = block_as_used(job, convene_rank(comm));
    plan_routes(job, own);
    job->input = new_doubles(own.columns.count + own.rows.count + job->hand_in.recv_total);
    if (!job->input)
        return no_memory("a dense product");
    job->output = job->input + own.columns.count;
    job->terms = job->output + own.rows.count;
    return CONVENE_OK;
}

static int multiply(const struct gemv *job, double alpha, double beta)
{
    int error = route_deliver(&job->fetch, job->x->values, job->input, CONVENE_DOUBLE);
    if (error)
        return error;
    blas_gemv(block_panel(job->a->own), job->form, alpha, job->input, job->output);
    error = route_deliver(&job->hand_in, job->output, job->terms, CONVENE_DOUBLE);
    if (error)
        return error;

    convene_range own = job->y->ranges->own;
    blas_scale(own.count, beta, job->y->values);
    for (int peer = 0; peer < (int)job->hand_in.ranks; peer++) {
        convene_range part = range_overlap(block_as_used(job, peer).rows, own);
        blas_axpy(part.count, 1, job->terms + job->hand_in.recv_offsets[peer],
                  job->y->values + range_offset(part, own));
    }
    return CONVENE_OK;
}

static int check_operand(const convene_vector *vector, const char *name, convene_comm *comm,
                         size_t length)
{
    if (!vector || vector->ranges->comm != comm)
        return bad_argument("%s must be a vector on the grid's communicator", name);
    if (vector->ranges->length != length)
        return bad_argument("%s has %zu elements, but the matrix needs %zu", name,
                            vector->ranges->length, length);
    return CONVENE_OK;
}

int convene_dense_gemv(const convene_dense *a, convene_form form, double alpha,
                       const convene_vector *x, double beta, convene_vector *y)
{
    if (!a)
        return require(a);
    convene_comm *comm = a->grid->comm;
    struct gemv job = {.a = a, .form = form, .x = x, .y = y};
    int error = check_form(form);
    if (!error)
        error = check_operand(x, "x", comm, form == CONVENE_PLAIN ? a->columns : a->rows);
    if (!error)
        error = check_operand(y, "y", comm, form == CONVENE_PLAIN ? a->rows : a->columns);
    error = agree(comm, error ? error : plan(&job));
    if (!error)
        error = check_settings(comm, &(struct setting){"the form", form}, 1);
    if (!error)
        error = multiply(&job, alpha, beta);
    free(job.input);
    route_free(&job.fetch);
    route_free(&job.hand_in);
    return error;
}
