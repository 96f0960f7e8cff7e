/* One-sided operations on every kind of window, under every kind of synchronisation. */
#include "cells.h"

enum { ROUNDS = 50 };
enum style { FENCE, POST, LOCK, LOCK_ALL, STYLES };

static void begin(enum style style, int origin, int target, MPI_Win win)
{
    MPI_Group origins = group_of(origin), targets = group_of(target);
    if (style == FENCE) {
        MPI_Win_fence(MPI_MODE_NOPRECEDE, win);
    } else if (style == POST) {
        MPI_Win_post(origins, 0, win);
        MPI_Win_start(targets, 0, win);
    } else {
        MPI_Barrier(WORLD);
        style == LOCK ? MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, win) : MPI_Win_lock_all(0, win);
    }
    MPI_Group_free(&origins);
    MPI_Group_free(&targets);
}

static void end(enum style style, int target, MPI_Win win)
{
    if (style == FENCE) {
        MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    } else if (style == POST) {
        MPI_Win_complete(win);
        for (int is_over = target % 2 && !MPI_Win_wait(win); !is_over;)
            MPI_Win_test(win, &is_over);
    } else {
        style == LOCK ? MPI_Win_unlock(target, win) : MPI_Win_unlock_all(win);
        MPI_Barrier(WORLD);
    }
}

/* Each rank puts into every third cell of the next, adds to those, and reads them back. */
static void check_ring(enum flavor flavor, enum style style, int rank, int size)
{
    enum { COUNT = CELLS / 3 };
    int next = NEXT, previous = PREVIOUS;
    int data[COUNT], before[COUNT], after[COUNT];
    struct cells cells = open_cells(flavor);
    MPI_Aint place = cell_at(&cells, next, 2);
    MPI_Datatype thirds;
    MPI_Type_vector(COUNT, 1, 3, MPI_INT, &thirds);
    MPI_Type_commit(&thirds);
    for (int i = 0; i < COUNT; i++)
        data[i] = size * i + rank;

    for (int step = 0; step < 3; step++) {
        begin(style, previous, next, cells.win);
        if (step == 0)
            MPI_Put(data, COUNT, MPI_INT, next, place, 1, thirds, cells.win);
        else if (step == 1)
            MPI_Get_accumulate(data, COUNT, MPI_INT, before, COUNT, MPI_INT, next, place, 1, thirds,
                               MPI_SUM, cells.win);
        else
            MPI_Get(after, COUNT, MPI_INT, next, place, 1, thirds, cells.win);
        end(style, next, cells.win);
    }
    for (int i = 0; i < COUNT; i++)
        EXPECT(before[i] == data[i] && after[i] == 2 * data[i]);
    for (int i = 0; i < CELLS; i++)
        EXPECT(cells.own[i] == (i % 3 == 2 ? 2 * (size * (i / 3) + previous) : 0));
    MPI_Type_free(&thirds);
    close_cells(&cells);
}

MPI_CASE(data_goes_round_a_ring, 2)
{
    for (enum flavor flavor = CREATED; flavor < FLAVORS; flavor++)
        for (enum style style = FENCE; style < STYLES; style++)
            check_ring(flavor, style, rank, size);
}

MPI_CASE(an_exclusive_lock_loses_no_update, 2)
{
    struct cells cells = open_cells(ALLOCATED);
    for (int round = 0, value; round < ROUNDS; round++) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, cells.win);
        MPI_Get(&value, 1, MPI_INT, 0, 0, 1, MPI_INT, cells.win);
        MPI_Win_flush(0, cells.win);
        value++;
        MPI_Put(&value, 1, MPI_INT, 0, 0, 1, MPI_INT, cells.win);
        MPI_Win_unlock(0, cells.win);
    }
    MPI_Barrier(WORLD);
    EXPECT(rank > 0 || cells.own[0] == size * ROUNDS);
    close_cells(&cells);
}

MPI_CASE(atomics_hand_out_each_ticket_once, 3)
{
    struct cells cells = open_cells(CREATED);
    int one = 1, ones[CELLS], ticket, found;
    MPI_Request request;
    for (int i = 0; i < ROUNDS * size; i++)
        ones[i] = 1;
    MPI_Win_lock_all(0, cells.win);
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Fetch_and_op(&one, &ticket, MPI_INT, 0, 0, MPI_SUM, cells.win);
        MPI_Win_flush_local(0, cells.win);
        MPI_Compare_and_swap(&one, &(int){0}, &found, MPI_INT, 1, ticket, cells.win);
        MPI_Win_flush_all(cells.win);
        EXPECT(found == 0);
        MPI_Raccumulate(ones, ROUNDS * size, MPI_INT, 2, 0, ROUNDS * size, MPI_INT, MPI_SUM,
                        cells.win, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    MPI_Win_unlock_all(cells.win);
    MPI_Barrier(WORLD);
    for (int i = 0; i < ROUNDS * size && (rank == 1 || rank == 2); i++)
        EXPECT(cells.own[i] == (rank == 1 ? 1 : ROUNDS * size));
    close_cells(&cells);
}

/* The pollers' shared locks overlap, so the writer gets in only if it is served in its turn. */
MPI_CASE(polling_under_shared_locks_lets_a_writer_in, 2)
{
    struct cells cells = open_cells(ALLOCATED);
    int value = rank == 0;
    do {
        MPI_Win_lock(rank == 0 ? MPI_LOCK_EXCLUSIVE : MPI_LOCK_SHARED, 1, 0, cells.win);
        (rank == 0 ? MPI_Put(&value, 1, MPI_INT, 1, 0, 1, MPI_INT, cells.win)
                   : MPI_Get(&value, 1, MPI_INT, 1, 0, 1, MPI_INT, cells.win));
        MPI_Win_flush(1, cells.win);
        MPI_Win_unlock(1, cells.win);
    } while (value == 0);
    EXPECT(value == 1);
    close_cells(&cells);
}

MPI_CASE(pairs_accumulate_at_their_extent, 2)
{
    enum { PAIRS = 700 };
    struct {
        double value;
        int index;
    } best[PAIRS] = {{0}}, mine[PAIRS];
    MPI_Win win;
    for (int i = 0; i < PAIRS; i++) {
        mine[i].value = 1 + (rank >= i % size);
        mine[i].index = rank;
    }
    MPI_Win_create(best, sizeof best, 1, MPI_INFO_NULL, WORLD, &win);
    MPI_Win_fence(0, win);
    MPI_Accumulate(mine, PAIRS, MPI_DOUBLE_INT, 0, 0, PAIRS, MPI_DOUBLE_INT, MPI_MAXLOC, win);
    MPI_Win_fence(0, win);
    for (int i = 0; i < PAIRS && rank == 0; i++)
        EXPECT(best[i].value == 2 && best[i].index == i % size);
    MPI_Win_free(&win);
}

MPI_CASE(shared_memory_lies_in_rank_order, 2)
{
    int *own, *first, unit, *flavor, found;
    MPI_Aint bytes;
    MPI_Win win;
    MPI_Win_allocate_shared(rank * (MPI_Aint)sizeof(int), sizeof(int), MPI_INFO_NULL, WORLD, &own,
                            &win);
    MPI_Win_get_attr(win, MPI_WIN_CREATE_FLAVOR, &flavor, &found);
    MPI_Win_shared_query(win, MPI_PROC_NULL, &bytes, &unit, &first);
    EXPECT(found && *flavor == MPI_WIN_FLAVOR_SHARED && bytes == sizeof(int) &&
           unit == sizeof(int));
    MPI_Win_lock_all(MPI_MODE_NOCHECK, win);
    for (int i = 0; i < rank; i++)
        own[i] = rank;
    MPI_Win_sync(win);
    MPI_Barrier(WORLD);
    MPI_Win_sync(win);
    for (int owner = 1; owner < size; owner++)
        for (int i = 0; i < owner; i++)
            EXPECT_EQUAL(*first++, owner);
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
}
