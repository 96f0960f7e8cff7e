#!/bin/sh
# convene's own tests of the engines and of MPI, under schedules that real threads seldom take.
set -eu

CONVENE_EXPLORE=2 tests/mpi/on_threads
for test in collectives reductions split; do
    CONVENE_SEED=1 tests/native/$test
done
