#!/bin/sh
# mpi.h suits every dialect, names what is absent, and declares just what the library exports.
set -eu
include=${srcdir:?}/include/mpi
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

compile() {
    compiler=$1 statements=$2
    shift 2
    printf '#include <mpi.h>\nvoid f(long *x);\nvoid f(long *x) { (void)x; %s; }\n' "$statements" |
        $compiler -I"$include" -Wall -Wextra -pedantic -Werror "$@" -fPIC -shared -o "$work/f.so" - 2>"$work/errors"
}

refuses() {
    phrase=$1
    shift
    if compile "$@"; then exit 1; fi
    grep "$phrase" "$work/errors"
}

valid='MPI_Allreduce(MPI_IN_PLACE, x, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD)'
compile "${CC:?}" "$valid" -x c -std=c89
[ "${have_cxx-}" = no ] || compile "${CXX:?}" "$valid" -x c++ -Wold-style-cast
# In C, Clang leaves this to the linker.
refuses MPI_File_close "$CC" 'MPI_File file; MPI_File_close(&file)' -x c -Wl,--no-undefined
if command -v clang; then
    compile clang "$valid; MPI_Send((const long *)x, 1, MPI_LONG, 0, 0, MPI_COMM_WORLD)" -x c
    refuses type-safety clang 'MPI_Send(x, 1, MPI_INT, 0, 0, MPI_COMM_WORLD)' -x c++
    refuses type-safety clang 'MPI_Bcast(x, 1, MPI_INT, 0, MPI_COMM_WORLD)' -x c
fi

"$srcdir/src/mpi/list-functions" .libs/libmpi_abi.so "$include" >"$work/functions.md"
diff "$srcdir/docs/mpi-functions.md" "$work/functions.md" # if they differ: make mpi-functions
