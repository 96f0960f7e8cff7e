/* What a program may ask about a window or hang on it. */
#include "mpi/binding.h"
#include "mpi/group.h"
#include "mpi/window/window.h"

MPI_FUNCTION(Win_get_group, (MPI_Win, win), (MPI_Group *, group))
{
    struct window *window;
    TRY(window_find(self, win, &window));
    TRY(need(group));
    return mpi_group_publish(self, window->comm->team, window->comm->peers, group);
}

/* The memory of every kind of window can be shared, but a dynamic one has no base to give. */
MPI_COUNTED_FUNCTION(Win_shared_query, (MPI_Win, win), (int, rank), (MPI_Aint *, size),
                     (DISPLACEMENT_RESULT, disp_unit), (void *, baseptr))
{
    struct window *window;
    TRY(window_find(self, win, &window));
    TRY(window_check_rank(window, rank));
    if (!size || !disp_unit.place || !baseptr)
        return fail(MPI_ERR_ARG, "size, disp_unit or baseptr is NULL");
    if (window_target(window, 0)->flavor == MPI_WIN_FLAVOR_DYNAMIC)
        return fail(MPI_ERR_RMA_FLAVOR, "the window is from MPI_Win_create_dynamic");
    if (rank == MPI_PROC_NULL)
        for (rank = 0; rank + 1 < window->ranks && window_target(window, rank)->size == 0;)
            rank++;
    const struct target *target = window_target(window, rank);
    *size = target->size;
    result_set(disp_unit, target->unit);
    memcpy(baseptr, &target->base, sizeof target->base);
    return MPI_SUCCESS;
}

MPI_CONVERSIONS(Win, MPI_Win);

/* Hints. Only those about memory change anything: the strongest guarantees cost nothing here. */

static const struct {
    const char *key, *preset;
    bool is_fixed; /* once the memory is allocated */
} known_hints[] = {
    {"no_locks", "false", false},
    {"accumulate_ordering", "rar,raw,war,waw", false},
    {"accumulate_ops", "same_op_no_op", false},
    {"mpi_accumulate_granularity", "0", false},
    {"same_size", "false", true},
    {"same_disp_unit", "false", true},
    {"alloc_shared_noncontig", "false", true},
    {"mpi_minimum_memory_alignment", NULL, true},
};

int window_take_hints(struct window *window, const struct mpi_info *hints)
{
    bool is_created = window->directory != NULL;
    for (size_t i = 0; i < array_length(known_hints); i++) {
        const char *value = mpi_info_value(hints, known_hints[i].key);
        if (value && !(is_created && known_hints[i].is_fixed))
            TRY(mpi_info_set(&window->hints, known_hints[i].key, value));
    }
    return MPI_SUCCESS;
}

MPI_FUNCTION(Win_set_info, (MPI_Win, win), (MPI_Info, info))
{
    struct window *window;
    const struct mpi_info *hints;
    TRY(window_find(self, win, &window));
    TRY(mpi_hints_find(self, info, &hints));
    return window_take_hints(window, hints);
}

MPI_FUNCTION(Win_get_info, (MPI_Win, win), (MPI_Info *, info_used))
{
    struct window *window;
    TRY(window_find(self, win, &window));
    TRY(need(info_used));
    for (size_t i = 0; i < array_length(known_hints); i++)
        if (known_hints[i].preset && !mpi_info_value(&window->hints, known_hints[i].key))
            TRY(mpi_info_set(&window->hints, known_hints[i].key, known_hints[i].preset));
    return mpi_info_publish(self, &window->hints, info_used);
}

/* Names */

MPI_FUNCTION(Win_set_name, (MPI_Win, win), (const char *, name))
{
    struct window *window;
    TRY(window_find(self, win, &window));
    return mpi_name_set(&window->object, name);
}

MPI_FUNCTION(Win_get_name, (MPI_Win, win), (char *, name), (int *, length))
{
    struct window *window;
    if (win == MPI_WIN_NULL)
        return mpi_name_get(&(struct mpi_object){0}, window_kind.null_name, name, length);
    TRY(window_find(self, win, &window));
    return mpi_name_get(&window->object, "", name, length);
}

/* Attributes */

MPI_FUNCTION(Win_create_keyval, (MPI_Win_copy_attr_function *, copy_fn),
             (MPI_Win_delete_attr_function *, delete_fn), (int *, keyval), (void *, extra_state))
{
    return mpi_keyval_create(self, &window_kind, (attribute_copier *)copy_fn,
                             (attribute_deleter *)delete_fn, keyval, extra_state);
}

MPI_FUNCTION(Win_free_keyval, (int *, keyval))
{
    return mpi_keyval_free(self, &window_kind, keyval);
}

MPI_FUNCTION(Win_set_attr, (MPI_Win, win), (int, keyval), (void *, value))
{
    struct window *window;
    TRY(window_find(self, win, &window));
    return mpi_attribute_set(self, &window->object, keyval, value);
}

static const void *predefined_attribute(struct window *window, int keyval)
{
    static const int model = MPI_WIN_UNIFIED;
    const struct target *own = window_target(window, window->rank);
    switch (keyval) {
    case MPI_WIN_BASE:
        return own->base;
    case MPI_WIN_SIZE:
        return &own->size;
    case MPI_WIN_DISP_UNIT:
        result_set(AS_RESULT(&window->unit_attribute), own->unit);
        return &window->unit_attribute;
    case MPI_WIN_CREATE_FLAVOR:
        return &own->flavor;
    default:
        return &model;
    }
}

MPI_FUNCTION(Win_get_attr, (MPI_Win, win), (int, keyval), (void *, value), (int *, found))
{
    struct window *window;
    TRY(window_find(self, win, &window));
    if (keyval < MPI_WIN_BASE || keyval > MPI_WIN_MODEL)
        return mpi_attribute_get(self, &window->object, keyval, value, found);
    TRY(need(value));
    TRY(need(found));
    const void *attribute = predefined_attribute(window, keyval);
    memcpy(value, &attribute, sizeof attribute);
    *found = true;
    return MPI_SUCCESS;
}

MPI_FUNCTION(Win_delete_attr, (MPI_Win, win), (int, keyval))
{
    struct window *window;
    TRY(window_find(self, win, &window));
    return mpi_attribute_delete(self, &window->object, keyval);
}

/* Error handlers */

MPI_FUNCTION(Win_create_errhandler, (MPI_Win_errhandler_function *, function),
             (MPI_Errhandler *, errhandler))
{
    return mpi_errhandler_create(self, &window_kind, (error_function *)function, errhandler);
}

MPI_FUNCTION(Win_set_errhandler, (MPI_Win, win), (MPI_Errhandler, errhandler))
{
    struct window *window;
    TRY(window_find(self, win, &window));
    return mpi_errhandler_set(self, &window->object, errhandler);
}

MPI_FUNCTION(Win_get_errhandler, (MPI_Win, win), (MPI_Errhandler *, errhandler))
{
    struct window *window;
    TRY(window_find(self, win, &window));
    return mpi_errhandler_get(self, &window->object, errhandler);
}

MPI_FUNCTION(Win_call_errhandler, (MPI_Win, win), (int, errorcode))
{
    struct window *window;
    TRY(window_find(self, win, &window));
    return mpi_errhandler_call(self, &window->object, errorcode);
}
