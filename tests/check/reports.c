/* MPI programs with mistakes, and what is said of each. */
#include <convene.h>
#include <convene/mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "support/suite.h"

#define WORLD MPI_COMM_WORLD

enum { RANKS = 3 };

enum verdict {
    FAILS,        /* in any job */
    FAILS_STRICT, /* and passes silently otherwise */
    WARNS,        /* and fails a strict job */
    PASSES
};

static struct program {
    const char *name;
    void (*run)(int rank, int *data);
    enum verdict verdict;
    const char *phrases[4];
} programs[48];
static int program_count;

/* The body sees `rank`, and `data`: 16 integers of its own. */
#define PROGRAM(name, verdict, ...)                                                        \
    static void name(int rank, int *data);                                                 \
    __attribute__((constructor)) static void add_##name(void)                              \
    {                                                                                      \
        programs[program_count++] = (struct program){#name, name, verdict, {__VA_ARGS__}}; \
    }                                                                                      \
    static void name(int rank CK_ATTRIBUTE_UNUSED, int *data CK_ATTRIBUTE_UNUSED)

#define NEXT ((rank + 1) % RANKS)
#define PREVIOUS ((rank + RANKS - 1) % RANKS)

/* Deadlock, and ranks that have gone */

PROGRAM(deadlock_ignores_the_error_handler, FAILS, "ranks 0-2: waiting in MPI_Sendrecv",
        "rank 0 -> 1 -> 2 -> 0", "count 1 of MPI_INT from rank 1 with tag 2", "but for its tag")
{
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Sendrecv(data, 1, MPI_INT, PREVIOUS, 1, data + 1, 1, MPI_INT, NEXT, 2, WORLD,
                 MPI_STATUS_IGNORE);
}

PROGRAM(deadlock_in_a_request_of_two_halves, FAILS, "waiting in MPI_Wait", "MPI_Isendrecv")
{
    MPI_Request request;
    MPI_Isendrecv(data, 1, MPI_INT, NEXT, 1, data + 1, 1, MPI_INT, NEXT, 2, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

PROGRAM(deadlock_between_locks, FAILS, "ranks 0-2: waiting in MPI_Win_lock")
{
    MPI_Win win;
    MPI_Win_create(data, sizeof *data, 1, MPI_INFO_NULL, WORLD, &win);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, win);
    MPI_Barrier(WORLD);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, NEXT, 0, win);
}

PROGRAM(bcast_on_the_root_alone, FAILS, "bcast with count 1 of MPI_INT, root 0",
        "reached MPI_Finalize")
{
    if (rank == 0)
        MPI_Bcast(data, 1, MPI_INT, 0, WORLD);
}

PROGRAM(sends_before_receives, FAILS_STRICT, "rank 0 -> 1 -> 2 -> 0",
        "only while messages are buffered")
{
    MPI_Send(data, 1, MPI_INT, NEXT, 0, WORLD);
    MPI_Recv(data, 1, MPI_INT, PREVIOUS, 0, WORLD, MPI_STATUS_IGNORE);
}

PROGRAM(root_leaves_a_bcast_early, FAILS_STRICT, "leaves the collective early")
{
    if (rank == 1)
        MPI_Recv(data, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Bcast(data, 1, MPI_INT, 0, WORLD);
    if (rank == 0)
        MPI_Send(data, 1, MPI_INT, 1, 0, WORLD);
}

/* Threads */

static void *send_late(void *rank)
{
    usleep(20000);
    MPI_Send(NULL, 0, MPI_INT, (*(int *)rank + 1) % RANKS, 0, WORLD);
    return NULL;
}

static void *end_late(void *arg)
{
    usleep(20000);
    return arg;
}

static pthread_t start_thread(void *(*run)(void *), void *arg)
{
    pthread_t thread;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &(int){0});
    ck_assert(pthread_create(&thread, NULL, run, arg) == 0);
    return thread;
}

PROGRAM(another_thread_may_still_send, PASSES, NULL)
{
    pthread_t thread = start_thread(send_late, &rank);
    MPI_Recv(NULL, 0, MPI_INT, PREVIOUS, 0, WORLD, MPI_STATUS_IGNORE);
    pthread_join(thread, NULL);
}

PROGRAM(the_other_thread_ends_without_sending, FAILS, "ranks 0-2: waiting in MPI_Recv")
{
    pthread_detach(start_thread(end_late, NULL));
    MPI_Recv(NULL, 0, MPI_INT, PREVIOUS, 0, WORLD, MPI_STATUS_IGNORE);
}

/* Disagreement */

PROGRAM(counts_differ, FAILS, "ranks 0-1 called allreduce with count 1 of MPI_INT",
        "rank 2 called allreduce with count 2")
{
    MPI_Allreduce(MPI_IN_PLACE, data, 1 + rank / 2, MPI_INT, MPI_SUM, WORLD);
}

PROGRAM(gather_given_the_total, FAILS, "sends count 2 of", "expects count 6 of", "per rank")
{
    MPI_Gather(data, 2, MPI_INT, data + 2, 2 * RANKS, MPI_INT, 0, WORLD);
}

PROGRAM(blocking_against_nonblocking, FAILS, "rank 0 called nonblocking barrier")
{
    MPI_Request request = MPI_REQUEST_NULL;
    rank == 0 ? MPI_Ibarrier(WORLD, &request) : MPI_Barrier(WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void pass_on(int rank, int *data, int count, MPI_Datatype type)
{
    if (rank == 0)
        MPI_Send(data, 2, MPI_INT, 1, 5, WORLD);
    if (rank == 1)
        MPI_Recv(data, count, type, 0, 5, WORLD, MPI_STATUS_IGNORE);
}

PROGRAM(truncated, FAILS, "MPI_ERR_TRUNCATE", "rank 0 sent 8 bytes with tag 5", "room for only 4")
{
    pass_on(rank, data, 1, MPI_INT);
}

PROGRAM(integers_received_as_floats, FAILS, "of MPI_INT", "as MPI_FLOAT")
{
    pass_on(rank, data, 2, MPI_FLOAT);
}

PROGRAM(integers_received_as_bytes, FAILS_STRICT, "of MPI_INT", "as MPI_BYTE")
{
    pass_on(rank, data, 8, MPI_BYTE);
}

PROGRAM(integers_received_as_packed, PASSES, NULL)
{
    pass_on(rank, data, 8, MPI_PACKED);
}

PROGRAM(types_that_are_alike_only_here, FAILS_STRICT, "MPI_INT32_T")
{
    MPI_Bcast(data, 1, rank ? MPI_INT : MPI_INT32_T, 0, WORLD);
}

/* Buffers */

/* Two receives into every other integer, the second starting at `offset`, and a change at `spot`.
 */
static void receive_strided(int rank, int *data, int offset, int spot)
{
    MPI_Datatype strided;
    MPI_Request requests[2];
    MPI_Type_vector(3, 1, 2, MPI_INT, &strided);
    MPI_Type_commit(&strided);
    MPI_Irecv(data, 1, strided, PREVIOUS, 0, WORLD, &requests[0]);
    MPI_Irecv(data + offset, 1, strided, PREVIOUS, 0, WORLD, &requests[1]);
    MPI_Type_free(&strided);
    data[spot] = 1;
    for (int i = 0; i < 2; i++)
        MPI_Send(data + 12, 3, MPI_INT, NEXT, 0, WORLD);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

PROGRAM(strided_receives_interleave, PASSES, NULL)
{
    receive_strided(rank, data, 3, 1);
}

PROGRAM(strided_receives_overlap, FAILS_STRICT, "overlaps one that MPI_Irecv")
{
    receive_strided(rank, data, 4, 1);
}

PROGRAM(strided_receive_is_written, FAILS_STRICT, "given to MPI_Irecv", "before MPI_Waitall")
{
    receive_strided(rank, data, 3, 7);
}

PROGRAM(send_buffer_is_rewritten, FAILS_STRICT, "given to MPI_Isend", "before MPI_Wait")
{
    MPI_Request request;
    MPI_Isend(data, 1, MPI_INT, NEXT, 0, WORLD, &request);
    MPI_Recv(data + 1, 1, MPI_INT, PREVIOUS, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Barrier(WORLD);
    data[0] = 1;
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

PROGRAM(a_freed_send_gives_its_buffer_back, PASSES, NULL)
{
    MPI_Request request;
    MPI_Isend(data, 1, MPI_INT, NEXT, 0, WORLD, &request);
    MPI_Request_free(&request);
    MPI_Recv(data + 1, 1, MPI_INT, PREVIOUS, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Barrier(WORLD);
    MPI_Bcast(data, 1, MPI_INT, 0, WORLD);
}

PROGRAM(sendrecv_with_one_buffer, FAILS_STRICT, "MPI_Sendrecv_replace")
{
    MPI_Sendrecv(data, 1, MPI_INT, NEXT, 0, data, 1, MPI_INT, PREVIOUS, 0, WORLD,
                 MPI_STATUS_IGNORE);
}

/* Leftovers */

PROGRAM(request_never_completed, WARNS, "ranks 0-2: the request from MPI_Irecv", "with tag 8")
{
    MPI_Request request;
    MPI_Irecv(NULL, 0, MPI_INT, PREVIOUS, 8, WORLD, &request);
}

PROGRAM(handles_never_freed, FAILS_STRICT, "the communicator from MPI_Comm_dup",
        "the datatype from MPI_Type_contiguous")
{
    MPI_Comm comm;
    MPI_Datatype type;
    MPI_Comm_dup(WORLD, &comm);
    MPI_Type_contiguous(2, MPI_INT, &type);
}

PROGRAM(message_never_received, FAILS_STRICT, "the message from MPI_Bsend", "never received")
{
    MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
    MPI_Bsend(data, 1, MPI_INT, NEXT, 0, WORLD);
}

/* One-sided calls */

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

/* Running them */

static int run_rank(void *arg)
{
    static int data[RANKS][16];
    int rank;
    MPI_Comm_rank(WORLD, &rank);
    ((const struct program *)arg)->run(rank, memset(data[rank], 0, sizeof *data));
    return 0;
}

static void expect_outcome(struct program *program, convene_options options, bool fails,
                           bool speaks)
{
    FILE *errors = tmpfile();
    int saved = dup(STDERR_FILENO);
    ck_assert(errors && dup2(fileno(errors), STDERR_FILENO) >= 0);
    int status = convene_mpi_run_with(RANKS, &options, run_rank, program);
    dup2(saved, STDERR_FILENO);
    close(saved);
    char report[3000] = "";
    ck_assert(pread(fileno(errors), report, sizeof report - 1, 0) >= 0);
    fclose(errors);

    ck_assert_msg((status != 0) == fails && (*report != 0) == speaks, "%s gave %d%s: %s",
                  program->name, status, options.strict ? " when strict" : "", report);
    for (int i = 0; speaks && i < 4 && program->phrases[i]; i++)
        ck_assert_msg(strstr(report, program->phrases[i]), "%s lacks \"%s\": %s", program->name,
                      program->phrases[i], report);
}

START_TEST(program_gets_its_verdict)
{
    struct program *program = &programs[_i];
    enum verdict verdict = program->verdict;
    expect_outcome(program, (convene_options){0}, verdict == FAILS,
                   verdict == FAILS || verdict == WARNS);
    convene_options strict = {.strict = true};
    expect_outcome(program, strict, verdict != PASSES, verdict != PASSES);
    strict.explore = 3;
    expect_outcome(program, strict, verdict != PASSES, verdict != PASSES);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("reports");
    tcase_add_loop_test(add_case(suite, "reports"), program_gets_its_verdict, 0, program_count);
    return suite;
}
