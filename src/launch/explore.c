#include "launch/explore.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "job/trials.h"
#include "launch/report.h"
#include "mpi/progress_line.h"
#include "os/fatal.h"

struct exploration {
    int output, errors; /* files that hold those of the latest run */
    off_t input_start;  /* negative if standard input cannot be rewound */
    struct progress_line progress;
};

/* All that any run has read from an input that cannot be rewound, and how much this run has. */
static struct {
    int file;
    off_t offset;
} transcript = {-1, 0};

/* Shared with the runs, which say there whether their victim died. NULL unless exploring. */
static struct trials *trials;

/* For the signal handler, which runs on the only thread. Each is 0 if there is none. */
static volatile sig_atomic_t present_run, interruption;

void explore_note_death(const struct job *job)
{
    if (trials)
        trials_note(trials, job);
}

bool explore_kills_each(void)
{
    return trials && trials->options.kill_each;
}

ssize_t explore_read(int descriptor, void *buffer, size_t capacity)
{
    if (transcript.file < 0 || descriptor != STDIN_FILENO)
        return read(descriptor, buffer, capacity);
    ssize_t length = pread(transcript.file, buffer, capacity, transcript.offset);
    if (length == 0 && (length = read(descriptor, buffer, capacity)) > 0)
        length = pwrite(transcript.file, buffer, (size_t)length, transcript.offset);
    transcript.offset += length > 0 ? length : 0;
    return length;
}

static int scratch_file(void)
{
    int file = memfd_create("convene", MFD_CLOEXEC);
    if (file < 0)
        refuse("cannot explore without a scratch file: %m");
    return file;
}

static void empty(int file)
{
    if (ftruncate(file, 0) != 0 || lseek(file, 0, SEEK_SET) != 0)
        refuse("cannot empty a scratch file: %m");
}

static void copy_out(int file, int to)
{
    char block[BUFSIZ];
    ssize_t length;
    for (off_t at = 0; (length = pread(file, block, sizeof block, at)) > 0; at += length)
        if ((length = write(to, block, (size_t)length)) <= 0)
            return;
}

/* A run may never end. Whoever stops it still needs its output and its seed. */
static void pass_signal_on(int number)
{
    int saved_errno = errno;
    interruption = number;
    if (fatal_signal_find(number)->is_crash)
        fatal_signal_resume(number);
    else if (present_run)
        kill(present_run, number);
    errno = saved_errno;
}

static void become_run(const struct exploration *exploration, const convene_options *options)
{
    char number[24];
    snprintf(number, sizeof number, "%" PRIu64, options->seed);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    fatal_signals_redirect(pass_signal_on, SIG_DFL);
    if (setenv("CONVENE_SEED", number, true) != 0 || unsetenv("CONVENE_EXPLORE") != 0 ||
        setenv("CONVENE_KILL", options->kill, true) != 0 || unsetenv("CONVENE_KILL_EACH") != 0 ||
        dup2(exploration->output, STDOUT_FILENO) < 0 ||
        dup2(exploration->errors, STDERR_FILENO) < 0)
        refuse("cannot start a run: %m");
}

/* As fork(). */
static pid_t start_run(struct exploration *exploration, const convene_options *options)
{
    progress_line_show(&exploration->progress, trials);
    empty(exploration->output);
    empty(exploration->errors);
    if (exploration->input_start >= 0)
        lseek(STDIN_FILENO, exploration->input_start, SEEK_SET);
    sigset_t all, usual; /* each must reach the run, and not before that is ready */
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &usual);
    pid_t run = fork();
    if (run < 0)
        refuse("cannot start a run: %m");
    present_run = run;
    if (run == 0)
        become_run(exploration, options);
    else if (interruption)
        kill(run, interruption);
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    return run;
}

/* As a shell would give it. */
static int status_of(pid_t run)
{
    int status;
    while (waitpid(run, &status, 0) < 0)
        if (errno != EINTR)
            refuse("cannot wait for a run: %m");
    present_run = 0;
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

/* So that a shell reads it back as it is. */
static void print_word(const char *word)
{
    static const char plain[] = "%+,-./0123456789:=@ABCDEFGHIJKLMNOPQRSTUVWXYZ_"
                                "abcdefghijklmnopqrstuvwxyz";
    if (*word && !word[strspn(word, plain)]) {
        fputs(word, stderr);
        return;
    }
    fputc('\'', stderr);
    for (; *word; word++)
        fprintf(stderr, *word == '\'' ? "'\\%c'" : "%c", *word);
    fputc('\'', stderr);
}

static void print_replay(const convene_options *options, int ranks, char **argv)
{
    unsetenv("CONVENE_EXPLORE");
    unsetenv("CONVENE_KILL");
    unsetenv("CONVENE_KILL_EACH");
    unsetenv("CONVENE_SEED");
    unsetenv("CONVENE_STRICT");
    fputs("  ", stderr);
    for (char **variable = environ; *variable; variable++) {
        const char *equals = strchr(*variable, '=');
        if (!equals || strncmp(*variable, "CONVENE_", strlen("CONVENE_")) != 0)
            continue;
        fprintf(stderr, "%.*s=", (int)(equals - *variable), *variable);
        print_word(equals + 1);
        fputc(' ', stderr);
    }
    fprintf(stderr, "convene-run -n %d%s --seed %" PRIu64, ranks,
            options->strict ? " --strict" : "", options->seed);
    if (*options->kill) {
        fputs(" --kill ", stderr);
        print_word(options->kill);
    }
    for (; *argv; argv++) {
        fputc(' ', stderr);
        print_word(*argv);
    }
    fputc('\n', stderr);
}

static _Noreturn void conclude(struct exploration *exploration, const convene_options *options,
                               int status, int ranks, char **argv)
{
    progress_line_clear(&exploration->progress);
    copy_out(exploration->output, STDOUT_FILENO);
    copy_out(exploration->errors, STDERR_FILENO);
    if (status == 0 && !interruption) {
        const char *schedules = options->explore == 1 ? "schedule" : "schedules";
        if (options->kill_each)
            report("no failure in %" PRIu64 " %s, with %" PRIu64 " deaths in all", options->explore,
                   schedules, trials->deaths);
        else
            report("no failure in %" PRIu64 " %s", options->explore, schedules);
        _exit(EXIT_SUCCESS);
    }
    report("schedule %" PRIu64 " of %" PRIu64 " %s. To replay it:", trials->seeds, options->explore,
           interruption ? "was interrupted" : "failed");
    print_replay(options, ranks, argv);
    if (interruption)
        fatal_signal_resume(interruption);
    _exit(status);
}

void explore_if_asked(int ranks, char **argv)
{
    struct trials asked;
    if (trials_begin(&asked, ranks, NULL) != CONVENE_OK)
        refuse("%s", convene_error_message());
    if (!asked.options.explore)
        return;
    trials = mmap(NULL, sizeof *trials, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (trials == MAP_FAILED)
        refuse("cannot explore without shared memory: %m");
    *trials = asked;
    struct exploration exploration = {.output = scratch_file(),
                                      .errors = scratch_file(),
                                      .input_start = lseek(STDIN_FILENO, 0, SEEK_CUR)};
    if (exploration.input_start < 0)
        transcript.file = scratch_file();
    fatal_signals_redirect(SIG_DFL, pass_signal_on);
    int status = 0;
    while (!status && !interruption && trials_next(trials)) {
        pid_t run = start_run(&exploration, &trials->options);
        if (run == 0)
            return;
        status = status_of(run);
    }
    conclude(&exploration, &trials->options, status, ranks, argv);
}
