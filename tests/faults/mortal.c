/* Ways in which rank 1 of a program ends, for commands.sh. */
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "../launch/programs/scenario.h"

static void say_goodbye(void)
{
    printf("rank %d exits\n", rank);
}

static void *raise_kill(void *unused)
{
    raise(SIGKILL);
    return unused;
}

static void end_as_asked(void)
{
    const char *way = arguments[2] ? arguments[2] : "";
    pthread_t thread;
    if (strcmp(way, "raise") == 0)
        raise(SIGKILL);
    if (strcmp(way, "kill") == 0)
        kill(getpid(), SIGKILL);
    if (strcmp(way, "exit") == 0)
        _exit(3);
    if (strcmp(way, "thread") == 0 && pthread_create(&thread, NULL, raise_kill, NULL) == 0)
        pthread_join(thread, NULL);
}

static void heedless(void)
{
    char *volatile lost_with_the_rank = malloc(100);
    atexit(say_goodbye);
    if (rank == 1) {
        fputs("last words\n", stdout);
        end_as_asked();
    }
    free(lost_with_the_rank);
}

static void fatal(void)
{
    heedless();
    take_turns();
}

static void careful(void)
{
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    heedless();
    int error = MPI_Barrier(MPI_COMM_WORLD);
    printf("rank %d %s\n", rank, error == MPIX_ERR_PROC_FAILED ? "mourns" : "goes on");
}

static void forgetful(void)
{
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Recv(NULL, 0, MPI_INT, (rank + 1) % 3, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPIX_Comm_agree(MPI_COMM_WORLD, &(int){0});
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {{"heedless", heedless},
                                                {"fatal", fatal},
                                                {"careful", careful},
                                                {"forgetful", forgetful},
                                                {0}};
    return play(argc, argv, scenarios);
}
