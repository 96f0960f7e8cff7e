/* Each scenario prints what a rank finds in one kind of state, after all have changed it. */
#include <dlfcn.h>
#include <getopt.h>
#include <pthread.h>
#include <search.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "scenario.h"

int initialised = 5;
static int zeroed[5000];
static int *pointer = &initialised;
static _Thread_local int *thread_pointer = &initialised;
static int constructed;

__attribute__((constructor)) static void construct(void)
{
    constructed++;
}

static void globals(void)
{
    static int local;
    initialised += rank;
    zeroed[4999] += rank;
    local += rank;
    take_turns();
    printf("%d %d %d %d %d %d\n", initialised, zeroed[4999], local, *pointer, *thread_pointer,
           constructed);
}

static void symbols(void)
{
    initialised += rank;
    take_turns();
    printf("%d\n", *(int *)dlsym(RTLD_DEFAULT, "initialised"));
}

static void argv(void)
{
    arguments[1][0] = (char)('A' + rank);
    arguments[0] = rank ? "other" : "first";
    take_turns();
    printf("%s %s %d\n", arguments[0], arguments[1], arguments[2] == NULL);
}

static void draw(void)
{
    for (int i = 0; i < 3; i++) {
        take_turns();
        printf("%d ", rand());
        printf("%ld ", random());
        printf("%a ", drand48());
        printf("%ld ", lrand48());
        printf("%ld\n", mrand48());
    }
}

static void randoms(void)
{
    unsigned short seed[7] = {(unsigned short)rank, 2, 3, (unsigned short)(5 + 2 * rank), 6, 7, 8};
    int table[16];
    draw();
    srand((unsigned)rank + 7);
    srand48(rank);
    draw();
    char *first = initstate((unsigned)rank, (char *)table, sizeof table);
    printf("%d\n", seed48(seed)[1]);
    draw();
    printf("%d\n", setstate(first) == (char *)table);
    lcong48(seed);
    draw();
    printf("%a ", erand48(seed));
    printf("%ld ", nrand48(seed));
    printf("%ld\n", jrand48(seed));
}

static int next_option(int kind, int count, char **words, const char *letters)
{
    static const struct option options[] = {{"all", no_argument, NULL, 'A'},
                                            {"bulk", required_argument, NULL, 'B'},
                                            {"built", optional_argument, NULL, 'U'},
                                            {0}};
    if (kind == 0)
        return getopt(count, words, letters);
    return (kind == 1 ? getopt_long : getopt_long_only)(count, words, letters, options, NULL);
}

/* Seeded random command lines, other ones on each rank. */
static void options(void)
{
    static char *const pool[] = {"-a",        "-aad", "-b",    "-dab",   "-bx",      "-c",
                                 "-acy",      "-z",   "-azd",  "x",      "y",        "z",
                                 "-",         "--",   "--all", "--bulk", "--bulk=1", "--bu",
                                 "--built=2", "-all", "--none"};
    static const char *const letters[] = {"ab:c::d", "+ab:c::d", "-ab:c::d", ":ab:c::d"};
    unsigned seed = (unsigned)rank;
    opterr = 0;
    for (int line = 0; line < 400; line++) {
        char *words[10] = {"program"};
        int count = 1 + rand_r(&seed) % 9;
        for (int i = 1; i < count; i++)
            words[i] = pool[(size_t)rand_r(&seed) % (sizeof pool / sizeof *pool)];
        optind = 0;
        for (int step = 0, option = 0; option != -1; step++) {
            option = next_option(line % 3, count, words, letters[line % 4]);
            if (step == 0)
                take_turns();
            printf("%d,%d,%s,%d ", option, optind, optarg ? optarg : "",
                   option == '?' ? optopt : 0);
        }
        for (int i = 1; i < count; i++)
            printf("%s ", words[i]);
        putchar('\n');
    }
}

static void tokens(void)
{
    char text[32];
    snprintf(text, sizeof text, "%d,%d,%d", rank, rank + 10, rank + 20);
    for (char *token = strtok(text, ","); token; token = strtok(NULL, ",")) {
        take_turns();
        puts(token);
    }
}

static void times(void)
{
    time_t moment = 1000000000 + rank * 40000000;
    struct tm *universal = gmtime(&moment);
    char *text = asctime(universal);
    take_turns();
    printf("%d %s", universal->tm_year, text);
    struct tm *local = localtime(&moment);
    text = ctime(&moment);
    take_turns();
    printf("%d %s", local->tm_yday, text);
}

static void table(void)
{
    hcreate(4);
    hsearch((ENTRY){"key", &"abc"[rank]}, ENTER);
    take_turns();
    puts(hsearch((ENTRY){"key", NULL}, FIND)->data);
    hdestroy();
}

static void say_first(void)
{
    printf("first of %d\n", rank);
}

static void say_status(int status, void *arg)
{
    printf("%s of %d: %d\n", (char *)arg, rank, status);
}

static void handlers(void)
{
    atexit(say_first);
    on_exit(say_status, "second");
    MPI_Finalize();
    exit(0);
}

static void *say_where(void *arg)
{
    char path[4096];
    int provided;
    MPI_Query_thread(&provided); /* fails on a thread that belongs to no rank */
    printf("%s %d %d %d\n", strrchr(getcwd(path, sizeof path), '/'), rank, rand(), *thread_pointer);
    return arg;
}

static void directory(void)
{
    char name[16];
    snprintf(name, sizeof name, "folder%d", rank);
    mkdir(name, 0700);
    printf("%d\n", chdir(name));
    take_turns();
    say_where(NULL);
}

static void *start_another(void *arg)
{
    pthread_t thread;
    pthread_create(&thread, NULL, say_where, NULL);
    pthread_join(thread, NULL);
    return arg;
}

static void threads(void)
{
    pthread_t thread;
    initialised = rank;
    srand((unsigned)rank + 2);
    take_turns();
    pthread_create(&thread, NULL, start_another, NULL);
    pthread_join(thread, NULL);
}

static void stack(void)
{
    struct rlimit limit;
    getrlimit(RLIMIT_STACK, &limit);
    volatile char large[limit.rlim_cur - (256 << 10)];
    for (size_t i = sizeof large; i > 4096; i -= 4096)
        large[i - 1] = (char)rank;
    printf("%zu %d\n", sizeof large, large[sizeof large - 1]);
}

static void redirection(void)
{
    char name[16], word[16] = "";
    snprintf(name, sizeof name, "file%d", rank);
    int saved = dup(STDOUT_FILENO);
    setvbuf(stdout, NULL, _IOFBF, 4096);
    if (!freopen(name, "w", stdout))
        return;
    take_turns();
    printf("word%d", rank);
    fflush(stdout);
    dup2(saved, STDOUT_FILENO);
    if (freopen(name, "r", stdin) && scanf("%15s", word) == 1)
        printf("read %s, then %d\n", word, getchar());
}

static void child(void)
{
    int status;
    atexit(say_first);
    pid_t id = fork();
    if (id == 0)
        _exit(rank + 3);
    waitpid(id, &status, 0);
    printf("%d\n", WEXITSTATUS(status));
}

static volatile sig_atomic_t signalled;

static void note_signal(int number)
{
    signalled += number;
}

static void signals(void)
{
    printf("%d\n", signal(SIGUSR1, rank == 2 ? SIG_IGN : note_signal) == SIG_DFL);
    take_turns();
    for (int i = 0; i < rank; i++)
        kill(getpid(), SIGUSR1);
    take_turns();
    printf("%d %d\n", signalled, getpid() == gettid());
}

int main(int count, char **words)
{
    static const struct scenario scenarios[] = {{"globals", globals},
                                                {"dlsym", symbols},
                                                {"argv", argv},
                                                {"random", randoms},
                                                {"getopt", options},
                                                {"strtok", tokens},
                                                {"time", times},
                                                {"hsearch", table},
                                                {"atexit", handlers},
                                                {"directory", directory},
                                                {"threads", threads},
                                                {"stack", stack},
                                                {"redirection", redirection},
                                                {"fork", child},
                                                {"signals", signals},
                                                {0}};
    return play(count, words, scenarios);
}
