/* Cartesian, graph and distributed-graph topologies. */
#ifndef CONVENE_CHAPTERS_TOPOLOGIES_H
#define CONVENE_CHAPTERS_TOPOLOGIES_H

CONVENE_MPI(Topo_test, (MPI_Comm comm, int *kind));

CONVENE_MPI(Dims_create, (int nnodes, int ndims, int dims[]));
CONVENE_MPI(Cart_create, (MPI_Comm comm, int ndims, const int dims[], const int periods[],
                          int reorder, MPI_Comm *newcomm));
CONVENE_MPI(Cart_sub, (MPI_Comm comm, const int remain_dims[], MPI_Comm *newcomm));
CONVENE_MPI(Cart_map,
            (MPI_Comm comm, int ndims, const int dims[], const int periods[], int *newrank));
CONVENE_MPI(Cartdim_get, (MPI_Comm comm, int *ndims));
CONVENE_MPI(Cart_get, (MPI_Comm comm, int maxdims, int dims[], int periods[], int coords[]));
CONVENE_MPI(Cart_rank, (MPI_Comm comm, const int coords[], int *rank));
CONVENE_MPI(Cart_coords, (MPI_Comm comm, int rank, int maxdims, int coords[]));
CONVENE_MPI(Cart_shift, (MPI_Comm comm, int direction, int disp, int *source, int *dest));

CONVENE_MPI(Graph_create, (MPI_Comm comm, int nnodes, const int index[], const int edges[],
                           int reorder, MPI_Comm *newcomm));
CONVENE_MPI(Graph_map,
            (MPI_Comm comm, int nnodes, const int index[], const int edges[], int *newrank));
CONVENE_MPI(Graphdims_get, (MPI_Comm comm, int *nnodes, int *nedges));
CONVENE_MPI(Graph_get, (MPI_Comm comm, int maxindex, int maxedges, int index[], int edges[]));
CONVENE_MPI(Graph_neighbors_count, (MPI_Comm comm, int rank, int *count));
CONVENE_MPI(Graph_neighbors, (MPI_Comm comm, int rank, int maxneighbors, int neighbors[]));

/* Weights are pointers, since a compiler that sees an array warns about MPI_UNWEIGHTED. */
CONVENE_MPI(Dist_graph_create, (MPI_Comm comm, int n, const int sources[], const int degrees[],
                                const int destinations[], const int *weights, MPI_Info info,
                                int reorder, MPI_Comm *newcomm));
CONVENE_MPI(Dist_graph_create_adjacent,
            (MPI_Comm comm, int indegree, const int sources[], const int *sourceweights,
             int outdegree, const int destinations[], const int *destweights, MPI_Info info,
             int reorder, MPI_Comm *newcomm));
CONVENE_MPI(Dist_graph_neighbors_count,
            (MPI_Comm comm, int *indegree, int *outdegree, int *weighted));
CONVENE_MPI(Dist_graph_neighbors,
            (MPI_Comm comm, int maxindegree, int sources[], int *sourceweights, int maxoutdegree,
             int destinations[], int *destweights));

#endif
