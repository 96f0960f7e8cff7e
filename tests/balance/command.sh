#!/bin/sh
# convene-balance as its users call it.
set -eu
command=$PWD/convene-balance
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# run STATUS ARGUMENT...: leaves the command's output in the files out and err.
run() {
    expected=$1 status=0
    shift
    "$command" "$@" >out 2>err || status=$?
    [ "$status" = "$expected" ] || { echo "$*: status $status" && cat err && exit 1; }
}

# has FILE TEXT: the file contains the text, if its lines are joined by commas.
has() {
    paste -sd, "$1" | grep -qF -- "$2" || { echo "expected \"$2\" in:" && cat "$1" && exit 1; }
}

awk 'BEGIN { print 16, 24
    for (v = 1; v <= 16; v++)
        print (v > 4 ? v - 4 : ""), (v % 4 != 1 ? v - 1 : ""), (v % 4 ? v + 1 : ""), (v < 13 ? v + 4 : "")
}' >grid
printf '%% two pairs\n4 3 011\n1 3 90\n1 4 90 3 1\n1 1 90 2 1\n1 2 90\n' >pairs
printf '0\r\n1\r\n\r\n2\r\n3 # the last\r\n' >in-order

run 0 --teams 2 --team-size 2 grid
has err 'imbalance 0.00%, traffic across teams 4, across ranks 8'
sort out | uniq -c | tr -d ' ' >counts
has counts 40,41,42,43
mv out first
run 0 --ranks 4 --team-size 2 --quiet - <grid
cmp first out
[ ! -s err ]

run 0 --ranks 3 --team-size 2 --tolerance 13% grid
has err 'imbalance 12.50%'
run 0 --ranks 3 --team-size 2 --quiet grid
has err 'the loads make the tolerance impossible: no placement has less than 12.50%'

set -- --teams 2 --team-size 2 --current in-order --pin 1,4
run 0 "$@" pairs
has out 0,2,1,3
has err 'across teams 181, across ranks 181,after:  imbalance 0.00%, traffic across teams 1,'
has err 'vertices moved: 2'
run 0 "$@" --format rankfile pairs
has out 'rank 0=+n0 slot=0,rank 1=+n1 slot=0,rank 2=+n0 slot=1,rank 3=+n1 slot=1'
run 0 "$@" --format rankfile --hosts a,a pairs
has out 'rank 0=a slot=0,rank 1=a slot=2,rank 2=a slot=1,rank 3=a slot=3'
run 0 "$@" --format hostlist --hosts a,b pairs
has out a,b,a,b

run 1 --teams 2 missing
has err 'missing: No such file'
run 1 --teams 2 .
has err 'cannot be read: Is a directory'
sed '4s/90/x/' pairs >broken
run 1 --teams 2 broken
has err 'broken: line 4: an edge weight is "x"'
run 1 --teams 2 --current in-order pairs
has err 'in-order: line 4: expected one rank from 0 to 1'
run 1 --teams 4 --current in-order grid
has err "4 ranks for the graph's 16 vertices"

run 2 --teams 2 --current - -
has err 'cannot both be standard input'
run 2 --teams 0 grid
has err '--teams takes a whole number'
run 2 --teams 2 --team-size 2 --ranks 5 grid
has err '5 ranks do not make 2 teams of 2'
run 2 --teams 2 --tolerance 5 grid
has err 'a percentage (5%)'
run 2 --teams 2 --format hostlist --hosts a grid
has err 'one host for each of 2 teams'
run 2 --teams 2 --format rankfile --hosts 'a,b slot=9' grid
has err 'is not a host name'

run 0 --help
has out 'Usage: convene-balance'
run 0 --version
has out 'convene-balance '
