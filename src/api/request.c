#include "api/request.h"

#include "check/leftovers.h"
#include "job/job.h"
#include "request/schedule.h"

/* A completed request stays in memory, and waits for so many others before it is used again. So a
 * stale copy of its handle is usually recognised, and never points at freed memory. */
enum { SPENT_REQUESTS_KEPT = 8 };

static convene_request *allocate(struct rank *rank)
{
    if (rank->spent_count <= SPENT_REQUESTS_KEPT)
        return malloc(sizeof(convene_request));
    struct list *oldest = rank->spent_requests.next;
    list_remove(oldest);
    rank->spent_count--;
    return container_of(oldest, convene_request, link);
}

static int check_live(const char *function, const convene_request *request)
{
    if (likely(!request || request->operation))
        return CONVENE_OK;
    return fail_argument(
        "%s: the request has been completed already, through a copy of this handle", function);
}

int request_create(struct convene_comm *comm, convene_request **handle)
{
    convene_request *request = *handle = allocate(comm->rank);
    if (!request)
        return fail(CONVENE_ERR_NO_MEMORY, "no memory for a request");
    request->arrival = NULL;
    list_append(&comm->rank->requests, &request->link);
    comm_retain(comm);
    return CONVENE_OK;
}

void request_free(struct convene_comm *comm, convene_request **handle)
{
    list_remove(&(*handle)->link);
    (*handle)->operation = NULL;
    list_append(&comm->rank->spent_requests, &(*handle)->link);
    comm->rank->spent_count++;
    *handle = NULL;
    comm_release(comm);
}

void status_set(convene_status *status, const struct arrival *arrival, bool cancelled)
{
    if (status && arrival)
        *status = (convene_status){arrival->source, arrival->tag, arrival->bytes, cancelled};
    else if (status)
        *status = (convene_status){CONVENE_ANY_SOURCE, CONVENE_ANY_TAG, 0, cancelled};
}

int native_polled_in_vain(const struct convene_comm *comm)
{
    TRY(rank_polled_in_vain(comm->rank));
    const struct rank *failed = atomic_load(&comm->rank->job->failed_body);
    if (unlikely(failed) && comm->lane != LANE_CORRECTED_BCAST) /* which only looks in passing */
        return fail(CONVENE_ERR_RANK_LEFT, "nothing has come, and rank %d's body has failed",
                    failed->id);
    return CONVENE_OK;
}

static struct rank *rank_of(const convene_request *request)
{
    return request->operation->comm->rank;
}

/* Ends the call that has seen the request done. An error carries the name of the call that started
 * it, which is the one to mend. One that is only held up stays. */
static int complete_and_exit(convene_request **handle, convene_status *status)
{
    convene_request *request = *handle;
    struct operation *operation = request->operation;
    struct rank *rank = rank_of(request);
    if (unlikely(!operation->done))
        return api_exit(rank, fail_as_held_up(operation));
    status_set(status, request->arrival, operation->cancelled);
    int error = named(operation->origin.name, operation_result(operation));
    request_free(operation->comm, handle);
    rank_exit(rank);
    int late_error = native_release_if_idle(rank);
    return late_error ? late_error : error;
}

static int wait_in(struct call call, convene_request **request, convene_status *status)
{
    if (!*request) {
        status_set(status, NULL, false);
        return CONVENE_OK;
    }
    TRY(check_live(call.name, *request));
    rank_enter(rank_of(*request), call);
    if (!(*request)->operation->done)
        operation_wait_as_request((*request)->operation);
    return complete_and_exit(request, status);
}

int convene_wait(convene_request **request, convene_status *status)
{
    TRY(named(__func__, check_pointer(request, "the request's address")));
    return wait_in(THIS_CALL, request, status);
}

int convene_test(convene_request **request, bool *done, convene_status *status)
{
    TRY(named(__func__, check_pointer(request, "the request's address")));
    TRY(named(__func__, check_pointer(done, "`done`")));
    *done = true;
    if (!*request)
        return wait_in(THIS_CALL, request, status);
    TRY(check_live(__func__, *request));

    struct operation *operation = (*request)->operation;
    struct rank *rank = rank_of(*request);
    rank_enter(rank, THIS_CALL);
    rank_progress(rank);
    /* A receive from any source is never given up on here: the rank may yet send to itself. */
    if (!schedule_delays(rank) &&
        (operation_test(operation) ||
         (operation->peer >= 0 && operation_give_up_if_stranded(operation))))
        return complete_and_exit(request, status);
    int error = operation_is_held_up(operation) ? fail_as_held_up(operation)
                                                : native_polled_in_vain(operation->comm);
    if (unlikely(error == CONVENE_ERR_DEADLOCK)) {
        operation_abandon(operation, error);
        if (operation_test(operation))
            return complete_and_exit(request, status);
    }
    *done = false;
    return api_exit(rank, error);
}

int convene_waitall(size_t count, convene_request **requests, convene_status *statuses)
{
    if (count)
        TRY(named(__func__, check_pointer(requests, "the array of requests")));
    int first_error = CONVENE_OK;
    char *first_message = NULL;
    for (size_t i = 0; i < count; i++) {
        int error = wait_in(THIS_CALL, &requests[i], statuses ? &statuses[i] : NULL);
        if (error && !first_error) {
            first_error = error;
            first_message = error_take();
        }
    }
    return first_error ? error_restore(first_error, first_message) : CONVENE_OK;
}

static struct operation *operation_at(void *requests, size_t index)
{
    const convene_request *request = ((convene_request **)requests)[index];
    return request ? request->operation : NULL;
}

int convene_waitany(size_t count, convene_request **requests, size_t *index, convene_status *status)
{
    TRY(named(__func__, check_pointer(index, "`index`")));
    if (count)
        TRY(named(__func__, check_pointer(requests, "the array of requests")));
    struct rank *rank = NULL;
    for (size_t i = 0; i < count; i++) {
        TRY(check_live(__func__, requests[i]));
        if (requests[i] && rank && rank_of(requests[i]) != rank)
            return fail_argument("%s: the requests come from teams that were created apart",
                                 __func__);
        if (requests[i])
            rank = rank_of(requests[i]);
    }
    *index = count;
    if (!rank) {
        status_set(status, NULL, false);
        return CONVENE_OK;
    }
    rank_enter(rank, THIS_CALL);
    *index = operation_wait_any(rank, count, operation_at, requests);
    return complete_and_exit(&requests[*index], status);
}

int convene_cancel(convene_request *request)
{
    TRY(named(__func__, check_pointer(request, "the request")));
    TRY(check_live(__func__, request));
    if (!request->operation->kind->cancel)
        return fail_argument("%s: a collective cannot be cancelled", __func__);
    rank_enter(rank_of(request), THIS_CALL);
    operation_cancel(request->operation);
    return api_exit(rank_of(request), CONVENE_OK);
}

static struct operation *operation_in(struct list *link)
{
    return container_of(link, convene_request, link)->operation;
}

void native_leave(struct rank *rank)
{
    /* All are withdrawn before any wait can match one and write to a buffer that is gone. */
    list_for_each (link, &rank->requests) {
        if (rank->job->options.strict && !atomic_load(&rank->is_dead))
            leftover_request(operation_in(link));
        operation_disown(operation_in(link));
        operation_cancel(operation_in(link));
    }
    rank_leave(rank);
    list_for_each (link, &rank->requests)
        operation_wait(operation_in(link));
    rank_retire(rank);
}

void native_die(struct rank *rank)
{
    rank_die(rank);
    list_for_each (link, &rank->requests)
        operation_test(operation_in(link)); /* so that it fails, and is not just cancelled */
    native_leave(rank);
}

void native_free_requests(struct rank *rank)
{
    list_for_each (link, &rank->requests) {
        convene_request *request = container_of(link, convene_request, link);
        free(request->operation->message);
        request_free(request->operation->comm, &request);
    }
}
