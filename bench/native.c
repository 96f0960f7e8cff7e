/* The benchmark's calls in the native API. Its first argument is the number of ranks. */
#include <convene.h>
#include <stdio.h>
#include <stdlib.h>

#include "driver.h"

struct link {
    convene_comm *comm;
    size_t *counts, *offsets;
};

struct command_line {
    int argc;
    char **argv;
};

void give_up(const char *reason)
{
    fprintf(stderr, "benchmark: %s\n", reason);
    _Exit(EXIT_FAILURE);
}

static void require(int error)
{
    if (error)
        give_up(convene_error_message());
}

void prepare_blocks(const struct world *world, int count)
{
    for (int rank = 0; rank < world->ranks; rank++) {
        world->link->counts[rank] = (size_t)count;
        world->link->offsets[rank] = (size_t)rank * (size_t)count;
    }
}

static int ping_pong(convene_comm *comm, int rank, const struct call *call)
{
    size_t count = (size_t)call->count;
    if (rank < call->to)
        require(convene_send(comm, call->send, count, CONVENE_DOUBLE, call->to, 0));
    if (rank != call->from)
        require(convene_recv(comm, call->recv, count, CONVENE_DOUBLE, call->from, 0, NULL));
    return rank > call->to ? convene_send(comm, call->send, count, CONVENE_DOUBLE, call->to, 0) : 0;
}

static int exchange_halo(convene_comm *comm, const struct call *call)
{
    size_t count = (size_t)call->count;
    convene_request *requests[2];
    require(convene_irecv(comm, call->recv, count, CONVENE_DOUBLE, call->from, 0, &requests[0]));
    require(convene_isend(comm, call->send, count, CONVENE_DOUBLE, call->to, 0, &requests[1]));
    return convene_waitall(2, requests, NULL);
}

static int try_to_perform(const struct world *world, const struct call *call)
{
    const struct link *link = world->link;
    convene_comm *comm = link->comm;
    convene_type type = CONVENE_DOUBLE;
    convene_request *request;
    void *send = call->send, *recv = call->recv;
    size_t count = (size_t)call->count;
    int root = call->root;
    switch (call->operation) {
    case BARRIER:
        return convene_barrier(comm);
    case BCAST:
        return convene_bcast(comm, world->rank == root ? send : recv, count, type, root);
    case GATHER:
        return convene_gather(comm, send, recv, count, type, root);
    case SCATTER:
        return convene_scatter(comm, send, recv, count, type, root);
    case ALLGATHER:
        return convene_allgather(comm, send, recv, count, type);
    case ALLTOALL:
        return convene_alltoall(comm, send, recv, count, type);
    case REDUCE:
        return convene_reduce(comm, send, recv, count, type, CONVENE_SUM, root);
    case ALLREDUCE:
        return convene_allreduce(comm, send, recv, count, type, CONVENE_SUM);
    case SCAN:
        return convene_scan(comm, send, recv, count, type, CONVENE_SUM, NULL, NULL);
    case REDUCE_SCATTER:
        return convene_reduce_scatter(comm, send, recv, count, type, CONVENE_SUM);
    case ALLTOALLV:
        return convene_alltoallv(comm, send, link->counts, link->offsets, recv, link->counts,
                                 link->offsets, type);
    case IALLREDUCE:
        require(convene_iallreduce(comm, send, recv, count, type, CONVENE_SUM, &request));
        return convene_wait(&request, NULL);
    case PINGPONG:
        return ping_pong(comm, world->rank, call);
    case HALO:
        return exchange_halo(comm, call);
    }
    give_up("no such operation");
}

void perform(const struct world *world, const struct call *call)
{
    require(try_to_perform(world, call));
}

void keep_largest(const struct world *world, double *values, int count)
{
    require(convene_allreduce(world->link->comm, CONVENE_IN_PLACE, values, (size_t)count,
                              CONVENE_DOUBLE, CONVENE_MAX));
}

static int run_rank(convene_comm *comm, void *arg)
{
    const struct command_line *command = arg;
    struct link link = {.comm = comm};
    struct world world = {convene_rank(comm), convene_size(comm), &link};
    link.counts = calloc(2 * (size_t)world.ranks, sizeof *link.counts);
    if (!link.counts)
        give_up("out of memory");
    link.offsets = link.counts + world.ranks;
    int status = drive(&world, command->argc, command->argv);
    free(link.counts);
    return -status; /* apart from convene's own codes */
}

int main(int argc, char **argv)
{
    if (argc < 2)
        give_up("usage: native RANKS [--read] OPERATION,...|all BYTES,... [SECONDS_PER_CELL]");
    int result = convene_run(atoi(argv[1]), run_rank, &(struct command_line){argc - 1, argv + 1});
    if (result > 0)
        give_up(convene_error_message());
    return -result;
}
