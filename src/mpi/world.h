/* What a launcher needs: a world of ranks, and threads that act as them. */
#ifndef CONVENE_MPI_WORLD_H
#define CONVENE_MPI_WORLD_H

#include "job/job.h"

struct mpi_world;
struct mpi_rank;

enum mpi_phase {
    MPI_PHASE_BEFORE_INIT,
    MPI_PHASE_RUNNING,
    MPI_PHASE_FINALIZED,
    MPI_PHASE_DOOMED, /* see mpi_world_doom() */
    MPI_PHASE_DEAD
};

/* Ends the job after a fatal error or MPI_Abort, and does not return. It is called on the thread at
 * fault, outside rank_enter(). `report` is whole lines for stderr. */
typedef void mpi_end_hook(void *context, int status, const char *report);

/* Stops a thread of a rank that has died, and does not return. The first is the one on which it
 * died; then the rank has retired. Others come as they call MPI. All are outside rank_enter(). */
typedef void mpi_stop_hook(void *context, bool is_first);

/* Returns a CONVENE_ code. NULL `options` come from the environment. A NULL `end` prints the report
 * and ends the process. */
int mpi_world_create(int ranks, const convene_options *options, mpi_end_hook *end, void *context,
                     struct mpi_world **world);

/* Before any rank runs. Without a hook, a death ends the process. */
void mpi_world_on_death(struct mpi_world *world, mpi_stop_hook *stop);

/* For a thread that may outlive its rank, as one of a pool or of a dead rank does. */
void mpi_world_retain(struct mpi_world *world);

/* Drops a reference. By the last, every rank has left or none has started. */
void mpi_world_free(struct mpi_world *world);

/* For a hook that ends the job but not the process: each running rank's next MPI call will call the
 * hook too. */
void mpi_world_doom(struct mpi_world *world);

/* For job_run_threads(). */
struct job *mpi_world_job(const struct mpi_world *world);

struct mpi_rank *mpi_world_rank(struct mpi_world *world, int id);

/* From now on the calling thread's MPI calls are `rank`'s. Any number of threads may be one rank.
 * Threads that are never bound form the single rank of a world of their own. */
void mpi_thread_bind(struct mpi_rank *rank);

/* The rank that the calling thread is bound to, or NULL. */
struct mpi_rank *mpi_thread_rank(void);

/* Any thread may ask these. */
int mpi_rank_id(const struct mpi_rank *rank);
enum mpi_phase mpi_rank_phase(const struct mpi_rank *rank);

/* For a rank that ends without MPI_Finalize, on its own thread: withdraws what it has pending and
 * releases with an error those who wait for it. Does nothing after MPI_Finalize. */
void mpi_rank_abandon(struct mpi_rank *rank);

#endif
