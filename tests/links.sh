#!/bin/sh
# Each link in the manual leads to a file, and to a heading there if it names one.
set -eu
cd "${srcdir:-.}"

anchors_in() {
    sed -n 's/^##* //p' "$1" | tr 'A-Z ' 'a-z-' | tr -cd 'a-z0-9_\n-'
}

# resolves PAGE LINK
resolves() {
    case $2 in
    *://*) return ;;
    '#'*) target=$1 ;;
    *) target=$(dirname "$1")/${2%#*} ;;
    esac
    case $2 in
    *'#'*) anchors_in "$target" | grep -qxF -- "${2#*#}" ;;
    *) [ -e "$target" ] ;;
    esac
}

for page in README.md docs/*.md; do
    links=$(sed '/^[`]\{3\}/,//d' "$page" | grep -o ']([^)]*)' | sed 's/^..//; s/.$//')
    for link in $links; do
        resolves "$page" "$link" && continue
        echo "$page: $link leads nowhere"
        status=1
    done
done
exit "${status:-0}"
