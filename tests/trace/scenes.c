/* MPI programs to be recorded. */
#include <convene/mpi.h>
#include <pthread.h>

#include "../launch/programs/scenario.h"

static int ranks(void)
{
    int size;
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    return size;
}

/* A token goes down a line of ranks, on a communicator with an awkward name. */
static void relay(void)
{
    MPI_Comm line;
    int token = 0, size = ranks();
    MPI_Comm_dup(MPI_COMM_WORLD, &line);
    MPI_Comm_set_name(line, "</script><script>document.title=1</script><!-- &amp; \"é\"");
    for (long i = arguments[2] ? strtol(arguments[2], NULL, 10) : 1; i > 0; i--) {
        if (rank > 0)
            MPI_Recv(&token, 1, MPI_INT, rank - 1, 7, line, MPI_STATUS_IGNORE); /* <b> */
        if (rank + 1 < size)
            MPI_Send(&token, 1, MPI_INT, rank + 1, 7, line);
    }
    MPI_Comm_free(&line);
}

static void deadlock(void)
{
    int token = 0;
    MPI_Send(&token, 1, MPI_INT, (rank + 1) % ranks(), 1, MPI_COMM_WORLD);
    MPI_Recv(&token, 1, MPI_INT, MPI_ANY_SOURCE, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/* Rank i talks most with rank i + 2, by one-sided calls. */
static void pairs(void)
{
    static char memory[1000], data[1000];
    MPI_Win window;
    MPI_Win_create(memory, sizeof memory, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    MPI_Win_fence(0, window);
    MPI_Put(data, 900, MPI_CHAR, rank ^ 2, 0, 900, MPI_CHAR, window);
    MPI_Get(data + 900, 10, MPI_CHAR, rank ^ 1, 900, 10, MPI_CHAR, window);
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
}

static void *swap(void *tag)
{
    for (int i = 0, token = 0; i < 50; i++)
        MPI_Sendrecv_replace(&token, 1, MPI_INT, rank ^ 1, *(int *)tag, rank ^ 1, *(int *)tag,
                             MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return NULL;
}

static int run_threads(int argc, char **argv)
{
    int provided, tags[] = {0, 1};
    pthread_t other;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    pthread_create(&other, NULL, swap, &tags[1]);
    swap(&tags[0]);
    pthread_join(other, NULL);
    return MPI_Finalize();
}

static int deadlock_as_body(void *arg)
{
    (void)arg;
    int token;
    return MPI_Recv(&token, 1, MPI_INT, MPI_ANY_SOURCE, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "threads") == 0)
        return run_threads(argc, argv);
    if (argc > 1 && strcmp(argv[1], "in-process") == 0)
        return convene_mpi_run(2, deadlock_as_body, NULL);
    return play(
        argc, argv,
        (struct scenario[]){{"relay", relay}, {"deadlock", deadlock}, {"pairs", pairs}, {0}});
}
