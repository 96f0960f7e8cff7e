/* Mistakes in one-sided communication. mistakes.c runs these. */
#include "standard/cells.h"

static struct cells open_forgiving_cells(enum flavor flavor)
{
    struct cells cells = open_cells(flavor);
    MPI_Win_set_errhandler(cells.win, MPI_ERRORS_RETURN);
    return cells;
}

static int put_at(MPI_Aint place, int count, MPI_Datatype type, MPI_Win win)
{
    int zeros[2] = {0};
    return MPI_Put(zeros, 2, MPI_INT, 1, place, count, type, win);
}

MPI_CASE(wrong_epochs_are_named, 2)
{
    struct cells cells = open_forgiving_cells(CREATED);
    MPI_Win win = cells.win;
    EXPECT_ERROR(put_at(0, 2, MPI_INT, win), RMA_SYNC, "no epoch is open");
    EXPECT_ERROR(MPI_Win_flush(0, win), RMA_SYNC, "needs an epoch");
    EXPECT_ERROR(MPI_Win_complete(win), RMA_SYNC, "no MPI_Win_start");
    EXPECT_ERROR(MPI_Win_wait(win), RMA_SYNC, "no MPI_Win_post");
    EXPECT_ERROR(MPI_Win_fence(MPI_MODE_NOCHECK, win), ASSERT, "0x400");

    MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win);
    EXPECT_ERROR(put_at(0, 2, MPI_INT, win), RMA_SYNC, "has not locked rank 1");
    EXPECT_ERROR(MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win), RMA_SYNC, "rank 0 already");
    EXPECT_ERROR(MPI_Win_free(&win), RMA_SYNC, "lock on rank 0 still needs");
    MPI_Win_unlock(0, win);

    MPI_Win_start(MPI_GROUP_EMPTY, 0, win);
    EXPECT_ERROR(put_at(0, 2, MPI_INT, win), RMA_SYNC, "rank 1 is not in the group");
    MPI_Win_complete(win);
    close_cells(&cells);
}

MPI_CASE(wrong_accesses_are_named, 2)
{
    struct cells cells = open_forgiving_cells(CREATED);
    MPI_Win win = cells.win;
    MPI_Datatype backwards;
    float real = 0;
    MPI_Type_vector(2, 1, -1, MPI_INT, &backwards);
    MPI_Type_commit(&backwards);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, win);
    EXPECT(put_at(CELLS - 2, 2, MPI_INT, win) == MPI_SUCCESS);
    EXPECT_ERROR(put_at(CELLS - 1, 2, MPI_INT, win), RMA_RANGE,
                 "bytes 14396 to 14403 of rank 1's window, which has 14400");
    EXPECT(put_at(1, 1, backwards, win) == MPI_SUCCESS);
    EXPECT_ERROR(put_at(0, 1, backwards, win), RMA_RANGE, "bytes -4 to 3");
    EXPECT_ERROR(put_at(INTPTR_MAX / 2, 2, MPI_INT, win), RMA_RANGE, "beyond any address");
    EXPECT_ERROR(put_at(-1, 2, MPI_INT, win), DISP, "negative");
    EXPECT_ERROR(put_at(0, 1, MPI_INT, win), TRUNCATE,
                 "8 bytes of data, but the target has room for 4");
    EXPECT_ERROR(put_at(0, 2, MPI_FLOAT, win), TYPE, "(MPI_INT) and the target (MPI_FLOAT)");
    EXPECT_ERROR(MPI_Accumulate(&real, 1, MPI_FLOAT, 1, 0, 1, MPI_FLOAT, MPI_BOR, win), OP,
                 "MPI_BOR does not apply to MPI_FLOAT");
    EXPECT_ERROR(MPI_Get(&real, 1, MPI_FLOAT, 2, 0, 1, MPI_FLOAT, win), RANK, "ranks 0 to 1");
    MPI_Win_unlock(1, win);
    close_cells(&cells);
}

MPI_CASE(only_attached_memory_can_be_reached, 2)
{
    struct cells cells = open_forgiving_cells(DYNAMIC);
    EXPECT_ERROR(MPI_Win_attach(cells.win, cells.own + 1, 1), RMA_ATTACH, "overlaps");
    EXPECT_ERROR(MPI_Win_detach(cells.win, cells.own + 1), RMA_ATTACH, "no attached memory");
    MPI_Win_fence(0, cells.win);
    EXPECT_ERROR(put_at(cell_at(&cells, 1, CELLS - 1), 2, MPI_INT, cells.win), RMA_RANGE,
                 "has not attached");
    EXPECT(MPI_Win_detach(cells.win, cells.own) == MPI_SUCCESS);
    MPI_Win_fence(0, cells.win);
    EXPECT_ERROR(put_at(cell_at(&cells, 1, 0), 2, MPI_INT, cells.win), RMA_RANGE,
                 "has not attached");
    close_cells(&cells);
}

MPI_CASE(a_failure_to_create_reaches_every_rank, 3)
{
    MPI_Win win;
    void *base;
    EXPECT_ERROR(MPI_Win_allocate(rank == 1 ? INTPTR_MAX : 8, 1, MPI_INFO_NULL, WORLD, &base, &win),
                 NO_MEM, "no memory for a window");
    EXPECT_ERROR(MPI_Win_allocate_shared(INTPTR_MAX / 2, 1, MPI_INFO_NULL, WORLD, &base, &win),
                 NO_MEM, "no memory for a window");
    EXPECT_ERROR((rank == 2 ? MPI_Win_allocate : MPI_Win_allocate_shared)(8, 1, MPI_INFO_NULL,
                                                                          WORLD, &base, &win),
                 NOT_SAME, "which function makes");
    EXPECT(win == MPI_WIN_NULL);
}

/* Rank 0 ends with a lock held, without posting or completing, and without freeing the window. */
MPI_CASE(nobody_waits_for_a_rank_that_has_finished, 2)
{
    struct cells cells = open_forgiving_cells(ALLOCATED);
    MPI_Win win = cells.win;
    if (rank == 0)
        MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, win);
    MPI_Barrier(WORLD);
    if (rank == 0)
        return;
    EXPECT_ERROR(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, win), OTHER,
                 "rank 0 has finished, or freed the communicator, without unlocking rank 1");
    MPI_Win_post(group_of(0), 0, win);
    EXPECT_ERROR(MPI_Win_wait(win), OTHER, "without calling MPI_Win_complete");
    MPI_Win_start(group_of(0), 0, win);
    EXPECT_ERROR(MPI_Win_complete(win), OTHER, "without calling MPI_Win_post");
}

MPI_CASE(an_operand_may_be_replaced_by_its_result, 1)
{
    struct cells cells = open_forgiving_cells(CREATED);
    int values[2] = {3, 4};
    cells.own[0] = 10;
    cells.own[1] = 20;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, cells.win);
    MPI_Fetch_and_op(values, values, MPI_INT, 0, 0, MPI_SUM, cells.win);
    MPI_Win_flush(0, cells.win);
    EXPECT(values[0] == 10 && cells.own[0] == 13);
    MPI_Get_accumulate(values, 2, MPI_INT, values, 2, MPI_INT, 0, 0, 2, MPI_INT, MPI_REPLACE,
                       cells.win);
    MPI_Win_unlock(0, cells.win);
    EXPECT(values[0] == 13 && values[1] == 20 && cells.own[0] == 10 && cells.own[1] == 4);
    close_cells(&cells);
}
