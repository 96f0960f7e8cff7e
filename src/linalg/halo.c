#include "linalg/halo.h"

#include "linalg/route.h"
#include "linalg/vector.h"

/* A message's tag says what its sender is doing, so that a neighbour at odds with it can tell. */
enum purpose { FETCH, RETURN, REFUSAL };

static int plan_side(size_t ranks, const size_t *counts, struct halo_side *side)
{
    for (size_t rank = 0; rank < ranks; rank++)
        side->neighbour_count += counts[rank] > 0;
    struct neighbour *next = side->neighbours = new_array(side->neighbour_count, sizeof *next);
    if (!next)
        return no_memory("a halo");
    for (size_t rank = 0; rank < ranks; rank++) {
        if (counts[rank] > 0)
            *next++ = (struct neighbour){(int)rank, {side->count, counts[rank]}};
        side->count += counts[rank];
    }
    side->values = new_doubles(side->count);
    return side->values ? CONVENE_OK : no_memory("a halo");
}

static size_t request_count(const struct halo *halo)
{
    return halo->ghosts.neighbour_count + halo->exports.neighbour_count;
}

/* `route` takes the indices of ghosts to their owners. */
static int allocate_halo(const struct route *route, struct halo *halo)
{
    int error = plan_side(route->ranks, route->send_counts, &halo->ghosts);
    if (!error)
        error = plan_side(route->ranks, route->recv_counts, &halo->exports);
    if (error)
        return error;
    halo->exported = new_array(halo->exports.count, sizeof *halo->exported);
    halo->requests = new_array(request_count(halo), sizeof(convene_request *));
    halo->statuses = new_array(request_count(halo), sizeof *halo->statuses);
    return halo->exported && halo->requests && halo->statuses ? CONVENE_OK : no_memory("a halo");
}

int halo_plan(const convene_ranges *ranges, const size_t *ghosts, size_t count, struct halo *halo)
{
    struct route route;
    int error = agree(ranges->comm, route_create(ranges->comm, &route));
    if (!error) {
        for (size_t i = 0; i < count; i++)
            route.send_counts[convene_ranges_owner(ranges, ghosts[i])]++;
        error = route_announce(&route);
    }
    if (!error)
        error = agree(ranges->comm, allocate_halo(&route, halo));
    if (!error)
        error = route_deliver(&route, ghosts, halo->exported, CONVENE_TYPE_AT(halo->exported));
    if (!error) {
        for (size_t i = 0; i < halo->exports.count; i++)
            halo->exported[i] -= ranges->own.first;
        error = convene_dup(ranges->comm, &halo->comm);
    }
    route_free(&route);
    return error;
}

void halo_free(struct halo *halo)
{
    convene_comm_free(halo->comm);
    free(halo->ghosts.neighbours);
    free(halo->ghosts.values);
    free(halo->exports.neighbours);
    free(halo->exports.values);
    free(halo->exported);
    free(halo->requests);
    free(halo->statuses);
}

/* Leaves no request pending on the halo's buffers. */
static void abandon(const struct halo *halo)
{
    for (size_t i = 0; i < request_count(halo); i++)
        if (halo->requests[i])
            convene_cancel(halo->requests[i]);
    convene_waitall(request_count(halo), halo->requests, NULL);
}

static const struct halo_side *sending_side(const struct halo *halo, enum purpose purpose)
{
    return purpose == FETCH ? &halo->exports : &halo->ghosts;
}

static const struct halo_side *receiving_side(const struct halo *halo, enum purpose purpose)
{
    return purpose == FETCH ? &halo->ghosts : &halo->exports;
}

/* The receives come first among the requests, but the sends start first: others wait for them. */
static int start(const struct halo *halo, enum purpose purpose, int tag)
{
    const struct halo_side *from = sending_side(halo, purpose), *to = receiving_side(halo, purpose);
    convene_request **receives = halo->requests, **sends = receives + to->neighbour_count;
    int error = CONVENE_OK;
    for (size_t i = 0; !error && i < from->neighbour_count; i++) {
        struct neighbour peer = from->neighbours[i];
        error = convene_isend(halo->comm, from->values + peer.part.first, peer.part.count,
                              CONVENE_DOUBLE, peer.rank, tag, &sends[i]);
    }
    for (size_t i = 0; !error && i < to->neighbour_count; i++) {
        struct neighbour peer = to->neighbours[i];
        error = convene_irecv(halo->comm, to->values + peer.part.first, peer.part.count,
                              CONVENE_DOUBLE, peer.rank, CONVENE_ANY_TAG, &receives[i]);
    }
    if (error)
        abandon(halo);
    return error;
}

static int finish(const struct halo *halo, enum purpose purpose)
{
    int error = convene_waitall(request_count(halo), halo->requests, halo->statuses);
    for (size_t i = 0; !error && i < receiving_side(halo, purpose)->neighbour_count; i++) {
        convene_status status = halo->statuses[i];
        if (status.tag == REFUSAL)
            error =
                bad_argument("rank %d passed a bad argument to a sparse product", status.source);
        else if (status.tag != (int)purpose)
            error = fail(CONVENE_ERR_MISMATCH, "ranks %d and %d disagree on whether to transpose",
                         convene_rank(halo->comm), status.source);
    }
    return error;
}

int halo_start_fetch(const struct halo *halo, const double *x)
{
    for (size_t i = 0; i < halo->exports.count; i++)
        halo->exports.values[i] = x[halo->exported[i]];
    return start(halo, FETCH, FETCH);
}

int halo_finish_fetch(const struct halo *halo)
{
    return finish(halo, FETCH);
}

int halo_start_return(const struct halo *halo)
{
    return start(halo, RETURN, RETURN);
}

int halo_finish_return(const struct halo *halo, double alpha, double *y)
{
    int error = finish(halo, RETURN);
    if (!error && alpha != 0)
        for (size_t i = 0; i < halo->exports.count; i++)
            y[halo->exported[i]] += alpha * halo->exports.values[i];
    return error;
}

void halo_refuse(const struct halo *halo, bool fetch)
{
    if (start(halo, fetch ? FETCH : RETURN, REFUSAL) == CONVENE_OK)
        convene_waitall(request_count(halo), halo->requests, NULL);
}
