#!/bin/sh
# Usage: headers_alone.sh SCRATCH_FOLDER CLANG [FLAG...], from the project's root.
# Checks that each header of the library compiles as the only include of a file, and twice over.
# Most of the time would go into instantiating templates at the end of the file, which the tests do
# anyway. So each file ends in a fatal error, and passes if that is its first.
set -eu
mkdir -p "$1"
scratch=$(cd "$1" && pwd)
export scratch
shift
export hubs="engine/solve engine/sampler engine/contrast noise/gaussian linalg/moments noise/any_noise
  core/checks core/types"
for hub in $hubs; do
  echo "#include <unnorm/$hub.hpp>" >"$scratch/${hub#*/}.hpp"
  "$@" -I"$PWD/include" -x c++-header "$scratch/${hub#*/}.hpp" -o "$scratch/${hub#*/}.pch"
done

# A header gets the largest of those precompiled headers that it includes anyway.
cd include
find unnorm -name '*.hpp' | sort | xargs -P "${JOBS:-1}" -I HEADER sh -c '
  included=$("$1" -x c++ -std=c++20 -w -M -MG -nostdinc -I. "$0")
  for hub in $hubs; do
    case $included in *unnorm/$hub.hpp*)
      set -- "$@" -include-pch "$scratch/${hub#*/}.pch"
      break
    esac
  done
  said=$(printf "#include <$0>\n#include <$0>\nstatic_assert(false);\n" |
    "$@" -I"$PWD" -fsyntax-only -Wfatal-errors -x c++ - 2>&1)
  case $said in
    "<stdin>:3:1: fatal error"*) ;;
    *) printf "%s\n" "$said" "$0 does not compile alone" >&2 && exit 1 ;;
  esac' HEADER "$@"
echo "$(find unnorm -name '*.hpp' | wc -l) headers compile alone"
