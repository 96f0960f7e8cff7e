/* convene on a cluster: threads within each process, and a real MPI between them.
 *
 * Link with pkg-config's convene-cluster, and start the program with that MPI's mpirun. */
#ifndef CONVENE_CLUSTER_H
#define CONVENE_CLUSTER_H

#include <convene.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* convene_run() for all processes of MPI_COMM_WORLD, each of which must call it. This process runs
 * `threads_per_process` ranks, with its own `arg`. Ranks are numbered process by process.
 *
 * If MPI is not initialised, it is now, and is finalised when the program exits. Otherwise it must
 * provide MPI_THREAD_SERIALIZED; below MPI_THREAD_MULTIPLE nothing else may call it meanwhile.
 *
 * Returns the same in every process: 0, the value of the first body to fail, or an error code. If
 * other ranks still run 10 seconds after a failure, or $CONVENE_GRACE, it prints the failure and
 * calls MPI_Abort. */
int convene_cluster_run(int threads_per_process, int (*body)(convene_comm *comm, void *arg),
                        void *arg);

#ifdef MPI_VERSION
/* The same for the processes of an intracommunicator, whose own messages it leaves alone. It is
 * declared if <mpi.h> comes first. */
int convene_cluster_run_on(MPI_Comm processes, int threads_per_process,
                           int (*body)(convene_comm *comm, void *arg), void *arg);
#endif

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
