#!/bin/sh
# The globals of a project's own shared libraries.
# shellcheck source=support.sh
. "$(dirname "$0")/support.sh"

run 0 -n 2 --group-output "$programs/client"
is out 'solver loaded' 'rank 0: solver 201, tally 3, call 1' \
    'solver loaded' 'rank 1: solver 202, tally 3, call 1'
says err 'shared the globals of libtally.so'

run 0 -n 2 --shared tally "$programs/client"
is err

for name in tally libtally.so "$programs/libtally.so"; do
    run 0 -n 2 --group-output --private "$name" "$programs/client"
    is out 'solver loaded' 'rank 0: solver 201, tally 1, call 1' \
        'solver loaded' 'rank 1: solver 202, tally 2, call 1'
    is err
done

run 1 -n 2 --private tall "$programs/client"
says err 'tall cannot be private: client is linked to no library of that name'
run 1 -n 2 --private c "$programs/client"
says err 'libc.so.6 cannot be private'

# A sanitizer's dlopen() knows nothing of its caller's search path.
is_sanitized && plugin=$programs/libsolver.so || plugin=libsolver.so
run 0 -n 2 "$programs/endings" plugin "$plugin"
says out 100
says err 'share the globals of libsolver.so, which was opened with dlopen'
