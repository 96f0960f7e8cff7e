#!/bin/sh
# Usage: tests/cluster/run.sh [slow]
#
# Runs the suites across processes, from the build folder. If $SANITIZED is not empty, each gets one
# layout and not all four.
set -eu

command -v "$MPIEXEC" >/dev/null || exit 77
launch=$(dirname "$0")/launch
export CK_FORK=no CK_VERBOSITY=silent CK_EXCLUDE_TAGS='slow one-process'

# run LAYOUT PROGRAM...: those of them that this build has. The first failed check ends the job.
run() {
    layout=$1
    shift
    for program; do
        [ -x "$program" ] || continue
        echo "$program at $layout"
        "$launch" "$layout" "$program"
    done
}

# ends_badly WAY PHRASE: see endings.c
ends_badly() {
    echo "the ending $1"
    status=0
    output=$("$launch" 3x2 tests/cluster/endings "$1" 2>&1) || status=$?
    echo "$output"
    [ $status != 0 ] && [ $status != 124 ] && echo "$output" | grep -q "$2"
}

native=tests/native
if [ "${1-}" = slow ]; then
    export CK_EXCLUDE_TAGS='' CK_RUN_CASE=huge TIME_LIMIT=3600
    run 3x1 tests/cluster/processes
    run 2x1 $native/collectives-across $native/messages-across
    exit
fi

run 3x2 tests/cluster/processes
if [ -n "${SANITIZED-}" ]; then
    run 3x2 $native/leaving-across
    run 2x2 $native/messages-across $native/split-across
    run 3x1 $native/reductions-across
    exit
fi

run 2x2 tests/cluster/no_memory
for each in 1x4 2x2 3x1 3x2; do
    run $each $native/*-across
done
run 2x2 tests/balance/balancer-across tests/linalg/linalg-across

if [ -x examples/cg-across ]; then
    echo "examples/cg at 2x2"
    expected=$(examples/cg)
    actual=$("$launch" 2x2 examples/cg-across)
    echo "$actual"
    [ "$actual" = "$expected" ]
fi

"$launch" 3x2 tests/cluster/endings well
ends_badly busy 'ending the job, because rank 5 returned 42'
ends_badly exit 'leaving in a run'
ends_badly between 'leaving between runs'
