/* Creating and freeing windows. */
#include <search.h>
#include <strings.h>

#include "coll/ballot.h"
#include "coll/collective.h"
#include "mpi/binding.h"
#include "mpi/comm.h"
#include "mpi/window/epoch.h"

static void free_window(struct window *window)
{
    free(window->rules.memory);
    tdestroy(window->regions, free);
    mpi_info_clear(&window->hints);
    free(window->allocation);
    free(window->started.ranks);
    free(window->exposed.ranks);
    free(window->access);
    free(window->posted);
    free(window);
}

/* Lets go of a window, however far its creation came. */
static void release(struct mpi_rank *self, void *object)
{
    struct window *window = object;
    struct directory *directory = window->directory;
    int ranks = window->ranks;
    mpi_object_destroy(self, &window->object);
    if (window_is_strict(window))
        rules_freed(window);
    if (window->comm)
        comm_release(window->comm);
    if (!directory) {
        free_window(window);
        return;
    }
    /* Partner: itself. Every rank's accesses precede the freeing. */
    if (atomic_fetch_sub(&directory->references, 1) == 1) {
        for (int rank = 0; rank < ranks; rank++)
            free_window(directory->targets[rank].window);
        free(directory);
    }
}

const struct handle_kind window_kind = {.noun = "window",
                                        .null_name = "MPI_WIN_NULL",
                                        .null = MPI_WIN_NULL,
                                        .error = MPI_ERR_WIN,
                                        .discard = release};

static void withdraw(struct mpi_rank *self, struct window *window)
{
    if (window->object.handle)
        handle_destroy(&self->handles, window->object.handle);
    release(self, window);
}

/* A cache line, or more if the hint is a larger power of two. */
static size_t alignment_of(const struct window *window)
{
    const char *hint = mpi_info_value(&window->hints, "mpi_minimum_memory_alignment");
    size_t alignment = hint ? strtoul(hint, NULL, 10) : 0;
    return alignment & (alignment - 1) ? CACHE_LINE : max_size(alignment, CACHE_LINE);
}

/* Zeroed, as the fresh pages of other MPIs are, and with no cache line shared. */
static int allocate_memory(struct window *window, size_t bytes, char **base)
{
    size_t alignment = alignment_of(window);
    ptrdiff_t padded;
    if (__builtin_add_overflow(bytes, alignment + CACHE_LINE, &padded) ||
        !(window->allocation = calloc(1, (size_t)padded)))
        return fail(MPI_ERR_NO_MEM, "there is no memory for a window of %zu bytes", bytes);
    *base = (char *)round_up((uintptr_t)window->allocation, alignment);
    return MPI_SUCCESS;
}

/* Does all that one rank can do alone. Even after a failure `own->window` may be set. */
static int prepare(struct mpi_rank *self, const struct mpi_comm *comm, const struct mpi_info *hints,
                   struct target *own)
{
    struct window *window = own->window = allocate_lines(sizeof *window);
    if (!window)
        return fail_no_memory();
    *window = (struct window){.posted = calloc((size_t)comm->size, sizeof *window->posted),
                              .rank = comm->rank,
                              .ranks = comm->size,
                              .access = calloc((size_t)comm->size, sizeof *window->access)};
    window_lock_init(&window->lock);
    window->is_strict = self->core->job->options.strict;
    window->is_watched = self->core->instrumented;
    list_init(&window->pending);
    mpi_object_init(&window->object, &window_kind,
                    handle_create(&self->handles, &window_kind, window));
    if (!window->posted || !window->access || !window->object.handle)
        return fail_no_memory();
    TRY(window_take_hints(window, hints));
    if (own->flavor == MPI_WIN_FLAVOR_ALLOCATE)
        return allocate_memory(window, (size_t)own->size, &own->base);
    return MPI_SUCCESS;
}

/* Gives every rank of a shared window its place in one block. */
static int share_memory(struct window *window, struct target *targets)
{
    const char *hint = mpi_info_value(&window->hints, "alloc_shared_noncontig");
    bool are_apart = hint && strcasecmp(hint, "true") == 0;
    size_t alignment = are_apart ? alignment_of(window) : 1, total = 0;
    char *next;
    for (int rank = 0; rank < window->ranks; rank++)
        if (__builtin_add_overflow(total, round_up((size_t)targets[rank].size, alignment), &total))
            total = SIZE_MAX;
    TRY(allocate_memory(window, total, &next));
    for (struct target *target = targets; target < targets + window->ranks; target++) {
        target->base = are_apart && target->size == 0 ? NULL : next;
        next += round_up((size_t)target->size, alignment);
    }
    return MPI_SUCCESS;
}

/* Rank 0's work while the others wait. It returns an engine's code, for them all to fail with. */
static int complete_directory(struct window *window, struct directory *directory)
{
    struct target *targets = directory->targets;
    atomic_init(&directory->references, window->ranks);
    if (targets[0].flavor == MPI_WIN_FLAVOR_SHARED && share_memory(window, targets))
        return CONVENE_ERR_NO_MEMORY;
    return CONVENE_OK;
}

static int run(struct convene_comm *comm, struct collective *collective)
{
    return from_core(collective_run(comm, collective));
}

/* Collective: fills rank 0's directory and gives it to all. The others come with NULL. */
static int share_directory(struct target own, struct directory *directory)
{
    struct window *window = own.window;
    struct collective gather = {
        .call = {.kind = COLL_GATHER, .send.view = view_of_bytes(&own, sizeof own)}};
    if (directory)
        gather.call.recv.view = view_of_bytes(directory->targets, sizeof own);
    TRY(run(window->comm, &gather));

    /* Unlike a broadcast, which a rank may leave early, or a chosen algorithm, this succeeds on all
     * ranks or on none. */
    struct directory *shared = NULL;
    struct collective spread = {
        .call = {.kind = COLL_ALLREDUCE,
                 .send.view = view_of_bytes(&directory, sizeof(void *)),
                 .recv.view = view_of_bytes(&shared, sizeof(void *)),
                 .reducer = builtin_reducer(CONVENE_BYTE, OPERATOR_BOR),
                 .refusal = directory ? complete_directory(window, directory) : CONVENE_OK}};
    TRY(from_core(collective_run_on_engine(window->comm, &spread)));
    window->directory = shared;
    return MPI_SUCCESS;
}

/* Collective. A window gets a team of its own, so its fences meet none of the program's calls. */
static int join(struct mpi_rank *self, struct mpi_comm *comm, const struct mpi_info *hints,
                struct target *own)
{
    struct directory *directory = NULL;
    int error = prepare(self, comm, hints, own);
    if (!error && comm->rank == 0 &&
        !(directory = malloc(sizeof *directory + (size_t)comm->size * sizeof *own)))
        error = fail_no_memory();

    struct collective split = {
        .call = {.kind = COLL_SPLIT, .refusal = error ? CONVENE_ERR_NO_MEMORY : CONVENE_OK}};
    int outcome = run(comm->core, &split);
    if (!error && !(error = outcome)) {
        own->window->comm = split.call.part;
        error = share_directory(*own, directory);
    }
    if (error)
        free(directory);
    return error;
}

/* `baseptr` is for the flavours that allocate. */
static int create(struct mpi_rank *self, struct target own, MPI_Info info, MPI_Comm comm_handle,
                  void *baseptr, MPI_Win *win)
{
    struct mpi_comm *comm;
    const struct mpi_info *hints;
    TRY(mpi_intracomm_find(self, comm_handle, &comm));
    TRY(mpi_hints_find(self, info, &hints));
    TRY(need(win));
    if (own.size < 0)
        return fail(MPI_ERR_SIZE, "size is negative (%lld)", (long long)own.size);
    if (own.unit < 1)
        return fail(MPI_ERR_DISP, "disp_unit is %lld, but must be positive", (long long)own.unit);
    if (own.flavor == MPI_WIN_FLAVOR_CREATE && !own.base && own.size > 0)
        return fail(MPI_ERR_BASE, "base is NULL, but size is %lld", (long long)own.size);
    if (own.flavor == MPI_WIN_FLAVOR_ALLOCATE || own.flavor == MPI_WIN_FLAVOR_SHARED)
        TRY(need(baseptr));
    if (self->core->job->options.strict)
        TRY(rules_create(self->core, &own));

    *win = MPI_WIN_NULL;
    int error = join(self, comm, hints, &own);
    if (!error && window_is_strict(own.window))
        error = rules_created(own.window);
    if (error) {
        if (own.window)
            withdraw(self, own.window);
        return error;
    }
    if (baseptr)
        memcpy(baseptr, &window_target(own.window, comm->rank)->base, sizeof(void *));
    *win = own.window->object.handle;
    return MPI_SUCCESS;
}

MPI_COUNTED_FUNCTION(Win_create, (void *, base), (MPI_Aint, size), (DISPLACEMENT, disp_unit),
                     (MPI_Info, info), (MPI_Comm, comm), (MPI_Win *, win))
{
    struct target own = {base, size, disp_unit, .flavor = MPI_WIN_FLAVOR_CREATE};
    return create(self, own, info, comm, NULL, win);
}

MPI_COUNTED_FUNCTION(Win_allocate, (MPI_Aint, size), (DISPLACEMENT, disp_unit), (MPI_Info, info),
                     (MPI_Comm, comm), (void *, baseptr), (MPI_Win *, win))
{
    struct target own = {NULL, size, disp_unit, .flavor = MPI_WIN_FLAVOR_ALLOCATE};
    return create(self, own, info, comm, baseptr, win);
}

MPI_COUNTED_FUNCTION(Win_allocate_shared, (MPI_Aint, size), (DISPLACEMENT, disp_unit),
                     (MPI_Info, info), (MPI_Comm, comm), (void *, baseptr), (MPI_Win *, win))
{
    struct target own = {NULL, size, disp_unit, .flavor = MPI_WIN_FLAVOR_SHARED};
    return create(self, own, info, comm, baseptr, win);
}

MPI_FUNCTION(Win_create_dynamic, (MPI_Info, info), (MPI_Comm, comm), (MPI_Win *, win))
{
    struct target own = {MPI_BOTTOM, 0, 1, .flavor = MPI_WIN_FLAVOR_DYNAMIC};
    return create(self, own, info, comm, NULL, win);
}

static void withdraw_memory(const struct window *window)
{
    atomic_store(&window_target(window, window->rank)->is_withdrawn, true);
}

void mpi_windows_withdraw(struct mpi_rank *self)
{
    const struct window *window;
    for (uint32_t cursor = 0; (window = handle_next(&self->handles, &window_kind, &cursor));)
        if (window->directory)
            withdraw_memory(window);
}

static bool has_dead(void *team)
{
    return team_has_dead(team);
}

int fail_as_withdrawn(const struct window *window, int target)
{
    /* A death is entered a moment after the memory is withdrawn, and wakes this rank. */
    rank_wait(window->comm->rank, (struct wait){has_dead, window->comm->team, AWAIT_ANYBODY});
    bool is_dead = member_is_dead(window->comm->team, target);
    return from_core(fail_for_death(window->comm, is_dead ? target : -1));
}

/* A death fails the barrier, but the survivors must still be able to free the window. */
static int await_last_accesses(struct window *window)
{
    int error = window_barrier(window);
    if (error != MPIX_ERR_PROC_FAILED)
        return error;
    withdraw_memory(window);
    struct vote vote;
    error = vote_run(window->comm, &vote, BALLOT_MEET, 0);
    return error == CONVENE_ERR_RANK_FAILED ? MPI_SUCCESS : from_core(error);
}

MPI_FUNCTION(Win_free, (MPI_Win *, win))
{
    struct window *window;
    TRY(need(win));
    TRY(window_find(self, *win, &window));
    TRY(window_check_no_epoch(window));
    if (window_is_strict(window))
        TRY(rules_free(window));
    /* The barrier comes first, since a deleter may free the memory that others are accessing. */
    TRY(await_last_accesses(window));
    TRY(mpi_attributes_delete(self, &window->object));
    withdraw(self, window);
    *win = MPI_WIN_NULL;
    return MPI_SUCCESS;
}
