#include "mpi/window/remote.h"

int remote_check_epoch(const struct remote *remote)
{
    struct window *window = remote->window;
    if (window->access[remote->rank] == ACCESS_STARTED)
        return window_await_post(window, remote->rank);
    if (window->started.is_open)
        return fail(MPI_ERR_RMA_SYNC, "rank %d is not in the group given to MPI_Win_start",
                    remote->rank);
    if (window->locks_held > 0)
        return fail(MPI_ERR_RMA_SYNC, "this rank has not locked rank %d", remote->rank);
    return fail(MPI_ERR_RMA_SYNC, "no epoch is open: call MPI_Win_fence (without "
                                  "MPI_MODE_NOSUCCEED), MPI_Win_start or MPI_Win_lock first");
}

/* The lowest and highest byte that an access touches, as offsets from the target's base. */
struct reach {
    ptrdiff_t first, last;
};

/* Fails if they overflow. */
static bool measure_reach(const struct layout *layout, size_t bytes, ptrdiff_t offset,
                          struct reach *reach)
{
    size_t span = layout->dense ? bytes : layout->span;
    ptrdiff_t stretch = 0; /* from the first element to the last */
    return (layout->dense ||
            !__builtin_mul_overflow((bytes - 1) / layout->size, layout->extent, &stretch)) &&
           !__builtin_add_overflow(offset, layout->first, &offset) &&
           !__builtin_add_overflow(offset, stretch < 0 ? stretch : 0, &reach->first) &&
           !__builtin_add_overflow(offset, stretch > 0 ? stretch : 0, &reach->last) &&
           !__builtin_add_overflow(reach->last, span - 1, &reach->last);
}

int remote_check_range(struct remote *remote, size_t bytes)
{
    const struct target *target = window_target(remote->window, remote->rank);
    long long target_disp = remote->displacement;
    bool is_dynamic = target->flavor == MPI_WIN_FLAVOR_DYNAMIC;
    ptrdiff_t offset;
    struct reach reach;
    if (!is_dynamic)
        TRY(not_negative(MPI_ERR_DISP, target_disp));
    if (__builtin_mul_overflow(target_disp, target->unit, &offset) ||
        !measure_reach(remote->data.layout, bytes, offset, &reach))
        return fail(MPI_ERR_RMA_RANGE, "the data at target_disp %lld lies beyond any address",
                    target_disp);
    if (is_dynamic &&
        !window_has_attached(target->window, (uintptr_t)reach.first, (uintptr_t)reach.last))
        return fail(MPI_ERR_RMA_RANGE, "rank %d has not attached the memory from %p to %p",
                    remote->rank, (void *)reach.first, (void *)reach.last);
    if (!is_dynamic && (reach.first < 0 || reach.last >= target->size))
        return fail(MPI_ERR_RMA_RANGE,
                    "target_disp %lld, with a disp_unit of %lld, reaches bytes %td to %td of rank "
                    "%d's window, which has %lld",
                    target_disp, (long long)target->unit, reach.first, reach.last, remote->rank,
                    (long long)target->size);
    remote->data.base = address_at(target->base, offset);
    return MPI_SUCCESS;
}

int remote_watch(const struct remote *remote, size_t bytes, enum access_kind kind,
                 const struct view *origin, const struct view *result)
{
    const struct convene_comm *comm = remote->window->comm;
    instruments_call(comm->rank->job, window_accessed, comm, remote->rank, bytes);
    return window_is_strict(remote->window) ? conflicts_begin(remote, bytes, kind, origin, result)
                                            : MPI_SUCCESS;
}

int fail_to_match(const struct layout *to, size_t room, const char *to_name,
                  const struct layout *from, size_t bytes, const char *from_name)
{
    if (bytes > room)
        return fail(MPI_ERR_TRUNCATE, "the %s has %zu bytes of data, but the %s has room for %zu",
                    from_name, bytes, to_name, room);
    return fail(MPI_ERR_TYPE, "the %s (%s) and the %s (%s) differ in their basic types", from_name,
                datatype_name(datatype_of_layout(from)), to_name,
                datatype_name(datatype_of_layout(to)));
}

int remote_finish_request(struct mpi_rank *self, MPI_Win win, MPI_Request *request)
{
    struct window *window;
    TRY(window_find(self, win, &window));
    int error = window_is_strict(window) ? conflicts_make_request(self, window, request)
                                         : mpi_request_completed(self, request);
    window_poll(window);
    return error;
}
