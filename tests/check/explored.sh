#!/bin/sh
# convene's own tests of the engines and of MPI, under schedules that real threads seldom take.
set -eu

# A case that counts on what a seed may withhold, such as buffering, has the tag "unseeded".
export CK_EXCLUDE_TAGS="slow unseeded"

CONVENE_SEED=1 tests/native/collectives
for test in native/leaving native/messages native/mistakes native/reductions native/split mpi/on_threads; do
    CONVENE_EXPLORE=3 "tests/$test"
done
# A mistake must be named whichever rank comes first.
CONVENE_EXPLORE=10 tests/mpi/mistakes

# The standard cases are right, so a strict job must find nothing in them.
CONVENE_STRICT=1 tests/mpi/on_threads
