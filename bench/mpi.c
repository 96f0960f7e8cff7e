/* The benchmark's calls in standard MPI. Any MPI builds it: mpicc -O3 driver.c mpi.c */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#include "driver.h"

struct link {
    int *counts, *offsets;
};

void give_up(const char *reason)
{
    fprintf(stderr, "benchmark: %s\n", reason);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    abort();
}

void prepare_blocks(const struct world *world, int count)
{
    for (int rank = 0; rank < world->ranks; rank++) {
        world->link->counts[rank] = count;
        world->link->offsets[rank] = rank * count;
    }
}

static void ping_pong(int rank, const struct call *call)
{
    if (rank < call->to)
        MPI_Send(call->send, call->count, MPI_DOUBLE, call->to, 0, MPI_COMM_WORLD);
    if (rank != call->from)
        MPI_Recv(call->recv, call->count, MPI_DOUBLE, call->from, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    if (rank > call->to)
        MPI_Send(call->send, call->count, MPI_DOUBLE, call->to, 0, MPI_COMM_WORLD);
}

static void exchange_halo(const struct call *call)
{
    MPI_Request requests[2];
    MPI_Status statuses[2];
    MPI_Irecv(call->recv, call->count, MPI_DOUBLE, call->from, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(call->send, call->count, MPI_DOUBLE, call->to, 0, MPI_COMM_WORLD, &requests[1]);
    MPI_Waitall(2, requests, statuses);
}

void perform(const struct world *world, const struct call *call)
{
    MPI_Comm comm = MPI_COMM_WORLD;
    MPI_Datatype type = MPI_DOUBLE;
    MPI_Request request;
    void *send = call->send, *recv = call->recv;
    int count = call->count, root = call->root;
    const struct link *link = world->link;
    switch (call->operation) {
    case BARRIER:
        MPI_Barrier(comm);
        break;
    case BCAST:
        MPI_Bcast(world->rank == root ? send : recv, count, type, root, comm);
        break;
    case GATHER:
        MPI_Gather(send, count, type, recv, count, type, root, comm);
        break;
    case SCATTER:
        MPI_Scatter(send, count, type, recv, count, type, root, comm);
        break;
    case ALLGATHER:
        MPI_Allgather(send, count, type, recv, count, type, comm);
        break;
    case ALLTOALL:
        MPI_Alltoall(send, count, type, recv, count, type, comm);
        break;
    case REDUCE:
        MPI_Reduce(send, recv, count, type, MPI_SUM, root, comm);
        break;
    case ALLREDUCE:
        MPI_Allreduce(send, recv, count, type, MPI_SUM, comm);
        break;
    case SCAN:
        MPI_Scan(send, recv, count, type, MPI_SUM, comm);
        break;
    case REDUCE_SCATTER:
        MPI_Reduce_scatter_block(send, recv, count, type, MPI_SUM, comm);
        break;
    case ALLTOALLV:
        MPI_Alltoallv(send, link->counts, link->offsets, type, recv, link->counts, link->offsets,
                      type, comm);
        break;
    case IALLREDUCE:
        MPI_Iallreduce(send, recv, count, type, MPI_SUM, comm, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        break;
    case PINGPONG:
        ping_pong(world->rank, call);
        break;
    case HALO:
        exchange_halo(call);
        break;
    }
}

void keep_largest(const struct world *world, double *values, int count)
{
    (void)world;
    MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    struct link link;
    struct world world = {.link = &link};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &world.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &world.ranks);
    link.counts = calloc(2 * (size_t)world.ranks, sizeof *link.counts);
    if (!link.counts)
        give_up("out of memory");
    link.offsets = link.counts + world.ranks;
    int status = drive(&world, argc, argv);
    free(link.counts);
    MPI_Finalize();
    return status;
}
