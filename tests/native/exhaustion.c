/* Each allocation and each thread creation fails in turn. The result is an error or the right
 * answer, never a hang or a leak. The linker's --wrap sends the library's calls here. */
#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "native/trial.h"

enum { RANKS = 3, LARGE = 5000 };

static atomic_long attempts, live_blocks;
static long failing_attempt;      /* from 1; 0 for none */
static bool failure_lasts;        /* every later attempt fails too */
static _Thread_local bool exempt; /* the test's own allocations */

static bool should_fail(void)
{
    if (!failing_attempt || exempt)
        return false;
    long attempt = ++attempts;
    return failure_lasts ? attempt >= failing_attempt : attempt == failing_attempt;
}

static void *counted(void *block)
{
    live_blocks += block != NULL;
    return block;
}

// NOLINTBEGIN(bugprone-macro-parentheses): types and parameter lists
#define WRAP(type, name, parameters) \
    type __real_##name parameters;   \
    type __wrap_##name parameters;   \
    type __wrap_##name parameters
#define WRAP_ALLOCATOR(name, parameters, arguments)                     \
    void *__real_##name parameters, *__wrap_##name parameters;          \
    void *__wrap_##name parameters                                      \
    {                                                                   \
        return should_fail() ? NULL : counted(__real_##name arguments); \
    }
// NOLINTEND(bugprone-macro-parentheses)

WRAP_ALLOCATOR(malloc, (size_t size), (size))
WRAP_ALLOCATOR(calloc, (size_t count, size_t size), (count, size))
WRAP_ALLOCATOR(aligned_alloc, (size_t alignment, size_t size), (alignment, size))
WRAP_ALLOCATOR(strdup, (const char *text), (text))

WRAP(void, free, (void *block))
{
    live_blocks -= block != NULL;
    __real_free(block);
}

WRAP(int, vasprintf, (char **text, const char *format, va_list arguments))
{
    int length = should_fail() ? -1 : __real_vasprintf(text, format, arguments);
    live_blocks += length >= 0;
    return length;
}

WRAP(FILE *, open_memstream, (char **text, size_t *length))
{
    FILE *file = should_fail() ? NULL : __real_open_memstream(text, length);
    live_blocks += file != NULL;
    return file;
}

/* What it looks up is kept for the life of the process. */
WRAP(const char *, source_of, (const void *site))
{
    (void)site;
    return "";
}

WRAP(int, pthread_create,
     (pthread_t * thread, const pthread_attr_t *attributes, void *(*run)(void *), void *arg))
{
    return should_fail() ? EAGAIN : __real_pthread_create(thread, attributes, run, arg);
}

/* Workloads. A rank returns at its first error. */

static int try_collective(convene_comm *comm, struct scenario scenario)
{
    struct trial trial;
    exempt = true;
    trial_prepare(&trial, comm, scenario);
    exempt = false;
    int error = trial_call(&trial);
    trial_finish(&trial, error);
    return error;
}

static int use_collectives(convene_comm *comm, void *arg)
{
    (void)arg;
    int error = CONVENE_OK;
    for (int i = 0; i < 3 * KINDS && !error; i++) {
        const size_t counts[] = {1, 100, LARGE};
        struct scenario scenario = plain_scenario((enum kind)(i % KINDS), counts[i / KINDS]);
        scenario.nonblocking = i % 11 == 1;
        scenario.in_place = i >= KINDS;
        error = try_collective(comm, scenario);
    }
    return error;
}

static int use_communicators(convene_comm *comm, void *arg)
{
    (void)arg;
    convene_comm *half, *copy;
    int rank = convene_rank(comm), place, previous = -1;
    size_t found;
    int error = convene_halve(comm, &half);
    if (error || (error = convene_dup(half, &copy)) ||
        (error = convene_translate(comm, rank, copy, &place)) ||
        (error = try_collective(copy, plain_scenario(ALLREDUCE, 100))) ||
        (error = convene_predecessors(comm, &rank, 1, &previous, 1, CONVENE_INT32, &found)))
        return error;
    EXPECT(place == convene_rank(copy) && previous == rank - 1);
    return CONVENE_OK;
}

/* The receive comes first, and is withdrawn if the send cannot start. */
static int shift(convene_comm *comm, int distance, size_t count)
{
    int rank = convene_rank(comm), from = (rank + RANKS - distance) % RANKS;
    int out[LARGE], in[LARGE];
    out[count - 1] = rank;
    convene_request *receive;
    int error = convene_irecv(comm, in, count, CONVENE_INT32, from, 0, &receive);
    if (error)
        return error;
    error = convene_send(comm, out, count, CONVENE_INT32, (rank + distance) % RANKS, 0);
    if (error)
        convene_cancel(receive);
    int receive_error = convene_wait(&receive, NULL);
    EXPECT(error || receive_error || in[count - 1] == from);
    return error ? error : receive_error;
}

static int use_messages(convene_comm *comm, void *arg)
{
    (void)arg;
    const size_t counts[] = {1, 1000, LARGE};
    int error = CONVENE_OK, rank = convene_rank(comm), value = -1;
    for (int i = 0; i < 3 * RANKS && !error; i++)
        error = shift(comm, i % RANKS, counts[i / RANKS]);
    for (int tag = 1; tag < 40 && !error; tag += 2)
        error = convene_send(comm, &tag, 1, CONVENE_INT32, (rank + 1) % RANKS, tag);
    for (int tag = 39; tag > 0 && !error; tag -= 2) {
        error = convene_recv(comm, &value, 1, CONVENE_INT32, (rank + RANKS - 1) % RANKS, tag, NULL);
        EXPECT(error || value == tag);
    }
    return error;
}

static int use_joined_team(convene_comm *outer, void *arg)
{
    (void)outer, (void)arg;
    convene_team *team;
    convene_comm *comm;
    int error = convene_team_create(1, &team);
    if (error)
        return error;
    error = convene_team_join(team, 0, &comm);
    EXPECT_OK(convene_team_free(team));
    if (error)
        return error;
    error = convene_barrier(comm);
    EXPECT_OK(convene_comm_free(comm));
    return error;
}

static int (*const workloads[])(convene_comm *, void *) = {use_collectives, use_communicators,
                                                           use_messages, use_joined_team};
enum { WORKLOADS = sizeof workloads / sizeof *workloads };

static void *run_workload(void *index)
{
    return (void *)(intptr_t)convene_run(RANKS, workloads[(intptr_t)index], NULL);
}

/* It runs on a thread of its own, whose end frees the error message. */
static int run_failing_at(int workload, long attempt)
{
    pthread_t thread;
    void *result;
    long blocks = live_blocks;
    attempts = 0;
    failing_attempt = attempt;
    EXPECT(__real_pthread_create(&thread, NULL, run_workload, (void *)(intptr_t)workload) == 0);
    pthread_join(thread, &result);
    failing_attempt = 0;
    EXPECT_THAT(live_blocks == blocks, "failing attempt %ld leaks %ld blocks", attempt,
                live_blocks - blocks);
    return (int)(intptr_t)result;
}

START_TEST(each_attempt_fails_in_turn)
{
    use_protocol((enum protocol)(_i % PROTOCOLS));
    failure_lasts = _i / PROTOCOLS % 2;
    int workload = _i / PROTOCOLS / 2, memory_errors = 0, thread_errors = 0;
    for (long attempt = 1;; attempt++) {
        int error = run_failing_at(workload, attempt);
        if (attempts < attempt) {
            ck_assert_int_eq(error, CONVENE_OK);
            break;
        }
        memory_errors += error == CONVENE_ERR_NO_MEMORY;
        thread_errors += error == CONVENE_ERR_NO_THREADS;
        EXPECT_THAT(!error || error == CONVENE_ERR_NO_MEMORY || error == CONVENE_ERR_NO_THREADS,
                    "failing attempt %ld gives \"%s\"", attempt, convene_error_name(error));
    }
    ck_assert_int_gt(memory_errors, 0);
    ck_assert_int_gt(thread_errors, 0);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("exhaustion");
    tcase_add_loop_test(add_case(suite, "memory and threads"), each_attempt_fails_in_turn, 0,
                        WORKLOADS * 2 * PROTOCOLS);
    return suite;
}
