#include "mpi/window/conflicts.h"

#include "check/strict.h"
#include "mpi/window/remote.h"
#include "mpi/window/rules.h"
#include "os/source.h"

static struct claim *claim_in(const struct list *link)
{
    return container_of(link, struct claim, at_maker);
}

static bool writes(enum access_kind kind)
{
    return kind == ACCESS_WRITES || kind == ACCESS_UPDATES_ATOMICALLY;
}

static int lend(struct claim *claim, const struct view *read, const struct view *written)
{
    struct usage usage = {0};
    if (read)
        footprint_add(&usage.read, *read, view_bytes(*read));
    if (written)
        footprint_add(&usage.written, *written, view_bytes(*written));
    return from_core(strict_lend(claim->maker, usage, &claim->loan));
}

static int stake(struct claim *claim, const struct window *window, struct window *target)
{
    if (claim->exposure && writes(claim->kind) && target->rules.forbids_puts)
        return fail(MPI_ERR_RMA_SYNC, "rank %d has asserted MPI_MODE_NOPUT for this epoch",
                    target->rank);
    if (claim_stake(claim))
        return MPI_ERR_RMA_CONFLICT;
    if (footprint_strays(&claim->footprint, &(size_t){0}))
        return fail(MPI_ERR_RMA_RANGE,
                    "AddressSanitizer finds that this part of rank %d's window has been freed, or "
                    "is the buffer of a pending call",
                    target->rank);
    if (rules_find_store(window, target, &claim->footprint, writes(claim->kind)))
        return claim_fail_on_store(claim), MPI_ERR_RMA_CONFLICT;
    return MPI_SUCCESS;
}

static void forgive(struct claim *claim)
{
    if (claim->loan)
        loan_forgive(claim->loan);
    claim->loan = NULL;
}

int conflicts_begin(const struct remote *remote, size_t bytes, enum access_kind kind,
                    const struct view *read, const struct view *written)
{
    struct window *window = remote->window, *target = window_target(window, remote->rank)->window;
    struct rank *rank = window->comm->rank;
    struct claim *claim =
        claim_create(rank, window_rank(window, remote->rank), kind, remote->data, bytes);
    if (!claim)
        return fail_no_memory();
    const struct datatype *element = datatype_of_layout(remote->data.layout)->element;
    claim->unit = element ? element->basic : 0;
    claim->exposure = window->locks_held == 0 ? target : NULL;
    int error = lend(claim, read, written);
    if (error || (error = stake(claim, window, target))) {
        forgive(claim);
        claim_withdraw(claim);
        return error;
    }
    list_append(&window->pending, &claim->at_maker);
    window->rules.has_locked_access |= !claim->exposure;
    if (kind == ACCESS_READS || kind == ACCESS_WRITES)
        strict_of(rank)->unsealed = claim;
    if (writes(kind)) /* the target may be polling its own memory */
        order_hear(claim->owner);
    return MPI_SUCCESS;
}

/* An operation that has brought a result has been at its target, and may have brought news. */
static int complete(struct claim *claim, enum completion completion)
{
    struct rank *rank = claim->maker;
    bool has_result = !writes(claim->kind) || (claim->loan && claim->loan->usage.written.count);
    int error = claim->loan ? from_core(loan_end(claim->loan, rank->call)) : MPI_SUCCESS;
    claim->loan = NULL;
    if (claim->request)
        *claim->request = NULL;
    claim->request = NULL;
    if ((has_result || completion == AT_BOTH_ENDS) && claim_end(claim))
        error = MPI_ERR_RMA_CONFLICT;
    if (has_result)
        order_hear(rank);
    return error;
}

int conflicts_complete(struct window *window, int target, enum completion completion)
{
    int error = MPI_SUCCESS;
    list_for_each (link, &window->pending) {
        struct claim *claim = claim_in(link);
        if (target != EVERY_TARGET && claim->owner != window_rank(window, target))
            continue;
        int misuse = complete(claim, completion);
        error = misuse ? misuse : error;
    }
    return error;
}

int conflicts_check_none_pending(const struct window *window)
{
    if (list_is_empty(&window->pending))
        return MPI_SUCCESS;
    struct call call = claim_in(window->pending.next)->call;
    return fail(MPI_ERR_RMA_SYNC, "%s%s still needs an MPI_Win_fence to complete it", call.name,
                source_of(call.site));
}

/* Requests */

struct claim_request {
    struct mpi_request request;
    struct operation operation;
    struct claim *claim; /* NULL once it is complete at the origin */
};
FITS_REQUEST(struct claim_request);

static int outcome(struct mpi_rank *self, struct mpi_request *request, MPI_Status *status)
{
    struct claim *claim = ((struct claim_request *)request)->claim;
    TRY(mpi_request_plain_outcome(self, request, status));
    return claim ? complete(claim, AT_ORIGIN) : MPI_SUCCESS;
}

static void detach(struct mpi_request *request)
{
    struct claim *claim = ((struct claim_request *)request)->claim;
    if (claim)
        claim->request = NULL;
}

int conflicts_make_request(struct mpi_rank *self, struct window *window, MPI_Request *request)
{
    static const struct request_kind kind = {.outcome = outcome, .destroy = detach};
    struct mpi_request *made;
    TRY(mpi_request_create(self, &kind, &self->comm_self, request, &made));
    struct claim_request *own = (struct claim_request *)made;
    operation_skip(made->operation = &own->operation, self->comm_self.core);
    own->claim = list_is_empty(&window->pending) ? NULL : claim_in(window->pending.previous);
    /* An operation that moves nothing makes no claim, and then the latest is an earlier call's. */
    if (own->claim && (!own->claim->loan || own->claim->loan->is_sealed || own->claim->request))
        own->claim = NULL;
    if (own->claim)
        own->claim->request = &own->claim;
    return MPI_SUCCESS;
}
