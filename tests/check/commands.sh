#!/bin/sh
# convene-run's --strict, --seed and --explore, and the steps of the tutorial.
# shellcheck source=../launch/support.sh
. "$(dirname "$0")/../launch/support.sh"

build() {
    # shellcheck disable=SC2086 # the flags are several words
    try 0 "$tools/mpicc" ${CFLAGS-} -g -O0 "$@"
}

run 2 --seed -1 true
says err '--seed is "-1"'

# The tutorial: red, replayed, green.
build -o termination "$sources/../../examples/termination.c"
run 1 -n 4 --explore 200 ./termination "it's"
says err "stopped after"
head -n 1 err >explored
replay=$(tail -n 1 err)
try 1 sh -c "'$tools/mpiexec' ${replay#*convene-run}"
says err "$(cat explored)"

sed 's/MPI_Send(&opened/MPI_Ssend(\&opened/' "$sources/../../examples/termination.c" >mended.c
build -o mended mended.c
run 0 -n 4 --strict --explore 20 ./mended
is out "4 tasks done"
says err "no failure in 20 schedules"

# One seed gives one output, and each run of an exploration reads the same input.
cat >chatter.c <<'END'
#include <mpi.h>
#include <stdio.h>
int main(int argc, char **argv)
{
    int rank, data[2] = {0};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0 && scanf("%d", data) != 1)
        return 3;
    MPI_Bcast(data, 1, MPI_INT, 0, MPI_COMM_WORLD);
    printf("rank %d has %d\n", rank, data[0]);
    MPI_Bcast(data, data[0], MPI_INT, 0, MPI_COMM_WORLD);
    return MPI_Finalize();
}
END
build -o chatter chatter.c
try 0 sh -c "echo 2 | '$tools/mpiexec' -n 5 --seed 3 --explore 5 ./chatter"
mv out last
try 0 sh -c "echo 2 | '$tools/mpiexec' -n 5 --seed 7 ./chatter"
is out "$(cat last)"

# A thread that only waits for its rank's other threads cannot end their deadlock.
cat >joiner.c <<'END'
#include <mpi.h>
#include <pthread.h>
static void *receive(void *arg)
{
    MPI_Recv(0, 0, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return arg;
}
int main(int argc, char **argv)
{
    pthread_t threads[2];
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &(int){0});
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], 0, receive, 0);
    return pthread_join(threads[0], 0);
}
END
build -o joiner joiner.c
for option in --strict --seed=1; do
    run 16 -n 2 $option ./joiner
    says err "ranks 0-1: waiting in MPI_Recv"
done

case ${CFLAGS-} in *-fsanitize=address*)
    try 1 sh -c "echo 3 | '$tools/mpiexec' -n 2 --strict ./chatter"
    says err "only the first 8 bytes are valid"
    cat >early.c <<'END'
#include <mpi.h>
int main(int argc, char **argv)
{
    int value = 0;
    MPI_Request request;
    MPI_Init(&argc, &argv);
    MPI_Irecv(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, &request);
    return value;
}
END
    build -o early early.c
    try 1 env ASAN_OPTIONS=exitcode=1 "$tools/mpiexec" -n 1 --strict ./early
    says err "rank 0 used the buffer of MPI_Irecv"
    ;;
esac
