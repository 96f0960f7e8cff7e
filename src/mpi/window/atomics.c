/* Accumulating and the other atomic operations. Each holds its target's guard while it works, so
 * they are atomic with one another at any size and alignment, and long ones use vector kernels. */
#include "mpi/op.h"
#include "mpi/window/remote.h"

enum { CHUNK_BYTES = 4096 };

/* What to do to the target. */
struct update {
    struct view origin;         /* empty for MPI_NO_OP */
    reduction_kernel *kernel;   /* NULL to replace */
    const struct layout *array; /* of the predefined type that the kernel works on */
};

static ALWAYS_INLINE int choose_kernel(struct update *update, struct view target, MPI_Op op)
{
    enum builtin_operator builtin = mpi_builtin_operator(op);
    const struct datatype *element = datatype_of_layout(target.layout)->element;
    const struct datatype *given = datatype_of_layout(update->origin.layout)->element;
    if (!element || !given)
        return fail(MPI_ERR_TYPE, "the %s's datatype is built from more than one predefined type",
                    element ? "origin" : "target");
    if (element->basic != given->basic)
        return fail(MPI_ERR_TYPE, "the origin is made of %s, but the target of %s", given->name,
                    element->name);
    if (!datatype_allows(element, builtin))
        return fail(MPI_ERR_OP, "MPI_%s does not apply to %s", operator_name(builtin),
                    element->name);
    update->kernel = builtin_reducer(element->basic, builtin).kernel;
    update->array = &element->layout;
    return MPI_SUCCESS;
}

/* Kernels take arrays, so data with gaps passes through chunks that stay in the first-level cache.
 * That also leaves a pair's padding alone. */
static void combine_in_chunks(const struct view *target, const struct view *origin,
                              reduction_kernel *kernel, const struct layout *array)
{
    _Alignas(CACHE_LINE) char left[CHUNK_BYTES], right[CHUNK_BYTES];
    size_t bytes = view_bytes(*origin), most = CHUNK_BYTES / (size_t)array->extent * array->size;
    bool is_array = origin->layout->dense && array->dense;
    for (size_t at = 0; at < bytes; at += most) {
        size_t part = min_size(most, bytes - at);
        if (!is_array)
            layout_copy(right, array, 0, origin->base, origin->layout, at, part);
        layout_copy(left, array, 0, target->base, target->layout, at, part);
        kernel(left, left, is_array ? origin->base + at : right, part / array->size);
        layout_copy(target->base, target->layout, at, left, array, 0, part);
    }
}

static ALWAYS_INLINE void apply(const struct view *target, const struct update *update)
{
    struct view origin = update->origin;
    const struct layout *array = update->array;
    if (!update->kernel)
        view_copy(*target, origin, 0, view_bytes(origin));
    else if (likely(target->layout->dense && origin.layout->dense && array->dense))
        update->kernel(target->base, target->base, origin.base,
                       origin.layout == array ? origin.count : view_bytes(origin) / array->size);
    else
        combine_in_chunks(target, &origin, update->kernel, array);
}

static struct guard *guard_of(const struct remote *remote)
{
    return &window_target(remote->window, remote->rank)->window->guard;
}

static ALWAYS_INLINE void fetch_and_apply(const struct remote *remote, const struct update *update,
                                          const struct view *result, size_t bytes)
{
    guard_take(guard_of(remote));
    if (result)
        view_copy(*result, remote->data, 0, bytes);
    apply(&remote->data, update);
    guard_release(guard_of(remote));
    if (result)
        window_poll(remote->window);
}

/* MPI wants the operand and the result apart, but programs pass one variable as both. */
static COLD int fetch_over_operand(const struct remote *remote, struct update update,
                                   struct view result, size_t bytes)
{
    struct snapshot operand;
    TRY(snapshot_take(update.origin, &operand));
    update.origin = operand.view;
    fetch_and_apply(remote, &update, &result, bytes);
    free(operand.view.base);
    return MPI_SUCCESS;
}

/* `result`, unless NULL, gets what the target held before. */
static ALWAYS_INLINE int accumulate(struct remote *remote, struct view origin, MPI_Op op,
                                    const struct view *result)
{
    bool combines = op != MPI_REPLACE && op != MPI_NO_OP;
    if (unlikely(combines && mpi_builtin_operator(op) == OPERATOR_NONE))
        return fail(MPI_ERR_OP, "a one-sided operation takes only a predefined operator");
    size_t bytes = view_bytes(result ? remote->data : origin);
    if (remote->rank == MPI_PROC_NULL || bytes + view_bytes(origin) == 0)
        return MPI_SUCCESS;

    struct update update = {.origin = origin};
    if (combines && view_bytes(origin) > 0 && view_bytes(remote->data) > 0)
        TRY(choose_kernel(&update, remote->data, op));
    TRY(check_match(remote->data, "target", origin, "origin"));
    if (result)
        TRY(check_match(*result, "result", remote->data, "target"));
    TRY(remote_reach(remote, bytes));
    if (unlikely(remote->window->is_watched))
        TRY(remote_watch(remote, bytes,
                         op == MPI_NO_OP ? ACCESS_READS_ATOMICALLY : ACCESS_UPDATES_ATOMICALLY,
                         &origin, result));

    if (result && unlikely(views_overlap(origin, 1, *result, 1)))
        return fetch_over_operand(remote, update, *result, bytes);
    fetch_and_apply(remote, &update, result, bytes);
    return MPI_SUCCESS;
}

/* MPI_NO_OP ignores the origin's arguments. */
static ALWAYS_INLINE int origin_view(struct mpi_rank *self, const void *buffer, MPI_Count count,
                                     MPI_Datatype datatype, MPI_Op op, struct view *origin)
{
    if (op != MPI_NO_OP)
        return mpi_buffer_view(self, buffer, count, datatype, origin);
    *origin = view_of_bytes(NULL, 0);
    return MPI_SUCCESS;
}

MPI_ONE_SIDED(Accumulate, Raccumulate, (const void *, origin_addr), (COUNT, origin_count),
              (MPI_Datatype, origin_datatype), TARGET_PARAMETERS, (MPI_Op, op), (MPI_Win, win))
{
    struct remote remote;
    struct view origin;
    TRY(remote_find(self, win, TARGET_ARGUMENTS, &remote));
    TRY(origin_view(self, origin_addr, origin_count, origin_datatype, op, &origin));
    return accumulate(&remote, origin, op, NULL);
}

MPI_ONE_SIDED(Get_accumulate, Rget_accumulate, (const void *, origin_addr), (COUNT, origin_count),
              (MPI_Datatype, origin_datatype), (void *, result_addr), (COUNT, result_count),
              (MPI_Datatype, result_datatype), TARGET_PARAMETERS, (MPI_Op, op), (MPI_Win, win))
{
    struct remote remote;
    struct view origin, result;
    TRY(remote_find(self, win, TARGET_ARGUMENTS, &remote));
    TRY(origin_view(self, origin_addr, origin_count, origin_datatype, op, &origin));
    TRY(mpi_buffer_view(self, result_addr, result_count, result_datatype, &result));
    return accumulate(&remote, origin, op, &result);
}

static ALWAYS_INLINE int element_find(struct mpi_rank *self, MPI_Win win, int target_rank,
                                      MPI_Aint target_disp, MPI_Datatype datatype,
                                      struct remote *remote)
{
    TRY(remote_find(self, win, target_rank, target_disp, 1, datatype, remote));
    if (unlikely(!datatype_is_permanent(datatype_of_layout(remote->data.layout))))
        return fail(MPI_ERR_TYPE, "this call takes only a predefined datatype");
    return MPI_SUCCESS;
}

MPI_FUNCTION(Fetch_and_op, (const void *, origin_addr), (void *, result_addr),
             (MPI_Datatype, datatype), (int, target_rank), (MPI_Aint, target_disp), (MPI_Op, op),
             (MPI_Win, win))
{
    struct remote remote;
    TRY(element_find(self, win, target_rank, target_disp, datatype, &remote));
    if (unlikely(!result_addr || (!origin_addr && op != MPI_NO_OP)) && target_rank != MPI_PROC_NULL)
        return fail(MPI_ERR_BUFFER, "%s is NULL", result_addr ? "origin_addr" : "result_addr");
    struct view origin = {(char *)origin_addr, remote.data.layout, op != MPI_NO_OP};
    return accumulate(&remote, origin, op, &(struct view){result_addr, remote.data.layout, 1});
}

MPI_FUNCTION(Compare_and_swap, (const void *, origin_addr), (const void *, compare_addr),
             (void *, result_addr), (MPI_Datatype, datatype), (int, target_rank),
             (MPI_Aint, target_disp), (MPI_Win, win))
{
    struct remote remote;
    TRY(element_find(self, win, target_rank, target_disp, datatype, &remote));
    const struct datatype *type = datatype_of_layout(remote.data.layout);
    if (!datatype_allows(type, OPERATOR_BAND) && !datatype_allows(type, OPERATOR_LAND))
        return fail(MPI_ERR_TYPE, "only integers, logicals and bytes can be compared, not %s",
                    type->element->name);
    if (target_rank == MPI_PROC_NULL)
        return MPI_SUCCESS;
    if (!origin_addr || !compare_addr || !result_addr)
        return fail(MPI_ERR_BUFFER, "origin_addr, compare_addr or result_addr is NULL");
    size_t size = type->layout.size;
    TRY(remote_reach(&remote, size));
    if (unlikely(remote.window->is_watched))
        TRY(remote_watch(&remote, size, ACCESS_UPDATES_ATOMICALLY, NULL,
                         &(struct view){result_addr, &type->layout, 1}));

    /* The result is stored last, because programs often pass one variable as two arguments. */
    char found[COPY_INLINE_BYTES];
    guard_take(guard_of(&remote));
    copy_bytes(found, remote.data.base, size);
    if (memcmp(remote.data.base, compare_addr, size) == 0)
        copy_bytes(remote.data.base, origin_addr, size);
    guard_release(guard_of(&remote));
    copy_bytes(result_addr, found, size);
    window_poll(remote.window);
    return MPI_SUCCESS;
}
