/* Communicators. Ranks are numbered within a group here, and within the whole team below. */
#ifndef CONVENE_MPI_COMM_H
#define CONVENE_MPI_COMM_H

#include "mpi/rank.h"

extern const struct handle_kind mpi_comm_kind;
void mpi_comm_discard(struct mpi_rank *self, void *comm);

/* Also makes it the one whose handler hears of this call's errors. */
static ALWAYS_INLINE int mpi_comm_find(struct mpi_rank *self, MPI_Comm handle,
                                       struct mpi_comm **comm)
{
    if (handle == MPI_COMM_WORLD)
        *comm = &self->comm_world;
    else if (handle == MPI_COMM_SELF)
        *comm = &self->comm_self;
    else if (unlikely(!(*comm = handle_object(&self->handles, &mpi_comm_kind, handle))))
        return handle_error(&self->handles, &mpi_comm_kind, handle);
    mpi_blame(&(*comm)->object);
    return MPI_SUCCESS;
}

static inline bool mpi_comm_is_inter(const struct mpi_comm *comm)
{
    return comm->first != comm->peers.first;
}

/* The same, and refuses an intercommunicator. */
static inline int mpi_intracomm_find(struct mpi_rank *self, MPI_Comm handle, struct mpi_comm **comm)
{
    TRY(mpi_comm_find(self, handle, comm));
    if (unlikely(mpi_comm_is_inter(*comm)))
        return fail(MPI_ERR_COMM, "this call does not take an intercommunicator");
    return MPI_SUCCESS;
}

/* The same, and refuses an intracommunicator. */
int mpi_intercomm_find(struct mpi_rank *self, MPI_Comm handle, struct mpi_comm **comm);

/* Sets the fields that follow from `core`, whose reference it takes over. */
void mpi_comm_attach(struct mpi_comm *comm, struct convene_comm *core);

/* A communicator with a handle, the error handler of `parent`, and no team yet. */
int mpi_comm_create(struct mpi_rank *self, const struct mpi_comm *parent, struct mpi_comm **comm);

/* Hands the program a communicator on `core`, or MPI_COMM_NULL for NULL. It takes over `core`, even
 * if it fails. `comm` may be NULL. */
int mpi_comm_publish(struct mpi_rank *self, const struct mpi_comm *parent,
                     struct convene_comm *core, MPI_Comm *handle, struct mpi_comm **comm);

/* Takes back the handle, and its reference. */
void mpi_comm_withdraw(struct mpi_rank *self, struct mpi_comm *comm);

/* Frees what it holds, but not the structure. */
void mpi_comm_destroy(struct mpi_rank *self, struct mpi_comm *comm);

/* Both. */
void mpi_comm_free(struct mpi_rank *self, struct mpi_comm *comm);

static inline void mpi_comm_retain(struct mpi_comm *comm)
{
    comm->references++;
}

static inline void mpi_comm_release(struct mpi_rank *self, struct mpi_comm *comm)
{
    if (unlikely(--comm->references == 0))
        mpi_comm_free(self, comm);
}

/* Collective: a team of those who give the same colour, in the order of their keys. A negative
 * colour gives NULL. Free it with comm_release(). */
int mpi_comm_split(struct mpi_comm *comm, int colour, int key, struct convene_comm **part);

/* For a new communicator, or MPI_COMM_NULL, whose ranks took their colour from `subject`. Another
 * size shows that they disagree on it, and then the communicator is withdrawn. */
int mpi_comm_expect_size(struct mpi_rank *self, MPI_Comm *handle, int size, const char *subject);

#endif
