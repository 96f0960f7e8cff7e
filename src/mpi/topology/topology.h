/* A rank's view of a communicator's topology. Duplicates share it, and it never changes. */
#ifndef CONVENE_MPI_TOPOLOGY_TOPOLOGY_H
#define CONVENE_MPI_TOPOLOGY_TOPOLOGY_H

#include "coll/collective.h"
#include "mpi/comm.h"

/* A rank's edges in one direction. */
struct edges {
    int count;
    int *ranks;   /* MPI_PROC_NULL past the border of a grid */
    int *weights; /* of a distributed graph */
};

struct topology {
    int references;
    int kind; /* MPI_CART, MPI_GRAPH or MPI_DIST_GRAPH */
    int size; /* that its communicator must have */
    struct edges in, out;
    int *arrivals;                /* for each edge out, its number among its target's edges in */
    struct neighbours neighbours; /* the same, for the engine */
    int unmatched; /* a rank that lists other edges from this one than this one does; or -1 */
    union {
        struct {
            int count, *sizes, *periods;
        } dimensions;
        struct {
            int *index, *edges;
        } nodes;
        bool is_weighted;
    };
    int spare[]; /* for the arrays of its kind, and then those above */
};

/* With room for its edges and `spare` more numbers. NULL, with a message, without memory. */
struct topology *topology_create(int kind, int size, int indegree, int outdegree, size_t spare);

/* Both ignore NULL. */
struct topology *topology_retain(struct topology *topology);
void topology_release(struct topology *topology);

/* The topology of a communicator, which must be of that kind. */
int topology_find(struct mpi_rank *self, MPI_Comm comm, int kind, struct mpi_comm **found);

/* A colour that keeps apart ranks whose `numbers` differ, or whose `part` does. */
int topology_colour(const int *numbers, size_t count, int part);

/* Collective: gives ranks of one colour a communicator in their old order, and it the topology. It
 * takes over the topology, which is NULL where the colour is negative, and fails if that is for
 * another number of ranks. */
int topology_publish(struct mpi_rank *self, struct mpi_comm *parent, int colour,
                     struct topology *topology, MPI_Comm *newcomm);

/* For a neighbour collective. */
int topology_neighbours(const struct mpi_comm *comm, const struct neighbours **targets,
                        int *sources);

/* Gives the program as many of `count` numbers as it has room for. */
int give_numbers(const int *numbers, int count, int *array, int room);

/* Something that one rank tells another while they build a graph. */
struct note {
    int to, from;
    int source, target, value;
};

/* Collective: signs and delivers each rank's notes. `*received`, from malloc, holds them by sender,
 * and then in the order given. */
int notes_deliver(struct mpi_comm *comm, struct note *notes, size_t count, struct note **received,
                  size_t *received_count);

/* Collective: sets `arrivals` and `unmatched` of a graph's communicator. */
int topology_match_edges(struct mpi_comm *comm);

#endif
