/* The memory that is attached to a dynamic window, as a tsearch() tree of regions. */
#include <search.h>

#include "mpi/binding.h"
#include "mpi/window/window.h"

struct region {
    uintptr_t first, last;
};

/* Regions that overlap are equal. */
static int compare_regions(const void *a, const void *b)
{
    const struct region *left = a, *right = b;
    return (left->first > right->last) - (left->last < right->first);
}

static struct region *region_at(struct window *window, uintptr_t address)
{
    struct region **node =
        tfind(&(struct region){address, address}, &window->regions, compare_regions);
    return node ? *node : NULL;
}

bool window_has_attached(struct window *window, uintptr_t first, uintptr_t last)
{
    guard_take(&window->guard);
    const struct region *region = region_at(window, first);
    bool is_attached = region && (last <= region->last || region_at(window, last));
    guard_release(&window->guard);
    return is_attached;
}

static int dynamic_window_find(struct mpi_rank *self, MPI_Win win, struct window **window)
{
    TRY(window_find(self, win, window));
    if (window_target(*window, 0)->flavor != MPI_WIN_FLAVOR_DYNAMIC)
        return fail(MPI_ERR_RMA_FLAVOR, "the window is not from MPI_Win_create_dynamic");
    return MPI_SUCCESS;
}

static int attach(struct window *window, struct region wanted)
{
    struct region *region = malloc(sizeof *region);
    if (!region)
        return fail_no_memory();
    *region = wanted;
    struct region **node = tsearch(region, &window->regions, compare_regions);
    if (node && *node == region)
        return MPI_SUCCESS;
    free(region);
    if (!node)
        return fail_no_memory();
    return fail(MPI_ERR_RMA_ATTACH, "the memory overlaps the %zu bytes that are attached at %p",
                (size_t)((*node)->last - (*node)->first + 1), (void *)(*node)->first);
}

MPI_FUNCTION(Win_attach, (MPI_Win, win), (void *, base), (MPI_Aint, size))
{
    struct window *window;
    TRY(dynamic_window_find(self, win, &window));
    TRY(not_negative(MPI_ERR_SIZE, size));
    if (size == 0) {
        window->empty_regions++;
        return MPI_SUCCESS;
    }
    if (!base)
        return fail(MPI_ERR_BASE, "base is NULL, but size is %lld", (long long)size);
    guard_take(&window->guard);
    int error =
        attach(window, (struct region){(uintptr_t)base, (uintptr_t)base + (size_t)size - 1});
    guard_release(&window->guard);
    return error;
}

MPI_FUNCTION(Win_detach, (MPI_Win, win), (const void *, base))
{
    struct window *window;
    TRY(dynamic_window_find(self, win, &window));
    guard_take(&window->guard);
    struct region *region = region_at(window, (uintptr_t)base);
    bool is_attached = region && region->first == (uintptr_t)base;
    if (is_attached)
        tdelete(region, &window->regions, compare_regions);
    guard_release(&window->guard);

    if (is_attached)
        free(region);
    else if (window->empty_regions > 0)
        window->empty_regions--;
    else
        return fail(MPI_ERR_RMA_ATTACH, "no attached memory starts at %p", base);
    return MPI_SUCCESS;
}
