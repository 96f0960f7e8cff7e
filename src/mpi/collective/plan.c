/* The requests of collectives. */
#include "mpi/collective/plan.h"

#include "mpi/request.h"

struct planned {
    struct mpi_request request;
    /* A persistent one has a team to itself, so that ranks may start several in any order. */
    struct convene_comm *core;
    struct plan plan;
};
FITS_REQUEST(struct planned);

static int start(struct mpi_rank *self, struct mpi_request *request)
{
    (void)self;
    struct planned *planned = (struct planned *)request;
    collective_start(planned->core, &planned->plan.collective);
    request->operation = &planned->plan.collective.operation;
    return MPI_SUCCESS;
}

static void destroy(struct mpi_request *request)
{
    struct planned *planned = (struct planned *)request;
    struct plan *plan = &planned->plan;
    for (int i = 0; plan->layouts && i < plan->layout_count; i++)
        datatype_release(datatype_of_layout(plan->layouts[i]));
    free((void *)plan->layouts);
    if (request->is_persistent)
        comm_release(planned->core);
}

/* Copies a plan to where it will last, and keeps its datatypes alive. */
static void keep_plan(struct planned *planned, struct plan *from)
{
    struct plan *plan = &planned->plan;
    plan->collective.call = from->collective.call;
    for (enum side side = SENT; side <= RECEIVED; side++) {
        struct blocks *blocks = blocks_of(plan, side);
        if (blocks->spread) {
            plan->spreads[side] = *blocks->spread;
            blocks->spread = &plan->spreads[side];
        }
        mpi_request_keep(&planned->request, from->types[side]);
    }
    struct collective_call *call = &plan->collective.call;
    if (call->kind >= COLL_REDUCE && call->kind <= COLL_EXSCAN && call->reducer.update) {
        plan->user = from->user;
        call->reducer.context = &plan->user;
    }
    plan->layouts = from->layouts;
    plan->layout_count = from->layouts ? from->layout_count : 0;
    for (int i = 0; i < plan->layout_count; i++)
        datatype_retain(datatype_of_layout(plan->layouts[i]));
}

static int find_team(struct mpi_rank *self, struct mpi_comm *comm, const struct form *form,
                     struct convene_comm **core)
{
    const struct mpi_info *hints;
    MPI_Request *request = form->request;
    *core = comm->core;
    TRY(need(request));
    if (form->mode == NONBLOCKING)
        return MPI_SUCCESS;
    TRY(mpi_hints_find(self, form->info, &hints));
    return mpi_comm_split(comm, 0, 0, core);
}

int plan_make_request(struct mpi_rank *self, struct plan *plan, struct form form)
{
    static const struct request_kind kind = {start, mpi_request_plain_outcome, destroy,
                                             .is_collective = true};
    struct convene_comm *core;
    struct mpi_request *request;
    int error = find_team(self, plan->comm, &form, &core);
    if (error || (error = mpi_request_create(self, &kind, plan->comm, form.request, &request))) {
        if (core != plan->comm->core)
            comm_release(core);
        free((void *)plan->layouts);
        return error;
    }
    struct planned *planned = (struct planned *)request;
    planned->core = core;
    keep_plan(planned, plan);
    request->is_persistent = form.mode == PERSISTENT;
    return request->is_persistent ? MPI_SUCCESS : start(self, request);
}

void plans_revoke(struct mpi_rank *self, const struct mpi_comm *comm)
{
    struct mpi_request *request;
    for (uint32_t cursor = 0; (request = handle_next(&self->handles, &mpi_request_kind, &cursor));)
        if (request->comm == comm && request->is_persistent && request->kind->is_collective)
            comm_revoke(((struct planned *)request)->core);
}

static inline int barrier(struct mpi_rank *self, MPI_Comm comm, const struct form *form)
{
    struct plan plan;
    TRY(plan_begin(self, &plan, comm, COLL_BARRIER));
    return plan_carry_out(self, &plan, form);
}

MPI_HOT_FUNCTION(Barrier, (MPI_Comm, comm))
{
    return barrier(self, comm, &(struct form){.mode = BLOCKING});
}

MPI_FUNCTION(Ibarrier, (MPI_Comm, comm), (MPI_Request *, request))
{
    return barrier(self, comm, &(struct form){NONBLOCKING, .request = request});
}

MPI_FUNCTION(Barrier_init, (MPI_Comm, comm), (MPI_Info, info), (MPI_Request *, request))
{
    return barrier(self, comm, &(struct form){PERSISTENT, .request = request, .info = info});
}
