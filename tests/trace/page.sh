#!/bin/sh
# The trace page, in a headless browser: $CHROMIUM, or one from the PATH.
build=$PWD
# shellcheck source=../launch/support.sh
. "$(dirname "$0")/../launch/support.sh"

browser=$(command -v "${CHROMIUM:-chromium}" || command -v chromium-browser ||
    command -v google-chrome) || exit 77
is_sanitized && exit 77 # the page is the same

# visit STATUS ARGUMENT... records a run, and leaves in the file out what probe.js saw of it.
visit() {
    expected=$1
    shift
    run "$expected" --trace t.html "$@"
    { echo '<script>' && cat "$sources/probe.js" && echo '</script>'; } >>t.html
    set -- --headless --disable-gpu --disable-quic --no-first-run --disable-sync \
        --disable-background-networking --disable-component-update --window-size=1280,900
    [ "$(id -u)" != 0 ] || set -- "$@" --no-sandbox # or it will not start
    try 0 "$browser" "$@" --user-data-dir="$scratch/profile" --dump-dom "file://$scratch/t.html"
    sed -i 's/&lt;/</g; s/&gt;/>/g; s/&amp;/\&/g' out
    says out 'zoom: 0.500 0.125 0.177 1.000'
    says out 'scripts: 3'
    grep -q '^error' out && fail 'a script has failed'
}

scenes=$build/tests/trace/scenes

visit 0 -n 4 --logp 8,1,1 "$scenes" relay
says out 'units of virtual time'
says out 'arrows-note: 3 messages'
says out 'colour: waiting'
says out 'call: rank 3: MPI_Recv'
says out '4 B from rank 2, tag 7, on </script><script>document.title=1</script><!-- &amp; "é"'
says out 'took 30, and waited 29 for rank 2'
says out 'arrow: rank 0 → rank 1 4 B, tag 7 received 9 after it was sent'
says out 'rank 3 29 rank 2'
says out 'scale: The darkest square is 4 B.'
grep -q '^failure\|^dropped' out && fail 'a good run has a notice'
if grep -q 'HAVE_ELFUTILS_LIBDWFL_H 1' "$build/config.h"; then
    says out 'scenes.c:'
    says out 'MPI_STATUS_IGNORE); /* <b> */'
fi

visit 16 -n 3 "$scenes" deadlock
says out 'Show the spot deadlock: every rank is waiting'
says out 'colour: failed or stuck'
says out 'never received'
says out 'in calls that failed or never returned'

visit 0 -n 64 "$scenes" relay 1500
says out 'dropped: The record filled up'
says out 'zoom in to see them'
says out 'scale: The darkest square is 5.86 KiB.'
says out 'call: rank 63: MPI_Recv'
