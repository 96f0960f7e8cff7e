#!/bin/sh
# convene-solve, as a user runs it. Runs in the build directory.
set -eu

solve=$PWD/convene-solve
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

die() {
    echo "FAIL: $*"
    cat log
    exit 1
}

# market FILE 'FORMAT FIELD SYMMETRY' LINE...
market() {
    file=$1 kind=$2
    shift 2
    printf '%s\n' "%%MatrixMarket matrix $kind" "$@" >"$file"
}

# gives 'ROWS COLUMNS VALUE...' ARG...
gives() {
    expected=$1
    shift
    "$solve" -n 2 --output x.mtx "$@" 2>log || die "$* failed"
    found=$(awk 'NR == 2 { printf "%s", $0 } NR > 2 { printf " %.7g", $1 }' x.mtx)
    [ "$found" = "$expected" ] || die "$* gave $found, not $expected"
}

# refuses WORDS ARG...
refuses() {
    words=$1
    shift
    echo precious >x.mtx
    if "$solve" -n 2 --output x.mtx "$@" 2>log; then die "$* succeeded"; fi
    grep -qF -- "$words" log || die "$* did not say '$words'"
    [ "$(cat x.mtx)" = precious ] || die "$* changed the output file"
}

# refuses_file WORDS 'FORMAT FIELD SYMMETRY' LINE...
refuses_file() {
    words=$1
    shift
    market bad.mtx "$@"
    refuses "$words" bad.mtx
}

general='coordinate real general'

market a.mtx 'coordinate integer symmetric' '3 3 5' '1 1 2' '2 1 -1' '2 2 2' '3 2 -1' '3 3 2'
gives '3 1 1.5 2 1.5' --method cg --preconditioner none a.mtx
gives '3 1 1.5 2 1.5' --method bicgstab --preconditioner two-level a.mtx
gives '3 1 1.5 2 1.5' -n 5 --method GMRES a.mtx
grep -q '^iteration 0: residual 1' log || die 'no progress was shown'
[ "$(head -n 1 x.mtx)" = '%%MatrixMarket matrix array real general' ] || die 'wrong banner'

market b.mtx 'array real general' '3 2' 0 0 4 1 0 1
gives '3 2 1 2 3 1 1 1' a.mtx b.mtx
market b.mtx "$general" '3 1 1' '3 1 4'
gives '3 1 1 2 3' a.mtx b.mtx

market other.mtx 'coordinate pattern symmetric' '2 2 2' '1 1' '2 1'
market b.mtx 'array integer general' '2 1' 5 2
gives '2 1 2 3' other.mtx b.mtx
market other.mtx 'coordinate real skew-symmetric' '2 2 1' '2 1 2'
gives '2 1 0.5 -0.5' other.mtx
market other.mtx 'array real general' '2 2' 2 0 1 4
gives '2 1 0.375 0.25' other.mtx
market other.mtx 'array real symmetric' '2 2' 2 1 3
gives '2 1 0.4 0.2' other.mtx
market other.mtx 'array unsigned-integer general' '1 1' 4
market b.mtx 'coordinate double general' '1 1 1' '1 1 0.5'
gives '1 1 0.125' other.mtx - <b.mtx

# A byte-order mark, CRLF, odd case, comments of any length, a Fortran exponent and a duplicate.
printf '\357\273\277%%%%matrixmarket MATRIX Coordinate Real General\r\n%%%02000d\r\n\r\n' 0 >other.mtx
printf ' 2\t2 4\r\n1 1 0.2D+01 %% first\r\n\r\n2 1 1\r\n2 2 1\r\n2 2 3' >>other.mtx
gives '2 1 0.5 0.125' other.mtx

refuses_file 'not square: it is 2 x 3' "$general" '2 3 2' '1 1 1' '2 2 1'
refuses_file "bad.mtx:4: '1,5' is not a number" "$general" '2 2 2' '1 1 1' '2 2 1,5'
refuses_file "row must be a whole number from 1 to 2, not '0'" "$general" '2 2 2' '0 0 1' '1 1 1'
refuses_file "column must be a whole number from 1 to 2, not '3'" "$general" '2 2 1' '1 3 1'
refuses_file 'ends after 1 of its 2 entries' "$general" '2 2 2' '1 1 1'
refuses_file 'more entries than the 1' "$general" '1 1 1' '1 1 1' '1 1 1'
refuses_file 'ROW COLUMN VALUE' "$general" '1 1 1' '1 1'
refuses_file 'not a finite number' "$general" '1 1 1' '1 1 nan'
refuses_file "not 'complex'" 'coordinate complex general' '1 1 1' '1 1 1 0'
refuses_file 'entries in both' 'coordinate real symmetric' '2 2 2' '2 1 1' '1 2 1'
refuses_file 'singular' "$general" '2000000000 2000000000 1' '1 1 1'
refuses_file 'did not converge' 'array real general' '2 2' 1 2 2 4
tail -n +2 a.mtx >bad.mtx
refuses 'bad.mtx:1: expected a banner' bad.mtx
tr '\n' '\r' <a.mtx >bad.mtx
refuses 'CR alone' bad.mtx
refuses 'missing.mtx' missing.mtx
refuses 'must have 3 rows' a.mtx b.mtx
refuses 'iteration limit' --max-iterations 1 --preconditioner none a.mtx
awk 'BEGIN {
    print "%%MatrixMarket matrix coordinate real symmetric\n100 100 199\n1 1 0.6"
    for (i = 2; i <= 100; i++) print i, i, 0.6 "\n" i, i - 1, -0.3
}' >bad.mtx
refuses 'rounding holds the residual' --tolerance 1e-16 bad.mtx
! grep -q jacobi log || die 'another preconditioner was tried in vain'
refuses 'not a method' --method lu a.mtx
refuses 'whole number' -n 0 a.mtx
refuses 'cannot write' --output missing/x.mtx a.mtx
refuses 'Is a directory' --output . missing.mtx

# The output keeps its links and its permissions.
ln -s x.mtx link.mtx
chmod 640 x.mtx
gives '3 1 1.5 2 1.5' --output link.mtx a.mtx
[ -n "$(find x.mtx -perm 640)" ] || die 'the permissions changed'
"$solve" -n 2 --quiet a.mtx 2>&1 | cmp - x.mtx
mv x.mtx old.mtx
gives '3 1 1.5 2 1.5' --output link.mtx a.mtx

for name in - /dev/stdout; do
    cp old.mtx both.mtx
    "$solve" -n 2 --quiet --output $name a.mtx >>both.mtx
    cat old.mtx old.mtx | cmp - both.mtx
done

"$solve" --help | grep -q '^Usage: convene-solve'
"$solve" --version | grep -q '^convene-solve [0-9]'
