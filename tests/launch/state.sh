#!/bin/sh
# Each rank finds in its state what a process of its own would find.
# shellcheck source=support.sh
. "$(dirname "$0")/support.sh"

like_processes() {
    program=$programs/$1
    shift
    for scenario; do
        for rank in 0 1 2; do
            try 0 env AS_RANK=$rank "$program" "$scenario"
            cat out
        done >reference
        run 0 -n 3 --group-output "$program" "$scenario"
        [ -s out ] || fail "nothing was printed"
        diff reference out || fail "the ranks differ from processes"
        is err
    done
}

# shellcheck disable=SC3045 # every Linux shell has it
ulimit -s 12000
like_processes state globals dlsym argv random getopt strtok time hsearch atexit threads stack \
    redirection fork signals
# Containers may forbid a directory for each thread, and then there is a warning.
run 0 -n 3 "$programs/state" directory
grep -q 'forbids unshare' err || like_processes state directory

[ "${have_cxx-}" != no ] || exit 0
like_processes objects statics streams exceptions threads
like_processes objects-without-pic statics streams exceptions
case ${CFLAGS-} in
*-fsanitize=thread*) ;; # it cannot see OpenMP's barriers
*) like_processes objects openmp ;;
esac

for program in objects objects-without-pic; do
    run 0 "$programs/$program" wide
    says out wide
done
