/* Windows. Ranks share an address space, so an origin reads and writes its target's memory itself,
 * and every operation is complete when its call returns. What is left to synchronisation is to
 * order those loads and stores, and to know which ranks may be accessed. */
#ifndef CONVENE_MPI_WINDOW_WINDOW_H
#define CONVENE_MPI_WINDOW_WINDOW_H

#include "mpi/rank.h"
#include "mpi/window/lock.h"
#include "request/wait.h"

/* By what right an origin may access one target. */
enum access {
    ACCESS_NONE,
    ACCESS_AWAITING_LOCK,
    ACCESS_STARTED, /* the target may not have posted yet */
    ACCESS_POSTED,  /* from here on, its memory is ready */
    ACCESS_LOCKED,
    ACCESS_UNCHECKED /* locked with MPI_MODE_NOCHECK, which takes no lock */
};

/* The group given to MPI_Win_start or MPI_Win_post, as ranks of the window. */
struct epoch {
    bool is_open;
    int count, capacity;
    int *ranks;
};

/* What every rank may know of one. Only `is_withdrawn` ever changes. */
struct target {
    char *base;
    MPI_Aint size, unit;
    int flavor;
    _Atomic bool is_withdrawn; /* its rank has died, or is freeing the window after a death */
    struct window *window;
};

/* The last rank to let go frees every rank's window, so one that ends without MPI_Win_free takes
 * nothing away from the others. */
struct directory {
    _Atomic int references;
    struct target targets[];
};

/* What a strict job keeps; see rules.c. The program's own synchronisation orders the rest. */
struct rules {
    char *memory;            /* what the window began with, at its creation or the last fence */
    size_t remembered_bytes; /* 0 once an origin has written, which it says under `guard` */
    uint64_t horizon;        /* the rank's, as it left that call; see check/order.h */
    uint64_t fences;
    int assert;             /* of the last fence */
    bool has_locked_access; /* since then */
    bool is_counted;        /* among its rank's windows */
    _Atomic bool forbids_puts, is_exposed, was_locked_exclusively;
};

/* One rank's side of a window. */
struct window {
    /* Written by origins. */
    _Alignas(CACHE_LINE) struct window_lock lock;
    _Alignas(CACHE_LINE) struct guard guard; /* of atomic operations, and of `regions` */
    void *regions;                           /* attached memory; see regions.c */
    _Alignas(CACHE_LINE) flag completions;   /* counts origins' calls of MPI_Win_complete */
    _Atomic bool *posted; /* by target: set by its MPI_Win_post, cleared by our MPI_Win_complete */

    /* The rank's own. */
    _Alignas(CACHE_LINE) struct convene_comm *comm;
    struct directory *directory;
    int rank, ranks;
    uint8_t *access; /* an enum access for each target */
    bool is_fenced;  /* the last fence opened an epoch */
    bool has_locked_all;
    bool is_strict;
    bool is_watched;     /* the job has instruments, as a strict one does */
    struct list pending; /* its own claims on others */
    int locks_held;
    unsigned polls;
    flag ordering;
    struct epoch started, exposed;
    uint64_t completions_due;
    size_t empty_regions;
    void *allocation; /* its memory or, on rank 0 of a shared window, everybody's */
    int unit_attribute;
    struct mpi_object object;
    struct mpi_info hints;
    struct rules rules;
};

extern const struct handle_kind window_kind;

/* Also makes it the one whose handler hears of this call's errors. */
static ALWAYS_INLINE int window_find(struct mpi_rank *self, MPI_Win handle, struct window **window)
{
    *window = handle_object(&self->handles, &window_kind, handle);
    if (unlikely(!*window))
        return handle_error(&self->handles, &window_kind, handle);
    mpi_blame(&(*window)->object);
    return MPI_SUCCESS;
}

static inline struct target *window_target(const struct window *window, int rank)
{
    return &window->directory->targets[rank];
}

static inline struct rank *window_rank(const struct window *window, int rank)
{
    return window->comm->team->members[rank].rank;
}

/* MPI_PROC_NULL passes too. */
static inline int window_check_rank(const struct window *window, int rank)
{
    if (likely((unsigned)rank < (unsigned)window->ranks) || rank == MPI_PROC_NULL)
        return MPI_SUCCESS;
    return fail(MPI_ERR_RANK, "the target is rank %d, but the window has ranks 0 to %d", rank,
                window->ranks - 1);
}

/* For calls that programs repeat until another rank has done something. Whether this is such a loop
 * cannot be told, so only some of the calls stand aside for other ranks. */
static inline void window_poll(struct window *window)
{
    enum { POLLS_PER_PAUSE = 32 };
    if (unlikely(++window->polls % POLLS_PER_PAUSE == 0)) {
        rank_progress(window->comm->rank);
        rank_stand_aside(window->comm->rank);
    }
}

/* Call after raising a flag that the target may be waiting for. */
static inline void window_wake(const struct window *window, int rank)
{
    rank_wake(window_rank(window, rank));
}

/* Whether a rank has ended with the window still there. Partner: comm_depart(). */
static inline bool window_has_lost(const struct window *window, int rank)
{
    return atomic_load(&window->comm->team->members[rank].gone);
}

static inline bool window_has_lost_any(const struct window *window)
{
    return atomic_load(&window->comm->team->gone_count) > 0;
}

/* Relaxed: an access that misses it still finds the memory there. See rank_linger(). */
static inline bool target_is_withdrawn(const struct target *target)
{
    return unlikely(atomic_load_explicit(&target->is_withdrawn, memory_order_relaxed));
}

COLD int fail_as_withdrawn(const struct window *window, int target);

/* For a rank that has died. */
void mpi_windows_withdraw(struct mpi_rank *self);

/* For a rank that leaves: fails those that wait for a lock that it holds. */
void mpi_windows_abandon_locks(struct mpi_rank *self);

int window_barrier(struct window *window);

/* Waits until a target of MPI_Win_start has posted. */
int window_await_post(struct window *window, int target);

/* Keeps those of the program's hints that MPI defines for windows. */
int window_take_hints(struct window *window, const struct mpi_info *hints);

/* Whether both bytes are attached to this side of a dynamic window. One datatype may span several
 * regions, so those between need not be. */
bool window_has_attached(struct window *window, uintptr_t first, uintptr_t last);

#endif
