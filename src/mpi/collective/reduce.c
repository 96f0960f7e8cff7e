/* The collectives that reduce. */
#include "mpi/collective/plan.h"

struct operands {
    const void *sendbuf;
    void *recvbuf;
    MPI_Datatype datatype;
    MPI_Op op;
};

#define OPERANDS ((struct operands){sendbuf, recvbuf, datatype, op})

static inline int begin(struct mpi_rank *self, struct plan *plan, MPI_Comm comm,
                        enum collective_kind kind)
{
    struct collective_call *call = &plan->collective.call;
    call->initial = call->total = NULL;
    return plan_begin(self, plan, comm, kind);
}

/* Describes both sides as `count` elements, but checks neither buffer. */
static inline int plan_operands(struct mpi_rank *self, struct plan *plan, struct operands given,
                                MPI_Count count)
{
    struct collective_call *call = &plan->collective.call;
    const struct layout *layout;
    TRY(committed_type_find(self, "", given.datatype, &plan->types[SENT]));
    TRY(mpi_reducer_find(self, given.op, plan->types[SENT], &call->reducer, &plan->user, &layout));
    set_view(&call->send, given.sendbuf, layout, count);
    set_view(&call->recv, given.recvbuf, layout, count);
    return not_negative(MPI_ERR_COUNT, count);
}

/* Checks that the buffers hold that many elements. A rank with no result gives 0 as `received`. */
static inline int check_buffers(struct plan *plan, MPI_Count sent, MPI_Count received,
                                bool may_be_in_place)
{
    struct view send = plan->collective.call.send.view, recv = plan->collective.call.recv.view;
    if (send.base == MPI_IN_PLACE) {
        TRY(plan_in_place(plan, may_be_in_place));
        return check_buffer("receive ", recv.base, sent, recv.layout);
    }
    TRY(check_buffer("send ", send.base, sent, send.layout));
    if (received == 0)
        return MPI_SUCCESS;
    TRY(check_buffer("receive ", recv.base, received, recv.layout));
    send.count = (size_t)sent;
    return check_apart(send, 1, recv, 1);
}

MPI_COLLECTIVE(Reduce, Ireduce, (const void *, sendbuf), (void *, recvbuf), (COUNT, count),
               (MPI_Datatype, datatype), (MPI_Op, op), (int, root), (MPI_Comm, comm))
{
    struct plan plan;
    struct part part;
    TRY(begin(self, &plan, comm, COLL_REDUCE));
    TRY(plan_root(&plan, root, &part));
    if (likely(part.is_leaf)) {
        TRY(plan_operands(self, &plan, OPERANDS, count));
        TRY(check_buffers(&plan, count, part.is_root ? count : 0, part.is_root));
    } else if (part.is_root) {
        TRY(plan_operands(self, &plan, OPERANDS, count));
        TRY(check_buffer("receive ", recvbuf, count, plan.collective.call.recv.view.layout));
    } else {
        plan_empty_sides(&plan);
        plan.collective.call.reducer = (struct reducer){0};
    }
    return plan_carry_out(self, &plan, form);
}

/* Allreduce and the scans. */
static inline int reduce_for_each(struct mpi_rank *self, enum collective_kind kind,
                                  struct operands given, MPI_Count count, MPI_Comm comm,
                                  const struct form *form)
{
    struct plan plan;
    TRY(begin(self, &plan, comm, kind));
    if (kind != COLL_ALLREDUCE)
        TRY(mpi_intracomm_find(self, comm, &plan.comm));
    TRY(plan_operands(self, &plan, given, count));
    /* The first rank of an exclusive scan gets no result, and so needs no buffer. */
    bool has_result = kind != COLL_EXSCAN || plan.comm->rank > 0 || given.recvbuf;
    TRY(check_buffers(&plan, count, has_result ? count : 0, true));
    return plan_carry_out(self, &plan, form);
}

#define PARAMETERS                                                                        \
    (const void *, sendbuf), (void *, recvbuf), (COUNT, count), (MPI_Datatype, datatype), \
        (MPI_Op, op), (MPI_Comm, comm)

MPI_COLLECTIVE(Allreduce, Iallreduce, PARAMETERS)
{
    return reduce_for_each(self, COLL_ALLREDUCE, OPERANDS, count, comm, form);
}

MPI_COLLECTIVE(Scan, Iscan, PARAMETERS)
{
    return reduce_for_each(self, COLL_SCAN, OPERANDS, count, comm, form);
}

MPI_COLLECTIVE(Exscan, Iexscan, PARAMETERS)
{
    return reduce_for_each(self, COLL_EXSCAN, OPERANDS, count, comm, form);
}

MPI_COLLECTIVE(Reduce_scatter_block, Ireduce_scatter_block, PARAMETERS)
{
    struct plan plan;
    MPI_Count total;
    TRY(begin(self, &plan, comm, COLL_REDUCE_SCATTER));
    TRY(plan_operands(self, &plan, OPERANDS, count));
    if (__builtin_mul_overflow(count, plan.comm->size, &total))
        total = INT64_MAX;
    TRY(check_buffers(&plan, total, count, true));
    return plan_carry_out(self, &plan, form);
}

static int add_counts(struct numbers counts, int ranks, MPI_Count *total)
{
    *total = 0;
    if (!counts.array)
        return fail(MPI_ERR_ARG, "recvcounts is NULL");
    for (int i = 0; i < ranks; i++) {
        if (numbers_at(counts, i) < 0)
            return fail(MPI_ERR_COUNT, "recvcounts[%d] is negative (%jd)", i,
                        (intmax_t)numbers_at(counts, i));
        if (__builtin_add_overflow(*total, numbers_at(counts, i), total))
            *total = INT64_MAX;
    }
    return MPI_SUCCESS;
}

MPI_COLLECTIVE(Reduce_scatter, Ireduce_scatter, (const void *, sendbuf), (void *, recvbuf),
               (COUNTS, recvcounts), (MPI_Datatype, datatype), (MPI_Op, op), (MPI_Comm, comm))
{
    struct plan plan;
    MPI_Count total;
    TRY(begin(self, &plan, comm, COLL_REDUCE_SCATTER));
    TRY(add_counts(recvcounts, plan.comm->size, &total));
    MPI_Count own = numbers_at(recvcounts, plan.comm->rank);
    TRY(plan_operands(self, &plan, OPERANDS, own));
    TRY(check_buffers(&plan, total, own, true));
    plan.spreads[SENT] = (struct spread){.counts = recvcounts};
    plan.collective.call.send.spread = &plan.spreads[SENT];
    plan.collective.call.irregular = true;
    return plan_carry_out(self, &plan, form);
}

MPI_COUNTED_FUNCTION(Reduce_local, (const void *, sendbuf), (void *, recvbuf), (COUNT, count),
                     (MPI_Datatype, datatype), (MPI_Op, op))
{
    struct plan plan;
    struct collective_call *call = &plan.collective.call;
    TRY(plan_operands(self, &plan, OPERANDS, count));
    TRY(check_buffer("input ", sendbuf, count, call->send.view.layout));
    TRY(check_buffer("output ", recvbuf, count, call->recv.view.layout));
    if (views_overlap(call->send.view, 1, call->recv.view, 1))
        return fail(MPI_ERR_BUFFER, "the two buffers overlap");
    if (count > 0)
        reducer_apply(&call->reducer, call->recv.view, sendbuf, recvbuf);
    return MPI_SUCCESS;
}
