/* Waiting for, testing and peeking at one request, or any, all or some of several. */
#include "mpi/binding.h"
#include "mpi/error_codes.h"
#include "mpi/request.h"
#include "mpi/status.h"
#include "request/schedule.h"

enum manner {
    WAIT,
    TEST,
    PEEK /* a test that leaves the request as it is */
};

struct request_set {
    struct mpi_rank *self;
    int count;
    MPI_Request *handles;
    enum manner manner;
};

static void empty_status(MPI_Status *status)
{
    status_fill(status, MPI_ANY_SOURCE, MPI_ANY_TAG, 0);
    if (status != MPI_STATUS_IGNORE)
        status->MPI_ERROR = MPI_SUCCESS;
}

/* An operation explains its error only once, so after a peek it is given the explanation back. */
static COLD int outcome_amid_peeks(struct mpi_rank *self, struct mpi_request *request,
                                   enum manner manner, MPI_Status *status)
{
    struct operation *operation = request->operation;
    char *told = request->is_known_done ? operation->message : NULL;
    if (told)
        operation->message = NULL;
    int error = request->kind->outcome(self, request, status);
    if (told)
        error_restore(error, told);
    if (error && manner == PEEK && !request->kind->is_generalized)
        operation->message = strdup(convene_error_message());
    return error;
}

/* Gives the outcome of a request that is done and, unless peeking, completes it. */
static ALWAYS_INLINE int conclude(struct mpi_rank *self, struct mpi_request *request,
                                  MPI_Request *handle, enum manner manner, MPI_Status *status)
{
    int error = unlikely(manner == PEEK || request->is_known_done)
                    ? outcome_amid_peeks(self, request, manner, status)
                    : request->kind->outcome(self, request, status);
    if (unlikely(error) && request->comm != &self->comm_self)
        mpi_blame_departing(&request->comm->object);
    request->is_known_done = manner == PEEK;
    if (manner == PEEK)
        return error;
    if (request->is_persistent) {
        request->operation = NULL;
        return error;
    }
    MPI_Request completed = *handle;
    *handle = MPI_REQUEST_NULL;
    if (unlikely(request->kind->is_generalized)) {
        int freeing = generalized_free(self, request);
        return freeing ? freeing : error;
    }
    handle_destroy(&self->handles, completed);
    mpi_request_recycle(self, request);
    return error;
}

/* The request stays as it is. */
static COLD int report_held_up(const struct mpi_request *request, int *done)
{
    *done = false;
    mpi_blame(&request->comm->object);
    return from_core(fail_as_held_up(request->operation));
}

/* Whether a wait for it would end. */
static bool is_reportable(struct operation *operation)
{
    return operation_test(operation) || operation_is_held_up(operation);
}

/* One request. `*done` is set even if it failed. One that `was_reportable` gets no second look,
 * since any message that has come meanwhile makes it seem no longer held up. */
static ALWAYS_INLINE int complete_one(struct mpi_rank *self, MPI_Request *request,
                                      enum manner manner, bool was_reportable, int *done,
                                      MPI_Status *status)
{
    struct mpi_request *found = NULL;
    TRY(need(request));
    if (*request != MPI_REQUEST_NULL)
        TRY(mpi_request_find(self, *request, &found));
    *done = true;
    if (!found || !found->operation) {
        empty_status(status);
        return MPI_SUCCESS;
    }
    bool must_look = !found->operation->done && !was_reportable;
    if (must_look && manner == WAIT) {
        operation_wait_as_request(found->operation);
    } else if (must_look) {
        rank_progress(self->core);
        if (!(*done = is_reportable(found->operation))) {
            rank_polled_in_vain(self->core);
            return MPI_SUCCESS;
        }
    }
    if (unlikely(!found->operation->done))
        return report_held_up(found, done);
    return conclude(self, found, request, manner, status);
}

/* Whether a seeded job makes as if an operation, if there is one, were not done yet. */
static bool is_delayed(struct rank *core, const struct operation *operation)
{
    return operation && schedule_delays(core);
}

static int test_one(struct mpi_rank *self, MPI_Request *request, enum manner manner, int *answer,
                    MPI_Status *status)
{
    TRY(need(answer));
    TRY(need(request));
    const struct mpi_request *found = handle_object(&self->handles, &mpi_request_kind, *request);
    if (!found || !is_delayed(self->core, found->operation))
        return complete_one(self, request, manner, false, answer, status);
    *answer = false;
    rank_polled_in_vain(self->core);
    return MPI_SUCCESS;
}

MPI_HOT_FUNCTION(Wait, (MPI_Request *, request), (MPI_Status *, status))
{
    return complete_one(self, request, WAIT, false, &(int){0}, status);
}

MPI_HOT_FUNCTION(Test, (MPI_Request *, request), (int *, answer), (MPI_Status *, status))
{
    return test_one(self, request, TEST, answer, status);
}

MPI_FUNCTION(Request_get_status, (MPI_Request, request), (int *, answer), (MPI_Status *, status))
{
    return test_one(self, &request, PEEK, answer, status);
}

/* Sets of requests */

/* NULL for one that is null or inactive. */
static struct operation *operation_at(void *subject, size_t index)
{
    const struct request_set *set = subject;
    const struct mpi_request *request =
        handle_object(&set->self->handles, &mpi_request_kind, set->handles[index]);
    return request ? request->operation : NULL;
}

static int check_set(const struct request_set *set, bool *has_active)
{
    int count = set->count;
    const MPI_Request *requests = set->handles;
    TRY(not_negative(MPI_ERR_COUNT, count));
    TRY(need_array(requests, count));
    *has_active = false;
    for (int i = 0; i < count; i++) {
        struct mpi_request *request;
        if (requests[i] == MPI_REQUEST_NULL)
            continue;
        if (mpi_request_find(set->self, requests[i], &request))
            return fail(MPI_ERR_REQUEST, "at index %d, %s", i, convene_error_message());
        *has_active |= request->operation != NULL;
    }
    return MPI_SUCCESS;
}

/* The index of a request that is done, or MPI_UNDEFINED. At least one is active. */
static int find_done(struct request_set *set)
{
    struct rank *core = set->self->core;
    if (set->manner == WAIT)
        return (int)operation_wait_any(core, (size_t)set->count, operation_at, set);
    rank_progress(core);
    for (int i = 0; i < set->count; i++) {
        struct operation *operation = operation_at(set, (size_t)i);
        if (operation && is_reportable(operation) && !is_delayed(core, operation))
            return i;
    }
    rank_polled_in_vain(core);
    return MPI_UNDEFINED;
}

static int complete_any(struct request_set set, int *index, int *answer, MPI_Status *status)
{
    bool has_active;
    TRY(check_set(&set, &has_active));
    TRY(need(answer));
    TRY(give(index, has_active ? find_done(&set) : MPI_UNDEFINED));
    *answer = !has_active;
    if (!has_active)
        empty_status(status);
    if (*index == MPI_UNDEFINED)
        return MPI_SUCCESS;
    return complete_one(set.self, &set.handles[*index], set.manner, true, answer, status);
}

/* The statuses of several requests. Their MPI_ERROR is set only if one of them fails. */
struct report {
    MPI_Status *statuses;
    int count;
    bool sets_errors, has_fault;
    int first_error;
    char *message;
};

static MPI_Status *next_status(const struct report *report)
{
    return report->statuses == MPI_STATUSES_IGNORE ? MPI_STATUS_IGNORE
                                                   : &report->statuses[report->count];
}

static void begin_to_set_errors(struct report *report)
{
    for (int i = 0; !report->sets_errors && report->statuses && i < report->count; i++)
        report->statuses[i].MPI_ERROR = MPI_SUCCESS;
    report->sets_errors = true;
}

static COLD void report_error(struct mpi_rank *self, struct report *report, int index, int error)
{
    if (error)
        error_codes_remember(self, self->core->call.name, error);
    begin_to_set_errors(report);
    report->has_fault |= error == MPIX_ERR_PROC_FAILED || error == MPIX_ERR_PROC_FAILED_PENDING ||
                         error == MPIX_ERR_REVOKED;
    if (error && !report->first_error) {
        const char *name = mpi_error_name(error);
        report->first_error = fail(error, "request %d failed with %s: %s", index,
                                   name ? name : "the program's own code", convene_error_message());
        report->message = error_take();
    }
    if (report->statuses)
        next_status(report)->MPI_ERROR = error;
}

static ALWAYS_INLINE void report_on(const struct request_set *set, int index, struct report *report)
{
    int error = complete_one(set->self, &set->handles[index], set->manner, true, &(int){0},
                             next_status(report));
    if (unlikely(error || report->sets_errors))
        report_error(set->self, report, index, error);
    report->count++;
}

static int report_result(const struct report *report)
{
    return likely(!report->first_error) ? MPI_SUCCESS
                                        : error_restore(MPI_ERR_IN_STATUS, report->message);
}

static bool all_are_done(struct request_set *set)
{
    struct rank *core = set->self->core;
    struct operation *last = NULL;
    bool are_done = true;
    rank_progress(core);
    for (int i = 0; i < set->count && are_done; i++) {
        struct operation *operation = operation_at(set, (size_t)i);
        if (operation)
            are_done = is_reportable(last = operation);
    }
    if (!last || (are_done && !is_delayed(core, last)))
        return true;
    rank_polled_in_vain(core);
    return false;
}

/* False if a fault has ended the waiting: one that has been reported, or that of `*troubled`. */
static ALWAYS_INLINE bool wait_for_next(struct request_set *set, const struct report *report,
                                        struct operation **troubled)
{
    struct operation *operation = operation_at(set, (size_t)report->count);
    if (!operation || operation->done)
        return true;
    if (unlikely(report->has_fault))
        return false;
    *troubled = operation_wait_among(
        operation, &(struct operations){operation_at, set, .count = (size_t)set->count});
    return !*troubled;
}

/* Those that are not done stay pending. At least one has failed, or is about to be found so. */
static COLD int report_without_waiting(struct request_set *set, struct report *report,
                                       const struct operation *troubled)
{
    begin_to_set_errors(report);
    while (report->count < set->count) {
        struct operation *operation = operation_at(set, (size_t)report->count);
        if (!operation || is_reportable(operation) || operation == troubled) {
            report_on(set, report->count, report);
            continue;
        }
        if (report->statuses)
            next_status(report)->MPI_ERROR = MPI_ERR_PENDING;
        report->count++;
    }
    return report_result(report);
}

static ALWAYS_INLINE int complete_all(struct request_set set, int *answer, MPI_Status *statuses)
{
    TRY(check_set(&set, &(bool){0}));
    TRY(give(answer, set.manner == WAIT || all_are_done(&set)));
    struct report report = {.statuses = statuses};
    for (int i = 0; *answer && i < set.count; i++) {
        struct operation *troubled = NULL;
        if (set.manner == WAIT && unlikely(!wait_for_next(&set, &report, &troubled)))
            return report_without_waiting(&set, &report, troubled);
        report_on(&set, i, &report);
        /* The job is about to end, and the other requests may never complete. */
        if (unlikely(report.first_error) &&
            is_fatal(mpi_handler_of(set.self, mpi_thread.blamed).function))
            break;
    }
    return report_result(&report);
}

static int complete_some(struct request_set set, int *outcount, int *indices, MPI_Status *statuses)
{
    bool has_active;
    TRY(check_set(&set, &has_active));
    TRY(give(outcount, MPI_UNDEFINED));
    if (!has_active)
        return MPI_SUCCESS;
    TRY(need(indices));
    struct report report = {.statuses = statuses};
    int first = find_done(&set);
    for (int i = first; i != MPI_UNDEFINED && i < set.count; i++) {
        struct operation *operation = operation_at(&set, (size_t)i);
        if (i == first || (operation && is_reportable(operation))) {
            indices[report.count] = i;
            report_on(&set, i, &report);
        }
    }
    *outcount = report.count;
    return report_result(&report);
}

#define SET(manner) ((struct request_set){self, count, (MPI_Request *)requests, manner})

MPI_FUNCTION(Waitany, (int, count), (MPI_Request *, requests), (int *, index),
             (MPI_Status *, status))
{
    return complete_any(SET(WAIT), index, &(int){0}, status);
}

MPI_FUNCTION(Testany, (int, count), (MPI_Request *, requests), (int *, index), (int *, answer),
             (MPI_Status *, status))
{
    return complete_any(SET(TEST), index, answer, status);
}

MPI_FUNCTION(Request_get_status_any, (int, count), (const MPI_Request *, requests), (int *, index),
             (int *, answer), (MPI_Status *, status))
{
    return complete_any(SET(PEEK), index, answer, status);
}

MPI_HOT_FUNCTION(Waitall, (int, count), (MPI_Request *, requests), (MPI_Status *, statuses))
{
    int answer;
    return complete_all(SET(WAIT), &answer, statuses);
}

MPI_FUNCTION(Testall, (int, count), (MPI_Request *, requests), (int *, answer),
             (MPI_Status *, statuses))
{
    return complete_all(SET(TEST), answer, statuses);
}

MPI_FUNCTION(Request_get_status_all, (int, count), (const MPI_Request *, requests), (int *, answer),
             (MPI_Status *, statuses))
{
    return complete_all(SET(PEEK), answer, statuses);
}

MPI_FUNCTION(Waitsome, (int, count), (MPI_Request *, requests), (int *, outcount), (int *, indices),
             (MPI_Status *, statuses))
{
    return complete_some(SET(WAIT), outcount, indices, statuses);
}

MPI_FUNCTION(Testsome, (int, count), (MPI_Request *, requests), (int *, outcount), (int *, indices),
             (MPI_Status *, statuses))
{
    return complete_some(SET(TEST), outcount, indices, statuses);
}

MPI_FUNCTION(Request_get_status_some, (int, count), (const MPI_Request *, requests),
             (int *, outcount), (int *, indices), (MPI_Status *, statuses))
{
    return complete_some(SET(PEEK), outcount, indices, statuses);
}
