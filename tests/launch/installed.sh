#!/bin/sh
# The installed commands under build systems and developers' tools. Those missing are skipped.
# Usage: installed.sh BINDIR MPI_HOME
# shellcheck source=support.sh
. "$(dirname "$0")/support.sh"

bin=$1 home=$2
unset MAKEFLAGS MFLAGS MAKELEVEL
cp -R "$sources/project" project
chmod -R u+w project

have() {
    command -v "$1" >/dev/null || ! echo "SKIP: there is no $1"
}

# shellcheck disable=SC2086 # CFLAGS is a list
try 0 "$bin/convene-cc" ${CFLAGS-} -g project/hello.c -o hello
try 0 "$bin/convene-run" -n 3 ./hello 3
try 0 "$home/bin/mpirun" -np 3 ./hello 3

if have cmake; then
    try 0 cmake -S project -B cmake "-DMPI_HOME=$home"
    try 0 cmake --build cmake
    try 0 cmake --build cmake --target test
    says cmake/CMakeCache.txt "$home/bin/mpiexec"
fi

PATH=$home/bin:$PATH
if have meson; then
    try 0 meson setup meson project
    try 0 meson test -C meson
fi

if have autoreconf && [ -f "$(aclocal --print-ac-dir)/ax_mpi.m4" ]; then
    try 0 sh -c 'cd project && autoreconf --install && ./configure && make check'
    says out 'hello from 3 ranks'
fi

# shellcheck disable=SC2086
try 0 mpicc ${CFLAGS-} --coverage -O0 project/hello.c -o counted
try 0 mpiexec -n 8 ./counted 8
if have gcov && ! mpicc --version | grep -q clang; then
    try 0 gcov --stdout counted-hello.gcda
    grep -q '^ *8:.*visits++' out || fail "gcov did not count every rank"
fi

if have gdb; then
    try 0 env ASAN_OPTIONS=detect_leaks=0 mpiexec -n 2 gdb -batch -nx -ex 'break main' -ex run \
        -ex continue -ex continue --args ./hello 2
    for rank in 0 1; do
        grep -q "\"rank $rank\" hit Breakpoint 1.*main (argc=" out || fail "rank $rank did not stop"
    done
fi

# The rest needs a library that has no sanitizer of its own.
is_sanitized && exit

if have valgrind; then
    try 0 mpicc -gdwarf-4 "$sources/programs/overflow.c" -o overflow
    try 3 mpiexec -n 2 valgrind --error-exitcode=3 ./overflow
    says err 'main (overflow.c:'
fi

# GCC links a sanitizer as a shared library, and Clang into the executable.
for compiler in gcc clang; do
    have $compiler || continue
    try 0 env CONVENE_CC=$compiler mpicc -g -fsanitize=address "$sources/programs/overflow.c" -o overflow
    try 1 mpiexec -n 2 ./overflow
    says err heap-buffer-overflow
    says err 'rank 1 crashed'
done
