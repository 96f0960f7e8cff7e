/* The target's side of a one-sided operation, and the checks that lead to it. */
#ifndef CONVENE_MPI_WINDOW_REMOTE_H
#define CONVENE_MPI_WINDOW_REMOTE_H

#include "mpi/binding.h"
#include "mpi/buffer.h"
#include "mpi/request.h"
#include "mpi/window/conflicts.h"

/* The parameters that name it. */
#define TARGET_PARAMETERS                                               \
    (int, target_rank), (MPI_Aint, target_disp), (COUNT, target_count), \
        (MPI_Datatype, target_datatype)
#define TARGET_ARGUMENTS target_rank, target_disp, target_count, target_datatype

/* MPI_name, its twin that returns a request, and the _c form of each. */
#define MPI_ONE_SIDED(name, with_request, ...)                                \
    __attribute__((always_inline)) BODY(name, __VA_ARGS__);                   \
    MPI_COUNTED_FUNCTION(with_request, __VA_ARGS__, (MPI_Request *, request)) \
    {                                                                         \
        TRY(need(request));                                                   \
        TRY(name##_body(self, EACH(NAME_ONLY, __VA_ARGS__)));                 \
        return remote_finish_request(self, win, request);                     \
    }                                                                         \
    MPI_COUNTED_FUNCTION(name, __VA_ARGS__)
#define NAME_ONLY(...) SIXTH(__VA_ARGS__, FIFTH, , , NAMED, )(__VA_ARGS__)
#define FIFTH(a, b, c, d, fifth) fifth

struct remote {
    struct window *window; /* the origin's */
    int rank;
    MPI_Aint displacement;
    struct view data; /* its base is set by remote_reach() */
};

static ALWAYS_INLINE int remote_find(struct mpi_rank *self, MPI_Win win, int target_rank,
                                     MPI_Aint target_disp, MPI_Count target_count,
                                     MPI_Datatype target_datatype, struct remote *remote)
{
    TRY(window_find(self, win, &remote->window));
    TRY(window_check_rank(remote->window, target_rank));
    remote->rank = target_rank;
    remote->displacement = target_disp;
    /* Any address stands in for the target's, which is checked against its window instead. */
    return mpi_buffer_view(self, remote, target_count, target_datatype, &remote->data);
}

COLD int remote_check_epoch(const struct remote *remote);

/* remote_reach() for any layout and any kind of window. */
int remote_check_range(struct remote *remote, size_t bytes);

/* Makes sure that the first `bytes` of the target's data, which are not 0, may be accessed now. */
static ALWAYS_INLINE int remote_reach(struct remote *remote, size_t bytes)
{
    const struct window *window = remote->window;
    if (unlikely(!window->is_fenced && window->access[remote->rank] < ACCESS_POSTED))
        TRY(remote_check_epoch(remote));
    const struct target *target = window_target(window, remote->rank);
    if (target_is_withdrawn(target))
        return known_failure(fail_as_withdrawn(window, remote->rank));
    ptrdiff_t offset;
    if (unlikely(!remote->data.layout->dense || bytes > (size_t)target->size ||
                 __builtin_mul_overflow(remote->displacement, target->unit, &offset) ||
                 (size_t)offset > (size_t)target->size - bytes))
        return remote_check_range(remote, bytes);
    remote->data.base = target->base + offset;
    return MPI_SUCCESS;
}

/* Tells the instruments, and in a strict job is conflicts_begin(). */
COLD int remote_watch(const struct remote *remote, size_t bytes, enum access_kind kind,
                      const struct view *origin, const struct view *result);

COLD int fail_to_match(const struct layout *to, size_t room, const char *to_name,
                       const struct layout *from, size_t bytes, const char *from_name);

/* As in a message, the data must fit where it goes and keep its basic types. */
static ALWAYS_INLINE int check_match(struct view to, const char *to_name, struct view from,
                                     const char *from_name)
{
    size_t bytes = view_bytes(from), room = view_bytes(to);
    if (likely(bytes <= room) &&
        (likely(to.layout == from.layout) ||
         signatures_agree(view_signature(to, bytes), view_signature(from, bytes))))
        return MPI_SUCCESS;
    return known_failure(fail_to_match(to.layout, room, to_name, from.layout, bytes, from_name));
}

/* The operation is complete already. */
int remote_finish_request(struct mpi_rank *self, MPI_Win win, MPI_Request *request);

#endif
