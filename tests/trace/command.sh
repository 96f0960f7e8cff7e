#!/bin/sh
# convene-run --trace and --traffic.
build=$PWD
# shellcheck source=../launch/support.sh
. "$(dirname "$0")/../launch/support.sh"

scenes=$build/tests/trace/scenes
# shellcheck disable=SC3045 # every Linux shell has it
ulimit -c 0

# marks ACT STATUS RANK TEXT: when rank 1 does this, both files are written all the same.
marks() {
    rm -f t.html t.graph
    run "$2" -n 3 --trace t.html --traffic t.graph "$programs/endings" rank-1 "$1"
    grep '^"failure":' t.html >mark
    says mark "\"rank\":$3,"
    says mark "$4"
    says t.graph '% convene traffic, format 1'
}

marks exit-7 7 1 'rank 1 exited with status 7 before MPI_Finalize'
marks MPI_Abort 42 1 'MPI_Abort was called with code 42'
marks abort 134 1 'a call of abort'
marks interrupt 143 -1 SIGTERM
if ! is_sanitized; then
    marks real-exit 1 1 'a call of exit'
    marks fault 139 1 'a segmentation fault'
    marks overflow 139 1 'a segmentation fault'
fi

run 5 -n 2 --trace t.json "$programs/endings" after-finalize
says t.json 'rank 1 exited with status 5'
run 5 -n 3 --trace other.json "$programs/endings" other-thread
says other.json 'exited with status 5'
run 16 -n 2 --explore 3 --trace t.json "$scenes" deadlock
says t.json 'deadlock: every rank is waiting'
try 16 env CONVENE_TRACE=inside.json "$scenes" in-process
says inside.json 'deadlock: every rank is waiting'

run 101 -n 2 --kill 0@2 --trace t.json "$scenes" relay
says t.json '"outcome":"killed"'

run 0 -n 2 --trace t.json "$scenes" threads
grep -c '"ph":"f"' t.json >count
is count 200
try 0 env CONVENE_TRACE=alone.json "$scenes" relay
says alone.json '"name":"MPI_Finalize"'
grep -q 'the run failed' alone.json && fail 'a good run is marked'
run 0 --trace native.json "$build/examples/sort"
says native.json '"name":"convene_alltoall'

run 2 --trace t.svg "$scenes" relay
says err '--trace is "t.svg", but must be a file name that ends in .html or .json'
run 1 -n 2 --trace nowhere/t.html "$programs/endings" pieces
is err 'convene: cannot write nowhere/t.html: No such file or directory'
is out
run 1 --traffic /dev/stdout "$scenes" relay
says err "cannot write /dev/stdout: the program's own output goes to that file"
echo old >t.html
# Without the launcher, since qemu-user forgets at an exec which signals are ignored.
try 1 sh -c 'trap "" XFSZ; ulimit -f 16; exec "$@"' - \
    env CONVENE_RANKS=1 CONVENE_TRACE=t.html "$scenes" relay
says err 't.html: File too large'
is t.html old
run 143 -n 2 --traffic /dev/full "$programs/endings" rank-1 interrupt
says err 'convene: cannot write /dev/full: No space left on device'
try 0 env CONVENE_TRAFFIC=/dev/full "$scenes" relay
says err 'convene: cannot write /dev/full: No space left on device'

run 0 -n 4 --traffic pairs.graph "$scenes" pairs
# Making the window costs every pair the same, and ranks 0 and 3 nothing else.
awk '!/^%/ && line++ == 1 { print $2, $3 - $7, $4, $5 - $7 }' pairs.graph >edges
is edges '2 20 3 1800'
run 0 -n 5 --traffic silent.graph "$scenes" relay 0
run 0 -n 64 --traffic heat.graph "$build/examples/heat" 3 10
if command -v graphchk >/dev/null; then
    for graph in pairs silent heat; do
        try 0 graphchk $graph.graph
        says out 'The format of the graph is correct'
    done
fi
if [ -x "$build/convene-balance" ]; then
    try 0 "$build/convene-balance" --teams 2 --team-size 2 pairs.graph
    awk '{ printf "%d", $1 / 2 }' out | grep -qx '0101\|1010' || fail 'the pairs are split'
fi
