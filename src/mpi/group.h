/* Groups: lists of a job's ranks. */
#ifndef CONVENE_MPI_GROUP_H
#define CONVENE_MPI_GROUP_H

#include "mpi/rank.h"

struct mpi_group {
    int size;
    int rank;   /* this rank's place in it, or MPI_UNDEFINED */
    int *by_id; /* its ranks in the order of their ids; made when a search first needs it */
    int ids[];  /* as numbered in the job */
};

/* It lasts only as long as its handle. */
int mpi_group_find(struct mpi_rank *self, MPI_Group handle, const struct mpi_group **group);

/* Hands the program a group of some of a team's members. */
int mpi_group_publish(struct mpi_rank *self, const struct team *team, struct range members,
                      MPI_Group *handle);

/* The same for a list of members. */
int mpi_group_publish_list(struct mpi_rank *self, const struct team *team, const int *members,
                           int count, MPI_Group *handle);

/* The same as mpi_group_find(), for a group that must lie within the communicator's own. */
int mpi_subgroup_find(struct mpi_rank *self, const struct mpi_comm *comm, MPI_Group handle,
                      const struct mpi_group **group);

#endif
