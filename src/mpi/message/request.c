/* Starting, cancelling and freeing requests, and what becomes of those that a program abandons. */
#include "mpi/request.h"

#include "check/leftovers.h"
#include "check/loan.h"
#include "mpi/binding.h"
#include "mpi/status.h"
#include "os/source.h"

/* Nobody will ask for its outcome. */
static void discard(struct mpi_rank *self, void *object)
{
    struct mpi_request *request = object;
    if (request->operation)
        free(request->operation->message);
    mpi_request_recycle(self, request);
}

const struct handle_kind mpi_request_kind = {"request", "MPI_REQUEST_NULL", MPI_REQUEST_NULL,
                                             MPI_ERR_REQUEST, .discard = discard};

void mpi_requests_free_spares(struct mpi_rank *self)
{
    while (self->spare_requests) {
        struct mpi_request *spare = self->spare_requests;
        self->spare_requests = spare->next_spare;
        free(spare);
    }
}

int mpi_request_plain_outcome(struct mpi_rank *self, struct mpi_request *request,
                              MPI_Status *status)
{
    (void)self;
    status_fill(status, MPI_ANY_SOURCE, MPI_ANY_TAG, 0);
    status_set_cancelled(status, request->operation->cancelled);
    return from_core(operation_result(request->operation));
}

int mpi_request_completed(struct mpi_rank *self, MPI_Request *request)
{
    static const struct request_kind kind = {.outcome = mpi_request_plain_outcome};
    struct completed {
        struct mpi_request request;
        struct operation operation;
    };
    struct mpi_request *made;
    TRY(mpi_request_create(self, &kind, &self->comm_self, request, &made));
    made->operation = &((struct completed *)made)->operation;
    operation_skip(made->operation, self->comm_self.core);
    return MPI_SUCCESS;
}

/* Orphans. A message needs nothing more of a rank than its usual progress, so they need no task. */

bool mpi_orphan_reap(struct mpi_rank *self, struct mpi_request *request)
{
    if (!operation_test(request->operation) && !operation_give_up_if_stranded(request->operation))
        return false;
    if (request->operation->error && request->kind->is_send && self->core->job->options.strict)
        leftover_send(request->operation);
    list_remove(&request->link);
    discard(self, request);
    return true;
}

/* Looking at two old ones for each new one keeps their number near that of those still pending. */
void mpi_request_orphan(struct mpi_rank *self, struct mpi_request *request)
{
    operation_disown(request->operation);
    list_append(&self->orphans, &request->link);
    mpi_orphan_reap(self, request);
    for (int i = 0; i < 2 && !list_is_empty(&self->orphans); i++) {
        struct list *oldest = self->orphans.next;
        list_remove(oldest);
        list_append(&self->orphans, oldest);
        mpi_orphan_reap(self, container_of(oldest, struct mpi_request, link));
    }
}

struct orphans_of {
    struct mpi_rank *self;
    const struct mpi_comm *comm;
};

static bool messages_are_reaped(void *subject)
{
    const struct orphans_of *orphans = subject;
    list_for_each (link, &orphans->self->orphans) {
        struct mpi_request *request = container_of(link, struct mpi_request, link);
        if (request->comm == orphans->comm && request->operation->kind->type != OPERATION_OTHER &&
            !mpi_orphan_reap(orphans->self, request))
            return false;
    }
    return true;
}

void mpi_orphans_await(struct mpi_rank *self, const struct mpi_comm *comm)
{
    struct orphans_of orphans = {self, comm};
    rank_wait(self->core, (struct wait){messages_are_reaped, &orphans, AWAIT_ANYBODY});
}

/* Leaving */

/* Whether it is an active send or receive. Collectives are left to rank_leave(). */
static bool is_message(const struct mpi_request *request, bool with_sends)
{
    const struct request_kind *kind = request->kind;
    return request->operation && !kind->is_collective && !kind->is_generalized &&
           (with_sends || !kind->is_send);
}

static void for_each_message(struct mpi_rank *self, bool with_sends,
                             void (*visit)(struct operation *operation))
{
    const struct mpi_request *request;
    for (uint32_t cursor = 0; (request = handle_next(&self->handles, &mpi_request_kind, &cursor));)
        if (is_message(request, with_sends))
            visit(request->operation);
    list_for_each (link, &self->orphans) {
        request = container_of(link, struct mpi_request, link);
        if (is_message(request, with_sends))
            visit(request->operation);
    }
}

/* It waits for nothing: a send that a probe has claimed ends only when its receiver gets to it,
 * which may first need to hear that this rank has gone. */
void mpi_requests_withdraw(struct mpi_rank *self, bool delivers_sends)
{
    for_each_message(self, true, operation_disown);
    while (rank_progress(self->core)) /* receives take what has come for them */
        ;
    for_each_message(self, !delivers_sends, operation_cancel);
}

void mpi_requests_drain(struct mpi_rank *self)
{
    for_each_message(self, true, operation_wait);
    list_for_each (link, &self->orphans)
        mpi_orphan_reap(self, container_of(link, struct mpi_request, link));
}

/* The bindings */

static int find(struct mpi_rank *self, const MPI_Request *request, struct mpi_request **found)
{
    TRY(need(request));
    TRY(mpi_request_find(self, *request, found));
    mpi_blame(&(*found)->comm->object);
    return MPI_SUCCESS;
}

MPI_FUNCTION(Start, (MPI_Request *, request))
{
    struct mpi_request *found;
    TRY(find(self, request, &found));
    if (!found->is_persistent)
        return fail(MPI_ERR_REQUEST, "the request is not a persistent one");
    if (found->operation)
        return fail(MPI_ERR_REQUEST, "the request is still active; complete it first");
    return found->kind->start(self, found);
}

MPI_FUNCTION(Startall, (int, count), (MPI_Request *, requests))
{
    TRY(not_negative(MPI_ERR_COUNT, count));
    TRY(need_array(requests, count));
    for (int i = 0; i < count; i++)
        TRY(Start_body(self, &requests[i]));
    return MPI_SUCCESS;
}

MPI_FUNCTION(Cancel, (MPI_Request *, request))
{
    struct mpi_request *found;
    TRY(find(self, request, &found));
    if (found->kind->is_generalized)
        return generalized_cancel(self, found);
    if (found->kind->is_collective)
        return fail(MPI_ERR_REQUEST, "a collective cannot be cancelled");
    if (!found->operation)
        return fail(MPI_ERR_REQUEST, "the request has not been started");
    operation_cancel(found->operation);
    rank_wake(self->core); /* another of its threads may be waiting for it */
    return MPI_SUCCESS;
}

/* One with room for data, that is. */
static bool is_pending_receive(const struct operation *operation)
{
    return operation && operation->loan && operation->loan->usage.written.count > 0 &&
           operation->kind->type == OPERATION_RECEIVE && !operation->cancelled;
}

MPI_FUNCTION(Request_free, (MPI_Request *, request))
{
    struct mpi_request *found;
    TRY(find(self, request, &found));
    /* Whether it happens to be done by now is luck, which must not hide the mistake. */
    if (found->kind->is_collective && found->operation && !found->is_known_done)
        return fail(MPI_ERR_REQUEST, "a collective must be completed before it is freed");
    if (self->core->job->options.strict && is_pending_receive(found->operation))
        return fail(MPI_ERR_REQUEST,
                    "the receive from %s%s is still active, so nothing will tell when its data has "
                    "come\n  likely fix: wait for it, or cancel it",
                    found->operation->origin.name, source_of(found->operation->origin.site));
    MPI_Request handle = *request;
    *request = MPI_REQUEST_NULL;
    mpi_blame(NULL);
    if (found->kind->is_generalized)
        return generalized_free(self, found);
    handle_destroy(&self->handles, handle);
    if (found->operation)
        mpi_request_orphan(self, found);
    else
        mpi_request_recycle(self, found);
    return MPI_SUCCESS;
}

MPI_CONVERSIONS(Request, MPI_Request);
