/* The collectives that move blocks: bcast, gather, scatter, allgather, alltoall and the neighbour
 * forms. */
#include "mpi/collective/plan.h"
#include "mpi/topology/topology.h"

/* One side's arguments, in whichever of the three styles the function takes them. */
struct arguments {
    enum { UNIFORM, VARYING, TYPED } style; /* the plain, v and w forms */
    const void *buffer;
    MPI_Count count;
    struct numbers counts, offsets;
    MPI_Datatype datatype;
    const MPI_Datatype *datatypes;
};

#define UNIFORM_SIDE(b, c, t) (&(struct arguments){UNIFORM, b, .count = (c), .datatype = (t)})
#define VARYING_SIDE(b, c, o, t) \
    (&(struct arguments){VARYING, b, .counts = (c), .offsets = (o), .datatype = (t)})
#define TYPED_SIDE(b, c, o, t) \
    (&(struct arguments){TYPED, b, .counts = (c), .offsets = (o), .datatypes = (t)})

/* A block of no elements needs no datatype. */
static int plan_block_type(struct mpi_rank *self, struct plan *plan, enum side side,
                           MPI_Datatype datatype, MPI_Count count)
{
    const struct datatype *type;
    TRY(committed_type_find(self, role_of(side), count == 0 ? MPI_BYTE : datatype, &type));
    plan->layouts[plan->layout_count++] = &type->layout;
    return MPI_SUCCESS;
}

static int plan_spread(struct mpi_rank *self, struct plan *plan, enum side side,
                       const struct arguments *given, int blocks)
{
    bool is_typed = given->style == TYPED;
    if (blocks > 0 &&
        (!given->counts.array || !given->offsets.array || (is_typed && !given->datatypes)))
        return fail(MPI_ERR_ARG, "an array of %scounts, displacements or datatypes is NULL",
                    role_of(side));
    if (!is_typed)
        TRY(plan_buffer(self, plan, side, given->buffer, 0, given->datatype));
    struct blocks *buffer = blocks_of(plan, side);
    plan->spreads[side] = (struct spread){given->counts, given->offsets,
                                          is_typed ? plan->layouts + plan->layout_count : NULL};
    buffer->spread = &plan->spreads[side];
    buffer->view.base = (char *)given->buffer;
    for (int i = 0; i < blocks; i++) {
        MPI_Count count = numbers_at(given->counts, i);
        if (is_typed)
            TRY(plan_block_type(self, plan, side, given->datatypes[i], count));
        /* With MPI_BOTTOM, the displacements of a w form are the addresses. */
        struct view block = blocks_at(buffer, i);
        int error =
            check_buffer(role_of(side), is_typed && !given->buffer ? block.base : given->buffer,
                         count, block.layout);
        if (error)
            return fail(error, "in block %d, %s", i, convene_error_message());
    }
    return MPI_SUCCESS;
}

static inline int plan_side(struct mpi_rank *self, struct plan *plan, enum side side,
                            const struct arguments *given, int blocks)
{
    if (given->style != UNIFORM)
        return plan_spread(self, plan, side, given, blocks);
    return plan_buffer(self, plan, side, given->buffer, given->count, given->datatype);
}

/* Where blocks vary, only the rank's block for itself is compared. */
static inline int check_sides_apart(const struct plan *plan, int sent_blocks, int received_blocks)
{
    const struct collective_call *call = &plan->collective.call;
    if (!call->irregular) {
        /* Blocks that differ in size, as when a count is wrongly the total, are the engine's to
         * explain. */
        bool are_alike = view_bytes(call->send.view) == view_bytes(call->recv.view);
        return are_alike
                   ? check_apart(call->send.view, sent_blocks, call->recv.view, received_blocks)
                   : MPI_SUCCESS;
    }
    int own = plan->comm->rank;
    if (mpi_comm_is_inter(plan->comm))
        return MPI_SUCCESS;
    return check_apart(call->send.spread ? blocks_at(&call->send, own) : call->send.view, 1,
                       call->recv.spread ? blocks_at(&call->recv, own) : call->recv.view, 1);
}

MPI_COLLECTIVE(Bcast, Ibcast, (void *, buffer), (COUNT, count), (MPI_Datatype, datatype),
               (int, root), (MPI_Comm, comm))
{
    struct plan plan;
    struct part part;
    struct collective_call *call = &plan.collective.call;
    TRY(plan_begin(self, &plan, comm, COLL_BCAST));
    TRY(plan_root(&plan, root, &part));
    if (likely(part.is_leaf || part.is_root)) {
        struct view view;
        TRY(mpi_buffer_view(self, buffer, count, datatype, &view));
        set_view(&call->send, buffer, view.layout, count);
        set_view(&call->recv, buffer, view.layout, count);
        plan.types[SENT] = datatype_of_layout(view.layout);
    } else {
        plan_empty_sides(&plan);
    }
    return plan_carry_out(self, &plan, form);
}

/* Gather and scatter: the root has a block for each leaf, and each leaf has one. */
static inline int rooted(struct mpi_rank *self, enum collective_kind kind,
                         const struct arguments *of_leaf, const struct arguments *of_root, int root,
                         MPI_Comm comm, const struct form *form)
{
    struct plan plan;
    struct part part;
    TRY(plan_begin(self, &plan, comm, kind));
    TRY(plan_root(&plan, root, &part));
    plan_empty_sides(&plan);
    plan.collective.call.irregular = of_root->style != UNIFORM;
    bool gathers = kind == COLL_GATHER;
    int leaves = plan.comm->peers.count;
    if (part.is_root)
        TRY(plan_side(self, &plan, gathers ? RECEIVED : SENT, of_root, leaves));
    if (part.is_leaf && of_leaf->buffer == MPI_IN_PLACE) {
        TRY(plan_in_place(&plan, part.is_root));
    } else if (part.is_leaf) {
        TRY(plan_side(self, &plan, gathers ? SENT : RECEIVED, of_leaf, 1));
        if (part.is_root)
            TRY(check_sides_apart(&plan, gathers ? 1 : leaves, gathers ? leaves : 1));
    }
    return plan_carry_out(self, &plan, form);
}

static inline int plan_both_sides(struct mpi_rank *self, struct plan *plan,
                                  const struct arguments *sent, const struct arguments *received)
{
    struct collective_call *call = &plan->collective.call;
    bool sends_many = call->kind == COLL_ALLTOALL || call->kind == COLL_NEIGHBOR_ALLTOALL;
    bool is_sparse = call->kind == COLL_NEIGHBOR_ALLGATHER || call->kind == COLL_NEIGHBOR_ALLTOALL;
    int targets = plan->comm->peers.count, sources = targets;
    if (is_sparse) {
        TRY(topology_neighbours(plan->comm, &call->neighbours, &sources));
        targets = call->neighbours->count;
    }
    if (is_sparse || received->style == TYPED)
        plan_empty_sides(plan);
    if (received->style == TYPED) {
        plan->layout_count = 0;
        if (!(plan->layouts = (const struct layout **)malloc((size_t)(sources + targets + 1) *
                                                             sizeof(struct layout *))))
            return fail_no_memory();
    }
    call->irregular = received->style != UNIFORM;
    if (!is_sparse || sources > 0)
        TRY(plan_side(self, plan, RECEIVED, received, sources));
    if (sent->buffer == MPI_IN_PLACE && !is_sparse)
        return plan_in_place(plan, true);
    if (!is_sparse || targets > 0)
        TRY(plan_side(self, plan, SENT, sent, targets));
    return is_sparse ? MPI_SUCCESS : check_sides_apart(plan, sends_many ? targets : 1, sources);
}

/* The calls in which every rank both sends and receives. */
static inline int rootless(struct mpi_rank *self, enum collective_kind kind,
                           const struct arguments *sent, const struct arguments *received,
                           MPI_Comm comm, const struct form *form)
{
    struct plan plan;
    TRY(plan_begin(self, &plan, comm, kind));
    int error = plan_both_sides(self, &plan, sent, received);
    if (!error && form->mode != BLOCKING)
        return plan_make_request(self, &plan, *form);
    if (!error)
        error = plan_carry_out(self, &plan, form);
    if (received->style == TYPED)
        free((void *)plan.layouts);
    return error;
}

#define SENDS (const void *, sendbuf), (COUNT, sendcount), (MPI_Datatype, sendtype)
#define RECEIVES (void *, recvbuf), (COUNT, recvcount), (MPI_Datatype, recvtype)
#define SENDS_V                                                              \
    (const void *, sendbuf), (COUNTS, sendcounts), (DISPLACEMENTS, sdispls), \
        (MPI_Datatype, sendtype)
#define RECEIVES_V \
    (void *, recvbuf), (COUNTS, recvcounts), (DISPLACEMENTS, rdispls), (MPI_Datatype, recvtype)

#define SENT_UNIFORM UNIFORM_SIDE(sendbuf, sendcount, sendtype)
#define RECEIVED_UNIFORM UNIFORM_SIDE(recvbuf, recvcount, recvtype)
#define SENT_VARYING VARYING_SIDE(sendbuf, sendcounts, sdispls, sendtype)
#define RECEIVED_VARYING VARYING_SIDE(recvbuf, recvcounts, rdispls, recvtype)

MPI_COLLECTIVE(Gather, Igather, SENDS, RECEIVES, (int, root), (MPI_Comm, comm))
{
    return rooted(self, COLL_GATHER, SENT_UNIFORM, RECEIVED_UNIFORM, root, comm, form);
}

MPI_COLLECTIVE(Gatherv, Igatherv, SENDS, RECEIVES_V, (int, root), (MPI_Comm, comm))
{
    return rooted(self, COLL_GATHER, SENT_UNIFORM, RECEIVED_VARYING, root, comm, form);
}

MPI_COLLECTIVE(Scatter, Iscatter, SENDS, RECEIVES, (int, root), (MPI_Comm, comm))
{
    return rooted(self, COLL_SCATTER, RECEIVED_UNIFORM, SENT_UNIFORM, root, comm, form);
}

MPI_COLLECTIVE(Scatterv, Iscatterv, SENDS_V, RECEIVES, (int, root), (MPI_Comm, comm))
{
    return rooted(self, COLL_SCATTER, RECEIVED_UNIFORM, SENT_VARYING, root, comm, form);
}

MPI_COLLECTIVE(Allgather, Iallgather, SENDS, RECEIVES, (MPI_Comm, comm))
{
    return rootless(self, COLL_ALLGATHER, SENT_UNIFORM, RECEIVED_UNIFORM, comm, form);
}

MPI_COLLECTIVE(Allgatherv, Iallgatherv, SENDS, RECEIVES_V, (MPI_Comm, comm))
{
    return rootless(self, COLL_ALLGATHER, SENT_UNIFORM, RECEIVED_VARYING, comm, form);
}

MPI_COLLECTIVE(Alltoall, Ialltoall, SENDS, RECEIVES, (MPI_Comm, comm))
{
    return rootless(self, COLL_ALLTOALL, SENT_UNIFORM, RECEIVED_UNIFORM, comm, form);
}

MPI_COLLECTIVE(Alltoallv, Ialltoallv, SENDS_V, RECEIVES_V, (MPI_Comm, comm))
{
    return rootless(self, COLL_ALLTOALL, SENT_VARYING, RECEIVED_VARYING, comm, form);
}

MPI_COLLECTIVE(Alltoallw, Ialltoallw, (const void *, sendbuf), (COUNTS, sendcounts),
               (DISPLACEMENTS, sdispls), (const MPI_Datatype *, sendtypes), (void *, recvbuf),
               (COUNTS, recvcounts), (DISPLACEMENTS, rdispls), (const MPI_Datatype *, recvtypes),
               (MPI_Comm, comm))
{
    return rootless(self, COLL_ALLTOALL, TYPED_SIDE(sendbuf, sendcounts, sdispls, sendtypes),
                    TYPED_SIDE(recvbuf, recvcounts, rdispls, recvtypes), comm, form);
}

MPI_COLLECTIVE(Neighbor_allgather, Ineighbor_allgather, SENDS, RECEIVES, (MPI_Comm, comm))
{
    return rootless(self, COLL_NEIGHBOR_ALLGATHER, SENT_UNIFORM, RECEIVED_UNIFORM, comm, form);
}

MPI_COLLECTIVE(Neighbor_allgatherv, Ineighbor_allgatherv, SENDS, RECEIVES_V, (MPI_Comm, comm))
{
    return rootless(self, COLL_NEIGHBOR_ALLGATHER, SENT_UNIFORM, RECEIVED_VARYING, comm, form);
}

MPI_COLLECTIVE(Neighbor_alltoall, Ineighbor_alltoall, SENDS, RECEIVES, (MPI_Comm, comm))
{
    return rootless(self, COLL_NEIGHBOR_ALLTOALL, SENT_UNIFORM, RECEIVED_UNIFORM, comm, form);
}

MPI_COLLECTIVE(Neighbor_alltoallv, Ineighbor_alltoallv, SENDS_V, RECEIVES_V, (MPI_Comm, comm))
{
    return rootless(self, COLL_NEIGHBOR_ALLTOALL, SENT_VARYING, RECEIVED_VARYING, comm, form);
}

MPI_COLLECTIVE(Neighbor_alltoallw, Ineighbor_alltoallw, (const void *, sendbuf),
               (COUNTS, sendcounts), (const MPI_Aint *, sdispls), (const MPI_Datatype *, sendtypes),
               (void *, recvbuf), (COUNTS, recvcounts), (const MPI_Aint *, rdispls),
               (const MPI_Datatype *, recvtypes), (MPI_Comm, comm))
{
    return rootless(self, COLL_NEIGHBOR_ALLTOALL,
                    TYPED_SIDE(sendbuf, sendcounts, AS_NUMBERS(sdispls), sendtypes),
                    TYPED_SIDE(recvbuf, recvcounts, AS_NUMBERS(rdispls), recvtypes), comm, form);
}
