/* However a native job ends, its trace is written, or else the old file is kept. */
#include <glob.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "trace/files.h"

static const convene_options traced = {.trace = "t.html", .traffic = "t.graph"};

static const json_t *expect_mark(int rank, const char *phrase)
{
    const json_t *page = read_page("t.html"), *failure = json_object_get(page, "failure");
    EXPECT_THAT(strstr(text_of(failure, "report"), phrase), "%s", text_of(failure, "report"));
    EXPECT(json_integer_value(json_object_get(failure, "rank")) == rank);
    read_graph("t.graph", 2);
    return page;
}

static int receive_from_the_other(convene_comm *comm, void *arg)
{
    return convene_recv(comm, arg, 0, CONVENE_BYTE, 1 - convene_rank(comm), 0, NULL);
}

START_TEST(a_deadlock_is_marked)
{
    EXPECT_ERROR(convene_run_with(2, &traced, receive_from_the_other, NULL), CONVENE_ERR_DEADLOCK,
                 "deadlock");
    const json_t *page = expect_mark(-1, "cycle, each waiting for the next");
    for (int rank = 0; rank < 2; rank++) {
        const json_t *call = find_call(page, rank, "convene_recv");
        EXPECT(strcmp(json_string_value(json_array_get(call, CALL_TROUBLE)), "failed") == 0);
        EXPECT(cell(call, CALL_AWAITED) == 1 - rank);
    }
}
END_TEST

enum act { RETURN, ABORT, EXIT, TERMINATE };

static int fail_on_rank_1(convene_comm *comm, void *arg)
{
    enum act act = *(enum act *)arg;
    EXPECT_OK(convene_barrier(comm));
    if (convene_rank(comm) == 0)
        return receive_from_the_other(comm, NULL);
    if (act == ABORT)
        abort();
    if (act == EXIT)
        exit(3);
    if (act == TERMINATE)
        raise(SIGTERM);
    return convene_set_error(42, "</script> \xff");
}

START_TEST(the_rank_that_fails_is_marked)
{
    EXPECT_ERROR(convene_run_with(2, &traced, fail_on_rank_1, &(enum act){RETURN}), 42, "rank 1");
    expect_mark(1, "rank 1 returned 42 after </script> ?");
}
END_TEST

START_TEST(the_end_of_the_process_is_marked)
{
    static const struct {
        int status, rank;
        char phrase[32];
    } ends[] = {[ABORT] = {SIGABRT, 1, "a call of abort"},
                [EXIT] = {3, 1, "a call of exit"},
                [TERMINATE] = {SIGTERM, -1, "SIGTERM"}};
    pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        signal(SIGTERM, SIG_DFL);
        _exit(convene_run_with(2, &traced, fail_on_rank_1, &(enum act){(enum act)_i}));
    }
    int status;
    EXPECT(waitpid(child, &status, 0) == child);
    EXPECT((_i == EXIT ? WEXITSTATUS(status) : WTERMSIG(status)) == ends[_i].status);
    find_call(expect_mark(ends[_i].rank, ends[_i].phrase), 1, "convene_barrier");
}
END_TEST

static int meet(convene_comm *comm, void *arg)
{
    (void)arg;
    return convene_barrier(comm);
}

START_TEST(signals_are_given_back)
{
    signal(SIGHUP, SIG_DFL);
    signal(SIGQUIT, SIG_IGN);
    EXPECT_OK(convene_run_with(2, &traced, meet, NULL));
    EXPECT(signal(SIGHUP, SIG_DFL) == SIG_DFL && signal(SIGQUIT, SIG_DFL) == SIG_IGN);
}
END_TEST

static void *join_as_rank_1(void *team)
{
    convene_comm *comm;
    EXPECT_OK(convene_team_join(team, 1, &comm));
    EXPECT_OK(convene_barrier(comm));
    EXPECT_OK(convene_comm_free(comm));
    return NULL;
}

START_TEST(a_joined_team_is_written_by_the_last_to_let_go)
{
    setenv("CONVENE_TRACE", " my trace.html\r\n", true);
    convene_team *team;
    convene_comm *comm;
    pthread_t other;
    EXPECT_OK(convene_team_create(2, &team));
    unsetenv("CONVENE_TRACE");
    EXPECT(pthread_create(&other, NULL, join_as_rank_1, team) == 0);
    EXPECT_OK(convene_team_join(team, 0, &comm));
    EXPECT_OK(convene_barrier(comm));
    pthread_join(other, NULL);
    EXPECT_OK(convene_team_free(team));
    EXPECT(access("my trace.html", F_OK) != 0);
    EXPECT_OK(convene_comm_free(comm));
    find_call(read_page("my trace.html"), 1, "convene_barrier");
}
END_TEST

static int must_not_run(convene_comm *comm, void *arg)
{
    (void)comm, (void)arg;
    rank_failed(__FILE__, __LINE__, "the job has started");
}

static size_t count_files(void)
{
    glob_t found = {0};
    glob("*", 0, NULL, &found);
    size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

START_TEST(a_bad_path_is_refused_before_the_run)
{
    static const struct {
        convene_options options;
        int error;
        const char *phrase;
    } cases[] = {
        {{.trace = "nowhere/t.html"}, CONVENE_ERR_FILE, "cannot write nowhere/t.html: No such"},
        {{.traffic = "nowhere/t"}, CONVENE_ERR_FILE, "cannot write nowhere/t: No such"},
        {{.traffic = "."}, CONVENE_ERR_FILE, "Is a directory"},
        {{.trace = "t.txt"}, CONVENE_ERR_ARGUMENT, ".html or .json"},
        {{.trace = "t.json", .traffic = "./t.json"}, CONVENE_ERR_ARGUMENT, "both"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        EXPECT_ERROR(convene_run_with(2, &cases[i].options, must_not_run, NULL), cases[i].error,
                     cases[i].phrase);
    EXPECT_ERROR(convene_run_with(20000, &traced, must_not_run, NULL), CONVENE_ERR_ARGUMENT,
                 "at most 16384 ranks");
    EXPECT(count_files() == 0);
}
END_TEST

START_TEST(a_failed_write_keeps_the_old_file)
{
    EXPECT_OK(convene_run_with(3, &traced, meet, NULL));
    const char *old = read_text("t.html");
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){10000, usual.rlim_max});
    EXPECT_ERROR(convene_run_with(2, &traced, meet, NULL), CONVENE_ERR_FILE, "t.html: File too");
    EXPECT_ERROR(convene_run_with(2, &traced, fail_on_rank_1, &(enum act){RETURN}), 42,
                 "\xff\ncannot write");
    setrlimit(RLIMIT_FSIZE, &usual);
    EXPECT(strcmp(read_text("t.html"), old) == 0 && count_files() == 2);
    read_graph("t.graph", 2);
}
END_TEST

START_TEST(a_link_and_a_mode_are_kept)
{
    EXPECT_OK(convene_run_with(3, &(convene_options){.traffic = "real"}, meet, NULL));
    EXPECT(chmod("real", 0600) == 0 && symlink("real", "t.graph") == 0);
    EXPECT_OK(convene_run_with(2, &traced, meet, NULL));
    read_graph("real", 2);
    struct stat status;
    EXPECT(stat("real", &status) == 0 && (status.st_mode & ACCESSPERMS) == 0600);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("trace endings");
    TCase *tests = add_case_with_folder(suite, "endings");
    tcase_add_test(tests, a_deadlock_is_marked);
    tcase_add_test(tests, the_rank_that_fails_is_marked);
    tcase_add_loop_test(tests, the_end_of_the_process_is_marked, ABORT, TERMINATE + 1);
    tcase_add_test(tests, signals_are_given_back);
    tcase_add_test(tests, a_joined_team_is_written_by_the_last_to_let_go);
    tcase_add_test(tests, a_bad_path_is_refused_before_the_run);
    tcase_add_test(tests, a_failed_write_keeps_the_old_file);
    tcase_add_test(tests, a_link_and_a_mode_are_kept);
    return suite;
}
