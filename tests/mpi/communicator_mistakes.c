/* Mistakes in making communicators and topologies. mistakes.c runs these. */
#include "standard/case.h"

static MPI_Group group_of(int count, const int *ranks)
{
    MPI_Group world, group;
    MPI_Comm_group(WORLD, &world);
    MPI_Group_incl(world, count, ranks, &group);
    return group;
}

MPI_CASE(groups_that_make_no_intercommunicator_tell_the_given_handler, 2)
{
    MPI_Group world;
    MPI_Comm comm;
    MPI_Comm_group(WORLD, &world);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_ARE_FATAL);
    EXPECT_ERROR(MPI_Comm_create_from_group(world, NULL, MPI_INFO_NULL, MPI_ERRORS_RETURN, &comm),
                 ARG, "stringtag is NULL");
    EXPECT_ERROR(MPI_Intercomm_create_from_groups(world, 0, world, 1, "", MPI_INFO_NULL,
                                                  MPI_ERRORS_RETURN, &comm),
                 RANK, rank == 0 ? "is in the local group" : "a leader");
    EXPECT(comm == MPI_COMM_NULL);
}

MPI_CASE(groups_in_different_orders_are_named, 3)
{
    MPI_Comm comm;
    MPI_Group group = group_of(3, rank < 2 ? (int[]){0, 1, 2} : (int[]){0, 2, 1});
    int error = MPI_Comm_create(WORLD, group, &comm);
    if (rank == 2)
        EXPECT_ERROR(error, NOT_SAME, "disagree on the order of the group");
}

MPI_CASE(a_group_that_a_rank_never_joins_is_named, 2)
{
    MPI_Comm comm;
    if (rank == 0)
        EXPECT_ERROR(MPI_Comm_create_group(WORLD, group_of(2, (int[]){0, 1}), 0, &comm), OTHER,
                     "rank 1 has finished");
}

MPI_CASE(ranks_that_disagree_on_a_topology_are_named, 4)
{
    MPI_Comm grid, comm;
    /* Rank 0 has an edge to a node that the others leave out. */
    int error = MPI_Graph_create(WORLD, rank == 0 ? 4 : 2, (int[]){1, 1, 1, 1},
                                 &(int){rank == 0 ? 3 : 1}, false, &comm);
    if (rank < 2)
        EXPECT_ERROR(error, NOT_SAME, "disagree on the graph");
    EXPECT(comm == MPI_COMM_NULL);

    MPI_Cart_create(WORLD, 2, (int[]){2, 2}, (int[]){true, true}, false, &grid);
    error = MPI_Cart_sub(grid, (int[]){rank == 0, rank != 0}, &comm);
    if (rank < 2)
        EXPECT_ERROR(error, NOT_SAME, "disagree on the grid");
}

MPI_CASE(a_ring_of_many_ranks_finds_its_edges, 40)
{
    MPI_Comm ring;
    int source = -1, heard = -1;
    MPI_Dist_graph_create(WORLD, 1, &(int){PREVIOUS}, &(int){1}, &rank, MPI_UNWEIGHTED,
                          MPI_INFO_NULL, false, &ring);
    MPI_Dist_graph_neighbors(ring, 1, &source, MPI_UNWEIGHTED, 0, NULL, MPI_UNWEIGHTED);
    MPI_Neighbor_allgather(&rank, 1, MPI_INT, &heard, 1, MPI_INT, ring);
    EXPECT(source == PREVIOUS && heard == PREVIOUS);
}
