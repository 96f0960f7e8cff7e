#include "linalg/route.h"

#include "linalg/agree.h"
#include "linalg/ranges.h"

int route_create(convene_comm *comm, struct route *route)
{
    size_t ranks = (size_t)convene_size(comm);
    *route = (struct route){comm, ranks, .send_counts = new_array(4 * ranks, sizeof(size_t))};
    if (!route->send_counts)
        return no_memory("the tables of an exchange");
    route->send_offsets = route->send_counts + ranks;
    route->recv_counts = route->send_offsets + ranks;
    route->recv_offsets = route->recv_counts + ranks;
    return CONVENE_OK;
}

void route_free(struct route *route)
{
    free(route->send_counts);
}

void route_lay_out(struct route *route)
{
    route->send_total = lay_end_to_end(route->send_counts, route->send_offsets, route->ranks);
    route->recv_total = lay_end_to_end(route->recv_counts, route->recv_offsets, route->ranks);
}

int route_announce(struct route *route)
{
    int error = convene_alltoall(route->comm, route->send_counts, route->recv_counts, 1,
                                 CONVENE_TYPE_AT(route->send_counts));
    route_lay_out(route);
    return error;
}

int route_deliver(const struct route *route, const void *send, void *recv, convene_type type)
{
    return convene_alltoallv(route->comm, send, route->send_counts, route->send_offsets, recv,
                             route->recv_counts, route->recv_offsets, type);
}
