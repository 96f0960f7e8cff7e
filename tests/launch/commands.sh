#!/bin/sh
# The options of convene-run and convene-cc, and the programs that they refuse.
# shellcheck source=support.sh
. "$(dirname "$0")/support.sh"

hello=$sources/project/hello.c
# shellcheck disable=SC2086 # CFLAGS is a list
compile() {
    try 0 "$tools/mpicc" ${CFLAGS-} "$@"
}

compile -c "$hello" -o 'a b.o'
compile 'a b.o' -o hello
try 0 ./hello 1
try 0 env PMI_SIZE=2 ./hello 1
says err "started by another MPI's launcher"
try 0 readelf --dynamic hello
says out RUNPATH

printf '# ours\r\n\r\n localhost slots=3\r\n' >here
printf 'localhost\nelsewhere slots=2\n' >hosts
for options in '-n 3' '-np 3' '--np=3' -n3 '-ppn 3' '-n 3 --' '-n 3 --bind-to core' \
    '--oversubscribe --allow-run-as-root --bind-to none --map-by :OVERSUBSCRIBE -n 3' \
    '--mca btl self -x HOME --host localhost:3 -n 3' '-n 3 env A=1' '-n 3 -wdir .' \
    '--hostfile here --report-bindings -n 3'; do
    # shellcheck disable=SC2086
    run 0 $options ./hello 3
    is out 'hello from 3 ranks'
    is err
done
run 0 hello 1
# shellcheck disable=SC2016 # for the inner shell
is_sanitized || try 0 sh -c 'ulimit -n 64 && "$0" -n 200 ./hello 200' "$tools/mpiexec"

# refuses STATUS TEXT ARGUMENT...
refuses() {
    code=$1 text=$2
    shift 2
    run "$code" "$@"
    says err "$text"
}

for count in 0 -1 many 4x '' 99999999999; do
    refuses 2 'takes a number of ranks' -n "$count" ./hello
done
refuses 2 'must be followed by N' -n
refuses 2 'no program' -n 2
refuses 2 'there is no option --fast' --fast ./hello
refuses 2 'all run on this machine' --host localhost,elsewhere ./hello
refuses 2 'all run on this machine' --hostfile hosts ./hello
refuses 2 'absent: No such file' --hostfile absent ./hello
refuses 2 'all ranks run the same one' -n 1 ./hello : -n 1 ./hello
refuses 2 'not "moon"' --bind-to moon ./hello
refuses 127 'cannot run ./absent' ./absent
refuses 126 'cannot run ./a b.o' './a b.o'
refuses 126 'a b.o: it is not an executable file' 'a b.o'
if [ "$(cat /proc/sys/vm/max_map_count)" -lt 2000000 ]; then
    refuses 1 'vm.max_map_count allows' -n 1000000 ./hello
fi
refuses 0 'true is not an MPI program' -n 2 true

compile 'a b.o' -no-pie -o fixed
refuses 1 'fixed was linked at a fixed address' -n 2 ./fixed

# Not every compiler moves a library's variable into a position-independent executable.
printf 'extern long timezone; long zone(void) { return timezone; }\n' >zone.c
try 0 sh -c "$("$tools/mpicc" -showme:command) -fPIE -c zone.c"
compile 'a b.o' zone.o -o zoned
if readelf --relocs zoned | grep -q 'COPY.*timezone'; then
    refuses 1 'zoned was compiled without -fPIC and uses' -n 2 ./zoned
fi

compile -shared -Wl,-soname,libmpi.so.40 "$sources/programs/tally.c" -o libmpi.so.40
compile 'a b.o' -Wl,--no-as-needed libmpi.so.40 -o foreign
refuses 126 'built for another MPI: it needs libmpi.so.40' -n 2 ./foreign

# As if built by another MPI with the standard ABI, whose library it insists on.
mkdir other
cp libmpi.so.40 other/libmpi_abi.so.1
# shellcheck disable=SC2046,SC2086
try 0 $("$tools/mpicc" -showme:command) ${CFLAGS-} 'a b.o' -pie -o tied \
    "-L$("$tools/mpicc" -showme:libdirs)" -lmpi_abi "-Wl,--disable-new-dtags,-rpath,$PWD/other"
run 0 -n 2 ./tied 2

try 0 "$tools/mpicc" -show -c 'a b.c'
says out '-c "a b.c" -I'
try 0 "$tools/mpicxx" -showme:link
says out -lmpi_abi
try 0 env CONVENE_CC=echo "$tools/mpicc" -c x.c
says out '-c x.c -I'
try 2 "$tools/mpicc" -static x.c
try 2 "$tools/mpicc" -showme:nothing
is err 'mpicc: there is no -showme:nothing; try --help'
try 1 env CONVENE_CC=false "$tools/mpicc" --version
is out
for tool in mpicc mpicxx mpiexec; do
    try 0 "$tools/$tool" --help
    says out Usage:
    [ $tool:"${have_cxx-}" != mpicxx:no ] || continue
    try 0 "$tools/$tool" --version
    says out '(convene)'
done

# The manual has every option that --help lists.
run 0 --help
sed 's/\\-/-/g' "$sources/../../docs/man/convene-run.1" >manual
grep -o '^  -[-a-z]*' out >options
while read -r option; do
    grep -qw -- "$option" manual || fail "the manual lacks $option"
done <options
