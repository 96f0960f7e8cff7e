#include "mpi/buffer.h"

int check_odd_buffer(const char *role, const void *buffer, MPI_Count count,
                     const struct layout *layout)
{
    ptrdiff_t bytes;
    if (count < 0)
        return fail(MPI_ERR_COUNT, "the %scount is negative (%jd)", role, (intmax_t)count);
    if (__builtin_mul_overflow(count, layout->size, &bytes))
        return fail(MPI_ERR_COUNT, "the %scount (%jd) is of more bytes than any memory has", role,
                    (intmax_t)count);
    if (bytes > 0 && buffer == MPI_IN_PLACE)
        return fail(MPI_ERR_BUFFER, "the %sbuffer may not be MPI_IN_PLACE here", role);
    /* MPI_BOTTOM is NULL too, but its datatype holds addresses, and none lies in the first page. */
    enum { LOWEST_ADDRESS = 4096 };
    if (bytes > 0 && !buffer && (size_t)layout->first < LOWEST_ADDRESS)
        return fail(MPI_ERR_BUFFER, "the %sbuffer is NULL, but the count is %jd", role,
                    (intmax_t)count);
    return MPI_SUCCESS;
}

int snapshot_take(struct view data, struct snapshot *snapshot)
{
    size_t bytes = view_bytes(data);
    snapshot->layout = basic_layouts[CONVENE_BYTE];
    snapshot->layout.signature = view_signature(data, bytes);
    snapshot->layout.exact_signature = data.layout->exact_signature;
    snapshot->view = (struct view){malloc(max_size(bytes, 1)), &snapshot->layout, bytes};
    if (!snapshot->view.base)
        return fail(MPI_ERR_NO_MEM, "no memory to copy a message of %zu bytes", bytes);
    view_copy(snapshot->view, data, 0, bytes);
    return MPI_SUCCESS;
}
