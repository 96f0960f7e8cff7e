#!/bin/sh
# How a job ends, and what becomes of its input and output.
# shellcheck source=support.sh
. "$(dirname "$0")/support.sh"

endings=$programs/endings
# shellcheck disable=SC3045 # every Linux shell has it
ulimit -c 0

# ends ACT STATUS TEXT: when rank 1 does this, the job ends so, and loses no output.
ends() {
    run "$2" -n 3 --group-output "$endings" rank-1 "$1"
    is out 'unfinished 0' 'unfinished 1' 'unfinished 2'
    [ $# = 2 ] || says err "$3"
}

# Reports give lines only with libdw and debugging information; MPI_Abort's shows whether they do.
run 42 -n 2 "$endings" rank-1 MPI_Abort
has_lines=$(grep -c 'endings.c:' err)
names_line() {
    [ "$has_lines" = 0 ] || says err "/$(sed -n 's/^expect //p' err)"
}

ends exit-7 7 'rank 1 exited with status 7 before MPI_Finalize'
ends exit-0 1 'rank 1 exited with status 0 before MPI_Finalize'
ends MPI_Abort 42 'rank 1'
ends MPI_Abort-256 1 'with code 256'
ends errx 9 'rank 1 exited with status 9 before MPI_Finalize'
ends abort 134 'rank 1 crashed with a call of abort'
ends interrupt 143 'the job was ended by a request to terminate'
if ! is_sanitized; then
    ends real-exit 1 'rank 1 ended the job: a library called exit(0)'
    ends fault 139 'rank 1 crashed with a segmentation fault'
    ends overflow 139 'rank 1 crashed with a segmentation fault'
    ends store 139 'rank 1 crashed with a segmentation fault'
    names_line
    ends send 139 '  in MPI_Send'
    names_line
fi

run 143 -n 2 "$endings" hang
says err 'rank 0: in or after MPI_Iprobe'
run 143 -n 2 --seed 4 --explore 9 "$endings" hang explorer
is out hanging
says err 'rank 0: in or after MPI_Iprobe'
says err 'schedule 1 of 9 was interrupted'
says err 'convene-run -n 2 --seed 4 '

run 5 -n 2 "$endings" after-finalize
is out 'rank 0 lives'
is err 'endings: given up' 'convene: rank 1 exited with status 5'
run 5 -n 3 "$endings" other-thread

run 0 -n 3 "$endings" catch
is out stopping stopping stopping

run 0 -n 2 "$endings" pieces
sort out | uniq -c | tr -s ' ' >counted
is counted ' 3 0 says hello' ' 3 1 says hello'
run 0 -n 2 --tag-output "$endings" pieces
sort -u out >distinct
is distinct '[0] 0 says hello' '[1] 1 says hello'

echo 'first second' >words
run 0 -n 3 --group-output "$endings" input <words
is out '1 first 32' '-1 nothing -1' '-1 nothing -1'

run 0 -n 2 -x GIVEN=yes "$endings" environment
is out yes yes
is err
run 0 -n 2 -genv GIVEN yes "$endings" environment DEVICE
says err 'set DEVICE differently'
