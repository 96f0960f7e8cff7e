#!/bin/sh
# convene-explain: its figures against the textbook and against flogsim, and its output.
explain=$PWD/convene-explain
# shellcheck source=tests/launch/support.sh
. "$(dirname "$0")/../launch/support.sh"

is_sanitized && most=5 || most=17
for collective in barrier bcast gather scatter allgather alltoall reduce allreduce scan; do
    for ranks in $(seq "$most"); do
        "$explain" $collective -n "$ranks"
    done
done >tables
try 0 awk -f "$sources/formulas.awk" tables
is out "$((27 * most)) rows checked"

# ends_at "RANKS:TIME..." ARGUMENT...
ends_at() {
    cases=$1
    shift
    for case in $cases; do
        try 0 "$explain" bcast -n "${case%:*}" "$@"
        says out " time ${case#*:} "
    done
}

# The times that the flogsim simulator gives.
ends_at "4:5 13:10" -a kary:3
ends_at "3:8 4:10 5:11 7:12 8:13 13:15 15:16 16:16 21:18" -a kary:2 --correction checked
ends_at "3:11 4:14 5:15 7:16 8:18 13:20 15:21 16:22 21:24" -a kary:2 --correction checked --logp 2,1,1
ends_at "4:26 13:37 21:44" -a kary:2 --correction checked --logp 3,2,1
ends_at 5:26 -a kary:3 --correction checked --logp 1,3,2
ends_at 7:16 -a kary:2 --correction checked --dead 4
ends_at 15:26 -a kary:2 --correction checked --logp 2,1,1 --dead 5,12

try 0 "$explain" bcast --algorithm binomial -n 8 --json --svg picture.svg
for field in '"rounds": 3,' '"messages": 7,' '"bytes": 56,' '"time": 9,'; do
    says out "$field"
done
try 0 grep -c 'stroke="#222"' picture.svg
is out 7

try 0 "$explain" reduce -a binomial -n 3 --root 2
is out "reduce=binomial on 3 ranks, root 2, count 1" \
    "b2 is the second element that rank 2 gives; b0-2 combines those of ranks 0 to 2" \
    "" Before "  rank 0 has  a0" "  rank 1 has  a1" "  rank 2 has  a2" \
    "" "Round 1" "  1 -> 0   a1" \
    "" "Round 2" "  0 -> 2   a0-1" "  rank 2 now has  a0-2" \
    "" After "  rank 0 has  (nothing)" "  rank 1 has  (nothing)" "  rank 2 has  a0-2" \
    "" "2 rounds, 2 messages, 16 bytes, time 6 (L=1, o=1, g=1)"

try 0 "$explain" MPI_Allreduce=ring -n 3
says out "  0 -> 1   c0,2"
says out "  rank 1 has  a0-2 b0-2 c0-2"

try 0 "$explain" bcast -a binomial --dead 1
says out "  rank 3: missed"
says out "4 of 7 live ranks reached"
try 0 "$explain" bcast -a binomial --dead 1 --correction opportunistic:1 --svg picture.svg
says out "  rank 3: correction, from 2"
says out "7 of 7 live ranks reached"
try 0 "$explain" bcast --dead 0 --correction checked --svg picture.svg
says out "0 of 7"
try 0 "$explain" bcast -a gossip -n 6 --sweep 50 --trials 2 --correction checked --svg picture.svg
says out "     3     50.0     100.00"
says picture.svg "% of live ranks reached"

# refuses TEXT ARGUMENT...
refuses() {
    text=$1
    shift
    try 2 "$explain" "$@" --svg kept.svg
    says err "$text"
    is kept.svg kept
}
echo kept >kept.svg
refuses "name one collective" -n 4
refuses "choose from barrier, bcast" broadcast
refuses "choose from bruck, ring, recursive-doubling" allgather -a tree
refuses "from 1 to 16384, not \"0\"" bcast -n 0
refuses "at most 1024 ranks" alltoall -n 2000
refuses "lower the count" allgather -n 1000 --count 1000
refuses "a dead rank must be a whole number from 0 to 7" bcast --dead 1,8
refuses "are for bcast, not scan" scan --dead 1
refuses "not by chain" bcast -a chain --correction checked
refuses "must be L,o,g" bcast --logp 1,1
try 1 "$explain" bcast --svg missing/picture.svg
says err "missing/picture.svg: No such file"
