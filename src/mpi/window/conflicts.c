#include "mpi/window/conflicts.h"

#include "check/strict.h"
#include "mpi/window/remote.h"
#include "os/source.h"

/* A new claim is compared with so many of the latest, which keeps the time linear. */
enum { MOST_CLAIMS_COMPARED = 1024 };

/* The target's list owns it, and the target's guard protects that list. */
struct claim {
    struct list at_target, at_origin;
    struct window *target;
    int origin;
    struct call call;
    enum access_kind kind;
    bool is_active;   /* the target ends it, rather than the origin: it is not under a lock */
    bool is_complete; /* at the origin, which has let go of it */
    struct footprint footprint;
    struct loan *loan; /* may be NULL */
};

static void claim_free(struct claim *claim)
{
    list_remove(&claim->at_target);
    footprint_free(&claim->footprint);
    free(claim);
}

static bool conflict(enum access_kind a, enum access_kind b)
{
    bool both_read = (a == ACCESS_READS || a == ACCESS_READS_ATOMICALLY) &&
                     (b == ACCESS_READS || b == ACCESS_READS_ATOMICALLY);
    return !both_read && (a < ACCESS_READS_ATOMICALLY || b < ACCESS_READS_ATOMICALLY);
}

/* With the target's guard held. */
static int check_claim(const struct claim *claim)
{
    const struct list *claims = &claim->target->claims;
    int compared = 0;
    for (const struct list *link = claims->previous;
         link != claims && compared++ < MOST_CLAIMS_COMPARED; link = link->previous) {
        const struct claim *other = container_of(link, struct claim, at_target);
        if (conflict(claim->kind, other->kind) &&
            footprints_overlap(&claim->footprint, &other->footprint))
            return fail(MPI_ERR_RMA_CONFLICT,
                        "this call and rank %d's %s%s reach the same bytes of rank %d's window in "
                        "one epoch, so the outcome is undefined\n  likely fix: put a fence, flush "
                        "or unlock between them, or use MPI_Accumulate and its kin for both",
                        other->origin, other->call.name, source_of(other->call.site),
                        claim->target->rank);
    }
    return MPI_SUCCESS;
}

static int lend(struct claim *claim, struct rank *rank, const struct view *read,
                const struct view *written)
{
    struct usage usage = {0};
    if (read)
        footprint_add(&usage.read, *read, view_bytes(*read));
    if (written)
        footprint_add(&usage.written, *written, view_bytes(*written));
    return from_core(loan_begin(strict_ledger(rank), rank->call, usage, &claim->loan));
}

static int stake(struct claim *claim)
{
    if (footprint_strays(&claim->footprint, &(size_t){0}))
        return fail(MPI_ERR_RMA_RANGE,
                    "AddressSanitizer finds that this part of rank %d's window has been freed",
                    claim->target->rank);
    guard_take(&claim->target->guard);
    int error = check_claim(claim);
    if (!error)
        list_append(&claim->target->claims, &claim->at_target);
    guard_release(&claim->target->guard);
    return error;
}

int conflicts_begin(const struct remote *remote, size_t bytes, enum access_kind kind,
                    const struct view *read, const struct view *written)
{
    struct window *window = remote->window;
    struct rank *rank = window->comm->rank;
    struct claim *claim = malloc(sizeof *claim);
    if (!claim)
        return fail_no_memory();
    *claim = (struct claim){.target = window_target(window, remote->rank)->window,
                            .origin = window->rank,
                            .call = rank->call,
                            .kind = kind,
                            .is_active = window->locks_held == 0};
    list_init(&claim->at_target);
    footprint_add(&claim->footprint, remote->data, bytes);
    footprint_finish(&claim->footprint);
    int error = lend(claim, rank, read, written);
    if (!error && !(error = stake(claim))) {
        list_append(&window->pending, &claim->at_origin);
        return MPI_SUCCESS;
    }
    if (claim->loan)
        loan_forgive(claim->loan);
    claim_free(claim);
    return error;
}

static void let_go(struct claim *claim, bool withdraws)
{
    struct window *target = claim->target;
    list_remove(&claim->at_origin);
    guard_take(&target->guard);
    claim->is_complete = true;
    if (withdraws)
        claim_free(claim);
    guard_release(&target->guard);
}

void conflicts_forget_latest(struct window *window)
{
    if (list_is_empty(&window->pending))
        return;
    struct claim *claim = container_of(window->pending.previous, struct claim, at_origin);
    if (!claim->loan || claim->loan->is_sealed) /* then it is an earlier call's */
        return;
    loan_forgive(claim->loan);
    let_go(claim, true);
}

int conflicts_complete(struct window *window)
{
    int error = CONVENE_OK;
    list_for_each (link, &window->pending) {
        struct claim *claim = container_of(link, struct claim, at_origin);
        int misuse = claim->loan ? loan_end(claim->loan, window->comm->rank->call) : CONVENE_OK;
        error = misuse ? misuse : error;
        let_go(claim, !claim->is_active);
    }
    return from_core(error);
}

void conflicts_close_exposure(struct window *window)
{
    guard_take(&window->guard);
    list_for_each (link, &window->claims) {
        struct claim *claim = container_of(link, struct claim, at_target);
        if (claim->is_complete)
            claim_free(claim);
    }
    guard_release(&window->guard);
}

int conflicts_fence(struct window *window, int assert)
{
    if (assert & MPI_MODE_NOPRECEDE && conflicts_check_none_pending(window))
        return fail(MPI_ERR_RMA_SYNC, "MPI_MODE_NOPRECEDE is asserted, but %s",
                    convene_error_message());
    int misuse = conflicts_complete(window);
    TRY(window_barrier(window));
    conflicts_close_exposure(window);
    TRY(window_barrier(window));
    return misuse;
}

int conflicts_check_none_pending(const struct window *window)
{
    if (list_is_empty(&window->pending))
        return MPI_SUCCESS;
    struct call call = container_of(window->pending.next, struct claim, at_origin)->call;
    return fail(MPI_ERR_RMA_SYNC, "%s%s still needs an MPI_Win_fence to complete it", call.name,
                source_of(call.site));
}

int conflicts_check_memory(const struct target *own)
{
    struct footprint footprint = {0};
    size_t bytes = (size_t)own->size, valid;
    footprint_add(&footprint, view_of_bytes(own->base, bytes), own->base ? bytes : 0);
    bool strays = footprint_strays(&footprint, &valid);
    footprint_free(&footprint);
    if (!strays)
        return MPI_SUCCESS;
    return fail(MPI_ERR_BASE,
                "the window has %zu bytes, but AddressSanitizer finds that only the first %zu are "
                "valid\n  likely fix: keep the memory alive until MPI_Win_free has returned",
                bytes, valid);
}

void conflicts_free(struct window *window)
{
    list_for_each (link, &window->claims)
        claim_free(container_of(link, struct claim, at_target));
}
