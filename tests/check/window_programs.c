/* Mistakes with one-sided calls, and their nearest correct kin. */
#include "check/program.h"

static MPI_Win fenced_window(int *data)
{
    MPI_Win win;
    MPI_Win_create(data, 8 * sizeof *data, sizeof *data, MPI_INFO_NULL, WORLD, &win);
    MPI_Win_fence(0, win);
    return win;
}

static void fence_and_free(MPI_Win win)
{
    MPI_Win_fence(0, win);
    MPI_Win_free(&win);
}

PROGRAM(put_and_get_conflict, FAILS_STRICT, "MPI_ERR_RMA_CONFLICT", "of rank 2's window")
{
    MPI_Win win = fenced_window(data);
    if (rank == 0)
        MPI_Put(data + 8, 2, MPI_INT, 2, 0, 2, MPI_INT, win);
    MPI_Barrier(WORLD);
    if (rank == 1)
        MPI_Get(data + 8, 2, MPI_INT, 2, 1, 2, MPI_INT, win);
    fence_and_free(win);
}

PROGRAM(accesses_that_do_not_conflict, PASSES, NULL)
{
    MPI_Win win = fenced_window(data);
    MPI_Put(data + 8, 1, MPI_INT, 0, rank, 1, MPI_INT, win);
    MPI_Accumulate(data + 8, 1, MPI_INT, 0, 4, 1, MPI_INT, MPI_SUM, win);
    MPI_Win_fence(0, win);
    MPI_Get(data + 8, 5, MPI_INT, 0, 0, 5, MPI_INT, win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
    MPI_Put(data + 8, 1, MPI_INT, 0, 0, 1, MPI_INT, win);
    MPI_Win_flush(0, win);
    MPI_Get(data + 8, 1, MPI_INT, 0, 0, 1, MPI_INT, win);
    MPI_Win_unlock(0, win);
    MPI_Win_free(&win);
}

PROGRAM(put_buffer_is_rewritten, FAILS_STRICT, "given to MPI_Put", "before MPI_Win_fence")
{
    MPI_Win win = fenced_window(data);
    MPI_Put(data + 8, 1, MPI_INT, NEXT, 0, 1, MPI_INT, win);
    data[8] = 1;
    fence_and_free(win);
}

PROGRAM(closing_fence_is_missing, FAILS_STRICT, "still needs an MPI_Win_fence")
{
    MPI_Win win = fenced_window(data);
    MPI_Put(data + 8, 1, MPI_INT, NEXT, 0, 1, MPI_INT, win);
    MPI_Win_free(&win);
}

static MPI_Win locked_window(int *data)
{
    MPI_Win win;
    MPI_Win_create(data, 8 * sizeof *data, sizeof *data, MPI_INFO_NULL, WORLD, &win);
    MPI_Win_lock_all(0, win);
    return win;
}

static void unlock_and_free(MPI_Win win)
{
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
}

static void put_to(int target, const int *value, MPI_Win win)
{
    MPI_Put(value, 1, MPI_INT, target, 0, 1, MPI_INT, win);
}

/* Orders two ranks' steps behind the library's back, so that no test has a real data race. */
static _Atomic int turn;

static void take_turn(int mine)
{
    while (turn != mine)
        MPI_Iprobe(0, 0, MPI_COMM_SELF, &(int){0}, MPI_STATUS_IGNORE);
}

static void start_turns(int rank)
{
    if (rank == 0)
        turn = 0;
    MPI_Barrier(WORLD);
}

/* Races */

PROGRAM(puts_race_under_shared_locks, FAILS_STRICT, "rank 0's MPI_Put", "nothing to order them")
{
    start_turns(rank);
    MPI_Win win = locked_window(data);
    if (rank < 2) {
        take_turn(rank);
        put_to(2, data + 8, win);
        MPI_Win_flush(2, win);
        turn++;
    }
    unlock_and_free(win);
}

PROGRAM(puts_are_ordered_in_every_way, PASSES, NULL)
{
    MPI_Win win = locked_window(data);
    for (int way = 0; way < 3; way++) {
        if (rank == 0) {
            put_to(2, data + 8, win);
            MPI_Win_flush_all(win);
            MPI_Send(NULL, 0, MPI_INT, 1, 0, WORLD);
        }
        if (rank == 1 && way == 0)
            MPI_Probe(0, 0, WORLD, MPI_STATUS_IGNORE);
        if (rank == 1 && way > 0)
            MPI_Recv(NULL, 0, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
        if (way == 2)
            MPI_Barrier(WORLD);
        if (rank == (way == 2 ? 2 : 1)) {
            put_to(2, data + 8, win);
            MPI_Win_flush(2, win);
        }
        if (rank == 1 && way == 0)
            MPI_Recv(NULL, 0, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
        MPI_Barrier(WORLD);
    }
    unlock_and_free(win);
}

PROGRAM(puts_are_ordered_by_an_atomic_flag, PASSES, NULL)
{
    MPI_Win win = locked_window(data);
    for (int seen = 0; seen != rank;) {
        MPI_Fetch_and_op(NULL, &seen, MPI_INT, 0, 1, MPI_NO_OP, win);
        MPI_Win_flush_local(0, win);
    }
    data[8] = 1;
    put_to(0, data + 8, win);
    MPI_Win_flush(0, win);
    MPI_Accumulate(data + 8, 1, MPI_INT, 0, 1, 1, MPI_INT, MPI_SUM, win);
    unlock_and_free(win);
}

static void store_and_put(int rank, int *data, int first)
{
    start_turns(rank);
    MPI_Win win = fenced_window(data);
    data[8] = 1;
    if (rank < 2) {
        take_turn(rank != first);
        if (rank == 0)
            put_to(1, data + 8, win);
        else
            data[0] = 2;
        turn++;
    }
    fence_and_free(win);
}

PROGRAM(target_stores_after_a_put, FAILS_STRICT, "rank 0's MPI_Put", "rank 1's window", "a store")
{
    store_and_put(rank, data, 0);
}

PROGRAM(target_stores_before_a_put, FAILS_STRICT, "rank 0's MPI_Put", "rank 1's window", "a store")
{
    store_and_put(rank, data, 1);
}

PROGRAM(target_stores_and_says_so, PASSES, NULL)
{
    MPI_Win win = locked_window(data);
    data[0] = 1;
    MPI_Win_sync(win);
    MPI_Barrier(WORLD);
    MPI_Get(data + 8, 1, MPI_INT, NEXT, 0, 1, MPI_INT, win);
    unlock_and_free(win);
}

PROGRAM(target_sends_what_is_being_put, FAILS_STRICT, "rank 0's MPI_Put", "of rank 1's window")
{
    MPI_Win win = fenced_window(data);
    if (rank == 0)
        put_to(1, data + 8, win);
    MPI_Barrier(WORLD);
    MPI_Bcast(rank == 1 ? data : data + 9, 1, MPI_INT, 1, WORLD);
    fence_and_free(win);
}

PROGRAM(accumulates_of_two_types, FAILS_STRICT, "the same predefined datatype")
{
    MPI_Win win = fenced_window(data);
    MPI_Datatype type = rank ? MPI_INT : MPI_FLOAT;
    MPI_Accumulate(data + 8, 1, type, 0, 0, 1, type, MPI_SUM, win);
    fence_and_free(win);
}

/* Completion */

PROGRAM(flush_of_another_rank, FAILS_STRICT, "given to MPI_Put", "before MPI_Win_unlock_all")
{
    MPI_Win win = locked_window(data);
    put_to(NEXT, data + 8, win);
    MPI_Win_flush(PREVIOUS, win);
    data[8] = 1;
    unlock_and_free(win);
}

PROGRAM(local_flush_leaves_a_put_on_its_way, FAILS_STRICT, "in MPI_Get", "MPI_Put")
{
    MPI_Win win = locked_window(data);
    put_to(NEXT, data + 8, win);
    MPI_Win_flush_local(NEXT, win);
    MPI_Get(data + 8, 1, MPI_INT, NEXT, 0, 1, MPI_INT, win);
    unlock_and_free(win);
}

PROGRAM(rput_buffer_is_rewritten, FAILS_STRICT, "given to MPI_Rput", "before MPI_Wait")
{
    MPI_Request request;
    MPI_Win win = locked_window(data);
    MPI_Rput(data + 8, 1, MPI_INT, NEXT, 0, 1, MPI_INT, win, &request);
    data[8] = 1;
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    unlock_and_free(win);
}

PROGRAM(a_wait_or_a_flush_completes_a_request, PASSES, NULL)
{
    MPI_Request request;
    MPI_Win win = locked_window(data);
    MPI_Rget(data + 8, 1, MPI_INT, NEXT, 0, 1, MPI_INT, win, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    data[8]++;
    MPI_Rput(data + 8, 1, MPI_INT, NEXT, 0, 1, MPI_INT, win, &request);
    MPI_Win_flush(NEXT, win);
    data[8]++;
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    unlock_and_free(win);
}

/* Epochs */

PROGRAM(lock_between_fences, FAILS_STRICT, "use the fences or the lock")
{
    MPI_Win win = fenced_window(data);
    MPI_Win_lock(MPI_LOCK_SHARED, NEXT, 0, win);
    put_to(NEXT, data + 8, win);
    MPI_Win_unlock(NEXT, win);
    fence_and_free(win);
}

PROGRAM(put_against_an_assertion, FAILS_STRICT, "has asserted MPI_MODE_NOPUT")
{
    MPI_Win win = fenced_window(data);
    MPI_Win_fence(MPI_MODE_NOPUT, win);
    put_to(NEXT, data + 8, win);
    fence_and_free(win);
}

PROGRAM(only_some_assert_the_last_fence, FAILS_STRICT, "disagree on MPI_MODE_NOSUCCEED")
{
    MPI_Win win = fenced_window(data);
    MPI_Win_fence(rank ? MPI_MODE_NOSUCCEED : 0, win);
    MPI_Win_free(&win);
}

PROGRAM(lock_of_an_exposed_window, FAILS_STRICT, "between its MPI_Win_post and its MPI_Win_wait")
{
    MPI_Win win = fenced_window(data);
    MPI_Win_post(MPI_GROUP_EMPTY, 0, win);
    MPI_Barrier(WORLD);
    MPI_Win_lock(MPI_LOCK_SHARED, NEXT, 0, win);
    MPI_Win_unlock(NEXT, win);
    MPI_Barrier(WORLD);
    MPI_Win_wait(win);
    MPI_Win_free(&win);
}

PROGRAM(start_without_a_post, FAILS, "waiting in MPI_Win_complete", "its MPI_Win_post")
{
    MPI_Group all;
    MPI_Win win = fenced_window(data);
    MPI_Comm_group(WORLD, &all);
    MPI_Win_start(all, 0, win);
    MPI_Win_complete(win);
}
