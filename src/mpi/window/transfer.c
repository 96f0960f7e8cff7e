/* Put and get: one copy, straight between the two ranks' buffers. */
#include "mpi/window/remote.h"

MPI_ONE_SIDED(Put, Rput, (const void *, origin_addr), (COUNT, origin_count),
              (MPI_Datatype, origin_datatype), TARGET_PARAMETERS, (MPI_Win, win))
{
    struct remote remote;
    struct view origin;
    TRY(remote_find(self, win, TARGET_ARGUMENTS, &remote));
    TRY(mpi_buffer_view(self, origin_addr, origin_count, origin_datatype, &origin));
    size_t bytes = view_bytes(origin);
    if (target_rank == MPI_PROC_NULL || bytes == 0)
        return MPI_SUCCESS;
    TRY(check_match(remote.data, "target", origin, "origin"));
    TRY(remote_reach(&remote, bytes));
    if (unlikely(remote.window->is_watched))
        TRY(remote_watch(&remote, bytes, ACCESS_WRITES, &origin, NULL));
    view_copy(remote.data, origin, 0, bytes);
    return MPI_SUCCESS;
}

MPI_ONE_SIDED(Get, Rget, (void *, origin_addr), (COUNT, origin_count),
              (MPI_Datatype, origin_datatype), TARGET_PARAMETERS, (MPI_Win, win))
{
    struct remote remote;
    struct view origin;
    TRY(remote_find(self, win, TARGET_ARGUMENTS, &remote));
    TRY(mpi_buffer_view(self, origin_addr, origin_count, origin_datatype, &origin));
    size_t bytes = view_bytes(remote.data);
    if (target_rank == MPI_PROC_NULL || bytes == 0)
        return MPI_SUCCESS;
    TRY(check_match(origin, "origin", remote.data, "target"));
    TRY(remote_reach(&remote, bytes));
    if (unlikely(remote.window->is_watched))
        TRY(remote_watch(&remote, bytes, ACCESS_READS, NULL, &origin));
    view_copy(origin, remote.data, 0, bytes);
    return MPI_SUCCESS;
}
