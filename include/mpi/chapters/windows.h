/* One-sided communication. */
#ifndef CONVENE_CHAPTERS_WINDOWS_H
#define CONVENE_CHAPTERS_WINDOWS_H

/* Windows */

#define CONVENE_MPI_WIN_CREATE(Count, Displ) \
    void *base, MPI_Aint size, Displ disp_unit, MPI_Info info, MPI_Comm comm, MPI_Win *win
#define CONVENE_MPI_WIN_ALLOCATE(Count, Displ) \
    MPI_Aint size, Displ disp_unit, MPI_Info info, MPI_Comm comm, void *baseptr, MPI_Win *win
#define CONVENE_MPI_WIN_QUERY(Count, Displ) \
    MPI_Win win, int rank, MPI_Aint *size, Displ *disp_unit, void *baseptr
CONVENE_MPI_COUNTED(Win_create, CONVENE_MPI_WIN_CREATE, );
CONVENE_MPI_COUNTED(Win_allocate, CONVENE_MPI_WIN_ALLOCATE, );
CONVENE_MPI_COUNTED(Win_allocate_shared, CONVENE_MPI_WIN_ALLOCATE, );
CONVENE_MPI_COUNTED(Win_shared_query, CONVENE_MPI_WIN_QUERY, );
CONVENE_MPI(Win_create_dynamic, (MPI_Info info, MPI_Comm comm, MPI_Win *win));
CONVENE_MPI(Win_attach, (MPI_Win win, void *base, MPI_Aint size));
CONVENE_MPI(Win_detach, (MPI_Win win, const void *base));
CONVENE_MPI(Win_free, (MPI_Win * win));
CONVENE_MPI(Win_get_group, (MPI_Win win, MPI_Group *group));
CONVENE_MPI(Win_set_info, (MPI_Win win, MPI_Info info));
CONVENE_MPI(Win_get_info, (MPI_Win win, MPI_Info *info_used));
CONVENE_MPI_CONVERSIONS(Win);

/* Operations, each with a twin that returns a request */

#define CONVENE_MPI_ONE_SIDED(name, with_request, list, checks) \
    CONVENE_MPI_COUNTED(name, list, checks);                    \
    CONVENE_MPI_COUNTED_WITH(with_request, list, checks, MPI_Request *request)

#define CONVENE_MPI_ORIGIN(Count) \
    void *origin_addr, Count origin_count, MPI_Datatype origin_datatype
#define CONVENE_MPI_TARGET(Count) \
    int target_rank, MPI_Aint target_disp, Count target_count, MPI_Datatype target_datatype
#define CONVENE_MPI_GET(Count, Displ) \
    CONVENE_MPI_ORIGIN(Count), CONVENE_MPI_TARGET(Count), MPI_Win win
#define CONVENE_MPI_PUT(Count, Displ) const CONVENE_MPI_GET(Count, Displ)
#define CONVENE_MPI_ACCUMULATE(Count, Displ) \
    const CONVENE_MPI_ORIGIN(Count), CONVENE_MPI_TARGET(Count), MPI_Op op, MPI_Win win
#define CONVENE_MPI_GET_ACCUMULATE(Count, Displ)                            \
    const CONVENE_MPI_ORIGIN(Count), void *result_addr, Count result_count, \
        MPI_Datatype result_datatype, CONVENE_MPI_TARGET(Count), MPI_Op op, MPI_Win win
CONVENE_MPI_ONE_SIDED(Put, Rput, CONVENE_MPI_PUT, );
CONVENE_MPI_ONE_SIDED(Get, Rget, CONVENE_MPI_GET, CONVENE_MPI_TYPED(1, 3));
CONVENE_MPI_ONE_SIDED(Accumulate, Raccumulate, CONVENE_MPI_ACCUMULATE, );
CONVENE_MPI_ONE_SIDED(Get_accumulate, Rget_accumulate, CONVENE_MPI_GET_ACCUMULATE,
                      CONVENE_MPI_TYPED(4, 6));

CONVENE_MPI(Fetch_and_op,
            (const void *origin_addr, void *result_addr, MPI_Datatype datatype, int target_rank,
             MPI_Aint target_disp, MPI_Op op, MPI_Win win)CONVENE_MPI_TYPED(2, 3));
CONVENE_MPI(Compare_and_swap, (const void *origin_addr, const void *compare_addr, void *result_addr,
                               MPI_Datatype datatype, int target_rank, MPI_Aint target_disp,
                               MPI_Win win)CONVENE_MPI_TYPED(3, 4));

/* Synchronisation */

CONVENE_MPI(Win_fence, (int assert, MPI_Win win));
CONVENE_MPI(Win_start, (MPI_Group group, int assert, MPI_Win win));
CONVENE_MPI(Win_complete, (MPI_Win win));
CONVENE_MPI(Win_post, (MPI_Group group, int assert, MPI_Win win));
CONVENE_MPI(Win_wait, (MPI_Win win));
CONVENE_MPI(Win_test, (MPI_Win win, int *flag));
CONVENE_MPI(Win_lock, (int lock_type, int rank, int assert, MPI_Win win));
CONVENE_MPI(Win_unlock, (int rank, MPI_Win win));
CONVENE_MPI(Win_lock_all, (int assert, MPI_Win win));
CONVENE_MPI(Win_unlock_all, (MPI_Win win));
CONVENE_MPI(Win_flush, (int rank, MPI_Win win));
CONVENE_MPI(Win_flush_all, (MPI_Win win));
CONVENE_MPI(Win_flush_local, (int rank, MPI_Win win));
CONVENE_MPI(Win_flush_local_all, (MPI_Win win));
CONVENE_MPI(Win_sync, (MPI_Win win));

#endif
