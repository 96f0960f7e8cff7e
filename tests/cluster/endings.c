/* Jobs that the launcher must see end, in a program that leaves initialising MPI to convene. The
 * argument names the way. */
#include <convene/cluster.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool is_last(const convene_comm *comm)
{
    return convene_rank(comm) == convene_size(comm) - 1;
}

static int find_last_process(convene_comm *comm, void *holds_last_rank)
{
    if (is_last(comm))
        *(bool *)holds_last_rank = true;
    return convene_barrier(comm);
}

/* Only MPI_Abort can end the others, which never call the library again. */
static int fail_while_others_are_busy(convene_comm *comm, void *unused)
{
    (void)unused;
    while (!is_last(comm))
        pause();
    return 42;
}

static int exit_while_others_wait(convene_comm *comm, void *unused)
{
    (void)unused;
    if (!is_last(comm))
        return convene_barrier(comm);
    fputs("leaving in a run\n", stderr);
    exit(EXIT_FAILURE);
}

int main(int argc, char **argv)
{
    enum { THREADS = 2 };
    bool holds_last_rank = false;
    setenv("CONVENE_GRACE", "0.1", 1);
    if (argc != 2 || convene_cluster_run(THREADS, find_last_process, &holds_last_rank) != 0)
        return EXIT_FAILURE;
    if (strcmp(argv[1], "busy") == 0)
        return convene_cluster_run(THREADS, fail_while_others_are_busy, NULL);
    if (strcmp(argv[1], "exit") == 0)
        return convene_cluster_run(THREADS, exit_while_others_wait, NULL);
    if (strcmp(argv[1], "between") == 0 && holds_last_rank) {
        fputs("leaving between runs\n", stderr);
        return EXIT_FAILURE;
    }
    return convene_cluster_run(THREADS, find_last_process, &holds_last_rank);
}
