#!/bin/sh
# Each C or C++ block in the docs is compiled: its page is built as one program, or else the block's
# lines stand, in order, in one example. Indentation, comments and "..." are left out.
set -eu
cd "${srcdir:-.}"

for page in docs/*.md; do
    case $page in docs/native.md | docs/cluster.md) continue ;; esac
    awk -v page="$page" '
        function bare(line) {
            gsub(/\/\*.*\*\/|[ \t]/, "", line)
            return line
        }
        function stands_in(example,    i, found) {
            for (i = 1; i <= length_of[example] && found < wanted; i++)
                found += (lines[example, i] == block[found + 1])
            return found == wanted
        }
        FILENAME != page { lines[FILENAME, ++length_of[FILENAME]] = bare($0); next }
        /^```(c|cpp|c\+\+)$/ { start = FNR; wanted = 0; next }
        start && /^```/ {
            is_found = 0
            for (example in length_of)
                is_found = is_found || stands_in(example)
            if (!is_found) {
                print page ":" start ": this block is in no example"
                status = 1
            }
            start = 0
        }
        start && bare($0) != "" && bare($0) != "..." { block[++wanted] = bare($0) }
        END { exit status }' examples/*.c* "$page" || status=1
done
exit "${status:-0}"
