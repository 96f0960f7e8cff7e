#!/bin/sh
# Each allocation, mapping and thread creation of a job fails in turn, from its start to its end.
# shellcheck source=support.sh
. "$(dirname "$0")/support.sh"

# Lines may come in pieces, and in any order.
letters() {
    sed 's/^\[.\] //' "$1" | tr -d '\n' | fold -w 1 | sort
}

# fail_in_turn VARIABLE=VALUE... PROGRAM ARGUMENT...
fail_in_turn() {
    attempt=0
    while
        attempt=$((attempt + 1))
        command="SHORTAGE_AT=$attempt $*"
        timeout 300 env LD_LIBRARY_PATH="$tools/../tests/support/.libs:${LD_LIBRARY_PATH-}" \
            SHORTAGE_AT=$attempt CONVENE_RANKS=2 "$@" >out 2>err
        status=$?
        grep -q '^shortage:' err
    do
        cp out "out-$attempt"
        [ $status = 0 ] && continue
        rm "out-$attempt"
        [ $status -lt 124 ] || fail "the status is $status"
        grep -qiE 'memory|could start only' err || fail "the cause is not named"
    done
    { [ $status = 0 ] && [ $attempt -gt 20 ]; } || fail "it ends with $status, and no shortage"
    letters out >whole
    for survivor in out-*; do
        [ ! -e "$survivor" ] || letters "$survivor" | cmp -s - whole || fail "$survivor lost output"
    done
    rm -f out-*
}

fail_in_turn CONVENE_PRIVATE=tally CONVENE_GROUP_OUTPUT=1 "$programs/client"
[ "${have_cxx-}" != no ] || exit 0
fail_in_turn CONVENE_TAG_OUTPUT=1 CONVENE_STRICT=1 CONVENE_SEED=1 "$programs/objects" streams
