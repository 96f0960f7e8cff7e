/* Runs each of the programs by default, strictly, and under some seeds. */
#include <convene.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "check/program.h"

static struct program programs[96];
static int program_count;

void program_add(struct program program)
{
    programs[program_count++] = program;
}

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

static void poll_for_nothing(int rank, int *data)
{
    MPI_Request request;
    int is_done = 0;
    if (rank == 0)
        MPI_Recv(data, 1, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Ibarrier(WORLD, &request);
    while (!is_done)
        MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
}

static void poll_for_a_while(int rank, int *data)
{
    (void)data;
    for (double end = MPI_Wtime() + 3; rank == 0 && MPI_Wtime() < end;)
        MPI_Iprobe(1, 0, WORLD, &(int){0}, MPI_STATUS_IGNORE);
    MPI_Barrier(WORLD);
}

static void poll_until_a_variable_is_set(int rank, int *data)
{
    static _Atomic bool is_set;
    (void)data;
    if (rank == 1) {
        sleep(3);
        is_set = true;
    }
    while (rank == 0 && !is_set)
        MPI_Iprobe(1, 0, WORLD, &(int){0}, MPI_STATUS_IGNORE);
    MPI_Barrier(WORLD);
}

START_TEST(a_strict_job_accuses_only_hopeless_polling)
{
    static struct program pollers[] = {
        {"hopeless",
         poll_for_nothing,
         FAILS_STRICT,
         {"stuck", "ranks 1-2: polling in MPI_Test", "rank 0 -> 1 -> 0"}},
        {"timed", poll_for_a_while, PASSES, {NULL}},
        {"watchful", poll_until_a_variable_is_set, PASSES, {NULL}}};
    bool fails = pollers[_i].verdict != PASSES;
    expect_outcome(&pollers[_i], (convene_options){.strict = true}, fails, fails);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("reports");
    tcase_add_loop_test(add_case(suite, "reports"), program_gets_its_verdict, 0, program_count);
    tcase_add_loop_test(add_slow_case(suite, "polling"), a_strict_job_accuses_only_hopeless_polling,
                        0, 3);
    return suite;
}
