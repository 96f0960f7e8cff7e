/* Collectives and reduction operators. */
#ifndef CONVENE_CHAPTERS_COLLECTIVES_H
#define CONVENE_CHAPTERS_COLLECTIVES_H

/* Blocking, nonblocking and persistent. */
#define CONVENE_MPI_COLLECTIVE(name, nonblocking, list, checks)                \
    CONVENE_MPI_COUNTED(name, list, checks);                                   \
    CONVENE_MPI_COUNTED_WITH(nonblocking, list, checks, MPI_Request *request); \
    CONVENE_MPI_COUNTED_WITH(name##_init, list, checks, MPI_Info info, MPI_Request *request)

CONVENE_MPI(Barrier, (MPI_Comm comm));
CONVENE_MPI(Ibarrier, (MPI_Comm comm, MPI_Request *request));
CONVENE_MPI(Barrier_init, (MPI_Comm comm, MPI_Info info, MPI_Request *request));

#define CONVENE_MPI_BCAST(Count, Displ) \
    void *buffer, Count count, MPI_Datatype datatype, int root, MPI_Comm comm
CONVENE_MPI_COLLECTIVE(Bcast, Ibcast, CONVENE_MPI_BCAST, CONVENE_MPI_TYPED(1, 3));

#define CONVENE_MPI_ROOTED(Count, Displ)                                                         \
    const void *sendbuf, Count sendcount, MPI_Datatype sendtype, void *recvbuf, Count recvcount, \
        MPI_Datatype recvtype, int root, MPI_Comm comm
CONVENE_MPI_COLLECTIVE(Gather, Igather, CONVENE_MPI_ROOTED, CONVENE_MPI_TYPED(4, 6));
CONVENE_MPI_COLLECTIVE(Scatter, Iscatter, CONVENE_MPI_ROOTED, CONVENE_MPI_TYPED(4, 6));

#define CONVENE_MPI_GATHERV(Count, Displ)                                                \
    const void *sendbuf, Count sendcount, MPI_Datatype sendtype, void *recvbuf,          \
        const Count recvcounts[], const Displ displs[], MPI_Datatype recvtype, int root, \
        MPI_Comm comm
CONVENE_MPI_COLLECTIVE(Gatherv, Igatherv, CONVENE_MPI_GATHERV, CONVENE_MPI_TYPED(4, 7));

#define CONVENE_MPI_SCATTERV(Count, Displ)                                                      \
    const void *sendbuf, const Count sendcounts[], const Displ displs[], MPI_Datatype sendtype, \
        void *recvbuf, Count recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm
CONVENE_MPI_COLLECTIVE(Scatterv, Iscatterv, CONVENE_MPI_SCATTERV, CONVENE_MPI_TYPED(5, 7));

#define CONVENE_MPI_ALL(Count, Displ)                                                            \
    const void *sendbuf, Count sendcount, MPI_Datatype sendtype, void *recvbuf, Count recvcount, \
        MPI_Datatype recvtype, MPI_Comm comm
CONVENE_MPI_COLLECTIVE(Allgather, Iallgather, CONVENE_MPI_ALL, CONVENE_MPI_TYPED(4, 6));
CONVENE_MPI_COLLECTIVE(Alltoall, Ialltoall, CONVENE_MPI_ALL, CONVENE_MPI_TYPED(4, 6));
CONVENE_MPI_COLLECTIVE(Neighbor_allgather, Ineighbor_allgather, CONVENE_MPI_ALL,
                       CONVENE_MPI_TYPED(4, 6));
CONVENE_MPI_COLLECTIVE(Neighbor_alltoall, Ineighbor_alltoall, CONVENE_MPI_ALL,
                       CONVENE_MPI_TYPED(4, 6));

#define CONVENE_MPI_ALLGATHERV(Count, Displ)                                    \
    const void *sendbuf, Count sendcount, MPI_Datatype sendtype, void *recvbuf, \
        const Count recvcounts[], const Displ displs[], MPI_Datatype recvtype, MPI_Comm comm
CONVENE_MPI_COLLECTIVE(Allgatherv, Iallgatherv, CONVENE_MPI_ALLGATHERV, CONVENE_MPI_TYPED(4, 7));
CONVENE_MPI_COLLECTIVE(Neighbor_allgatherv, Ineighbor_allgatherv, CONVENE_MPI_ALLGATHERV,
                       CONVENE_MPI_TYPED(4, 7));

#define CONVENE_MPI_ALLTOALLV(Count, Displ)                                                      \
    const void *sendbuf, const Count sendcounts[], const Displ sdispls[], MPI_Datatype sendtype, \
        void *recvbuf, const Count recvcounts[], const Displ rdispls[], MPI_Datatype recvtype,   \
        MPI_Comm comm
CONVENE_MPI_COLLECTIVE(Alltoallv, Ialltoallv, CONVENE_MPI_ALLTOALLV, CONVENE_MPI_TYPED(5, 8));
CONVENE_MPI_COLLECTIVE(Neighbor_alltoallv, Ineighbor_alltoallv, CONVENE_MPI_ALLTOALLV,
                       CONVENE_MPI_TYPED(5, 8));

#define CONVENE_MPI_ALLTOALLW(Count, Displ)                                      \
    const void *sendbuf, const Count sendcounts[], const Displ sdispls[],        \
        const MPI_Datatype sendtypes[], void *recvbuf, const Count recvcounts[], \
        const Displ rdispls[], const MPI_Datatype recvtypes[], MPI_Comm comm
#define CONVENE_MPI_NEIGHBOR_ALLTOALLW(Count, Displ) CONVENE_MPI_ALLTOALLW(Count, MPI_Aint)
CONVENE_MPI_COLLECTIVE(Alltoallw, Ialltoallw, CONVENE_MPI_ALLTOALLW, );
CONVENE_MPI_COLLECTIVE(Neighbor_alltoallw, Ineighbor_alltoallw, CONVENE_MPI_NEIGHBOR_ALLTOALLW, );

/* Reductions */

#define CONVENE_MPI_REDUCE(Count, Displ)                                                         \
    const void *sendbuf, void *recvbuf, Count count, MPI_Datatype datatype, MPI_Op op, int root, \
        MPI_Comm comm
CONVENE_MPI_COLLECTIVE(Reduce, Ireduce, CONVENE_MPI_REDUCE, CONVENE_MPI_TYPED(2, 4));

#define CONVENE_MPI_ALLREDUCE(Count, Displ) \
    const void *sendbuf, void *recvbuf, Count count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm
CONVENE_MPI_COLLECTIVE(Allreduce, Iallreduce, CONVENE_MPI_ALLREDUCE, CONVENE_MPI_TYPED(2, 4));
CONVENE_MPI_COLLECTIVE(Scan, Iscan, CONVENE_MPI_ALLREDUCE, CONVENE_MPI_TYPED(2, 4));
CONVENE_MPI_COLLECTIVE(Exscan, Iexscan, CONVENE_MPI_ALLREDUCE, CONVENE_MPI_TYPED(2, 4));
CONVENE_MPI_COLLECTIVE(Reduce_scatter_block, Ireduce_scatter_block, CONVENE_MPI_ALLREDUCE,
                       CONVENE_MPI_TYPED(2, 4));

#define CONVENE_MPI_REDUCE_SCATTER(Count, Displ)                                         \
    const void *sendbuf, void *recvbuf, const Count recvcounts[], MPI_Datatype datatype, \
        MPI_Op op, MPI_Comm comm
CONVENE_MPI_COLLECTIVE(Reduce_scatter, Ireduce_scatter, CONVENE_MPI_REDUCE_SCATTER,
                       CONVENE_MPI_TYPED(2, 4));

#define CONVENE_MPI_REDUCE_LOCAL(Count, Displ) \
    const void *inbuf, void *inoutbuf, Count count, MPI_Datatype datatype, MPI_Op op
CONVENE_MPI_COUNTED(Reduce_local, CONVENE_MPI_REDUCE_LOCAL, CONVENE_MPI_TYPED(2, 4));

typedef void MPI_User_function(void *in, void *inout, int *count, MPI_Datatype *datatype);
typedef void MPI_User_function_c(void *in, void *inout, MPI_Count *count, MPI_Datatype *datatype);
CONVENE_MPI(Op_create, (MPI_User_function * function, int commute, MPI_Op *op));
CONVENE_MPI(Op_create_c, (MPI_User_function_c * function, int commute, MPI_Op *op));
CONVENE_MPI(Op_commutative, (MPI_Op op, int *commute));
CONVENE_MPI(Op_free, (MPI_Op * op));
CONVENE_MPI_CONVERSIONS(Op);

#endif
