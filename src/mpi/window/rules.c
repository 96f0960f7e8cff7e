#include "mpi/window/rules.h"

#include "check/strict.h"
#include "mpi/binding.h"
#include "mpi/window/conflicts.h"

/* Every fence copies this much of a window, at most. */
enum { MOST_BYTES_REMEMBERED = 1 << 18 };

/* How many of the first `bytes` AddressSanitizer takes for live memory. */
static size_t valid_bytes(char *base, size_t bytes)
{
    struct run run = {(uintptr_t)base, (uintptr_t)base + bytes};
    size_t valid;
    return footprint_strays(&(struct footprint){&run, .count = 1}, &valid) ? valid : bytes;
}

static int check_memory(struct rank *rank, const struct target *own)
{
    loans_reveal(&strict_of(rank)->ledger);
    size_t bytes = own->flavor == MPI_WIN_FLAVOR_CREATE ? (size_t)own->size : 0,
           valid = valid_bytes(own->base, bytes);
    if (valid == bytes)
        return MPI_SUCCESS;
    return fail(MPI_ERR_BASE,
                "the window has %zu bytes, but AddressSanitizer finds that only the first %zu are "
                "valid\n  likely fix: keep the memory alive until MPI_Win_free has returned",
                bytes, valid);
}

/* Stores */

/* Collective. Shared memory is left out, since its ranks may synchronise by loads and stores. */
static int remember_and_meet(struct window *window)
{
    const struct target *own = window_target(window, window->rank);
    struct rules *rules = &window->rules;
    size_t bytes = own->flavor == MPI_WIN_FLAVOR_SHARED ? 0 : (size_t)own->size;
    bytes = min_size(bytes, MOST_BYTES_REMEMBERED);
    if (bytes && !rules->memory)
        rules->memory = malloc(bytes);
    bytes = rules->memory ? valid_bytes(own->base, bytes) : 0;
    if (bytes)
        memcpy(rules->memory, own->base, bytes);
    rules->remembered_bytes = bytes;
    TRY(window_barrier(window));
    rules->horizon = order_horizon(window->comm->rank);
    return MPI_SUCCESS;
}

bool rules_find_store(const struct window *origin, struct window *target,
                      const struct footprint *footprint, bool will_write)
{
    bool has_heard = order_horizon(origin->comm->rank) != origin->rules.horizon, found = false;
    uintptr_t base = (uintptr_t)window_target(origin, target->rank)->base;
    guard_take(&target->guard);
    for (size_t i = 0; i < footprint->count && !has_heard && !found; i++) {
        struct run run = footprint->runs[i];
        found = run.end - base <= target->rules.remembered_bytes &&
                memcmp((char *)run.start, target->rules.memory + (run.start - base),
                       run.end - run.start) != 0;
    }
    if (will_write)
        target->rules.remembered_bytes = 0;
    guard_release(&target->guard);
    return found;
}

/* A window's life */

int rules_create(struct rank *rank, const struct target *own)
{
    return check_memory(rank, own);
}

int rules_created(struct window *window)
{
    window->rules.is_counted = true;
    strict_of(window->comm->rank)->claims.windows++;
    return remember_and_meet(window);
}

int rules_free(struct window *window)
{
    TRY(conflicts_check_none_pending(window));
    return check_memory(window->comm->rank, window_target(window, window->rank));
}

void rules_freed(struct window *window)
{
    if (window->rules.is_counted)
        strict_of(window->comm->rank)->claims.windows--;
}

/* Active targets */

static int close_exposure(struct window *window)
{
    return claims_close(window->comm->rank, window) ? MPI_ERR_RMA_CONFLICT : MPI_SUCCESS;
}

static int check_assertions_agree(const struct window *window)
{
    int differences = window->rules.assert ^ window_target(window, 0)->window->rules.assert;
    if (!(differences & (MPI_MODE_NOPRECEDE | MPI_MODE_NOSUCCEED)))
        return MPI_SUCCESS;
    return fail(MPI_ERR_ASSERT,
                "ranks 0 and %d of the window disagree on %s, which all must assert or none",
                window->rank,
                differences & MPI_MODE_NOPRECEDE ? "MPI_MODE_NOPRECEDE" : "MPI_MODE_NOSUCCEED");
}

/* Only the first fence surely opens an epoch. Any later one may be there just to close one. */
static int check_no_lock_inside(struct rules *rules, int assert)
{
    bool has_lock_inside = rules->fences == 1 && rules->has_locked_access &&
                           !(rules->assert &MPI_MODE_NOSUCCEED) && !(assert &MPI_MODE_NOPRECEDE);
    rules->fences++;
    rules->has_locked_access = false;
    if (!has_lock_inside)
        return MPI_SUCCESS;
    return fail(MPI_ERR_RMA_SYNC, "an epoch of MPI_Win_lock lies inside the one that this fence "
                                  "closes\n  likely fix: use the fences or the lock, not both");
}

/* A rank that has erred still meets the others, twice. Between the meetings nothing is accessed. */
int rules_fence(struct window *window, int assert)
{
    if (assert & MPI_MODE_NOPRECEDE && conflicts_check_none_pending(window))
        return fail(MPI_ERR_RMA_SYNC, "MPI_MODE_NOPRECEDE is asserted, but %s",
                    convene_error_message());
    int error = check_no_lock_inside(&window->rules, assert);
    int misuse = conflicts_complete(window, EVERY_TARGET, AT_BOTH_ENDS);
    error = misuse ? misuse : error;
    window->rules.assert = assert;
    TRY(window_barrier(window));
    misuse = close_exposure(window);
    error = misuse ? misuse : error;
    error = error ? error : check_assertions_agree(window);
    window->rules.forbids_puts = assert &MPI_MODE_NOPUT;
    TRY(remember_and_meet(window));
    return error;
}

void rules_post(struct window *window, int assert)
{
    window->rules.forbids_puts = assert &MPI_MODE_NOPUT;
    window->rules.is_exposed = true;
}

int rules_wait(struct window *window)
{
    window->rules.is_exposed = false;
    order_hear(window->comm->rank);
    return close_exposure(window);
}

/* Passive targets */

int rules_lock(struct window *window, int target)
{
    if (window_target(window, target)->window->rules.is_exposed)
        return fail(MPI_ERR_RMA_SYNC,
                    "rank %d cannot be locked between its MPI_Win_post and its MPI_Win_wait",
                    target);
    return window->is_fenced ? conflicts_check_none_pending(window) : MPI_SUCCESS;
}

/* Shared locks order nothing among themselves. */
void rules_locked(struct window *window, int target, bool exclusive)
{
    struct rules *rules = &window_target(window, target)->window->rules;
    if (exclusive)
        rules->was_locked_exclusively = true;
    if (rules->was_locked_exclusively)
        order_hear(window->comm->rank);
}
