#!/bin/sh
# Installs what is missing, builds, then does `shaderstat run` with the same arguments.
set -eu
root=$(dirname "$(readlink -f "$0")")

case " $* " in
*" --driver mesa "* | *" --driver=mesa "* | *gpu=*mesa:*)
    "$root/scripts/install-packages" build mesa
    ;;
*) "$root/scripts/install-packages" build ;;
esac

[ -e "$root/build/shaderstat" ] || echo "Building; the first time takes a minute or two" >&2
mkdir -p "$root/build"
# The lock keeps two runs that start together from building over each other.
flock "$root/build/.lock" make -s -C "$root" -j"$(nproc)" >&2 || exit 2
exec "$root/build/shaderstat" run "$@"
