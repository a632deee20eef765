#!/bin/sh
# What a build needs to know of this machine. Both the Makefile and the build cache ask here.
#
#   launcher             prints "ccache" if that is installed and can write to its cache
#   identity CC FLAG...  prints a checksum of the C compiler, and of the headers and libraries that
#                        it can find with these flags
set -u
export LC_ALL=C

launcher() {
    folder=$(ccache --get-config cache_dir) && mkdir -p "$folder" && [ -w "$folder" ] && echo ccache
}

# Lists the absolute folders on standard input, and passes the arguments to find. Files are known by
# size and time, since a package gives them its own time, which may be older than our objects.
list_folders() {
    grep '^/' | tr '\n' '\0' | xargs -0 -r realpath -e -z | sort -z -u |
        xargs -0 -r sh -c 'find "$@" '"$*"' -printf "%p %s %Ts\n"' find | sort
}

identity() {
    # GCC reports this variable when a parallel make has set it.
    unset MAKEFLAGS
    # The name that the compiler was called by depends on whether ccache's links are in PATH.
    report=$("$@" -E -dM -v -x c /dev/null 2>&1 | grep -v '^COLLECT_GCC=')
    printf '%s\n' "$report"
    # A header that is replaced further down changes the time of its folder.
    printf '%s\n' "$report" | sed -n '/search starts here:$/,/^End of search list/s/^ //p' |
        list_folders -mindepth 1 -maxdepth 2
    {
        "$@" -print-search-dirs | sed -n 's/^libraries: =//p' | tr : '\n'
        printf '%s\n' "$@" -L/usr/local/lib | sed -n 's/^-L//p'
    } | list_folders -maxdepth 1 -name 'lib\*' ! -type d
}

request=$1
shift
case $request in
launcher) launcher 2>/dev/null ;;
identity) identity "$@" 2>/dev/null | cksum | tr ' ' - ;;
esac
