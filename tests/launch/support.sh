# What the launcher's tests share. Each runs in a folder of its own, which is removed afterwards.
# shellcheck shell=sh disable=SC2034 # the variables are for the tests
set -u

sources=$(cd "$(dirname "$0")" && pwd)
tools=$PWD/uninstalled
programs=$PWD/tests/launch
scratch=$(mktemp -d)
failures=0
trap 'rm -rf "$scratch"; [ $failures = 0 ] || exit 1' EXIT
cd "$scratch" || exit
export TSAN_OPTIONS="atexit_sleep_ms=0 ${TSAN_OPTIONS-}"

fail() {
    failures=$((failures + 1))
    printf 'FAIL: %s\n  in: %s\n' "$1" "$command"
    sed 's/^/  out: /;40q' out
    sed 's/^/  err: /;40q' err
}

# try STATUS COMMAND... leaves the command's output in the files out and err.
try() {
    wanted=$1
    shift
    command=$*
    timeout 300 "$@" >out 2>err
    status=$?
    [ $status = "$wanted" ] || fail "the status is $status, not $wanted"
}

# run STATUS ARGUMENT... does so for convene-run.
run() {
    wanted=$1
    shift
    try "$wanted" "$tools/mpiexec" "$@"
}

# says FILE TEXT
says() {
    grep -qF -- "$2" "$1" || fail "$1 lacks: $2"
}

# is FILE LINE...
is() {
    file=$1
    shift
    [ "$(cat "$file")" = "$(printf '%s\n' "$@")" ] || fail "$file is not: $*"
}

is_sanitized() {
    case ${CFLAGS-} in *-fsanitize=*) ;; *) false ;; esac
}
