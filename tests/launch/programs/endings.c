/* Ways for a job to end, and to use its standard streams. */
#include <dlfcn.h>
#include <err.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <unistd.h>

#include "scenario.h"

/* Rank 1 does something while the others wait for it, with half a line written. */
static void have_rank_1(void (*act)(void))
{
    printf("unfinished %d", rank);
    take_turns();
    if (rank == 1)
        act();
    take_turns();
}

static void exit_7(void)
{
    exit(7);
}

static void exit_0(void)
{
    exit(0);
}

static void abort_42(void)
{
    MPI_Abort(MPI_COMM_WORLD, 42);
}

static void abort_256(void)
{
    MPI_Abort(MPI_COMM_WORLD, 256);
}

static void give_up(void)
{
    errx(9, "given up");
}

/* The C library's own address for it, as a shared library would have. */
static void exit_in_libc(void)
{
    ((void (*)(int))dlsym(RTLD_DEFAULT, "exit"))(0);
}

static void fault(void)
{
    raise(SIGSEGV);
}

/* Each of these two announces the line that a report must name. */
static void store_to_nowhere(void)
{
    static volatile int *volatile nowhere = (int *)4096;
    *nowhere = fprintf(stderr, "expect endings.c:%d\n", __LINE__);
}

static void send_from_nowhere(void)
{
    fprintf(stderr, "expect endings.c:%d\n", __LINE__ + 1);
    MPI_Send((int *)4096, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
    puts("sent");
}

static void interrupt(void)
{
    kill(getpid(), SIGTERM);
    for (;;)
        pause();
}

static void recurse(void)
{
    static void (*volatile again)(void) = recurse;
    volatile char frame[512] = "";
    again();
    frame[0] = frame[1];
}

static void by_name(void)
{
    static const struct scenario acts[] = {{"exit-7", exit_7},
                                           {"exit-0", exit_0},
                                           {"MPI_Abort", abort_42},
                                           {"errx", give_up},
                                           {"real-exit", exit_in_libc},
                                           {"MPI_Abort-256", abort_256},
                                           {"store", store_to_nowhere},
                                           {"send", send_from_nowhere},
                                           {"abort", abort},
                                           {"fault", fault},
                                           {"overflow", recurse},
                                           {"interrupt", interrupt}};
    for (size_t i = 0; i < sizeof acts / sizeof *acts; i++)
        if (strcmp(acts[i].name, arguments[2]) == 0)
            have_rank_1(acts[i].play);
}

static void *exit_thread(void *arg)
{
    (void)arg;
    exit(rank == 1 ? 5 : 0);
}

/* Rank 0 shows that it is alive after rank 1 has gone. */
static void after_finalize(void)
{
    MPI_Finalize();
    if (rank == 1)
        errx(5, "given up");
    usleep(20000);
    printf("rank %d lives\n", rank);
    exit(0);
}

static void on_other_thread(void)
{
    pthread_t thread;
    MPI_Finalize();
    pthread_create(&thread, NULL, exit_thread, NULL);
    for (;;)
        pause();
}

static void pieces(void)
{
    for (int line = 0; line < 3; line++) {
        printf("%d", rank);
        take_turns();
        fputs(" says", stdout);
        fflush(stdout);
        take_turns();
        if (write(STDOUT_FILENO, " hello\n", 7) != 7)
            abort();
    }
}

static void input(void)
{
    char word[16] = "nothing";
    if (rank == 0)
        take_turns(); /* the others try first */
    int count = scanf("%15s", word);
    if (rank != 0)
        take_turns();
    printf("%d %s %d\n", count, word, getchar());
}

static void environment(void)
{
    setenv("SAME", "for all", 1);
    if (arguments[2])
        setenv(arguments[2], rank ? "other" : "first", 1);
    printf("%s\n", getenv("GIVEN"));
}

static volatile sig_atomic_t is_interrupted;

static void note_interrupt(int number)
{
    is_interrupted = number;
}

static bool first_thread_sleeps(void)
{
    char status[256] = "";
    FILE *file = fopen("/proc/self/status", "re");
    if (!file || fread(status, 1, sizeof status - 1, file) == 0)
        err(EXIT_FAILURE, "/proc/self/status");
    fclose(file);
    return strstr(status, "State:\tS");
}

/* ThreadSanitizer can lose a signal that comes while a thread prepares for its first sleep. So
 * each rank has had one, and the job's first thread is asleep in its wait for them. */
static void get_ready_for_a_signal(void)
{
    usleep(1);
    take_turns();
    while (rank == 0 && !first_thread_sleeps())
        usleep(1000);
}

/* A child stands in for the terminal. */
static void catch_interrupt(void)
{
    signal(SIGINT, note_interrupt);
    get_ready_for_a_signal();
    if (rank == 0 && fork() == 0)
        _exit(kill(getppid(), SIGINT));
    while (!is_interrupted)
        usleep(1000);
    puts("stopping");
}

/* Rank 0 hangs after a poll, until a child stops the job or, if asked, its explorer. */
static void hang(void)
{
    get_ready_for_a_signal();
    if (rank != 0)
        return;
    pid_t target = arguments[2] ? getppid() : 0;
    MPI_Iprobe(1, 0, MPI_COMM_WORLD, &(int){0}, MPI_STATUS_IGNORE);
    puts("hanging");
    if (fork() == 0)
        _exit(kill(target ? target : getppid(), SIGTERM));
    for (;;)
        pause();
}

static void plugin(void)
{
    void *library = dlopen(arguments[2], RTLD_NOW);
    printf("%d\n", library ? *(int *)dlsym(library, "solver_total") : -1);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {{"rank-1", by_name},
                                                {"after-finalize", after_finalize},
                                                {"other-thread", on_other_thread},
                                                {"pieces", pieces},
                                                {"input", input},
                                                {"plugin", plugin},
                                                {"catch", catch_interrupt},
                                                {"hang", hang},
                                                {"environment", environment},
                                                {0}};
    return play(argc, argv, scenarios);
}
