#!/bin/sh
# Deaths under convene-run.
mortal=$PWD/tests/faults/mortal recover=$PWD/examples/recover
# shellcheck source=../launch/support.sh
. "$(dirname "$0")/../launch/support.sh"

# survives TEXT ARGUMENT...: rank 1 dies without running its handlers, and the job ends well.
survives() {
    text=$1
    shift
    run 0 -n 2 --group-output "$@"
    is out 'rank 0 mourns' 'rank 0 exits' 'last words'
    says err "$text"
}

survives 'rank 1 was killed at its call 1, MPI_Barrier' --kill 1@1 "$mortal" careful
survives 'rank 1 died by SIGKILL' "$mortal" careful raise
survives 'rank 1 died by SIGKILL' "$mortal" careful kill
survives 'rank 1 died by SIGKILL' --seed 1 "$mortal" careful thread
survives 'rank 1 died by exiting before MPI_Finalize' --with-ft ulfm "$mortal" careful exit
run 3 -n 2 "$mortal" careful exit

run 0 -n 3 -x CONVENE_KILL=0@0 --kill 1@0 --strict "$mortal" careful
is out 'rank 2 mourns' 'rank 2 exits'
says err 'rank 0 is dead from the start'
run 0 -n 2 --kill 1@2 "$mortal" careful
says err 'rank 1 was to be killed at its call 2, but made only 1'

run 101 -n 2 --kill 1@1 "$mortal" fatal
says err 'MPIX_ERR_PROC_FAILED in MPI_Barrier'
run 137 -n 2 "$mortal" heedless raise
run 0 -n 2 --with-ft ulfm "$mortal" heedless raise
run 16 -n 3 --kill 0@1 "$mortal" forgetful
says err 'must revoke it'

run 101 -n 2 --explore 2 --kill-each "$mortal" fatal
says err 'convene-run -n 2 --seed 1 --kill 0@1'
run 2 -n 2 --kill 1 "$mortal"
says err 'RANK@CALL'
run 1 -n 2 --kill 2@1 "$mortal"
says err 'names rank 2, but the ranks are 0 to 1'

run 0 -n 4 --kill 2@5 --kill 0@8 "$recover"
is out '1229 primes below 10000, with 2 ranks left'
run 0 -n 2 --strict --explore 1 --kill-each "$recover"
says err 'with 20 deaths in all'
