/* Turns a program started by convene-run into a job.
 *
 * The library's constructor runs before those of the program and of its libraries that use MPI. It
 * holds them back, and takes the place of the call by which the executable enters main(). */
#include <errno.h>
#include <sched.h>
#include <sys/resource.h>

#include "launch/deaths.h"
#include "launch/ending.h"
#include "launch/explore.h"
#include "launch/image/mapping.h"
#include "launch/image/sharing.h"
#include "launch/process.h"
#include "launch/report.h"
#include "launch/signals.h"
#include "launch/threads.h"
#include "launch/variables.h"
#include "launch/whereabouts.h"
#include "p2p/logp.h"

static struct {
    int ranks;
    struct objects objects;
    main_function *main;
    cpu_set_t cpus[8]; /* to bind the ranks to, in turn; or none */
} launch;

/* Zero if the variable is not set. */
static int number_in(const char *variable, int most)
{
    const char *text = getenv(variable);
    if (!text)
        return 0;
    char *end;
    long number = strtol(text, &end, 10);
    if (end[strspn(end, " \t\r\n")] || number < 0 || number > most)
        refuse("%s is \"%s\", but must be a number from 0 to %d", variable, text, most);
    return (int)number;
}

static void bind_to_cpu(int rank)
{
    int count = CPU_COUNT_S(sizeof launch.cpus, launch.cpus);
    if (count == 0)
        return;
    size_t cpu = 0;
    for (int skip = rank % count; !CPU_ISSET_S(cpu, sizeof launch.cpus, launch.cpus) || skip-- > 0;)
        cpu++;
    cpu_set_t one[array_length(launch.cpus)] = {0};
    CPU_SET_S(cpu, sizeof one, one);
    sched_setaffinity(0, sizeof one, one);
}

static void run_rank(struct rank *rank, void *arg)
{
    (void)arg;
    bind_to_cpu(rank->id);
    process_run(&processes[rank->id], launch.main);
}

/* As much as a process gets, and room for what a thread keeps on its stack besides. */
static size_t stack_bytes(void)
{
    struct rlimit limit;
    getrlimit(RLIMIT_STACK, &limit);
    size_t bytes = limit.rlim_cur == RLIM_INFINITY ? (size_t)1 << 30 : limit.rlim_cur;
    bytes += 2 * (size_t)SIGNAL_STACK_BYTES;
    for (size_t i = 0; i < launch.objects.count; i++) {
        const Elf64_Phdr *thread_locals = object_segment(&launch.objects.items[i], PT_TLS);
        bytes += thread_locals ? thread_locals->p_memsz : 0;
    }
    return page_above(bytes);
}

/* The limit was meant for each process. */
static void allow_open_files_for_all(void)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = min_size(limit.rlim_max, limit.rlim_cur * (size_t)launch.ranks);
    setrlimit(RLIMIT_NOFILE, &limit);
}

static void after_fork(void)
{
    process_self()->is_forked = true;
}

static void create_processes(struct mpi_world *world, int argc, char **argv)
{
    processes = required(allocate_zeroed_lines((size_t)launch.ranks * sizeof *processes));
    process_count = launch.ranks;
    for (int rank = 0; rank < launch.ranks; rank++)
        process_init(&processes[rank], mpi_world_rank(world, rank), argc, argv);
    mapping_announce(&launch.objects.items[0]);
    pthread_atfork(NULL, NULL, after_fork);
}

static int run_job(int argc, char **argv, char **environment)
{
    (void)environment;
    struct mpi_world *world;
    images_check_room(launch.ranks);
    explore_if_asked(launch.ranks, argv);
    const char *binding = getenv(VARIABLE_BIND_TO);
    if (binding && (strcmp(binding, "core") == 0 || strcmp(binding, "hwthread") == 0))
        sched_getaffinity(0, sizeof launch.cpus, launch.cpus);
    allow_open_files_for_all();
    output_start((struct output_style){number_in(VARIABLE_TAG_OUTPUT, 1),
                                       number_in(VARIABLE_GROUP_OUTPUT, 1)});
    signals_catch(); /* before a trace would */
    if (mpi_world_create(launch.ranks, NULL, ending_abort, NULL, &world) != CONVENE_OK)
        refuse("%s", convene_error_message());
    libc_start();
    deaths_start(world);
    create_processes(world, argc, argv);
    if (launch.ranks > 1)
        sharing_watch(launch.objects, getenv(VARIABLE_SHARED));
    ending_expect(launch.ranks);

    whereabouts_watch();
    if (job_run_threads(mpi_world_job(world), stack_bytes(), run_rank, NULL) != CONVENE_OK)
        refuse("%s", convene_error_message());
    whereabouts_unwatch();
    const struct virtual_clock *clock = mpi_world_job(world)->clock;
    if (clock)
        report("the job ended at virtual time %.10g", logp_now(clock));
    ending_write_trace(mpi_world_job(world));
    mpi_world_free(world);
    ending_finish();
}

typedef int start_function(main_function *main, int argc, char **argv, main_function *construct,
                           void (*destruct)(void), void (*unload)(void), void *stack_end);
start_function __libc_start_main;

/* Executables older than glibc 2.34 pass functions that run their constructors and destructors. */
static int start_job(main_function *main, int argc, char **argv, main_function *construct,
                     void (*destruct)(void), void (*unload)(void), void *stack_end)
{
    (void)construct, (void)destruct;
    launch.main = main;
    return __libc_start_main(run_job, argc, argv, NULL, NULL, unload, stack_end);
}

static void take_over(void)
{
    const struct object *executable = &launch.objects.items[0];
    unsetenv(VARIABLE_RANKS); /* a program that a rank starts is not the job again */
    sharing_decide(launch.objects, getenv(VARIABLE_PRIVATE), getenv(VARIABLE_SHARED));
    images_plan(launch.objects, libc_substitutes());
    if (!relocations_redirect(executable, "__libc_start_main", (uintptr_t)start_job))
        refuse("%s does not start as C and C++ programs do", executable->name);
}

/* Each of that launcher's processes would silently be the only rank of a job of its own. */
static void warn_of_other_launcher(void)
{
    static const char *const sizes[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"};
    for (size_t i = 0; i < array_length(sizes); i++) {
        const char *size = getenv(sizes[i]);
        if (size && strtol(size, NULL, 10) > 1) {
            report(
                "warning: %s was started by another MPI's launcher, but has loaded convene, so it "
                "runs alone. Use convene-run, or put that MPI's " MPI_LIBRARY " on LD_LIBRARY_PATH",
                launch.objects.items[0].name);
            return;
        }
    }
}

__attribute__((constructor)) static void on_load(void)
{
    int saved_errno = errno;
    const char *preloaded = getenv("LD_PRELOAD"); /* then this may be just a wrapper */
    launch.ranks = number_in(VARIABLE_RANKS, CONVENE_MAX_RANKS);
    launch.objects = objects_loaded();
    if (launch.ranks > 0 && objects_are_linked_to(launch.objects, MPI_LIBRARY))
        take_over();
    else if (launch.ranks > 1 && !(preloaded && strstr(preloaded, MPI_LIBRARY)))
        refuse("%s loads MPI only as it runs, too late to start ranks. Link it with convene-cc",
               launch.objects.items[0].name);
    else if (launch.ranks == 0)
        warn_of_other_launcher();
    threads_follow(launch.objects);
    errno = saved_errno;
}
