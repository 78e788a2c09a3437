#!/bin/sh
# Usage: refused_flags.sh COMPILER [FLAG...]
# Checks that each setting that the library cannot support stops the build, and that the first error
# is the library's own.
set -eu

for flag in -ffast-math -Ofast -std=c++17 -DEIGEN_DEFAULT_TO_ROW_MAJOR \
  -DEIGEN_DEFAULT_DENSE_INDEX_TYPE=int; do
  first=$(echo '#include <unnorm/core/types.hpp>' |
    "$@" -Wno-deprecated "$flag" -fsyntax-only -x c++ - 2>&1 | grep -m 1 'error') || true
  case $first in
    *"unnorm: "*) ;;
    *)
      echo "$1 $flag should stop with unnorm's message, but gave: $first" >&2
      exit 1
      ;;
  esac
done
