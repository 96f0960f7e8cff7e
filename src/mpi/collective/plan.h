/* A collective call while its arguments are checked and described to the engines. */
#ifndef CONVENE_MPI_COLLECTIVE_PLAN_H
#define CONVENE_MPI_COLLECTIVE_PLAN_H

#include "coll/collective.h"
#include "mpi/binding.h"
#include "mpi/buffer.h"
#include "mpi/comm.h"
#include "mpi/op.h"

enum side { SENT, RECEIVED };

/* `collective.call` points at the rest. Only what a call needs is ever set. */
struct plan {
    struct collective collective;
    struct mpi_comm *comm;
    const struct datatype *types[2]; /* by side; NULL if it has none, or one for each block */
    struct spread spreads[2];
    struct user_operator user;
    const struct layout **layouts; /* of the w forms, from malloc */
    int layout_count;
};

static inline const char *role_of(enum side side)
{
    return side == SENT ? "send " : "receive ";
}

static inline struct blocks *blocks_of(struct plan *plan, enum side side)
{
    return side == SENT ? &plan->collective.call.send : &plan->collective.call.recv;
}

/* Field by field, here and in mpi_reducer_find(): a structure that is built and then copied is read
 * back in wider pieces than it was written, which stalls the processor. */
static ALWAYS_INLINE void set_view(struct blocks *blocks, const void *base,
                                   const struct layout *layout, MPI_Count count)
{
    blocks->view.base = (char *)base;
    blocks->view.layout = layout;
    blocks->view.count = (size_t)count;
}

/* For a call in which a rank may not use both sides. */
static ALWAYS_INLINE void plan_empty_sides(struct plan *plan)
{
    set_view(blocks_of(plan, SENT), NULL, &basic_layouts[CONVENE_BYTE], 0);
    set_view(blocks_of(plan, RECEIVED), NULL, &basic_layouts[CONVENE_BYTE], 0);
}

static ALWAYS_INLINE int plan_begin(struct mpi_rank *self, struct plan *plan, MPI_Comm comm,
                                    enum collective_kind kind)
{
    struct collective_call *call = &plan->collective.call;
    call->send.spread = call->recv.spread = NULL;
    call->kind = kind;
    call->root = call->refusal = 0;
    call->in_place = call->irregular = false;
    plan->types[SENT] = plan->types[RECEIVED] = NULL;
    plan->layouts = NULL;
    return mpi_comm_find(self, comm, &plan->comm);
}

/* What a rank does in a call with a root. In an intracommunicator the root is a leaf as well. */
struct part {
    bool is_root, is_leaf;
};

static ALWAYS_INLINE int plan_root(struct plan *plan, int root, struct part *part)
{
    const struct mpi_comm *comm = plan->comm;
    int *member = &plan->collective.call.root;
    if (likely((unsigned)root < (unsigned)comm->peers.count)) {
        *member = comm->peers.first + root;
        *part = (struct part){.is_root = *member == comm->first + comm->rank, .is_leaf = true};
        return MPI_SUCCESS;
    }
    if (!mpi_comm_is_inter(comm) || (root != MPI_ROOT && root != MPI_PROC_NULL))
        return fail(MPI_ERR_ROOT, "the root is %d, but the %s has ranks 0 to %d", root,
                    mpi_comm_is_inter(comm) ? "remote group" : "communicator",
                    comm->peers.count - 1);
    *member = root == MPI_ROOT ? comm->core->index : ROOT_ELSEWHERE;
    *part = (struct part){.is_root = root == MPI_ROOT};
    return MPI_SUCCESS;
}

/* A side whose blocks are all alike. */
static ALWAYS_INLINE int plan_buffer(struct mpi_rank *self, struct plan *plan, enum side side,
                                     const void *buffer, MPI_Count count, MPI_Datatype datatype)
{
    const struct datatype *type;
    TRY(committed_type_find(self, role_of(side), datatype, &type));
    plan->types[side] = type;
    set_view(blocks_of(plan, side), buffer, &type->layout, count);
    return check_buffer(role_of(side), buffer, count, &type->layout);
}

/* For a buffer given as MPI_IN_PLACE, which is `allowed` unless only the root may do so. */
static ALWAYS_INLINE int plan_in_place(struct plan *plan, bool allowed)
{
    if (unlikely(mpi_comm_is_inter(plan->comm)))
        return fail(MPI_ERR_BUFFER, "MPI_IN_PLACE may not be used on an intercommunicator");
    if (unlikely(!allowed))
        return fail(
            MPI_ERR_BUFFER,
            "only the root (rank %d) may pass MPI_IN_PLACE; every other rank passes its own buffer",
            plan->collective.call.root);
    plan->collective.call.in_place = true;
    return MPI_SUCCESS;
}

static ALWAYS_INLINE int check_apart(struct view send, int send_blocks, struct view recv,
                                     int recv_blocks)
{
    if (unlikely(views_overlap(send, (size_t)send_blocks, recv, (size_t)recv_blocks)))
        return fail(
            MPI_ERR_BUFFER,
            "the send and receive buffers overlap; to use one buffer for both, pass MPI_IN_PLACE");
    return MPI_SUCCESS;
}

/* The nonblocking and persistent forms. It takes over `layouts`, even if it fails. */
int plan_make_request(struct mpi_rank *self, struct plan *plan, struct form form);

/* Revokes the teams of the persistent collectives that were made on `comm`. */
void plans_revoke(struct mpi_rank *self, const struct mpi_comm *comm);

static ALWAYS_INLINE int plan_carry_out(struct mpi_rank *self, struct plan *plan,
                                        const struct form *form)
{
    if (form->mode != BLOCKING)
        return plan_make_request(self, plan, *form);
    return from_core(collective_run(plan->comm->core, &plan->collective));
}

#endif
