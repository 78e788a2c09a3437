#!/bin/sh
# Usage: headers_alone.sh SCRATCH_FOLDER CLANG [FLAG...] <HEADERS, from the folder of includes.
# Checks that each of the headers compiles as the only include of a file, and twice over.
# Most of the time would go into instantiating templates at the end of the file, which the tests do
# anyway. So each file ends in a fatal error, and passes if that is its first.
# $hubs names headers to precompile, the largest first.
set -eu
mkdir -p "$1"
scratch=$(cd "$1" && pwd)
export scratch
shift
printf '%s\n' ${hubs:?} | xargs -P "${JOBS:-1}" -I HUB sh -c '
  mkdir -p "$scratch/$0" && echo "#include <unnorm/$0.hpp>" >"$scratch/$0/hub.hpp" &&
    "$@" -I"$PWD" -x c++-header "$scratch/$0/hub.hpp" -MMD -o "$scratch/$0/hub.pch"' HUB "$@"

# A header gets the largest of those precompiled headers that it includes anyway, unless that one
# includes it in turn, and so would decide the order.
xargs -P "${JOBS:-1}" -I HEADER sh -c '
  included=$("$@" -x c++ -w -M -MG -nostdinc -I. "$0")
  for hub in $hubs; do
    case $included in *unnorm/$hub.hpp*)
      [ "$0" != "unnorm/$hub.hpp" ] && grep -qF "$0" "$scratch/$hub/hub.d" && continue
      set -- "$@" -include-pch "$scratch/$hub/hub.pch"
      break
    esac
  done
  said=$(printf "#include <$0>\n#include <$0>\nstatic_assert(false);\n" |
    "$@" -I"$PWD" -fsyntax-only -Wfatal-errors -x c++ - 2>&1)
  case $said in
    "<stdin>:3:1: fatal error"*) ;;
    *) printf "%s\n" "$said" "$0 does not compile alone" >&2 && exit 1 ;;
  esac' HEADER "$@"
